"""Where a row came from, as one integer that travels with it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset

LINE_BITS = 33
OURS = "coref-spark:"
"""Starts the name of a column that travels with the rows, but is no column of the table."""
ORDER, UNSTEADY_ORDER = f"{OURS}order", f"{OURS}unsteady order"
"""Numbers that rise down a DataFrame. Spark's are unsteady: they depend on its partitions."""
SOURCE = f"{OURS}source"
"""The number of the file that a stored row came from. Each file has its own notation."""


def given_copy(name: str) -> str:
    """Where a column's cells are kept as they were given, if the column itself no longer has them."""
    return f"{OURS}given {name}"


def numbered(table: pa.Table) -> pa.Table:
    """A table on the driver, with its order written down before a dataset forgets it."""
    return table if ORDER in table.column_names else table.append_column(ORDER, pa.array(np.arange(len(table))))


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
    """Rows of portable types, whose last column holds their positions."""

    rows: Dataset
    provenance: Provenance

    @property
    def names(self) -> list[str]:
        return [name for name in self.rows.schema.names[:-1] if not name.startswith(OURS)]

    @property
    def order(self) -> str:
        """The column whose numbers rise down the table. They are all 0 in a dataset that was not `numbered`."""
        names = self.rows.schema.names
        return next(name for name in (ORDER, UNSTEADY_ORDER, names[-1]) if name in names)

    def select(self, *names: str) -> Dataset:
        """These columns, and the positions."""
        return self.rows.select(*names, self.rows.schema.names[-1])

    def keeping(self, names: Iterable[str]) -> "Traced":
        """With a copy of each of these columns that was given, before it is rewritten or dropped."""
        present = self.rows.schema.names[:-1]
        new = [name for name in names if name in self.provenance.types and given_copy(name) not in present]
        return (
            self.arranged({name: name for name in present} | {given_copy(name): name for name in new}) if new else self
        )

    def arranged(self, sources: Mapping[str, str]) -> "Traced":
        """These columns, each with the cells of its source, and the positions."""
        fields = [self.rows.schema.field(source).with_name(name) for name, source in sources.items()]
        schema, taken = pa.schema([*fields, self.rows.schema[-1]]), [*sources.values(), self.rows.schema.names[-1]]
        rows = self.rows.map(lambda table: pa.table([table[name] for name in taken], schema=schema), schema)
        return Traced(rows, self.provenance)


def positions_of(batch: pa.Table) -> pa.ChunkedArray:
    return batch[-1]


def without_positions(batch: pa.Table) -> pa.Table:
    """Only the table's own columns."""
    return batch.select([name for name in batch.column_names[:-1] if not name.startswith(OURS)])
