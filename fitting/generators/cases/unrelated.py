"""Rows that have nothing to do with a case, under the case's columns."""

import re

import pyarrow as pa

from fitting.generators import pools
from fitting.generators.cases.sentences import THEMES, Story, any_word, sentence
from fitting.generators.chance import Chance
from fitting.generators.headers import HEADERS
from fitting.generators.notations import any_date
from fitting.generators.population import Population, slug
from fitting.generators.rows import Row, opaque_ids
from fitting.generators.text.referents import body_name
from fitting.generators.words import coined, proper, prose, topic

FILLED = ("given", "surname", "dob", "email", "address", "town", "postcode", "employer")
ROLES = {header: role for role in FILLED for header in HEADERS[role]}
LABELS = ("mention_id", "entity_id")


class Strangers:
    """Invents the rows in one of several styles, from natural to plainly made by a script."""

    def __init__(self, rng: Chance, table: pa.Table, count: int) -> None:
        self.rng, self.population = rng, Population(rng)
        self.population.town_count, self.population.flatness = rng.one(10, 40, 400), 60
        self.cells = {
            header: [cell for cell in table[header].to_pylist() if cell]
            for header in table.column_names
            if header not in LABELS
        }
        worded = [header for header, cells in self.cells.items() if cells and re.search(r"[^\W\d]{3}", cells[0])]
        self.named = "name" if "name" in self.cells or not worded else worded[0]
        self.naming = rng.one("people", "people", "mixed", "mixed", "coined", "few parts")
        self.wording = rng.one("sentences", "sentences", "sentences", "prose", "few words", "coined", "one frame")
        self.filled = rng.one(1, 1, 1, 1, 0.6, 0)
        self.words = [any_word(rng) for _ in range(rng.scale(40, 600))]
        self.parts = [self.population.person() for _ in range(30 + count // rng.one(6, 12))]

    def name(self) -> str:
        rng, population = self.rng, self.population
        match self.naming:
            case "coined":
                return f"{coined(rng)} {coined(rng)}".title()
            case "few parts":
                return f"{rng.choice(self.parts)['given']} {rng.choice(self.parts)['surname']}"
            case "mixed" if rng.maybe(0.6):
                return rng.one(population.firm(), body_name(rng), proper(rng))
        return population.full_name()

    def row(self, name: str) -> Row:
        return {
            header: self._cell(header, name) if self._always(header) or self.rng.maybe(self.filled) else None
            for header in self.cells
        }

    def _always(self, header: str) -> bool:
        return header in ("name", "context", self.named) or ROLES.get(header) in ("given", "surname")

    def _cell(self, header: str, name: str) -> str | None:
        rng, population = self.rng, self.population
        match ROLES.get(header, header):
            case "name":
                return name
            case "given":
                return name.split()[0]
            case "surname":
                return name.split()[-1]
            case "context":
                return self._context(name)
            case "entity_type":
                return rng.choice(self.cells[header])
            case "dob":
                return any_date(rng)
            case "email":
                return population.email(name.split()[0], name.split()[-1])
            case "address":
                return "{number} {street}, {town}".format_map(population.address())
            case "town" | "postcode" as part:
                return population.address()[part]
            case "employer":
                return population.firm()
        return self._same_shape(self.cells[header])

    def _same_shape(self, cells: list[str]) -> str | None:
        """Other words; or a code or number like one of these, with the start that they share and other digits."""
        coded, cell = [cell for cell in cells if re.search(r"\d", cell)], self.rng.choice(cells or [""])
        if len(set(cells)) <= 5 and len(cells) >= 2 * len(set(cells)) + 4:
            return cell
        if re.fullmatch(r"\d{4}-\d\d-\d\d", cell):
            return any_date(self.rng, int(cell[:4]) - 1, int(cell[:4]))
        if cell not in coded or re.search(r"[A-Za-z]{4}.* ", cell):
            return re.sub(r"[^\W\d]{3,}", lambda _: proper(self.rng), self.rng.code(re.sub(r"\d", "#", cell))) or None
        shared = sum(all(other.startswith(cell[: at + 1]) for other in coded) for at in range(len(cell) // 2))
        kept = max(shared, re.match(r"(\+\d\d?|\(?0*)", cell).end())
        return cell[:kept] + self.rng.code(re.sub(r"\d", "#", cell[kept:]))

    def _context(self, name: str) -> str:
        rng = self.rng
        match self.wording:
            case "prose":
                return f"{name} {' '.join(prose(rng, rng.randint(6, 16), (topic(rng, 6), 0.4)))}."
            case "few words":
                return f"{name} {' '.join(rng.some(self.words, 4, 8))}."
            case "coined":
                return f"{name} {' '.join(coined(rng) for _ in range(rng.randint(4, 8)))}."
            case "one frame":
                return f"{name} works as a {rng.choice(pools.jobs())} and writes about {rng.choice(self.words)}."
        return sentence(rng, name, Story([any_word(rng), any_word(rng)], rng.choice(THEMES), 1))


def among_unrelated(table: pa.Table, seed: int, count: int = 200) -> pa.Table:
    """The table's rows, with their ids, shuffled among `count` rows of other entities. Its columns must be strings.

    With one seed in three, a few of the other entities have two rows.
    """
    rng = Chance(f"unrelated {seed}")
    strangers, repeated = Strangers(rng, table, count), rng.one(0, 0, 0, 0, 0.03, 0.15)
    taken = {slug(word) for cell in strangers.cells.get("name", []) for word in (cell, *cell.split())}
    rows: list[Row] = []
    labels = iter(opaque_ids(rng, "u", count))
    while len(rows) < count:
        name = strangers.name()
        if slug(name) in taken:
            continue
        taken.add(slug(name))
        rows.append(row := strangers.row(name) | {"entity_id": next(labels)})
        if len(rows) < count and rng.maybe(repeated):
            rows.append(_retold(rng, row, name))
    rows = [row | {"mention_id": mention} for row, mention in zip(rows, opaque_ids(rng, "m", count), strict=True)]
    return pa.Table.from_pylist(rng.shuffled(table.to_pylist() + rows), table.schema)


def _retold(rng: Chance, row: Row, name: str) -> Row:
    if "context" not in row:
        return row
    words = row["context"].replace(name, "").replace(".", "").split()
    return row | {"context": sentence(rng, name, Story(sorted(words, key=len, reverse=True)[:3], words, 0.9))}
