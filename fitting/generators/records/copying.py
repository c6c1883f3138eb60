"""From a domain to a table: duplicates, errors, empty cells, sources and columns of noise."""

from collections.abc import Callable

from fitting.generators.chance import Chance, Habits
from fitting.generators.headers import headers_for
from fitting.generators.notations import CASES, any_date
from fitting.generators.population import Record
from fitting.generators.records.domain import Domain
from fitting.generators.rows import Entity, Row, entity_sizes

NOISE: dict[str, Callable[[Chance], str]] = {
    "row": lambda rng: str(rng.randrange(100_000)),
    "updated_at": lambda rng: f"{any_date(rng, 2021, 2024)} {rng.randrange(24):02}:{rng.code('1#:2#')}",
    "status": lambda rng: rng.zipf(("active", "pending", "closed", "archived"), 1),
    "score": lambda rng: f"{rng.random():.2f}",
    "batch": lambda rng: rng.code("B##"),
    "ref": lambda rng: f"{rng.getrandbits(48):012x}",
    "seen": lambda rng: any_date(rng, 2015, 2024),
    "flag": lambda rng: rng.one("Y", "N"),
    "amount": lambda rng: str(rng.scale(5, 5000)),
}


class Copier:
    """The faults of one table."""

    def __init__(self, rng: Chance, domain: Domain) -> None:
        self.rng, self.domain, fields = rng, domain, domain.fields
        dirt, gaps = rng.one(0.2, 0.6, 1, 1), rng.one(0, 0.4, 1, 1)
        floor = rng.one(0, 0.03, 0.1, 0.2, 0.35)
        self.errors = {name: dirt * max(floor, rng.rate(0.5)) for name in fields}
        self.replaced = {name: max(floor * field.replaced, rng.rate(field.replaced)) for name, field in fields.items()}
        self.missing = {name: gaps * rng.rate(field.missing) for name, field in fields.items()}
        self.junk = {name: rng.rate(0.2) if field.junk and rng.maybe(0.4) else 0 for name, field in fields.items()}
        self.chained, self.patchy = rng.one(0, 0, 0.4, 0.9), gaps * rng.one(0, 0.15, 0.35)
        self.exact_copies = rng.maybe(0.55)
        """Otherwise they were removed beforehand, so that every duplicate which is left has an error somewhere."""
        total = sum(field.bits for field in fields.values())
        self.needed = min(0.7 * total, max(domain.enough_bits, 0.27 * total))

    def copies(self, truth: Record, sources: list[Habits]) -> list[Record]:
        """One record for each source. Each has enough in common with an earlier one."""
        made: list[tuple[Record, Record]] = []
        for habits in sources:
            parent = (truth, truth) if not made else self.rng.choice(made) if self.rng.maybe(self.chained) else made[0]
            for strength in (1, 1, 0.7, 0.5, 0.3, 0.1, 0):
                copy, replaced = self._corrupted(parent[0], strength if made else 0.3 * strength)
                if made and strength and copy == parent[0] and not self.exact_copies:
                    copy = self._with_an_error(copy)
                shown = self._thinned(copy, habits, strength)
                if self._shared_bits(shown, parent[1], replaced) >= self.needed:
                    break
            made.append((copy, shown))
        return [shown for _, shown in made]

    def _corrupted(self, record: Record, strength: float) -> tuple[Record, set[str]]:
        rng, copy, replaced = self.rng, dict(record), set()
        for name, field in self.domain.fields.items():
            if rng.random() < strength * self.replaced[name]:
                replacement = self.domain.replacement(copy, name)
                copy |= replacement
                replaced |= replacement.keys()
            elif field.errors and copy[name] and rng.random() < strength * self.errors[name]:
                copy[name] = rng.choice(field.errors)(rng, copy[name])
        return copy, replaced

    def _with_an_error(self, record: Record) -> Record:
        errors = {name: field.errors for name, field in self.domain.fields.items() if field.errors and record[name]}
        chosen = self.rng.sample(list(errors), min(len(errors), 1))
        return record | {name: self.rng.choice(errors[name])(self.rng, record[name]) for name in chosen}

    def _thinned(self, record: Record, habits: Habits, strength: float) -> Record:
        rng, shown = self.rng, {}
        for name, field in self.domain.fields.items():
            lacking = strength > 0.3 and field.missing > 0.5 and habits.has(f"no {name}", self.patchy)
            if lacking or rng.random() < strength * self.missing[name]:
                shown[name] = ""
            else:
                shown[name] = rng.zipf(field.junk) if rng.random() < strength * self.junk[name] else record[name]
        return shown

    def _shared_bits(self, copy: Record, parent: Record, replaced: set[str]) -> float:
        return sum(
            field.bits * (1 if copy[name] == parent[name] else -0.4 if name in replaced else 0.7)
            for name, field in self.domain.fields.items()
            if copy[name] and parent[name] and copy[name] not in field.junk and parent[name] not in field.junk
        )


