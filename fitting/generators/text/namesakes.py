"""A few common names with many bearers, who are told apart by their pages, or by their papers' other columns."""

from collections.abc import Iterator

from fitting.generators import pools
from fitting.generators.chance import Chance, Habits
from fitting.generators.errors import abbreviated
from fitting.generators.population import Population
from fitting.generators.records.citations import paper_title, venue_name
from fitting.generators.rows import Entity, Row, entity_sizes, joined, row_count
from fitting.generators.words import proper, prose, topic


def _pages(rng: Chance, habits: Habits, name: str, subject: list[str], population: Population) -> Iterator[Row]:
    own = [*topic(rng, habits.pick("own words", 6, 12, 25)), proper(rng), population.full_name()]
    length, personal = habits.pick("length", 14, 25, 50, 90), habits.pick("personal", 0.15, 0.22, 0.3)
    own = rng.shuffled(own)
    while True:
        words = prose(rng, rng.randint(length // 2, length), (subject, 0.2), (own, personal * rng.uniform(0.5, 1.5)))
        words.insert(rng.randrange(len(words)), name)
        yield {"context": " ".join(words)}


def _papers(rng: Chance, habits: Habits, subject: list[str], population: Population, shared: Row) -> Iterator[Row]:
    own, circle = topic(rng, 8), [population.full_name() for _ in range(rng.randint(3, 12))]
    venues, year = [rng.zipf(shared["venues"], 10) for _ in range(3)], rng.randint(1985, 2012)
    employer, town = rng.zipf(shared["employers"], 10), population.address()["town"]
    columns = ["coauthors"] + [it for it in ("affiliation", "venue", "year", "city") if habits.has(it, 0.6)]
    while True:
        if rng.maybe(0.03):
            employer, town = rng.choice(shared["employers"]), population.address()["town"]
        coauthors = [rng.zipf(circle) if rng.maybe(0.8) else population.full_name() for _ in range(rng.randint(1, 4))]
        affiliation = abbreviated(rng, employer) if rng.maybe(0.2) else employer
        cells = {
            "coauthors": list(dict.fromkeys(coauthors)),
            "affiliation": "" if rng.maybe(habits.pick("unaffiliated", 0, 0.2, 0.5)) else affiliation,
            "venue": rng.zipf(venues) if rng.maybe(0.7) else rng.choice(shared["venues"]),
            "year": str(year + rng.randint(0, 9)),
            "city": town,
        }
        yield {"context": paper_title(rng, subject, own)} | {column: cells[column] for column in columns}


def namesakes(rng: Chance) -> list[Entity]:
    rows, population, habits = row_count(rng, 200), Population(rng), Habits(rng)
    pool = pools.names(rng.one(population.locale, population.locale, "pinyin"))
    count = max(1, rows // rng.one(15, 40, 100, 300))
    names = [(rng.zipf(pool.male[:40]), rng.zipf(pool.surnames[:40])) for _ in range(count)]
    if habits.has("lookalikes", 0.4):
        names = [tuple(name.split(maxsplit=1)) for name in population.lookalikes(3 * count)]
    subjects = [topic(rng, 120) for _ in range(rng.scale(6, 60))]
    shared = {
        "venues": [venue_name(rng) for _ in range(120)],
        "employers": [rng.one(population.firm(), f"University of {proper(rng)}") for _ in range(200)],
    }
    entities = []
    for size in entity_sizes(rng, rows, rng.one(0.4, 0.6, 0.9), rng.one(6, 20, 60, 120)):
        (given, surname), subject = rng.choice(names), rng.choice(subjects)
        middle = rng.code("?.") if rng.maybe(habits.pick("middle initials", 0, 0, 0.3, 0.7)) else ""
        if habits.has("papers", 0.5):
            writings = _papers(rng, habits, subject, population, shared)
        else:
            writings = _pages(rng, habits, f"{given} {surname}", subject, population)
        entities.append(
            [{"name": joined(given, middle if rng.maybe(0.7) else "", surname)} | next(writings) for _ in range(size)]
        )
    return entities
