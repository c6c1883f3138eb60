"""What runs in Spark's Python workers. A task is a chain of steps, each from a stream of tables to another."""

import gc
import os
import sys
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from itertools import chain
from typing import Any, Literal, TypeVar

import numpy as np
import pyarrow as pa
from pyspark import TaskContext

from coref_spark.engines import parquet
from coref_spark.engines.dataset import How, Paired, Shared, Tally, Transform, concatenated
from coref_spark.engines.matching import joiner
from coref_spark.engines.spark.errors import marking_failures
from coref_spark.engines.spark.kernels import receive_kernels
from coref_spark.engines.spill import deserialised
from coref_spark.errors import CorefError, CorefWarning
from coref_spark.uris import locate, move_file, shown

T = TypeVar("T")
Tables = Iterator[pa.Table]
Step = Callable[[Tables], Tables]
Format = Literal["snappy", "plain", "mapped"]
"""Parquet, compressed or not; or Arrow's own format, which is read from a local disk without decoding or a copy."""
Load = Callable[[pa.Schema], Tables]
"""Gives the wanted columns of one part of a dataset, such as a file."""

BATCH_BYTES = 6 << 20
TRANSIT_BYTES = 2 << 20
CHUNK_ITEMS = 1 << 16
CHUNKS = pa.schema([("start", pa.int64()), ("counts", pa.large_binary())])
WRITTEN = pa.schema([("name", pa.large_string()), ("rows", pa.int64())])
UNSHARED = "Spark's executors cannot reach {}. Put it on a shared file system, or at a URI such as s3:// or hdfs://."


def run(steps: Sequence[Step], warned: Any, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The function that `mapInArrow` is given."""
    receive_kernels()
    _freeze_imports(len(sys.modules))
    with marking_failures(), _sending_warnings(warned) if warned else nullcontext():
        tables: Tables = (pa.Table.from_batches([batch]) for batch in batches)
        for step in steps:
            tables = step(filter(len, tables))
        for table in filter(len, tables):
            # The JVM holds each batch outside its heap, where a small container has little room.
            yield from table.to_batches(max(1, len(table) * TRANSIT_BYTES // (table.nbytes + 1)))


@contextmanager
def _sending_warnings(accumulator: Any) -> Iterator[None]:
    """Ours go to the driver, since nobody reads an executor's log while all goes well."""
    with warnings.catch_warnings(record=True, action="always", category=CorefWarning) as caught:
        yield
    for each in caught:
        if each.category is CorefWarning:
            accumulator.add((str(each.message),))
        else:
            warnings.showwarning(each.message, each.category, each.filename, each.lineno)


@cache
def _freeze_imports(modules: int) -> None:
    """Spark collects garbage after every task, and walking numba's objects would take longer than a small task does."""
    gc.freeze()


def task_number() -> int:
    return context.partitionId() if (context := TaskContext.get()) else 0


def load(parts: Sequence[Load], schema: pa.Schema, tasks: int, numbers: Tables) -> Tables:
    for number in [number for table in numbers for number in table[0].to_pylist()]:
        for part in parts[number::tasks]:
            yield from part(schema)


def load_file(folder: str, name: str, is_mapped: bool, schema: pa.Schema) -> Tables:
    system, path = locate(folder)
    try:
        if is_mapped:
            with pa.memory_map(f"{path}/{name}") as file:
                batches = (batch.select(schema.names) for batch in pa.ipc.open_stream(file))
                yield from batched(pa.Table.from_batches([batch]) for batch in batches)
        else:
            with parquet.verified(system, f"{path}/{name}") as file:
                yield from batched(parquet.read_group(file, group, schema) for group in range(file.num_row_groups))
    except FileNotFoundError:
        raise CorefError(UNSHARED.format(f"{shown(folder)}/{name}")) from None


def load_slice(blob: Shared[pa.Array], start: int, length: int, schema: pa.Schema) -> Tables:
    yield deserialised(blob.value[0].as_buffer()).slice(start, length).select(schema.names)


def convert(schema: pa.Schema, tables: Tables) -> Tables:
    """Give the columns other names and types, by position."""
    for table in tables:
        columns = [column.cast(kind, safe=False) for column, kind in zip(table.columns, schema.types, strict=True)]
        yield pa.table(columns, schema=schema)


def batched(tables: Iterable[pa.Table], least: int = BATCH_BYTES) -> Tables:
    """Join small tables, so that a function's fixed costs are spread over many rows."""
    held, size = [], 0
    for table in tables:
        held.append(table)
        if (size := size + table.nbytes) >= least:
            table, held, size = pa.concat_tables(held).combine_chunks(), [], 0
            yield table
    if held:
        yield pa.concat_tables(held).combine_chunks()


def apply(function: Transform, schema: pa.Schema, tables: Tables) -> Tables:
    for table in map(function, tables):
        yield table if table.schema == schema else table.cast(schema)


def select(columns: Sequence[str], tables: Tables) -> Tables:
    return (table.select(columns) for table in tables)


def join_with(parts: Sequence[Load], schema: pa.Schema, on: str, how: How, tables: Tables) -> Tables:
    """Join with a dataset so small that each task reads all of it."""
    return map(joiner(concatenated([table for part in parts for table in part(schema)], schema), on, how), tables)


def with_named(
    parts: Sequence[Load],
    stored: pa.Schema,
    columns: Sequence[str],
    prepare: Callable[[pa.Table], T],
    function: Paired[T],
    schema: pa.Schema,
    tables: Tables,
) -> Tables:
    """Give the function those rows of a stored dataset whose `id` is in one of these columns."""
    for table in tables:
        ids = pa.chunked_array([chunk for name in columns for chunk in table[name].chunks]).unique()
        pick = joiner(pa.table({"id": ids}), "id", "inner")
        named = concatenated([pick(rows) for part in parts for rows in part(stored)], stored).combine_chunks()
        yield from apply(partial(function, prepare(named)), schema, iter([table]))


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


def write(folder: str, format: Format, plan: int, tables: Tables) -> Tables:
    """Every attempt at a task has the same rows, so whichever is whole first takes the file's name."""
    if (first := next(tables, None)) is None:
        return
    system, path = locate(folder)
    name, attempt = parquet.file_name(plan, task_number()), f"{path}/_{uuid.uuid4().hex}.tmp"
    if system.type_name == "local" and not os.path.isdir(path):
        raise CorefError(UNSHARED.format(shown(folder)))
    tables = batched(chain([first], tables))
    if format == "mapped":
        name, rows = name.replace(".parquet", ".arrows"), _write_stream(attempt, tables, first.schema)
    else:
        rows = parquet.write_file(system, attempt, tables, first.schema, format == "snappy")
    if system.get_file_info(f"{path}/{name}").is_file:
        system.delete_file(attempt)
    else:
        move_file(system, attempt, f"{path}/{name}")
    yield pa.table([[name], [rows]], schema=WRITTEN)


def _write_stream(path: str, tables: Tables, schema: pa.Schema) -> int:
    rows = 0
    with pa.OSFile(path, "wb") as file, pa.ipc.new_stream(file, schema) as writer:
        for table in tables:
            writer.write_table(table)
            rows += len(table)
    return rows


def head(limit: int, tables: Tables) -> Tables:
    for table in tables:
        yield table.slice(0, limit)
        if (limit := limit - len(table)) <= 0:
            return