def distinct_entities(domain: Domain, count: int) -> list[Record]:
    rng, entities, seen = domain.rng, [], set()
    identity = [name for name in domain.identity if name in domain.fields]
    while len(entities) < count:
        related = entities and rng.maybe(domain.relatives)
        record = domain.relative(rng.choice(entities)) if related else domain.invent()
        if (key := tuple(record[name] for name in identity)) not in seen:
            seen.add(key)
            entities.append(record)
    return entities


def _one_table(rng: Chance, rows: int, sources: list[Habits]) -> list[list[Habits]]:
    repeated = 0 if rng.maybe(1 / 8) else rng.one(0.02, 0.1, 0.25, 0.5, 0.5, 0.8, 1, 1)
    if rows <= 40 and repeated:
        repeated = max(repeated, 0.4)
    sizes = entity_sizes(rng, rows, repeated, rng.one(2, 3, 5, 5, 10, 20, 80))
    return [rng.choices(sources, k=size) for size in sizes]


def _two_tables(rng: Chance, rows: int, sources: list[Habits]) -> list[list[Habits]]:
    matched, left = rng.one(0.05, 0.2, 0.4, 0.6, 0.85, 1), rng.one(0.1, 0.3, 0.5)
    return [sources if size == 2 else [sources[rng.maybe(left)]] for size in entity_sizes(rng, rows, matched, 2)]


def records(domain: Domain, linkage: float = 1 / 3) -> list[Entity]:
    """With probability `linkage` the rows are two tables, neither with duplicates, and have a column `source`."""
    rng, linked = domain.rng, domain.rng.maybe(linkage)
    sources = [Habits(rng) for _ in range(2 if linked else rng.one(1, 1, 2, 3, 5, 8))]
    layout = (_two_tables if linked else _one_table)(rng, domain.rows, sources)
    truths, copier = distinct_entities(domain, len(layout)), Copier(rng, domain)
    headers = headers_for(rng, list(domain.write(dict.fromkeys(domain.fields, ""), sources[0])))
    noise = {header: NOISE[header] for header in rng.sample(list(NOISE), rng.one(0, 0, 0, 0, 1, 1, 2, 5))}
    if linked:
        sources[0].made["source"], sources[1].made["source"] = "left", "right"
    return [
        [
            _finished(domain.write(copy, habits), habits, headers) | {name: draw(rng) for name, draw in noise.items()}
            for copy, habits in zip(copier.copies(truth, writers), writers, strict=True)
        ]
        for truth, writers in zip(truths, layout, strict=True)
    ]


def _finished(row: Row, habits: Habits, headers: dict[str, str]) -> Row:
    case, blank = habits.pick("case", *CASES), habits.pick("blank", *[""] * 12, "N/A", "unknown", "-", "null")
    cells = {headers[role]: cell if isinstance(cell, list) else case(cell) or blank for role, cell in row.items()}
    return cells | ({"source": habits.made["source"]} if "source" in habits.made else {})
