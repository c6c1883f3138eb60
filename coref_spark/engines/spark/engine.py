"""The Spark engine: classic or Connect, 3.5 or later, on a session that it neither reconfigures nor stops."""

import pickle
from collections import Counter
from functools import partial
from typing import Any, TypeVar

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from coref_spark.engines import parquet
from coref_spark.engines.dataset import Dataset, Shared
from coref_spark.engines.local.engine import Broadcast, LocalEngine
from coref_spark.engines.spark import frames, tasks
from coref_spark.engines.spark.cluster import Cluster
from coref_spark.engines.spark.dataset import Partitions, Plan, SparkDataset, stored
from coref_spark.engines.spark.errors import first_line
from coref_spark.engines.spark.install import check_version
from coref_spark.engines.spark.storage import Pin, Storage
from coref_spark.engines.spill import serialised
from coref_spark.errors import InputError
from coref_spark.settings.spark import SparkSettings
from coref_spark.uris import absolute, shown

T = TypeVar("T")
INLINE_BYTES = 256 << 10
BROADCAST_BYTES = 8 << 20
WAVES_OF_UNKNOWN_SIZE = 4


class SparkEngine:
    def __init__(self, session: SparkSession, settings: SparkSettings | None = None) -> None:
        self._cluster = cluster = Cluster(session, settings := settings or SparkSettings())
        if cluster.context:  # Connect is made for clients of other versions
            check_version(session.version, "The session")
        self._storage = Storage(cluster, self.is_on_one_machine, settings.scratch)
        place = shown(str(cluster.context.master)) if cluster.context else "through Connect"
        self.name = f"Spark {session.version}, {place}"

    @property
    def traffic(self) -> Counter[str]:
        """Through Spark Connect, shuffles are not counted."""
        return self._cluster.traffic

    @property
    def is_on_one_machine(self) -> bool:
        return self._cluster.is_on_one_machine

    @property
    def can_cache(self) -> bool:
        return self._storage.scratch is not None or self._storage.may_persist

    def distribute(self, table: pa.Table, rows_per_batch: int | None = None) -> SparkDataset:
        if not rows_per_batch and table.nbytes > BROADCAST_BYTES and (scratch := self._storage.new_folder()):
            LocalEngine().distribute(table).write(scratch[0], compress=False)
            return self._stored(scratch[0], table.schema, len(table), scratch[1])
        batches = max(-(-table.nbytes // tasks.BATCH_BYTES), min(self._cluster.cores, len(table) // 256), 1)
        step, blob = rows_per_batch or -(-len(table) // batches) or 1, self.share(serialised([table]))
        loads = tuple(partial(tasks.load_slice, blob, start, step) for start in range(0, len(table), step))
        size = len(loads) * self._cluster.partition_bytes if rows_per_batch else table.nbytes
        return self._dataset(table.schema, Plan(Partitions(table.schema, loads, len(table)), (), size))

    def read_parquet(self, uri: str) -> SparkDataset:
        system, files = parquet.list_files(uri)
        schema = parquet.read_footer(system, files[0].path).schema.to_arrow_schema()
        return self._stored(absolute(uri), parquet.with_large_types(schema))

    def read_catalog(self, name: str) -> SparkDataset:
        try:
            return self.from_frame(self._cluster.session.table(name))
        except AnalysisException as error:
            raise InputError(f"{name}: Spark cannot read this table. {first_line(error)}.") from error

    def from_frame(self, frame: DataFrame) -> SparkDataset:
        """The rows of a DataFrame, which stay distributed."""
        rows, schema = frames.by_position(frame)
        size = WAVES_OF_UNKNOWN_SIZE * self._cluster.cores * self._cluster.partition_bytes
        plan = Plan(rows, (partial(tasks.convert, schema), tasks.batched), size)
        return self._dataset(schema, plan)

    def to_frame(self, dataset: Dataset) -> DataFrame:
        """A lazy DataFrame. The files behind it, such as a run's tables, must stay for as long as it is used."""
        if not isinstance(dataset, SparkDataset):
            raise TypeError("the dataset belongs to another engine")
        dataset.storage.hand_out(dataset.pins)
        schema = frames.nearest_schema(dataset.schema)
        rows = dataset.frame(partial(tasks.convert, schema), frames.spark_schema(schema))
        return rows.toDF(*dataset.schema.names)

    def share(self, value: T) -> Shared[T]:
        """Without a broadcast, the value travels inside the function that refers to it."""
        if self._cluster.context is None or _pickled_size(value) <= INLINE_BYTES:
            return Broadcast(value)
        return self._cluster.context.broadcast(value)

    def use_scratch(self, uri: str) -> None:
        self._storage.scratch = absolute(uri)

    def close(self) -> None:
        """Leave nothing cached in the session, which may be a user's and go on."""
        self._storage.close()

    def _stored(self, uri: str, schema: pa.Schema, rows: int | None = None, *pins: Pin) -> SparkDataset:
        sizes = {info.base_name: info.size for info in parquet.list_files(uri)[1]}
        return self._dataset(schema, stored(uri, sizes, schema, rows), *pins)

    def _dataset(self, schema: pa.Schema, plan: Plan, *pins: Pin) -> SparkDataset:
        return SparkDataset(self._cluster, self._storage, schema, (plan,), pins)


def _pickled_size(value: Any) -> int:
    buffers: list[pickle.PickleBuffer] = []
    return len(pickle.dumps(value, 5, buffer_callback=buffers.append)) + sum(len(buffer.raw()) for buffer in buffers)
