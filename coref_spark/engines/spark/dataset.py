"""A dataset on Spark: sources, and the steps that Python workers have yet to apply to each, all in one pass."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from coref_spark.engines import parquet
from coref_spark.engines.dataset import How, Paired, Tally, Transform, concatenated, first_rows
from coref_spark.engines.matching import joined_schema, range_bounds
from coref_spark.engines.spark import shuffle, tasks
from coref_spark.engines.spark.cluster import Cluster
from coref_spark.engines.spark.frames import spark_schema
from coref_spark.engines.spark.storage import Pin, Storage
from coref_spark.engines.spill import deserialised
from coref_spark.errors import CorefError
from coref_spark.uris import absolute, locate, shown

T = TypeVar("T")
BLOCKS = spark_schema(shuffle.BLOCKS)
CHUNKS_SUMMED_ON_DRIVER = 4
ROWS_FROM_EVERY_TASK = 100
SMALL_BYTES = 16 << 20
ID_BYTES = 8
COPIES = 3
"""A guess at how many tasks need a row that others name."""
PARTITIONS_IN_A_TALLY = 8
"""A tally holds no rows, and each task's array must be sent and added up, so its tasks are fewer and longer."""


class Partitions(NamedTuple):
    """Stored rows, which workers or the driver load for themselves."""

    schema: pa.Schema
    loads: tuple[tasks.Load, ...]
    rows: int | None
    is_mapped: bool = False


class Plan(NamedTuple):
    source: Partitions | DataFrame
    steps: tuple[tasks.Step, ...]
    size: int
    """A guess at the bytes, from those of the inputs. It decides how the work is cut up, never its result."""

    def then(self, step: tasks.Step) -> Plan:
        return self._replace(steps=(*self.steps, step))

    def select(self, schema: pa.Schema) -> Plan:
        if self.steps or not isinstance(self.source, Partitions):
            return self.then(partial(tasks.select, schema.names))
        size = self.size
        if self.source.rows is not None and all(map(pa.types.is_primitive, schema.types)):
            size = self.source.rows * sum(kind.bit_width for kind in schema.types) // 8
        return Plan(self.source._replace(schema=schema), (), size)


