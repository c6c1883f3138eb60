"""Names, places and words from Faker and nicknames, read once. Each pool has its commonest values first."""

from collections.abc import Collection
from functools import cache
from importlib import import_module
from typing import NamedTuple

from faker import Faker
from nicknames import NickNamer

from fitting.generators.chance import Chance, listed

ENGLISH = listed("en_US, en_US, en_US, en_GB, en_GB, en_IE, en_NZ")
LATIN = listed("de_DE, de_DE, fr_FR, es_ES, es_MX, it_IT, nl_NL, pt_BR, sv_SE, cs_CZ, da_DK, fi_FI, en_IN")


class Names(NamedTuple):
    male: list[str]
    female: list[str]
    surnames: list[str]


class Town(NamedTuple):
    name: str
    region: str
    postcode: str


class Places(NamedTuple):
    towns: list[Town]
    streets: list[str]


def any_locale(rng: Chance) -> str:
    return rng.choice(ENGLISH if rng.maybe(0.65) else LATIN)


def provider(kind: str, locale: str = "en_US") -> type:
    return import_module(f"faker.providers.{kind}.{locale}").Provider


def ranked(values: Collection[str]) -> list[str]:
    if isinstance(values, dict):
        return sorted(values, key=lambda value: (-values[value], value))
    return Chance(0).shuffled(sorted(set(values)))


@cache
def names(locale: str) -> Names:
    if locale == "pinyin":
        person = provider("person", "zh_CN")
        syllables = ranked(person.first_romanized_names)
        given = syllables + ranked([first + second.lower() for first in syllables for second in syllables])
        return Names(given, given, ranked(person.last_romanized_names))
    person = provider("person", locale)
    return Names(ranked(person.first_names_male), ranked(person.first_names_female), ranked(person.last_names))


@cache
def places(locale: str) -> Places:
    faker = Faker(locale, use_weighting=False)
    faker.seed_instance(0)
    region = faker.city if locale == "en_NZ" else faker.administrative_unit
    regions, rng = [region() for _ in range(12)], Chance(0)
    towns = dict.fromkeys(faker.city() for _ in range(400))
    streets = [faker.street_name() for _ in range(1200)]
    if locale in ENGLISH:  # Faker's own kinds of street are all as likely, and most are rare
        kinds = listed("Street, Road, Avenue, Lane, Drive, Close, Court, Place, Crescent, Boulevard, Way, Terrace")
        streets = [f"{rng.one('', '', '', '', 'North ', 'West ')}{it.split()[0]} {rng.zipf(kinds)}" for it in streets]
    return Places([Town(town, rng.zipf(regions), faker.postcode()) for town in towns], streets)


@cache
def jobs() -> list[str]:
    return ranked([job.lower() for job in provider("job").jobs if "," not in job])


@cache
def english(part_of_speech: str) -> list[str]:
    return [word.lower() for word in provider("lorem").parts_of_speech[part_of_speech] if len(word) > 2]


@cache
def jargon() -> list[str]:
    company = provider("company")
    return ranked([word.lower() for words in company.catch_phrase_words + company.bsWords for word in words])


@cache
def _nicknamer() -> NickNamer:
    return NickNamer()


@cache
def nicknames(given: str) -> list[str]:
    return sorted(name.title() for name in _nicknamer().nicknames_of(given) if len(name) > 2)
