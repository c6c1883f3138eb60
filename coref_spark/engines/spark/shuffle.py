"""Both ends of a shuffle, in Spark's Python workers.

Rows cross the JVM in blocks of Arrow, each addressed to a partition. Spark moves, spills and recovers the blocks, but
never looks at a row: turning rows into its own format and back would cost as much as sampling them.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count, pairwise
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import How, Paired, concatenated
from coref_spark.engines.matching import Buckets, ascending, in_ranges, joiner, ranks, scrambled
from coref_spark.engines.spark.tasks import Tables, apply, batched, task_number
from coref_spark.engines.spill import Spill, deserialised, serialised
from coref_spark.kernels.buffers import Packed, binaries, packed, run_starts, values

T = TypeVar("T")
REQUESTS = pa.schema([("id", pa.int64()), ("key", pa.int64())])
DESTINATIONS = pa.schema([("id", pa.int64()), ("destinations", pa.large_binary())])
BLOCKS = pa.schema([("address", pa.int32()), ("origin", pa.int64()), ("is_right", pa.bool_()), ("block", pa.binary())])
"""A receiver sorts its blocks by origin, so that a task that is run again gives the very same bytes."""
BLOCK_BYTES = 256 << 10
SEND_BYTES = 24 << 20
GROUP_BYTES = 12 << 20
HELD_SHARES = 2
"""A partition is planned from a guess at its size. What it has beyond this waits on the executor's disk."""


def pack(tables: Tables) -> Tables:
    """Blocks with no address, for the driver or for Spark's cache."""
    return (_blocks([(0, table)], count(), False, table.nbytes / len(table)) for table in tables)


def unpack(blocks: Tables) -> Tables:
    return batched(deserialised(block.as_buffer()) for table in blocks for block in table["block"])


def send(key: str, addresses: Sequence[int], is_right: bool, meters: Sequence[Any], tables: Tables) -> Tables:
    """The rows of a block are in order of rank, so that its receiver can cut it into buckets without a copy."""
    origins, partitions = count(task_number() << 32), len(addresses)
    for table in batched(tables, min(SEND_BYTES, partitions * BLOCK_BYTES)):
        homes = _homes(table[key], partitions)
        order = np.lexsort((ranks(table[key]), homes))
        table, starts = table.take(order), np.searchsorted(homes[order], np.arange(partitions + 1))
        parts = zip(addresses, pairwise(starts.tolist()), strict=True)
        addressed = [(address, table.slice(start, end - start)) for address, (start, end) in parts if start < end]
        size = table.nbytes
        for meter, amount in zip(meters, (len(table), size), strict=False):
            meter.add(amount)
        yield _blocks(addressed, origins, is_right, size / len(table))


def send_ranges(key: str, bounds: np.ndarray, addresses: Sequence[int], tables: Tables) -> Tables:
    origins = count(task_number() << 32)
    for table in batched(tables, SEND_BYTES):
        addressed = list(zip(addresses, in_ranges(table, key, bounds), strict=True))
        yield _blocks(addressed, origins, False, table.nbytes / len(table))


def receive_range(keys: Sequence[str], blocks: Tables) -> Tables:
    if tables := list(unpack(blocks)):
        yield ascending(pa.concat_tables(tables), *keys)


def receive_groups(key: str, blocks: Tables) -> Tables:
    return (pa.concat_tables(rows).combine_chunks() for rows, _ in _buckets(key, blocks) if rows)


def receive_joined(on: str, how: How, right_schema: pa.Schema, blocks: Tables) -> Tables:
    for left, right in _buckets(on, blocks):
        yield from map(joiner(concatenated(right, right_schema), on, how), batched(left, GROUP_BYTES))


def receive_with(
    key: str, prepare: Callable[[pa.Table], T], function: Paired[T], schema: pa.Schema, blocks: Tables
) -> Tables:
    """The right side's rows come with a `key` that only led them here."""
    buckets = list(_buckets(key, blocks))
    if named := [table for _, right in buckets for table in right]:
        prepared = prepare(pa.concat_tables(named).drop_columns(key).combine_chunks())
        groups = (pa.concat_tables(left).combine_chunks() for left, _ in buckets if left)
        yield from apply(partial(function, prepared), schema, groups)


def requests(key: str, partner: str, partitions: int, table: pa.Table) -> pa.Table:
    """Each id that the rows name, once for each partition that needs it, with a key that leads there."""
    ids, keys = np.append(values(table[key]), values(table[partner])), np.tile(values(table[key]), 2)
    return _once_a_partition(partitions, pa.table([ids, keys], schema=REQUESTS))


def destinations(partitions: int, table: pa.Table) -> pa.Table:
    """The requests for each id, in one row."""
    table = _once_a_partition(partitions, table)
    starts = run_starts(ids := values(table["id"]))
    return pa.table([ids[starts[:-1]], binaries(Packed(starts, values(table["key"])))], schema=DESTINATIONS)


def copies(key: str, table: pa.Table) -> pa.Table:
    """Each row once for each of its DESTINATIONS, whose key takes their place."""
    starts, keys = packed(table[-1], np.int64)
    rows = table.remove_column(table.num_columns - 1).take(np.repeat(np.arange(len(table)), np.diff(starts)))
    return rows.append_column(key, pa.array(keys))


def _once_a_partition(partitions: int, table: pa.Table) -> pa.Table:
    ids, homes = values(table["id"]), _homes(table["key"], partitions)
    order = np.lexsort((values(table["key"]), homes, ids))
    return table.take(order[np.union1d(run_starts(ids[order]), run_starts(homes[order]))[:-1]])


def _homes(keys: pa.ChunkedArray, partitions: int) -> np.ndarray:
    return (scrambled(keys, 0xD6E8FEB86659FD93) % np.uint64(partitions)).astype(np.int32)


def _blocks(
    addressed: Sequence[tuple[int, pa.Table]], origins: Iterator[int], is_right: bool, row_bytes: float
) -> pa.Table:
    step = max(1, int(BLOCK_BYTES / max(row_bytes, 1)))
    cut = [(address, table.slice(start, step)) for address, table in addressed for start in range(0, len(table), step)]
    labels = [[address for address, _ in cut], [next(origins) for _ in cut], [is_right] * len(cut)]
    return pa.table([*labels, serialised(table for _, table in cut)], schema=BLOCKS)


def _buckets(key: str, blocks: Tables) -> Iterator[tuple[list[pa.Table], list[pa.Table]]]:
    """The rows of both sides, in as many buckets as their real size calls for.

    Spark's sort would spill too, but cannot cut a block into the buckets that it spans.
    """
    spill = Spill(HELD_SHARES, os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None)
    kept = [spill.keep([table])[0] for table in blocks]
    arrived, count = concatenated([table() for table in kept], BLOCKS), max(1, -(-spill.size // GROUP_BYTES))
    sides: tuple[list[pa.Table], list[pa.Table]] = [], []
    for row in np.argsort(arrived["origin"].to_numpy(), kind="stable").tolist():
        sides[arrived["is_right"][row].as_py()].append(deserialised(arrived["block"][row].as_buffer()))
    left, right = (Buckets(side, key, count) for side in sides)
    return ((left[bucket], right[bucket]) for bucket in range(count))
