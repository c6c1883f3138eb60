"""A dataset on Spark: a source, and the steps that Python workers have yet to apply to it, all in one pass."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, functions

from coref_spark.dataset import Tally, Transform, concatenated, first_rows
from coref_spark.engines import parquet
from coref_spark.engines import spark_tasks as tasks
from coref_spark.engines.spark_errors import raising_failures
from coref_spark.engines.spark_types import in_transit, positions, spark_schema
from coref_spark.errors import CorefError
from coref_spark.uris import absolute, shown

if TYPE_CHECKING:
    from coref_spark.engines.spark import Claim, SparkEngine

CHUNKS_SUMMED_ON_DRIVER = 4
ROWS_FROM_EVERY_TASK = 100


@dataclass(frozen=True)
class Parts:
    """Rows that workers load for themselves."""

    schema: pa.Schema
    loads: tuple[tasks.Load, ...]
    rows: int | None = None
    is_computed: bool = False
    """Whether loading does more than read, and so is no job for the driver."""


@dataclass(frozen=True)
class Frame:
    """Rows in the JVM."""

    schema: pa.Schema
    rows: DataFrame
    sorted_by: str | None = None
    """The key of a shuffle whose groups must reach the first step whole."""


@dataclass(frozen=True)
class SparkDataset:
    engine: SparkEngine
    schema: pa.Schema
    source: Parts | Frame
    size: int
    """A guess at the bytes, from those of the inputs. It decides only the number of tasks."""
    steps: tuple[tasks.Step, ...] = ()
    claims: tuple[Claim, ...] = ()

    def map(self, function: Transform, schema: pa.Schema) -> SparkDataset:
        return self._then(partial(tasks.apply, function, schema), schema)

    def map_groups(self, key: str, function: Transform, schema: pa.Schema) -> SparkDataset:
        column = self._position(key)
        rows = self.frame().repartition(self.engine.partitions(self.size), column).sortWithinPartitions(column)
        return replace(self, source=Frame(self.schema, rows, key), steps=()).map(function, schema)

    def select(self, *columns: str) -> SparkDataset:
        schema = pa.schema([self.schema.field(name) for name in columns])
        if self.steps:
            return self._then(partial(tasks.select, columns), schema)
        if isinstance(self.source, Parts):
            return replace(self, schema=schema, source=replace(self.source, schema=schema))
        rows = self.source.rows.selectExpr(*[f"{self._position(name)} AS c{n}" for n, name in enumerate(columns)])
        return replace(self, schema=schema, source=Frame(schema, rows))

    def union(self, other: SparkDataset) -> SparkDataset:
        loads = [
            partial(tasks.load_through, load, side.source.schema, side.steps) if side.steps else load
            for side in (self, other)
            if isinstance(side.source, Parts)
            for load in side.source.loads
        ]
        if isinstance(self.source, Parts) and isinstance(other.source, Parts):
            is_read = self._is_read and other._is_read
            return self._with(other, Parts(self.schema, tuple(loads), is_computed=not is_read))
        return self._with(other, Frame(self.schema, self.frame().union(other.frame())))

    def join(self, other: SparkDataset, on: str, how: Literal["left", "inner", "anti"] = "left") -> SparkDataset:
        other = other.select(on, *[name for name in other.schema.names if name != on and how != "anti"])
        count, key = self.engine.partitions(self.size + other.size), self._position(on)
        # The hint rules out a broadcast, which would pass through the driver; the count stops Spark merging partitions.
        right = other.frame().toDF(*positions(len(other.schema), "r")).repartition(count, "r0").hint("merge")
        rows = self.frame().repartition(count, key).join(right, functions.expr(f"{key} = r0"), how).drop("r0")
        schema = pa.schema([*self.schema, *other.schema.remove(0)])
        return self._with(other, Frame(schema, rows.toDF(*positions(len(schema)))))

    def sum(self, add: Tally, size: int, dtype: type[np.integer] = np.int64) -> np.ndarray:
        chunks = self._then(partial(tasks.tally, add, size, dtype), tasks.CHUNKS)
        if size > CHUNKS_SUMMED_ON_DRIVER * tasks.CHUNK_ITEMS:
            chunks = replace(chunks, size=0).map_groups("start", partial(tasks.merge_chunks, size, dtype), tasks.CHUNKS)
        total = np.zeros(size, dtype)
        for start, chunk in tasks.added_chunks(size, dtype, chunks.collect()).items():
            total[start : start + len(chunk)] = chunk
        return total

    def count(self) -> int:
        if isinstance(self.source, Parts) and not self.steps and self.source.rows is not None:
            return self.source.rows
        if isinstance(self.source, Frame) and not self.steps:
            with raising_failures():
                return self.source.rows.count()
        return int(self.select(self.schema.names[0]).sum(tasks.count, 1)[0])

    def collect(self, limit: int | None = None) -> pa.Table:
        if self._is_read:
            tables = self._read()
        elif limit is not None and limit > ROWS_FROM_EVERY_TASK:
            tables = self._fetch(limit)
        else:
            self.engine.release_unclaimed()
            with raising_failures():
                tables = (tasks.deserialised(blob) for (blob,) in self._blobs(limit).collect())
        return concatenated(list(tables), self.schema) if limit is None else first_rows(tables, self.schema, limit)

    def stream(self) -> Iterator[pa.Table]:
        if self._is_read:
            return self._read()
        scratch = self.engine.new_scratch()
        return self._written(scratch[0], False, scratch[1])._read() if scratch else self._fetch(None)

    def cache(self) -> SparkDataset:
        if scratch := self.engine.new_scratch():
            return self._written(scratch[0], False, scratch[1])
        self.engine.release_unclaimed()
        rows = self.frame().persist(StorageLevel.MEMORY_AND_DISK)
        claim = self.engine.claim(rows.unpersist)
        cached = SparkDataset(self.engine, self.schema, Frame(self.schema, rows), self.size, (), (claim,))
        cached.count()
        return cached

    def write(self, uri: str, compress: bool = True) -> SparkDataset:
        return self._written(absolute(uri), compress)

    def frame(self, schema: pa.Schema | None = None) -> DataFrame:
        """The rows in the JVM, as `schema`, or else in transit."""
        source, schema = self.source, in_transit(self.schema) if schema is None else schema
        if isinstance(source, Parts):
            count = max(1, min(len(source.loads), self.engine.partitions(self.size)))
            rows = self.engine.session.range(0, count, 1, count)
            first = partial(tasks.load, source.loads, source.schema, count)
        elif source.sorted_by is not None:
            rows, first = source.rows, partial(tasks.receive_groups, source.schema, source.sorted_by, self.engine.meter)
        elif self.steps or schema != in_transit(self.schema):
            rows, first = source.rows, partial(tasks.receive, source.schema)
        else:
            return source.rows
        return rows.mapInArrow(partial(tasks.run, (first, *self.steps), schema), spark_schema(schema))

    def _written(self, uri: str, compress: bool, *claims: Claim) -> SparkDataset:
        system, path = parquet.empty_folder(uri)
        files = self._then(partial(tasks.write, uri, compress), tasks.WRITTEN).collect()
        names, found = set(files["name"].to_pylist()), parquet.names_in(system, path)
        if names - found:
            raise CorefError(tasks.UNSHARED.format(shown(uri)))
        for abandoned in found - names:
            system.delete_file(f"{path}/{abandoned}")
        if not names:
            parquet.write_file(system, f"{path}/{parquet.file_name(0)}", [], self.schema, compress)
        return self.engine.stored(uri, self.schema, sum(files["rows"].to_pylist()), *claims)

    @property
    def _is_read(self) -> bool:
        return isinstance(self.source, Parts) and not self.source.is_computed and not self.steps

    def _read(self) -> Iterator[pa.Table]:
        assert isinstance(self.source, Parts)
        for load in self.source.loads:
            yield from filter(len, load(self.schema))

    def _fetch(self, limit: int | None) -> Iterator[pa.Table]:
        """One partition at a time."""
        with raising_failures():
            for (blob,) in self._blobs(limit).toLocalIterator():
                yield tasks.deserialised(blob)

    def _blobs(self, limit: int | None) -> DataFrame:
        return self._then(partial(tasks.serialise, limit), tasks.BLOBS).frame()

    def _then(self, step: tasks.Step, schema: pa.Schema) -> SparkDataset:
        return replace(self, schema=schema, steps=(*self.steps, step))

    def _with(self, other: SparkDataset, source: Parts | Frame) -> SparkDataset:
        return SparkDataset(self.engine, source.schema, source, self.size + other.size, (), self.claims + other.claims)

    def _position(self, name: str) -> str:
        return f"c{self.schema.names.index(name)}"
