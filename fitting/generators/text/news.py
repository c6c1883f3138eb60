"""News: a document introduces a referent by a full name and goes on with shorter ones."""

from collections.abc import Hashable

from fitting.generators import pools
from fitting.generators.chance import Chance
from fitting.generators.errors import misheard
from fitting.generators.population import Population
from fitting.generators.rows import Entity, row_count
from fitting.generators.text import referents
from fitting.generators.text.documents import Documents, Mention
from fitting.generators.text.referents import Referent, Tagger
from fitting.generators.words import acronym, topic


class Newsroom:
    def __init__(self, rng: Chance, cast: list[Referent], snippets: bool) -> None:
        self.rng, self.cast, self.snippets = rng, cast, snippets
        self.documents = Documents(rng, with_ids=not snippets and rng.maybe(0.8))
        self.tagger = Tagger(rng, 0.15) if rng.maybe(0.5) else None
        self.varied, self.misspelt = rng.one(0.03, 0.15, 0.3, 0.5), rng.rate(0.04)
        self.generic = rng.one(0, 0, 0.1, 0.25) if self.documents.with_ids else 0
        self.aliased = rng.one(0.3, 0.8) if rng.maybe(0.12) else 0
        self.own_words = [topic(rng, 8) for _ in cast]
        if snippets:
            self.documents.personal = rng.uniform(0.03, 0.25)

    def report(self, numbers: list[int], subject: list[str], document: str = "") -> None:
        rng, mentions, generics = self.rng, [], set()
        for number in numbers:
            referent = self.cast[number]
            names = [rng.choice(referent.variants) if rng.maybe(self.varied) else referent.name]
            if self.snippets and rng.maybe(self.varied / 2):
                names = [rng.zipf(referent.short)]
            for _ in range(0 if self.snippets else rng.zipf(range(6), 0.6)):
                if rng.maybe(self.generic) and referent.generic not in generics:
                    names += [referent.generic] * rng.randint(1, 2)
                    generics.add(referent.generic)
                else:
                    names.append(rng.choice(referent.short) if rng.maybe(0.7) else referent.name)
            start = rng.random()
            mentions += [(rng.uniform(start, 1) if at else start, number, name) for at, name in enumerate(names)]
        self.documents.add([self._mention(number, name) for _, number, name in sorted(mentions)], subject, document)

    def _mention(self, number: int, name: str) -> Mention:
        rng, referent, text = self.rng, self.cast[number], ""
        cells = {"entity_type": self.tagger(referent.kind)} if self.tagger else {}
        if self.aliased:
            others = [other for other in dict.fromkeys([referent.name, *referent.variants]) if other != name]
            cells["aliases"] = rng.some(others, 1, 2) if rng.maybe(self.aliased) else []
        if name == referent.name and acronym(name) in referent.short and rng.maybe(0.4):
            text = f"{name} ({acronym(name)})"
        elif len(name) > 6 and name != referent.generic and rng.maybe(self.misspelt):
            name = misheard(rng, name)
        return Mention(number, name, self.own_words[number], cells, text)


def _with_namesakes(rng: Chance, cast: list[Referent], population: Population) -> list[Referent]:
    """Neighbours in the cast are on different beats, and a few pairs of them get one common name."""
    names = pools.names(population.locale)
    for at in rng.sample(range(len(cast) - 1), int(len(cast) * rng.rate(0.04))):
        surname = rng.choice(names.surnames[:8])
        name = f"{rng.choice(names.male[:8])} {surname}"
        cast[at] = cast[at + 1] = Referent("person", name, [name], [surname], "he")
    return cast


