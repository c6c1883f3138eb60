"""How many rows there are, how they fall into entities, and the table that they make."""

from typing import Any

import pyarrow as pa

from fitting.generators.chance import Chance

Row = dict[str, Any]
Entity = list[Row]


def row_count(rng: Chance, fewest: int = 300) -> int:
    """Now and then very few, or so many that strangers agree in several columns by chance."""
    if rng.maybe(1 / 6):
        return rng.randint(6, 40)
    return rng.scale(5000, 12_000) if rng.maybe(1 / 14) else rng.scale(fewest, 2500)


def entity_sizes(rng: Chance, rows: int, repeated: float, largest: int) -> list[int]:
    """Sizes that add up to `rows`. A share `repeated` of the entities have from two to `largest` rows."""
    sizes, flatness = [], rng.one(0.3, 1, 3, 30)
    possible = range(2, max(2, min(largest, rows // 3)) + 1)
    while rows:
        sizes.append(min(rows, rng.zipf(possible, flatness) if rng.maybe(repeated) else 1))
        rows -= sizes[-1]
    return sizes


def as_table(rng: Chance, entities: list[Entity]) -> pa.Table:
    headers = list(dict.fromkeys(header for entity in entities for row in entity for header in row))
    labels = opaque_ids(rng, "e", len(entities))
    rows = rng.shuffled([(label, row) for label, entity in zip(labels, entities, strict=True) for row in entity])
    columns = {"mention_id": opaque_ids(rng, "m", len(rows))}
    columns |= {header: [row.get(header) or None for _, row in rows] for header in headers}
    columns["entity_id"] = [label for label, _ in rows]
    return pa.table({header: _array(cells) for header, cells in columns.items()})


def opaque_ids(rng: Chance, prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number:010x}" for number in rng.sample(range(16**10), count)]


def _array(cells: list) -> pa.Array:
    return pa.array(cells, pa.list_(pa.string()) if any(isinstance(cell, list) for cell in cells) else pa.string())


def joined(*parts: str | None, by: str = " ") -> str:
    return by.join([part for part in parts if part])