@dataclass(frozen=True)
class SparkDataset:
    cluster: Cluster
    storage: Storage
    schema: pa.Schema
    plans: tuple[Plan, ...]
    """One for each dataset of a union."""
    pins: tuple[Pin, ...] = ()
    is_sorted: bool = False
    """Whether the order of the partitions matters, which writing them to scratch would lose."""

    def map(self, function: Transform, schema: pa.Schema) -> SparkDataset:
        return self._then(partial(tasks.apply, function, schema), schema)

    def map_groups(self, key: str, function: Transform, schema: pa.Schema) -> SparkDataset:
        count = self.cluster.partitions(self._size)
        blocks = _delivered(self._sent(key, count, False), count)
        groups = Plan(blocks, (partial(shuffle.receive_groups, key),), self._size)
        return replace(self, plans=(groups,)).map(function, schema)

    def map_groups_with(
        self,
        key: str,
        partner: str,
        other: SparkDataset,
        prepare: Callable[[pa.Table], T],
        function: Paired[T],
        schema: pa.Schema,
    ) -> SparkDataset:
        """The rows are computed twice, and should be cached."""
        other = other.cache()
        count = self.cluster.partitions(size := self._size + COPIES * other._size)
        # Each task picks mapped rows for itself, where a look at all their ids costs less than a shuffle would.
        if other._is_mapped and ID_BYTES * other.count() * count <= max(size, SMALL_BYTES):
            picking = partial(tasks.with_named, other._loads, other.schema, (key, partner), prepare, function, schema)
            steps = (partial(shuffle.receive_groups, key), picking)
            groups = Plan(_delivered(self._sent(key, count, False), count), steps, self._size)
            return replace(self, schema=schema, plans=(groups,), pins=self.pins + other.pins)
        requests = self.map(partial(shuffle.requests, key, partner, count), shuffle.REQUESTS)
        wanted = requests.map_groups("id", partial(shuffle.destinations, count), shuffle.DESTINATIONS).cache()
        keyed = other.schema.append(self.schema.field(key))
        copies = other.join(wanted, "id", "inner").map(partial(shuffle.copies, key), keyed)
        blocks = _delivered(self._sent(key, count, False).union(copies._sent(key, count, True)), count)
        received = Plan(blocks, (partial(shuffle.receive_with, key, prepare, function, schema),), size // COPIES)
        return replace(self, schema=schema, plans=(received,), pins=self.pins + copies.pins)

    def select(self, *columns: str) -> SparkDataset:
        schema = pa.schema([self.schema.field(name) for name in columns])
        return replace(self, schema=schema, plans=tuple(plan.select(schema) for plan in self.plans))

    def union(self, *others: SparkDataset) -> SparkDataset:
        plans = tuple(plan for one in (self, *others) for plan in one.plans)
        return replace(self, plans=plans, pins=tuple(pin for one in (self, *others) for pin in one.pins))

    def join(self, other: SparkDataset, on: str, how: How = "left") -> SparkDataset:
        other = other.select(on) if how == "anti" else other
        schema, size = joined_schema(self.schema, other.schema, on, how), self._size + other._size
        count, both = self.cluster.partitions(size), replace(self, pins=self.pins + other.pins)
        # Each task reads a stored right side for itself, where that moves fewer bytes than a shuffle would.
        if other._is_stored and other._size * count <= max(size, SMALL_BYTES):
            return both._then(partial(tasks.join_with, other._loads, other.schema, on, how), schema)
        blocks = _delivered(self._sent(on, count, False).union(other._sent(on, count, True)), count)
        joined = Plan(blocks, (partial(shuffle.receive_joined, on, how, other.schema),), size)
        return replace(both, schema=schema, plans=(joined,))

    def sort(self, *keys: str) -> SparkDataset:
        """The rows are computed twice and not cached, so that a DataFrame of them holds nothing in the session."""
        count = self.cluster.partitions(self._size)
        send = partial(shuffle.send_ranges, keys[0], range_bounds(self, keys[0], count), self.cluster.addresses(count))
        ranges = Plan(_delivered(self.frame(send), count), (partial(shuffle.receive_range, keys),), self._size)
        return replace(self, plans=(ranges,), is_sorted=True)

    def sum(self, add: Tally, size: int, dtype: type[np.integer] = np.int64) -> np.ndarray:
        fewer = tuple(plan._replace(size=plan.size // PARTITIONS_IN_A_TALLY) for plan in self.plans)
        chunks = replace(self, plans=fewer)._then(partial(tasks.tally, add, size, dtype), tasks.CHUNKS)
        if size > CHUNKS_SUMMED_ON_DRIVER * tasks.CHUNK_ITEMS:
            chunks = chunks.map_groups("start", partial(tasks.merge_chunks, size, dtype), tasks.CHUNKS)
        total = np.zeros(size, dtype)
        for start, chunk in tasks.added_chunks(size, dtype, chunks.collect()).items():
            total[start : start + len(chunk)] = chunk
        return total

    def count(self) -> int:
        known = [source.rows for source, steps, _ in self.plans if isinstance(source, Partitions) and not steps]
        if len(known) == len(self.plans) and None not in known:
            return sum(filter(None, known))
        return int(self.select(self.schema.names[0]).sum(tasks.count, 1)[0])

    def collect(self, limit: int | None = None) -> pa.Table:
        if limit is None:
            return concatenated(list(self._fetch(at_once=True)), self.schema)
        rows = self if self._is_stored else self._then(partial(tasks.head, limit), self.schema)
        return first_rows(rows._fetch(at_once=limit <= ROWS_FROM_EVERY_TASK), self.schema, limit)

    def stream(self) -> Iterator[pa.Table]:
        if not self._is_stored and not self.is_sorted and (scratch := self.storage.new_folder()):
            return self._kept(*scratch).stream()
        return self._fetch(at_once=False)

    def cache(self) -> SparkDataset:
        if scratch := self.storage.new_folder():
            return self._kept(*scratch)
        self.storage.release_unpinned()
        with self.cluster.running():
            blocks, pin = self.storage.persisted(self.frame(shuffle.pack), from_cache=bool(self.pins))
            ((size,),) = blocks.selectExpr("sum(length(block))").collect()
        return replace(self, plans=(Plan(blocks, (shuffle.unpack,), size or 0),), pins=(pin,))

    def mapped(self) -> SparkDataset:
        return self.cache() if self.storage.scratch and _can_map(self.storage.scratch) else self

    def write(self, uri: str, compress: bool = True) -> SparkDataset:
        written = self._written(absolute(uri), "snappy" if compress else "plain")
        return self if self._is_mapped else written

    def frame(self, last: tasks.Step, schema: StructType = BLOCKS) -> DataFrame:
        """What a last step makes of the rows, in the JVM."""
        frames = []
        for source, steps, size in self.plans:
            if isinstance(source, Partitions):
                count = max(1, min(len(source.loads), self.cluster.partitions(size)))
                steps = (partial(tasks.load, source.loads, source.schema, count), *steps)
                source = self.cluster.session.range(0, count, 1, count)
            frames.append(source.mapInArrow(partial(tasks.run, (*steps, last), self.cluster.warned), schema))
        return reduce(lambda first, second: first.union(second), frames)

    @property
    def _size(self) -> int:
        return sum(plan.size for plan in self.plans)

    @property
    def _is_stored(self) -> bool:
        return all(isinstance(source, Partitions) and not steps for source, steps, _ in self.plans)

    @property
    def _is_mapped(self) -> bool:
        return self._is_stored and all(source.is_mapped for source, _, _ in self.plans)

    @property
    def _loads(self) -> list[tasks.Load]:
        return [load for source, _, _ in self.plans if isinstance(source, Partitions) for load in source.loads]

    def _then(self, step: tasks.Step, schema: pa.Schema) -> SparkDataset:
        return replace(self, schema=schema, plans=tuple(plan.then(step) for plan in self.plans))

    def _sent(self, key: str, partitions: int, is_right: bool) -> DataFrame:
        return self.frame(partial(shuffle.send, key, self.cluster.addresses(partitions), is_right, self.cluster.meters))

    def _fetch(self, at_once: bool) -> Iterator[pa.Table]:
        """The rows on the driver. Unless all are wanted at once, only one partition is held at a time."""
        self.storage.release_unpinned()
        if self._is_stored:
            yield from filter(len, (table for load in self._loads for table in load(self.schema)))
            return
        with self.cluster.running():
            blocks = self.frame(shuffle.pack)
            rows = self.cluster.collected(blocks) if at_once else blocks.toLocalIterator()
            yield from tasks.batched(deserialised(row.block) for row in rows)

    def _kept(self, scratch: str, pin: Pin) -> SparkDataset:
        return self._written(scratch, "mapped" if _can_map(scratch) else "plain", pin)

    def _written(self, uri: str, format: tasks.Format, *pins: Pin) -> SparkDataset:
        system, path = parquet.empty_folder(uri)
        writers = tuple(plan.then(partial(tasks.write, uri, format, n)) for n, plan in enumerate(self.plans))
        files = replace(self, schema=tasks.WRITTEN, plans=writers).collect()
        names, found = set(files["name"].to_pylist()), parquet.sizes_in(system, path)
        if names - set(found):
            raise CorefError(tasks.UNSHARED.format(shown(uri)))
        for abandoned in set(found) - names:
            with suppress(FileNotFoundError):  # an attempt that is still running has deleted it itself
                system.delete_file(f"{path}/{abandoned}")
            del found[abandoned]
        if not names:
            parquet.write_file(system, f"{path}/{parquet.file_name(0)}", [], self.schema, format == "snappy")
        self.cluster.stored_bytes += sum(found.values())
        rows = sum(files["rows"].to_pylist())
        return replace(self, plans=(stored(uri, found, self.schema, rows, format == "mapped"),), pins=pins)


def stored(uri: str, sizes: dict[str, int], schema: pa.Schema, rows: int | None, is_mapped: bool = False) -> Plan:
    """Workers read the files with Arrow, which spares the JVM a copy and needs no Hadoop connector."""
    names = sorted(sizes, key=lambda name: (-sizes[name], name))
    loads = tuple(partial(tasks.load_file, uri, name, is_mapped) for name in names)
    return Plan(Partitions(schema, loads, rows, is_mapped), (), sum(sizes.values()))


def _can_map(folder: str) -> bool:
    """Windows cannot delete a file that a worker still has mapped."""
    return locate(folder)[0].type_name == "local" and sys.platform != "win32"


def _delivered(blocks: DataFrame, partitions: int) -> DataFrame:
    """The count is explicit so that adaptive execution, which sees bytes and not CPU time, leaves it alone."""
    return blocks.repartition(partitions, "address")
