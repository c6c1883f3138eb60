"""Where a row came from, as one integer that travels with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from coref_spark.engines.dataset import Dataset

LINE_BITS = 40


@dataclass(frozen=True)
class Provenance:
    """A position is the number of a file in `files` and, in its low bits, a line or row. 0 is nowhere in particular."""

    origin: str
    files: Sequence[tuple[str, str]] = ()
    """The label of each file, and whether it has lines or rows."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """The header that each column had."""

    def describe(self, *positions: int) -> str:
        """Such as `mentions.csv, lines 14 and 212`."""
        found: dict[int, list[str]] = {}
        for position in sorted(set(positions) - {0}):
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
        return list(self.rows.schema.names[:-1])

    def select(self, *names: str) -> Dataset:
        """These columns, and the positions."""
        return self.rows.select(*names, self.rows.schema.names[-1])


def positions_of(batch: pa.Table) -> pa.ChunkedArray:
    return batch[-1]


def without_positions(batch: pa.Table) -> pa.Table:
    return batch.remove_column(batch.num_columns - 1)
