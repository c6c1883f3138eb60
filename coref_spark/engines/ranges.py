"""Cutting rows into ranges of a key, which is how both engines sort more rows than a task can hold."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, concatenated
from coref_spark.engines.local.spill import Spill
from coref_spark.kernels.buffers import values

SAMPLED_PER_BATCH = 128
LazyTable = Callable[[], pa.Table]


def range_bounds(rows: Dataset, key: str, count: int) -> np.ndarray:
    """The keys that cut the rows into `count` ranges of about one size."""
    keys = rows.select(key)
    sample = np.sort(values(keys.map(_drawn, keys.schema).collect()[key]))
    return sample[np.arange(1, count) * len(sample) // count] if len(sample) else np.zeros(count - 1, np.int64)


def _drawn(table: pa.Table) -> pa.Table:
    return table.take(np.arange(0, len(table), 1 + len(table) // SAMPLED_PER_BATCH))


def in_ranges(table: pa.Table, key: str, bounds: np.ndarray) -> list[pa.Table]:
    table = table.sort_by(key)
    starts = [0, *np.searchsorted(values(table[key]), bounds).tolist(), len(table)]
    return [table.slice(start, end - start) for start, end in pairwise(starts)]


def held_in_ranges(key: str, bounds: np.ndarray, spill: Spill, batch: LazyTable) -> Sequence[LazyTable]:
    """The piece of a batch in each range, in memory or in the spill."""
    pieces = in_ranges(table := batch(), key, bounds)
    if spill.admits(table):
        return [piece.slice for piece in pieces]
    return [partial(spill.read, start, end) for start, end in pairwise(spill.write(pieces))]


def merged(pieces: Sequence[LazyTable], schema: pa.Schema, keys: Sequence[str]) -> pa.Table:
    return concatenated([piece() for piece in pieces], schema).sort_by([(key, "ascending") for key in keys])
