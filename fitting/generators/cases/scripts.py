"""Cases about accents, inflection, and scripts other than Latin, some of them written without spaces."""

import unicodedata
from functools import cache

from anyascii import anyascii

from fitting.generators import pools
from fitting.generators.cases.scene import Scene
from fitting.generators.chance import Chance
from fitting.generators.rows import Entity

UNSPACED = ("zh_CN", "ja_JP", "th_TH")
SURNAME_FIRST = ("zh_CN", "ja_JP", "ko_KR")
ENDINGS = {
    "ru_RU": (("а", "а"), ("у", "у"), ("ом", "ым"), ("е", "е")),
    "uk_UA": (("а", "а"), ("у", "у"), ("ом", "ом")),
    "cs_CZ": (("a", "a"), ("ovi", "ovi"), ("em", "em")),
}
RUSSIAN_FEMININE = (("а", "а"), ("ы", "ой"), ("е", "ой"), ("у", "у"))


@cache
def _words(locale: str) -> list[str]:
    if locale == "ko_KR":  # Faker has no Korean prose, so its words are made of the syllables of names
        rng, syllables = Chance(0), sorted(set("".join(pools.names(locale).male + pools.names(locale).female)))
        return ["".join(rng.sample(syllables, rng.randint(2, 4))) for _ in range(400)]
    return sorted(set(pools.provider("lorem", locale).word_list))


def _forms(rng: Chance, locale: str, surname: str, count: int) -> list[str]:
    given = rng.choice(pools.names(locale).male)
    if locale in SURNAME_FIRST:
        return [surname + given] * count
    name = f"{given} {surname}"
    if locale == "ru_RU" and surname.endswith(("ов", "ев", "ин")) and rng.maybe(0.5):
        stem = rng.choice([it for it in pools.names(locale).female if it.endswith("а")])[:-1]
        endings = [RUSSIAN_FEMININE[0], *rng.sample(RUSSIAN_FEMININE[1:], count - 1)]
        return [f"{stem}{first} {surname}{last}" for first, last in endings]
    if locale in ENDINGS:
        stems = given.rstrip("aeoyаойья"), surname.rstrip("aeoyýаойья")
        return [name] + [f"{stems[0]}{one} {stems[1]}{two}" for one, two in rng.sample(ENDINGS[locale], count - 1)]
    bare = "".join(mark for mark in unicodedata.normalize("NFD", name) if not unicodedata.combining(mark))
    return [name, *rng.sample([name, bare.upper(), name], count - 1)]


def _foreign(scene: Scene, locale: str) -> list[Entity]:
    rng, words, group = scene.rng, _words(locale), []
    surnames = [name for name in pools.names(locale).surnames if locale != "ru_RU" or not name.endswith("а")]
    surname = rng.choice(surnames)
    for count in (rng.one(2, 2, 3), *[1] * rng.one(0, 1, 1)):
        core, rows = rng.some(words, 2, 4), []
        for name in _forms(rng, locale, surname if rng.maybe(0.5) else rng.choice(surnames), count):
            parts = rng.shuffled([name, *rng.some(core, 2, 4), *rng.some(words, 1, 3)])
            rows.append({"name": name, "context": ("" if locale in UNSPACED else " ").join(parts)})
        if not group or rows[0]["name"] != group[0][0]["name"]:
            group.append(rows)
    return group


def _accented(scene: Scene) -> list[Entity]:
    rng, names = scene.rng, pools.names(scene.rng.one("de_DE", "fr_FR", "es_ES", "sv_SE", "cs_CZ", "da_DK", "tr_TR"))
    surname = rng.choice([name for name in names.surnames if not name.isascii()])
    name = f"{rng.choice(names.female + names.male)} {surname}{rng.one('', '', '-' + rng.choice(names.surnames))}"
    others = [unicodedata.normalize("NFD", name), anyascii(name), anyascii(name).upper(), name.upper()]
    return [scene.told([name, *rng.some(others, 1, 2)], scene.story(0.9))]


def scripts(scene: Scene) -> list[Entity]:
    if scene.rng.maybe(0.3):
        return _accented(scene)
    return _foreign(scene, scene.rng.one("ru_RU", "ru_RU", "zh_CN", "zh_CN", "uk_UA", "ja_JP"))


def more_scripts(scene: Scene) -> list[Entity]:
    return _foreign(scene, scene.rng.one("el_GR", "ar_AA", "ko_KR", "cs_CZ", "ja_JP", "he_IL", "th_TH", "hy_AM"))
