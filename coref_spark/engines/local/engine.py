"""The in-process engine: threads over kernels that release the GIL."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import fs

from coref_spark.engines import parquet
from coref_spark.engines.dataset import How, Paired, Tally, Transform, concatenated, first_rows
from coref_spark.engines.local.shuffle import SENT_BATCHES, Shuffle
from coref_spark.engines.matching import ascending, in_ranges, joined_schema, joiner, range_bounds
from coref_spark.engines.spill import LazyTable, Spill
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import Packed, binaries, packed, values, whole
from coref_spark.kernels.parts import offsets

T = TypeVar("T")
BATCH_BYTES = 8 << 20
FILE_BATCHES = 8


@dataclass(frozen=True)
class Broadcast(Generic[T]):
    value: T


class LocalEngine:
    can_cache = True

    def __init__(self, threads: int | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.threads = threads or cores or 1
        self.name = f"this process, {self.threads} threads"
        self.traffic = Counter[str]()

    def distribute(self, table: pa.Table, rows_per_batch: int | None = None) -> "LocalDataset":
        step = rows_per_batch or max(1, -(-len(table) // self.batch_count(len(table), table.nbytes)))
        return self.holding([table.slice(start, step) for start in range(0, len(table), step)], table.schema)

    def read_parquet(self, uri: str) -> "LocalDataset":
        system, listed = parquet.list_files(uri)
        files = [info.path for info in listed]
        footers = [parquet.read_footer(system, file) for file in files]
        schema = parquet.with_large_types(footers[0].schema.to_arrow_schema())
        groups = [
            (file, footer, n) for file, footer in zip(files, footers, strict=True) for n in range(footer.num_row_groups)
        ]
        return LocalDataset(self, schema, [_Stored(system, *group, schema) for group in groups])

    def read_catalog(self, name: str) -> "LocalDataset":
        raise InputError(f"{name}: a catalog table can only be read on Spark. Add --master, or give a file's path.")

    def share(self, value: T) -> Broadcast[T]:
        return Broadcast(value)

    def use_scratch(self, uri: str) -> None:
        """Cached rows stay in memory, or in the temporary folder."""

    def holding(self, tables: Sequence[pa.Table], schema: pa.Schema) -> "LocalDataset":
        return LocalDataset(self, schema, [table.slice for table in tables if len(table)])

    def batch_count(self, rows: int, size: int) -> int:
        return max(1, -(-size // BATCH_BYTES), min(2 * self.threads, rows // 256))

    def run(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        if len(tasks) <= 1 or self.threads == 1:
            return [task() for task in tasks]
        pool = ThreadPoolExecutor(self.threads)
        try:
            return [future.result() for future in [pool.submit(task) for task in tasks]]
        finally:
            pool.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class LocalDataset:
    engine: LocalEngine
    schema: pa.Schema
    batches: Sequence[LazyTable]
    is_cached: bool = False

    def map(self, function: Transform, schema: pa.Schema) -> "LocalDataset":
        def apply(batch: LazyTable) -> pa.Table:
            table = batch()
            if not len(table):
                return schema.empty_table()
            table = function(table)
            return table if table.schema == schema else table.cast(schema)

        return LocalDataset(self.engine, schema, [partial(apply, batch) for batch in self.batches])

    def map_groups(self, key: str, function: Transform, schema: pa.Schema) -> "LocalDataset":
        shuffle, count = Shuffle(key, self.schema), len(self.batches)
        step = min(1 + count // (8 * self.engine.threads), SENT_BATCHES)
        runs = self.engine.run([partial(shuffle.send, self.batches[at : at + step]) for at in range(0, count, step)])
        sent = [one for run in runs for one in run]
        self.engine.traffic.update(shuffled_rows=shuffle.spill.rows, shuffled_bytes=shuffle.spill.size)
        receivers = shuffle.receivers(sent, self.engine.batch_count(shuffle.spill.rows, shuffle.spill.size))
        return LocalDataset(self.engine, self.schema, receivers).map(function, schema)

    def map_groups_with(
        self,
        key: str,
        partner: str,
        other: "LocalDataset",
        prepare: Callable[[pa.Table], T],
        function: Paired[T],
        schema: pa.Schema,
    ) -> "LocalDataset":
        """The threads share one table of all the other rows, so none is copied for each that names it."""
        other = other.cache()
        columns = self.engine.run([partial(_contiguous, other.select(name)) for name in other.schema.names])
        return self.map_groups(key, partial(function, prepare(pa.table(columns, schema=other.schema))), schema)

    def select(self, *columns: str) -> "LocalDataset":
        def narrowed(batch: LazyTable) -> LazyTable:
            if isinstance(batch, _Stored):
                return replace(batch, schema=schema)
            return lambda: batch().select(columns)

        schema = pa.schema([self.schema.field(name) for name in columns])
        return LocalDataset(self.engine, schema, [narrowed(batch) for batch in self.batches])

    def union(self, *others: "LocalDataset") -> "LocalDataset":
        return LocalDataset(self.engine, self.schema, [batch for one in (self, *others) for batch in one.batches])

    def join(self, other: "LocalDataset", on: str, how: How = "left") -> "LocalDataset":
        return self.map(joiner(other.collect(), on, how), joined_schema(self.schema, other.schema, on, how))

    def sort(self, *keys: str) -> "LocalDataset":
        def cut(batch: LazyTable) -> list[LazyTable]:
            return spill.keep(in_ranges(batch(), keys[0], bounds))

        def merged(pieces: Sequence[LazyTable]) -> pa.Table:
            return ascending(pa.concat_tables(piece() for piece in pieces), *keys)

        rows, spill = self.cache(), Spill()
        bounds = range_bounds(rows, keys[0], 1 + len(rows.batches) // FILE_BATCHES)
        pieces = self.engine.run([partial(cut, batch) for batch in rows.batches])
        return LocalDataset(self.engine, self.schema, [partial(merged, one) for one in zip(*pieces, strict=True)])

    def sum(self, add: Tally, size: int, dtype: type[np.integer] = np.int64) -> np.ndarray:
        totals: dict[int, np.ndarray] = {}

        def tally(batch: LazyTable) -> None:
            if len(table := batch()):
                if (thread := threading.get_ident()) not in totals:
                    totals[thread] = np.zeros(size, dtype)
                add(table, totals[thread])

        self.engine.run([partial(tally, batch) for batch in self.batches])
        total, *others = list(totals.values()) or [np.zeros(size, dtype)]
        for other in others:
            total += other
        return total

    def count(self) -> int:
        def length(batch: LazyTable) -> int:
            return batch.footer.row_group(batch.group).num_rows if isinstance(batch, _Stored) else len(batch())

        return sum(self.engine.run([partial(length, batch) for batch in self.batches]))

    def collect(self, limit: int | None = None) -> pa.Table:
        if limit is None:
            return concatenated(self._evened(self.engine.run(self.batches)), self.schema)
        return first_rows(self.stream(), self.schema, limit)

    def stream(self) -> Iterator[pa.Table]:
        for start in range(0, len(self.batches), self.engine.threads):
            yield from filter(len, self.engine.run(self.batches[start : start + self.engine.threads]))

    def cache(self) -> "LocalDataset":
        spill = Spill()

        def keep(batch: LazyTable) -> pa.Table | LazyTable:
            table = batch()
            return table if spill.admits(table) else spill.write(table)

        kept = self.engine.run([partial(keep, batch) for batch in self.batches])
        held = self.engine.holding(self._evened([one for one in kept if not callable(one)]), self.schema)
        return LocalDataset(self.engine, self.schema, [*held.batches, *filter(callable, kept)], is_cached=True)

    def mapped(self) -> "LocalDataset":
        return self if self.is_cached else self.cache()

    def write(self, uri: str, compress: bool = True) -> "LocalDataset":
        """Rows that are too many to hold, and were not cached, are read back from the files."""
        system, path = parquet.empty_folder(uri)
        spill = Spill()

        def write_file(number: int, batches: Sequence[LazyTable]) -> list[pa.Table]:
            tables = [table for batch in batches if len(table := batch())]
            parquet.write_file(system, f"{path}/{parquet.file_name(number)}", tables, self.schema, compress)
            return tables if all(map(spill.admits, tables)) else []

        files = max(1, min(len(self.batches), 2 * self.engine.threads), len(self.batches) // FILE_BATCHES)
        written = self.engine.run([partial(write_file, n, self.batches[n::files]) for n in range(files)])
        self.engine.traffic.update(stored_bytes=sum(parquet.sizes_in(system, path).values()))
        if self.is_cached:
            return self
        if spill.is_full:
            return self.engine.read_parquet(uri)
        return self.engine.holding([table for tables in written for table in tables], self.schema)

    def _evened(self, tables: Sequence[pa.Table]) -> list[pa.Table]:
        """The rows, with small batches joined and large ones cut, so that their number is in step with their size."""
        joined: list[list[pa.Table]] = []
        tables = [table for table in tables if len(table)]
        sizes = [table.nbytes for table in tables]
        room, left = sum(sizes) // self.engine.batch_count(sum(map(len, tables)), sum(sizes)), 0
        pieces = [piece for table, size in zip(tables, sizes, strict=True) for piece in _cut(table, size, room)]
        for table, size in pieces:
            large = 4 * size > room  # joining copies, which only small batches repay
            if large or size > left:
                joined.append([])
                left = size if large else room
            joined[-1].append(table)
            left -= size
        return self.engine.run([pa.concat_tables(run).combine_chunks for run in joined])


@dataclass(frozen=True)
class _Stored:
    """A row group, of which only the columns in `schema` are read."""

    system: fs.FileSystem
    file: str
    footer: pq.FileMetaData
    group: int
    schema: pa.Schema

    def __call__(self) -> pa.Table:
        with parquet.verified(self.system, self.file, self.footer) as file:
            return parquet.read_group(file, self.group, self.schema)


def _cut(table: pa.Table, size: int, room: int) -> list[tuple[pa.Table, int]]:
    """Slices of about `room` bytes, with their sizes. None spans two chunks, which would mean a copy."""
    if 2 * size <= 3 * room:
        return [(table, size)]
    pieces = []
    for chunk in table.to_batches():
        step = max(1, -(-len(chunk) // max(1, round(chunk.nbytes / max(room, 1)))))
        pieces += [pa.Table.from_batches([chunk.slice(start, step)]) for start in range(0, len(chunk), step)]
    return [(piece, piece.nbytes) for piece in pieces]


def _contiguous(column: LocalDataset) -> pa.Array:
    """A cached column as one array. Binaries are copied a batch at a time, so that spilled ones are not held twice."""
    if column.schema.types != [pa.large_binary()]:
        return whole(concatenated([batch() for batch in column.batches], column.schema)[0])
    lengths = [values(pc.binary_length(batch()[0])) for batch in column.batches]
    starts = offsets(np.concatenate([np.zeros(0, np.int64), *lengths]))
    data, end = np.empty(starts[-1], np.uint8), 0
    for batch in column.batches:
        piece = packed(batch()[0]).data
        data[end : end + len(piece)], end = piece, end + len(piece)
    return binaries(Packed(starts, data))
