"""Where a row came from, as one integer that travels with it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, with_columns, with_names

LINE_BITS = 33
OURS = "coref-spark:"
"""Starts the name of a column that travels with the rows, but is no column of the table."""
ORDER, UNSTEADY_ORDER = f"{OURS}order", f"{OURS}unsteady order"
"""Numbers that rise down a DataFrame. Spark's are unsteady: they depend on its partitions."""
SOURCE = f"{OURS}source"
"""The number of the file that a stored row came from. Each file has its own notation."""
LINE = f"{OURS}line"
"""The position of each row."""


def given_copy(name: str) -> str:
    """Where a column's cells are kept as they were given, if the column itself no longer has them."""
    return f"{OURS}given {name}"


def numbered(table: pa.Table) -> pa.Table:
    """A table on the driver, with its order written down before a dataset forgets it."""
    return table if ORDER in table.column_names else table.append_column(ORDER, pa.array(np.arange(len(table))))


def placed_after(earlier: Dataset, later: Dataset, *names: str) -> Dataset:
    """The later rows, with the numbers in these columns raised above all of the earlier ones."""
    numbers, schema = earlier.select(*names), later.schema
    ends = numbers.map(lambda table: pa.table([[pc.max(one).as_py()] for one in table.columns], names), numbers.schema)
    starts = {name: 1 + max([0, *cells]) for name, cells in ends.collect().to_pydict().items()}

    def raised(table: pa.Table) -> pa.Table:
        return with_columns(table, schema, **{name: pc.add(table[name], starts[name]) for name in names})

    return later.map(raised, schema)


@dataclass(frozen=True)
class Provenance:
    """A position is the number of a file in `files` and, in its low bits, a line or row. 0 is nowhere in particular."""

    origin: str
    files: Sequence[tuple[str, str]] = ()
    """The label of each file, and whether it has lines or rows."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """The header that each column had."""
    types: Mapping[str, pa.DataType] = field(default_factory=dict)
    """The type in which each of them was given."""

    def describe(self, *positions: int) -> str:
        """Such as `mentions.csv, lines 14 and 212`."""
        found: dict[int, list[str]] = {}
        for position in sorted(set(positions) - {0}) if self.files else ():
            found.setdefault(position >> LINE_BITS, []).append(str(position & ((1 << LINE_BITS) - 1)))
        parts = []
        for file, lines in found.items():
            label, unit = self.files[file]
            parts.append(f"{label}, {unit}{'s' * (len(lines) > 1)} {' and '.join(lines)}")
        return " and ".join(parts) or self.origin

    def of_row(self, batch: pa.Table, row: int) -> str:
        return self.describe(positions_of(batch)[row].as_py())


@dataclass(frozen=True)
class Traced:
    """Rows of portable types, each with its LINE."""

    rows: Dataset
    provenance: Provenance

    @property
    def names(self) -> list[str]:
        return [name for name in self.rows.schema.names if not name.startswith(OURS)]

    @property
    def order(self) -> str:
        """The column whose numbers rise down the table. They are all 0 in a dataset that was not `numbered`."""
        return next(name for name in (ORDER, UNSTEADY_ORDER, LINE) if name in self.rows.schema.names)

    def select(self, *names: str) -> Dataset:
        """These columns, and the positions."""
        return self.rows.select(*names, LINE)

    def keeping(self, names: Iterable[str]) -> "Traced":
        """With a copy of each of these columns that was given, before it is rewritten or dropped."""
        present = {name: name for name in self.rows.schema.names}
        new = {given_copy(name): name for name in names if name in self.provenance.types}
        return replace(self, rows=with_names(self.rows, new | present)) if new.keys() - present else self


def positions_of(batch: pa.Table) -> pa.ChunkedArray:
    return batch[LINE]


def without_positions(batch: pa.Table) -> pa.Table:
    """Only the table's own columns."""
    return batch.select([name for name in batch.column_names if not name.startswith(OURS)])
