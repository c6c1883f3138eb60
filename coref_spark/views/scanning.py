"""Finding a few rows of a dataset, or its first in some order, without holding the rest."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, where
from coref_spark.kernels.buffers import places_in_runs, values
from coref_spark.kernels.hashing import hash_strings

LARGEST = ("-size", "entity_id")
"""An order names its columns, with a minus before each that descends."""


def having(rows: Dataset, keys: np.ndarray, column: str = "mention_id") -> Dataset:
    """The rows whose text in `column` hashes to one of the `keys`."""
    return where(rows, lambda table: np.isin(hash_strings(table[column]), keys))


def rows_at(rows: Dataset, keys: np.ndarray) -> pa.Table:
    """The row of each of these mentions, all of which are in the dataset."""
    table = having(rows, keys).collect()
    return table.take(positions(hash_strings(table["mention_id"]), keys))


def positions(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    order = np.argsort(known)
    return order[np.searchsorted(known, wanted, sorter=order)]


def ordered(table: pa.Table, *order: str, most: int | None = None) -> pa.Table:
    keys = [(name.removeprefix("-"), "descending" if name.startswith("-") else "ascending") for name in order]
    return table.take(pc.sort_indices(table, keys)[:most])


def first_of_each(table: pa.Table, most: int, group: str, *order: str) -> pa.Table:
    table = ordered(table, group, *order)
    return table.filter(places_in_runs(values(table[group])) < most)


def first(rows: Dataset, most: int, *order: str) -> pa.Table:
    return fold(rows, lambda table: ordered(table, *order, most=most))


def fold(rows: Dataset, keep: Callable[[pa.Table], pa.Table]) -> pa.Table:
    """Apply `keep`, which picks a bounded number of rows, to each batch and to what has been kept so far."""
    kept = rows.schema.empty_table()
    for table in rows.map(keep, rows.schema).stream():
        kept = keep(pa.concat_tables([kept, table]))
    return kept


def as_tuples(table: pa.Table) -> list[tuple[Any, ...]]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))
