"""Bringing together the rows that share a key or a range of keys, which is how both engines group, join and sort."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, How, Transform
from coref_spark.kernels.buffers import values
from coref_spark.kernels.index import ABSENT, find_rows, index_keys

_RANKS = 1 << 16
SAMPLED_PER_BATCH = 128


class Buckets:
    """Tables whose rows are in order of `ranks`, cut into `count` buckets."""

    def __init__(self, tables: Sequence[pa.Table], key: str, count: int) -> None:
        edges = np.arange(count + 1) * _RANKS // count
        self._cuts = [(table, np.searchsorted(ranks(table[key]), edges).tolist()) for table in tables]

    def __getitem__(self, bucket: int) -> list[pa.Table]:
        pieces = ((table, cuts[bucket], cuts[bucket + 1]) for table, cuts in self._cuts)
        return [table.slice(start, end - start) for table, start, end in pieces if start < end]


def scrambled(keys: pa.ChunkedArray, multiplier: int = 0x9E3779B97F4A7C15) -> np.ndarray:
    """A 32-bit hash of each key. Keys that one multiplier has put together spread evenly only under another."""
    return (values(keys).view(np.uint64) * np.uint64(multiplier)) >> np.uint64(32)


def ranks(keys: pa.ChunkedArray) -> np.ndarray:
    """Rows in this order can be cut, without a copy, into any number of buckets that keep equal keys together."""
    return (scrambled(keys) >> np.uint64(16)).astype(np.uint16)


def joined_schema(left: pa.Schema, right: pa.Schema, on: str, how: How) -> pa.Schema:
    return left if how == "anti" else pa.schema([*left, *right.remove(right.get_field_index(on))])


def joiner(right: pa.Table, on: str, how: How) -> Transform:
    """A function that joins a table with `right`, as `Dataset.join` does."""
    index, others = index_keys(values(right[on])), right.drop_columns(on).combine_chunks()

    def joined(table: pa.Table) -> pa.Table:
        rows = find_rows(index, values(table[on]))
        found = rows != ABSENT
        if how == "anti":
            return table.filter(~found) if found.any() else table
        if how == "inner" and not found.all():
            table, rows, found = table.filter(found), rows[found], found[found]
        matches = pc.take(others, pa.array(rows, mask=~found), boundscheck=False).columns if others.num_columns else []
        return pa.table([*table.columns, *matches], schema=pa.schema([*table.schema, *others.schema]))

    return joined


def in_ranges(table: pa.Table, key: str, bounds: np.ndarray) -> list[pa.Table]:
    table = table.sort_by(key)
    starts = [0, *np.searchsorted(values(table[key]), bounds).tolist(), len(table)]
    return [table.slice(start, end - start) for start, end in pairwise(starts)]


def range_bounds(rows: Dataset, key: str, count: int) -> np.ndarray:
    """The keys that cut the rows into `count` ranges of about one size."""

    def drawn(table: pa.Table) -> pa.Table:
        return table.take(np.arange(0, len(table), 1 + len(table) // SAMPLED_PER_BATCH))

    keys = rows.select(key)
    sample = np.sort(values(keys.map(drawn, keys.schema).collect()[key]))
    return sample[np.arange(1, count) * len(sample) // count] if len(sample) else np.zeros(count - 1, np.int64)


def ascending(table: pa.Table, *keys: str) -> pa.Table:
    return table.sort_by([(key, "ascending") for key in keys])
