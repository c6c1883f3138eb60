"""The people, organisations, places and things that text refers to, each with the names that it goes by."""

from typing import NamedTuple

from fitting.generators import pools
from fitting.generators.chance import Chance, listed
from fitting.generators.errors import abbreviated, nickname
from fitting.generators.notations import LEGAL_FORMS
from fitting.generators.population import QUALIFIERS, Population
from fitting.generators.words import acronym, coined, headline, proper

TITLES = listed("Dr., President, Professor, Senator, Minister, Captain, Judge, General, Coach")
BODIES = listed("""Council, Association, Authority, Commission, Institute, Agency, Federation, Party, Bank, Society,
    Board, Foundation, Union, Trust, Committee, Office""")
SECTORS = listed("""Trade, Health, Transport, Football, Energy, Housing, Fisheries, Labour, Space, Forestry, Aviation,
    Tourism, Police, Railway, Heritage, Dairy, Mining, Science, Harbour, Arts, Pensions, Broadcasting, Standards""")
DEPENDANTS = listed("Son, Widow, Uncle, Lawyer, Driver, Maid, Heirs, Assistant, Cousin")
EVENTS = listed("Battle of {}, {} Festival, {} Accord, {} Cup, Operation {}, {} Summit, {} Act, Siege of {}, {} Prize")
TYPES = {
    "person": listed("person, PER, PERSON, Person, human, individual, character, people"),
    "organisation": listed("organization, ORG, ORGANIZATION, Organisation, company, institution, group, agency"),
    "place": listed("location, LOC, GEO, Place, city, GPE, region, town"),
    "event": listed("event, MISC, EVENT, Event, occasion, agreement, incident, document"),
    "thing": listed("product, MISC, TECHNOLOGY, Concept, tool, software, artifact, system"),
}


class Referent(NamedTuple):
    kind: str
    name: str
    variants: list[str]
    """Other names that identify it anywhere."""
    short: list[str]
    """Names that identify it once it has been introduced."""
    generic: str


def body_name(rng: Chance) -> str:
    first, sector, body = rng.one(rng.choice(QUALIFIERS), proper(rng)), rng.choice(SECTORS), rng.choice(BODIES)
    return rng.one(
        f"{first} {sector} {body}",
        f"{first} {sector} {body}",
        f"{first} {body} {rng.one('of', 'for')} {sector}",
        f"{rng.choice(QUALIFIERS)} {proper(rng)} {sector} {body}",
    )


def person(population: Population, surname: str = "") -> Referent:
    rng, record = population.rng, population.person()
    given, surname, title = record["given"], surname or record["surname"], rng.choice(TITLES)
    variants = [
        f"{title} {given} {surname}",
        f"{nickname(rng, given)} {surname}",
        f"{given} {rng.code('?')}. {surname}",
        f"{given[0]}. {surname}",
    ]
    polite, pronoun = ("Mr", "he") if record["gender"] == "m" else ("Ms", "she")
    short = [surname] * 5 + [f"{polite} {surname}", f"{title} {surname}", given]
    return Referent("person", f"{given} {surname}", rng.some(variants, 1, 3), short, pronoun)


def household(population: Population) -> list[Referent]:
    """Relatives, of whom one may go by a title alone, and what is called after them."""
    rng, surname = population.rng, population.surname()
    members = [person(population, surname) for _ in range(rng.randint(2, 5))]
    members = [one._replace(variants=one.variants[:1], short=[one.name.split()[0]]) for one in members]
    others = [("person", f"{title} {surname}") for title in rng.some(("Mrs.", "Mr.", "Miss"), 0, 2)]
    others += [("organisation", rng.one(f"The {surname}s", f"{surname} Family"))] * rng.one(0, 1)
    others += [("person", f"{surname}'s {rng.choice(DEPENDANTS)}")] * rng.one(0, 0, 1)
    return members + [Referent(kind, name, [], [], "they") for kind, name in others]


def firm(population: Population) -> Referent:
    rng, name = population.rng, population.firm()
    variants = [f"{name} {form}" for form in rng.zipf(LEGAL_FORMS)[:2]] + [abbreviated(rng, name)]
    short = next((word for word in name.split() if word not in QUALIFIERS), name)
    return Referent("organisation", name, variants, [short], rng.one("the company", "the firm", "the group"))


def body(population: Population) -> Referent:
    name = body_name(population.rng)
    variants = [acronym(name), f"the {name}", population.rng.one(acronym(name), ".".join(acronym(name)) + ".")]
    generic = next(word for word in reversed(name.split()) if word in BODIES).lower()
    return Referent("organisation", name, variants, [acronym(name)], f"the {generic}")


def place(population: Population) -> Referent:
    rng = population.rng
    if rng.maybe(0.5):
        name = rng.one("", "", "", "", "Port ", "New ", "San ") + proper(rng)
        return Referent("place", name, [name.upper()], [name], "the city")
    stem = coined(rng, 2).title().rstrip("aeiouy")
    ending, adjective = rng.one(("ia", "ian"), ("a", "an"), ("land", "ish"), ("", "ese"), ("y", "ian"), ("", "i"))
    variants = [stem + adjective] * 3 + [(stem + ending).upper(), f"Republic of {stem}{ending}"]
    return Referent("place", stem + ending, variants, [stem + ending, stem + adjective], "the country")


def event(population: Population) -> Referent:
    name = population.rng.choice(EVENTS).format(proper(population.rng))
    return Referent("event", name, [f"the {name}"], [name], "the event")


def thing(population: Population) -> Referent:
    rng = population.rng
    noun = rng.choice(pools.english("noun"))
    name = headline(
        f"{rng.one(proper(rng), rng.choice(pools.english('adjective')), rng.choice(pools.jargon()))} {noun}"
    )
    return Referent("thing", name, [name.lower(), f"{name}s", name.replace(" ", "-")], [name], f"the {noun}")


def lookalike(population: Population, referent: Referent) -> Referent:
    """Another referent whose name has words of this one's."""
    rng, words = population.rng, referent.name.split()
    if referent.kind == "person":
        return person(population, words[-1])
    if referent.kind == "place":
        name = rng.one("University of {}", "{} United", "Bank of {}", "{} Airport", "{} Times").format(referent.name)
        return Referent("organisation", name, [f"the {name}"], [name], "the organisation")
    name = rng.one(" ".join([proper(rng), *words[1:]]), f"{referent.name} {rng.one('II', 'Foundation', 'Europe', '2')}")
    return Referent(referent.kind, name, [name], [name], referent.generic)


def cast(population: Population, count: int, lookalikes: float) -> list[Referent]:
    """Referents with distinct names."""
    rng, found, makers = population.rng, [], (person, firm, body, place, event, thing)
    weights, names = [rng.random() * most for most in (6, 2, 2, 3, 1, 1)], set()
    while len(found) < count:
        if found and rng.maybe(lookalikes):
            referent = lookalike(population, rng.choice(found))
        else:
            referent = rng.choices(makers, weights)[0](population)
        if referent.name not in names:
            names.add(referent.name)
            found.append(referent)
    return found


class Tagger:
    """Gives types as an extractor does: in one vocabulary, with some drift and some plain errors."""

    def __init__(self, rng: Chance, noise: float) -> None:
        self.rng, self.vocabulary, self.drift, self.wrong = rng, rng.randrange(4), rng.rate(noise), rng.rate(noise / 3)

    def __call__(self, kind: str) -> str:
        types = TYPES[self.rng.choice(list(TYPES)) if self.rng.maybe(self.wrong) else kind]
        return self.rng.choice(types[4:]) if self.rng.maybe(self.drift) else types[self.vocabulary]
