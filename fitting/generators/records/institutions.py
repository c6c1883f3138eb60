"""One column of affiliations. The entity is the institution, whatever department and address stand beside it."""

from typing import NamedTuple

from fitting.generators.chance import Chance, listed
from fitting.generators.errors import abbreviated, typo
from fitting.generators.headers import headers_for
from fitting.generators.population import Population, Record
from fitting.generators.rows import Entity, entity_sizes, joined, row_count
from fitting.generators.words import acronym, proper

PATTERNS = listed("""University of {town}, {town} University, {word} University, {town} State University,
    {town} Institute of Technology, {word} Research, {word} Laboratories, Technical University of {town},
    {word} Corporation, {word} Research Center, University of {region} at {town}, {word} College, {word} Inc.,
    National University of {town}, {town} General Hospital, Universität {town}""")
SUBJECTS = listed("""Computer Science, Electrical Engineering, Mathematics, Physics, Information Systems, Medicine,
    Computer Science and Engineering, Chemistry, Biology, Economics, Statistics, Public Health, Materials Science""")
UNITS = listed("Department of {}, {} Department, School of {}, Institute of {}, Faculty of {}, {} Division, {} Group")
COUNTRIES = listed("USA, Germany, Canada, UK, China, France, Italy, Japan, Australia, India, Brazil, Sweden")


class Institution(NamedTuple):
    name: str
    address: Record
    country: str
    units: list[str]


def _institution(rng: Chance, population: Population, subjects: list[str], towns: list[str]) -> Institution:
    towns.append(rng.choice(towns) if towns and rng.maybe(0.2) else proper(rng))
    address = population.address() | {"town": towns[-1]}
    name = rng.zipf(PATTERNS, 5).format(word=proper(rng), **address)
    units = [rng.zipf(UNITS, 1).format(rng.zipf(subjects, 1)) for _ in range(4)]
    return Institution(name, address, rng.zipf(COUNTRIES, 0.5), units)


def _written(rng: Chance, institution: Institution, detail: float, dirt: float) -> str:
    name, address = institution.name, institution.address
    if len(acronym(name)) > 2 and rng.maybe(0.12):
        name = rng.one(acronym(name), f"{name} ({acronym(name)})")
    elif rng.maybe(0.06):
        name = f"The {name}"
    parts = [
        (rng.zipf(institution.units, 1), 0.7 * detail),
        (name, 1),
        (f"{address['number']} {address['street']}", 0.15 * detail),
        (address["town"], detail),
        (joined(address["region"], address["postcode"] if rng.maybe(0.3) else ""), 0.6 * detail),
        (institution.country, 0.6 * detail),
    ]
    if rng.maybe(0.1):
        parts[:2] = parts[1::-1]
    text = joined(*(part for part, share in parts if rng.maybe(share)), by=rng.one(", ", ", ", ", ", " "))
    text = abbreviated(rng, text) if rng.maybe(0.15) else text
    return typo(rng, text) if rng.maybe(dirt) else text


def institutions(rng: Chance) -> list[Entity]:
    population, subjects, towns = Population(rng), rng.some(SUBJECTS, 3, 13), []
    sizes = entity_sizes(rng, row_count(rng), rng.one(0.5, 0.8, 1), rng.one(15, 40, 80, 150))
    found: dict[str, Institution] = {}
    while len(found) < len(sizes):
        institution = _institution(rng, population, subjects, towns)
        found.setdefault(institution.name, institution)
    header, detail, dirt = headers_for(rng, ["institution"])["institution"], rng.uniform(0.35, 0.95), rng.rate(0.15)
    return [
        [{header: _written(rng, institution, detail, dirt)} for _ in range(size)]
        for institution, size in zip(found.values(), sizes, strict=True)
    ]
