"""Bringing together the rows that share a key, within one process."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.dataset import Transform
from coref_spark.kernels.buffers import values

How = Literal["left", "inner", "anti"]
MOST_BUCKETS = (1 << 15) - 1


class Bucketed(NamedTuple):
    """The rows of bucket `b` are `order[starts[b] : starts[b + 1]]`."""

    table: pa.Table
    order: np.ndarray
    starts: np.ndarray


def scrambled(keys: pa.ChunkedArray, multiplier: int = 0x9E3779B97F4A7C15) -> np.ndarray:
    """32 even bits for each key. Keys that were dealt together are dealt evenly again only by another multiplier."""
    return (values(keys).view(np.uint64) * np.uint64(multiplier)) >> np.uint64(32)


def bucketed(table: pa.Table, key: str, count: int) -> Bucketed:
    """Deal rows into at most MOST_BUCKETS buckets by their key."""
    buckets = (scrambled(table[key]) % np.uint64(count)).astype(np.int16)
    order = np.argsort(buckets, kind="stable")
    return Bucketed(table, order, np.searchsorted(buckets[order], np.arange(count + 1)))


def bucket_rows(tables: Sequence[Bucketed], bucket: int) -> Iterator[pa.Table]:
    for table, order, starts in tables:
        if starts[bucket] < starts[bucket + 1]:
            yield table.take(order[starts[bucket] : starts[bucket + 1]])


def joined_schema(left: pa.Schema, right: pa.Schema, on: str, how: How) -> pa.Schema:
    return left if how == "anti" else pa.schema([*left, *right.remove(right.get_field_index(on))])


def joiner(right: pa.Table, on: str, how: How) -> Transform:
    """A function that joins a table with `right`, as `Dataset.join` does."""
    find, others = _finder(right[on]), right.drop_columns(on).combine_chunks()

    def joined(table: pa.Table) -> pa.Table:
        rows, found = find(table[on])
        if how == "anti":
            return table.filter(~found) if found.any() else table
        if how == "inner" and not found.all():
            table, rows, found = table.filter(found), rows[found], found[found]
        matches = others.take(pa.array(rows, mask=~found)).columns if others.num_columns else []
        return pa.table([*table.columns, *matches], schema=pa.schema([*table.schema, *others.schema]))

    return joined


def _finder(keys: pa.ChunkedArray) -> Callable[[pa.ChunkedArray], tuple[np.ndarray, np.ndarray]]:
    """A function that gives the row of each wanted key, and whether it has one."""
    order = np.argsort(known := values(keys))
    known = known[order]

    def find(column: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
        wanted = values(column)
        if not len(known):
            return np.zeros(len(wanted), np.int64), np.zeros(len(wanted), bool)
        places, ascending = np.empty(len(wanted), np.int64), np.argsort(wanted)
        places[ascending] = np.searchsorted(known, wanted[ascending]).clip(max=len(known) - 1)
        return order[places], known[places] == wanted

    return find
