"""What runs in Spark's Python workers. A task is a chain of steps, each from a stream of tables to another."""

import gc
import os
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import TaskContext

from coref_spark.dataset import Shared, Tally, Transform
from coref_spark.engines import parquet
from coref_spark.engines.spark_errors import marking_failures
from coref_spark.errors import CorefError
from coref_spark.kernels.buffers import values
from coref_spark.uris import locate, shown

Tables = Iterator[pa.Table]
Step = Callable[[Tables], Tables]
Load = Callable[[pa.Schema], Tables]
"""Gives the wanted columns of one part of a dataset, such as a file."""

BATCH_BYTES = 12 << 20
TRANSIT_BYTES = 2 << 20
CHUNK_ITEMS = 1 << 16
BLOBS = pa.schema([("blob", pa.large_binary())])
CHUNKS = pa.schema([("start", pa.int64()), ("counts", pa.large_binary())])
WRITTEN = pa.schema([("name", pa.large_string()), ("rows", pa.int64())])
UNSHARED = "Spark's executors cannot reach {}. Put it on a shared file system, or at a URI such as s3:// or hdfs://."


def run(steps: Sequence[Step], outgoing: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The function that `mapInArrow` is given."""
    _freeze_imports(len(sys.modules))
    with marking_failures():
        for table in through(steps, (pa.Table.from_batches([batch]) for batch in batches)):
            # The JVM holds each batch outside its heap, where a small container has little room.
            for batch in table.to_batches(max(1, len(table) * TRANSIT_BYTES // (table.nbytes + 1))):
                yield _converted(batch, outgoing)


@cache
def _freeze_imports(modules: int) -> None:
    """Spark collects garbage after every task, and walking numba's objects would take longer than a small task does."""
    gc.freeze()


def through(steps: Sequence[Step], tables: Tables) -> Tables:
    for step in steps:
        tables = step(filter(len, tables))
    return filter(len, tables)


def load(parts: Sequence[Load], schema: pa.Schema, tasks: int, numbers: Tables) -> Tables:
    for number in [number for table in numbers for number in table[0].to_pylist()]:
        for part in parts[number::tasks]:
            yield from part(schema)


def load_file(folder: str, name: str, schema: pa.Schema) -> Tables:
    system, path = locate(folder)
    try:
        file = pq.ParquetFile(f"{path}/{name}", filesystem=system)
    except FileNotFoundError:
        raise CorefError(UNSHARED.format(f"{shown(folder)}/{name}")) from None
    with file:
        yield from batched(parquet.read_group(file, group, schema) for group in range(file.num_row_groups))


def load_slice(blob: Shared[pa.Buffer], start: int, length: int, schema: pa.Schema) -> Tables:
    yield deserialised(blob.value).slice(start, length).select(schema.names)


def load_through(part: Load, stored: pa.Schema, steps: Sequence[Step], schema: pa.Schema) -> Tables:
    return select(schema.names, through(steps, part(stored)))


def receive(schema: pa.Schema, tables: Tables) -> Tables:
    return batched(_converted(table, schema) for table in tables)


def batched(tables: Iterable[pa.Table]) -> Tables:
    """Join small tables, so that a function's fixed costs are spread over many rows."""
    held, size = [], 0
    for table in tables:
        held.append(table)
        if (size := size + table.nbytes) >= BATCH_BYTES // 2:
            yield _joined(held)
            held, size = [], 0
    if held:
        yield _joined(held)


def receive_groups(schema: pa.Schema, key: str, meter: Any, tables: Tables) -> Tables:
    """Cut rows that are sorted by `key` into tables of whole groups."""
    held: list[pa.Table] = []
    size = 0
    for table in (_converted(table, schema) for table in tables):
        keys, start, width = values(table[key]), 0, table.nbytes // len(table)
        if meter is not None:
            meter.add(table.nbytes)
        if size > BATCH_BYTES and held[-1][key][-1].as_py() != keys[0]:
            yield _joined(held)
            held, size = [], 0
        while (full := start + max(0, BATCH_BYTES - size) // width) < len(keys):
            # The batch is full after this row, and ends where the row's group does.
            if (end := int(np.searchsorted(keys, keys[full], "right"))) == len(keys):
                break
            yield _joined([*held, table.slice(start, end - start)])
            held, size, start = [], 0, end
        held.append(table.slice(start))
        size += (len(keys) - start) * width
    if held:
        yield _joined(held)


def apply(function: Transform, schema: pa.Schema, tables: Tables) -> Tables:
    for table in map(function, tables):
        yield table if table.schema == schema else table.cast(schema)


def select(columns: Sequence[str], tables: Tables) -> Tables:
    return (table.select(columns) for table in tables)


def count(table: pa.Table, total: np.ndarray) -> None:
    total[0] += len(table)


def tally(add: Tally, size: int, dtype: type[np.integer], tables: Tables) -> Tables:
    """A task's sum, as compressed chunks, less those that are all zero."""
    total = np.zeros(size, dtype)
    for table in tables:
        add(table, total)
    yield _chunks({start: total[start : start + CHUNK_ITEMS] for start in range(0, size, CHUNK_ITEMS)})


def merge_chunks(size: int, dtype: type[np.integer], chunks: pa.Table) -> pa.Table:
    return _chunks(added_chunks(size, dtype, chunks))


def added_chunks(size: int, dtype: type[np.integer], chunks: pa.Table) -> dict[int, np.ndarray]:
    sums: dict[int, np.ndarray] = {}
    for start, counts in zip(chunks["start"].to_pylist(), chunks["counts"], strict=True):
        length = min(CHUNK_ITEMS, size - start) * np.dtype(dtype).itemsize
        sums[start] = np.frombuffer(pa.decompress(counts.as_buffer(), length, "zstd"), dtype) + sums.get(start, 0)
    return sums


def _chunks(sums: dict[int, np.ndarray]) -> pa.Table:
    packed = {start: pa.compress(chunk, "zstd", asbytes=True) for start, chunk in sums.items() if chunk.any()}
    return pa.table([list(packed), list(packed.values())], schema=CHUNKS)


def write(folder: str, compress: bool, tables: Tables) -> Tables:
    """Every attempt at a task has the same rows, so whichever is whole may take the file's name, even twice."""
    if (first := next(tables, None)) is None:
        return
    (system, path), context = locate(folder), TaskContext.get()
    name, attempt = parquet.file_name(context.partitionId() if context else 0), f"{path}/_{uuid.uuid4().hex}.tmp"
    if system.type_name == "local" and not os.path.isdir(path):
        raise CorefError(UNSHARED.format(shown(folder)))
    rows = parquet.write_file(system, attempt, batched(chain([first], tables)), first.schema, compress)
    system.move(attempt, f"{path}/{name}")
    yield pa.table([[name], [rows]], schema=WRITTEN)


def serialise(limit: int | None, tables: Tables) -> Tables:
    """Each table as one value, which reaches the driver whole and with its types."""
    for table in tables:
        table = table.slice(0, limit)
        yield pa.table([[serialised(table).to_pybytes()]], schema=BLOBS)
        if limit is not None and (limit := limit - len(table)) == 0:
            return


def serialised(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def deserialised(blob: bytes | bytearray | pa.Buffer) -> pa.Table:
    return pa.ipc.open_stream(pa.py_buffer(blob)).read_all()


def _joined(tables: Sequence[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables).combine_chunks()


def _converted(rows: Any, schema: pa.Schema) -> Any:
    """A table or record batch under other names and types. Unsigned integers keep their bits and not their values."""
    columns = [column.cast(kind, safe=False) for column, kind in zip(rows.columns, schema.types, strict=True)]
    return type(rows).from_arrays(columns, schema=schema)
