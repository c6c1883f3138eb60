"""Both ends of a shuffle, in Spark's Python workers.

Rows cross the JVM in blocks of Arrow, each addressed to a partition. Spark moves, spills and recovers the blocks, but
never looks at a row: turning rows into its own format and back would cost as much as sampling them.
"""

import mmap
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import concatenated
from coref_spark.engines.matching import Buckets, How, joiner, ranks, scrambled
from coref_spark.engines.spark_tasks import Tables, batched, deserialised, serialised, task_number

BLOCKS = pa.schema([("address", pa.int32()), ("origin", pa.int64()), ("is_right", pa.bool_()), ("block", pa.binary())])
"""A receiver sorts its blocks by origin, so that a task that is run again gives the very same bytes."""
BLOCK_BYTES = 256 << 10
SEND_BYTES = 24 << 20
GROUP_BYTES = 12 << 20
HELD_BYTES = 96 << 20
"""A partition is planned from a guess at its size. What it has beyond this waits on the executor's disk."""


class Block(NamedTuple):
    origin: int
    is_right: bool
    rows: pa.Buffer


def pack(tables: Tables) -> Tables:
    """Blocks with no address, for the driver or for Spark's cache."""
    return (_blocks([(0, table)], count(), False, table.nbytes / len(table)) for table in tables)


def unpack(blocks: Tables) -> Tables:
    return batched(deserialised(block.as_buffer()) for table in blocks for block in table["block"])


def send(key: str, partitions: int, is_right: bool, meter: Any, tables: Tables) -> Tables:
    """The rows of a block are in order of rank, so that its receiver can cut it into buckets without a copy."""
    origins = count(task_number() << 32)
    for table in batched(tables, min(SEND_BYTES, partitions * BLOCK_BYTES)):
        homes = (scrambled(table[key], 0xD6E8FEB86659FD93) % np.uint64(partitions)).astype(np.int32)
        order = np.lexsort((ranks(table[key]), homes))
        table, starts = table.take(order), np.searchsorted(homes[order], np.arange(partitions + 1))
        parts = zip(addresses(partitions), pairwise(starts.tolist()), strict=True)
        addressed = [(address, table.slice(start, end - start)) for address, (start, end) in parts if start < end]
        size = table.nbytes
        if meter is not None:
            meter.add(size)
        yield _blocks(addressed, origins, is_right, size / len(table))


def receive_groups(key: str, blocks: Tables) -> Tables:
    return (pa.concat_tables(rows).combine_chunks() for rows, _ in _buckets(key, blocks) if rows)


def receive_joined(on: str, how: How, right_schema: pa.Schema, blocks: Tables) -> Tables:
    for left, right in _buckets(on, blocks):
        yield from map(joiner(concatenated(right, right_schema), on, how), batched(left, GROUP_BYTES))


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


def _buckets(key: str, blocks: Tables) -> Iterator[tuple[list[pa.Table], list[pa.Table]]]:
    """The rows of both sides, in as many buckets as their real size calls for."""
    held = sorted(_held(_arrivals(blocks)), key=lambda block: block.origin)
    buckets = max(1, -(-sum(block.rows.size for block in held) // GROUP_BYTES))
    left = Buckets([deserialised(block.rows) for block in held if not block.is_right], key, buckets)
    right = Buckets([deserialised(block.rows) for block in held if block.is_right], key, buckets)
    return ((left[bucket], right[bucket]) for bucket in range(buckets))


def _arrivals(blocks: Tables) -> Iterator[Block]:
    for table in blocks:
        rows = (block.as_buffer() for block in table["block"])
        yield from map(Block, table["origin"].to_pylist(), table["is_right"].to_pylist(), rows)


def _held(arrivals: Iterator[Block]) -> list[Block]:
    held, size = [], 0
    for block in arrivals:
        held.append(block)
        if (size := size + block.rows.size) > HELD_BYTES:
            return held + _spilled(arrivals)
    return held


def _spilled(arrivals: Iterable[Block]) -> list[Block]:
    with tempfile.TemporaryFile(dir=os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None) as file:
        places = [(origin, is_right, file.tell(), file.write(rows)) for origin, is_right, rows in arrivals]
        file.flush()
        mapped = pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if places else b"")
    return [Block(origin, is_right, mapped.slice(start, length)) for origin, is_right, start, length in places]
