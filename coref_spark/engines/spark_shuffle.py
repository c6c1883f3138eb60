"""Both ends of a shuffle, in Spark's Python workers.

Rows cross the JVM in blocks of Arrow, each addressed to a partition. Spark moves, spills and recovers the blocks, but
never looks at a row: turning rows into its own format and back would cost as much as sampling them.
"""

import mmap
import os
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from coref_spark.dataset import concatenated
from coref_spark.engines.matching import MOST_BUCKETS, Bucketed, How, bucket_rows, bucketed, joiner
from coref_spark.engines.spark_tasks import Tables, batched, deserialised, serialised, task_number

BLOCKS = pa.schema([("address", pa.int32()), ("origin", pa.int64()), ("is_right", pa.bool_()), ("block", pa.binary())])
"""A receiver sorts its blocks by origin, so that a task that is run again gives the very same bytes."""
BLOCK_BYTES = 256 << 10
SEND_BYTES = 24 << 20
GROUP_BYTES = 12 << 20
HELD_BYTES = 192 << 20
"""A partition is planned from a guess at its size. What it has beyond this waits on the executor's disk."""


def pack(tables: Tables) -> Tables:
    """Blocks with no address, for the driver or for Spark's cache."""
    return (_blocks([(0, table)], count(), False, table.nbytes / len(table)) for table in tables)


def unpack(blocks: Tables) -> Tables:
    return batched(deserialised(block.as_buffer()) for table in blocks for block in table["block"])


def send(key: str, partitions: int, is_right: bool, meter: Any, tables: Tables) -> Tables:
    origins = count(task_number() << 32)
    for table in batched(tables, min(SEND_BYTES, partitions * BLOCK_BYTES)):
        _, order, starts = bucketed(table, key, partitions, multiplier=0xD6E8FEB86659FD93)
        table = table.take(order)
        parts = zip(addresses(partitions), pairwise(starts.tolist()), strict=True)
        addressed = [(address, table.slice(start, end - start)) for address, (start, end) in parts if start < end]
        if meter is not None:
            meter.add(table.nbytes)
        yield _blocks(addressed, origins, is_right, table.nbytes / len(table))


def receive_groups(key: str, blocks: Tables) -> Tables:
    buckets, rows, _ = _dealt(key, blocks)
    for bucket in range(buckets):
        if tables := list(bucket_rows(rows, bucket)):
            yield pa.concat_tables(tables).combine_chunks()


def receive_joined(on: str, how: How, right_schema: pa.Schema, blocks: Tables) -> Tables:
    buckets, left, right = _dealt(on, blocks)
    for bucket in range(buckets):
        join = joiner(concatenated(list(bucket_rows(right, bucket)), right_schema), on, how)
        yield from map(join, batched(bucket_rows(left, bucket), GROUP_BYTES))


@cache
def addresses(partitions: int) -> list[int]:
    """For each partition, a number that Spark's hash sends there. If the hash changes, only balance suffers."""

    def rotated(bits: np.ndarray, by: int) -> np.ndarray:
        return bits << np.uint32(by) | bits >> np.uint32(32 - by)

    # Murmur3 of a 32-bit integer, with Spark's seed of 42.
    bits = rotated(np.arange(32 * partitions, dtype=np.uint32) * np.uint32(0xCC9E2D51), 15) * np.uint32(0x1B873593)
    bits = (rotated(bits ^ np.uint32(42), 13) * np.uint32(5) + np.uint32(0xE6546B64)) ^ np.uint32(4)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        bits = (bits ^ bits >> np.uint32(shift)) * np.uint32(factor)
    _, firsts = np.unique(bits.view(np.int32) % partitions, return_index=True)
    return np.resize(firsts, partitions).tolist()


def _blocks(
    addressed: Sequence[tuple[int, pa.Table]], origins: Iterator[int], is_right: bool, row_bytes: float
) -> pa.Table:
    step = max(1, int(BLOCK_BYTES / max(row_bytes, 1)))
    cut = [(address, table.slice(start, step)) for address, table in addressed for start in range(0, len(table), step)]
    labels = [[address for address, _ in cut], [next(origins) for _ in cut], [is_right] * len(cut)]
    return pa.table([*labels, serialised(table for _, table in cut)], schema=BLOCKS)


def _dealt(key: str, blocks: Tables) -> tuple[int, list[Bucketed], list[Bucketed]]:
    """The rows of both sides, dealt into as many buckets as their real size calls for."""
    tables = _held(_arrivals(blocks))
    buckets = min(-(-sum(table.nbytes for _, table in tables) // GROUP_BYTES), MOST_BUCKETS)
    left, right = ([bucketed(table, key, buckets) for is_right, table in tables if is_right == side] for side in (0, 1))
    return buckets, left, right


def _arrivals(blocks: Tables) -> Iterator[tuple[bool, pa.Table]]:
    for batch in batched(blocks):
        sides = batch["is_right"].to_numpy()
        for side in (False, True):
            tables = (deserialised(batch["block"][row].as_buffer()) for row in np.flatnonzero(sides == side).tolist())
            yield from ((side, table) for table in batched(tables, GROUP_BYTES))


def _held(arrivals: Iterator[tuple[bool, pa.Table]]) -> list[tuple[bool, pa.Table]]:
    held, size = [], 0
    for side, table in arrivals:
        held.append((side, table))
        if (size := size + table.nbytes) > HELD_BYTES:
            return held + _spilled(arrivals)
    return held


def _spilled(arrivals: Iterator[tuple[bool, pa.Table]]) -> list[tuple[bool, pa.Table]]:
    with tempfile.TemporaryFile(dir=os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None) as file:
        places = [(side, file.tell(), file.write(serialised([table])[0].as_buffer())) for side, table in arrivals]
        file.flush()
        mapped = pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if places else b"")
    return [(side, deserialised(mapped.slice(start, length))) for side, start, length in places]