def news(rng: Chance) -> list[Entity]:
    rows, population, snippets = row_count(rng, 200), Population(rng), rng.maybe(0.3)
    population.rare_surnames, population.foreigners = rng.uniform(0.3, 0.8), rng.uniform(0.1, 0.6)
    cast = referents.cast(population, max(4, rows // rng.one(1, 2, 4, 8, 16)), rng.one(0.02, 0.1, 0.25))
    newsroom = Newsroom(rng, _with_namesakes(rng, cast, population), snippets)
    subjects = [topic(rng, 80) for _ in range(min(len(cast) // 2, rng.scale(3, 50)))]
    beats = [range(at, len(cast), len(subjects)) for at in range(len(subjects))]
    flatness, roaming = rng.one(0.5, 2, 10), rng.one(0.05, 0.2, 0.5)
    while newsroom.documents.rows < rows:
        beat = rng.zipf(range(len(beats)), 5)
        count = 1 if snippets else rng.randint(1, min(8, rows // 5))
        numbers = [rng.zipf(range(len(cast)) if rng.maybe(roaming) else beats[beat], flatness) for _ in range(count)]
        newsroom.report(list(dict.fromkeys(numbers)), subjects[beat])
    return newsroom.documents.entities()


def long_documents(rng: Chance) -> list[Entity]:
    """Books, minutes or reports. Within one, every referent has the same contexts, and only names tell them apart."""
    rows, population, cast, parts = rng.scale(300, 4000), Population(rng), [], []
    population.rare_surnames, population.foreigners = rng.uniform(0.3, 0.8), 0
    for _ in range(rng.one(1, 1, 2, 4, 8)):
        own = referents.cast(population, rng.scale(3, 30), rng.one(0.02, 0.1, 0.25))
        own += [member for _ in range(rng.one(0, 1, 3)) for member in referents.household(population)]
        own = rng.shuffled(list({referent.name: referent for referent in own}.values()))
        own = [one._replace(variants=one.variants or [one.name], short=one.short or [one.name]) for one in own]
        parts.append((range(len(cast), len(cast) + len(own)), topic(rng, rng.one(40, 120, 300))))
        cast += own
    newsroom, chapters = Newsroom(rng, cast, snippets=False), rng.one(1, 1, 5, 30)
    newsroom.generic, newsroom.documents.personal = 0, rng.one(0, 0, 0.02)
    while newsroom.documents.rows < rows:
        numbers, subject = rng.choice(parts)
        present = dict.fromkeys(rng.zipf(numbers) for _ in range(rng.randint(1, 4)))
        newsroom.report(list(present), subject, f"d{numbers.start}-{rng.randrange(chapters)}")
    return newsroom.documents.entities()


def briefs(rng: Chance) -> list[Entity]:
    """A few short documents, as `extract` writes them, in which the same names recur whatever the story.

    Relatives appear together, and their surname alone is the one who is named most. Only a common name is shared.
    """
    population, documents, tagger = Population(rng), Documents(rng, with_ids=True), Tagger(rng, 0.05)
    population.rare_surnames, documents.case, documents.is_whole = rng.uniform(0.3, 0.8), str, True
    documents.window, documents.gap = rng.one(15, 25, 40), rng.one(3, 5, 8, 14)
    cast, names = referents.cast(population, rng.scale(3, 14), 0.02), pools.names(population.locale)
    common = f"{rng.choice(names.male[:5])} {rng.choice(names.surnames[:5])}"
    for number in range(rng.scale(1, 14)):
        said: list[tuple[Hashable, str, str]] = []
        for one in {one.name: one for one in (rng.zipf(cast) for _ in range(rng.randint(1, 3)))}.values():
            said += [(one.name, name, one.kind) for name in (one.name, *rng.choices(one.short, k=rng.one(0, 0, 1, 2)))]
        if not number or rng.maybe(0.25):
            surname, bare = population.surname(), rng.one(0, 1, 1, 2)
            main, other = (f"{population.given(sex)} {surname}" for sex in rng.one("fm", "mf", "ff", "mm"))
            said += [(main, main, "person")] * (1 + bool(bare)) + [(main, surname, "person")] * bare
            said.append((other, other, "person"))
        said += [(number, common, "person")] * rng.maybe(0.2)
        mentions = [Mention(who, name, topic(rng, 8), {"entity_type": tagger(kind)}) for who, name, kind in said]
        documents.add(rng.shuffled(mentions), topic(rng, 30))
    return documents.entities()


def one_entity(rng: Chance) -> list[Entity]:
    """Every mention is of one referent, under several names."""
    population, rows = Population(rng), rng.scale(8, 600)
    population.rare_surnames = 0.9
    referent = rng.one(referents.person, referents.person, referents.firm, referents.body)(population)
    newsroom = Newsroom(rng, [referent], snippets=rng.maybe(0.6))
    newsroom.varied, newsroom.generic, subject = rng.uniform(0.3, 0.8), 0, topic(rng, rng.one(15, 40, 120))
    while newsroom.documents.rows < rows:
        newsroom.report([0], subject)
    return newsroom.documents.entities()
