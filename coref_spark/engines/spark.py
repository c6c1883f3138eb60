"""The Spark engine: classic or Connect, 3.5 or later, on a session that it neither reconfigures nor stops."""

import pickle
import uuid
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, TypeVar

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, Row, SparkSession

from coref_spark.engines import parquet, spark_frames, spark_tasks
from coref_spark.engines.checksums import read_footer
from coref_spark.engines.dataset import Dataset, Shared
from coref_spark.engines.local import Held, LocalEngine
from coref_spark.engines.spark_dataset import Branch, Partitions, SparkDataset, stored
from coref_spark.engines.spark_errors import first_line
from coref_spark.errors import InputError
from coref_spark.settings.spark import SparkSettings
from coref_spark.uris import absolute, child, locate

T = TypeVar("T")
INLINE_BYTES = 256 << 10
BROADCAST_BYTES = 8 << 20
WAVES_OF_UNKNOWN_SIZE = 4


class Claim:
    """While anything refers to one, the cached rows behind it are kept."""


class SparkEngine:
    def __init__(self, session: SparkSession, settings: SparkSettings | None = None) -> None:
        self.session, self._settings = session, settings or SparkSettings()
        self._context = None if type(session).__module__.startswith("pyspark.sql.connect") else session.sparkContext
        self.name = f"Spark {session.version}, {self._context.master if self._context else 'through Connect'}"
        self.meter = self._context.accumulator(0) if self._context else None
        self._scratch = _spark_folder() if self.is_on_one_machine else None
        self._releases: deque[Callable[[], object]] = deque()
        self._handed_out: list[Claim] = []

    @property
    def shuffled_bytes(self) -> int:
        """Spark Connect has no accumulators, so there it stays 0."""
        return self.meter.value if self.meter else 0

    def distribute(self, table: pa.Table, rows_per_batch: int | None = None) -> SparkDataset:
        if not rows_per_batch and table.nbytes > BROADCAST_BYTES and (scratch := self.new_scratch()):
            LocalEngine().distribute(table).write(scratch[0], compress=False)
            return self._stored(scratch[0], table.schema, len(table), scratch[1])
        batches = max(-(-table.nbytes // spark_tasks.BATCH_BYTES), min(self.cores, len(table) // 256), 1)
        step, blob = rows_per_batch or -(-len(table) // batches) or 1, self.share(spark_tasks.serialised([table]))
        loads = tuple(partial(spark_tasks.load_slice, blob, start, step) for start in range(0, len(table), step))
        size = len(loads) * (self._settings.partition_mb << 20) if rows_per_batch else table.nbytes
        return SparkDataset(self, table.schema, (Branch(Partitions(table.schema, loads, len(table)), (), size),))

    def read_parquet(self, uri: str) -> SparkDataset:
        system, files = parquet.list_files(uri)
        schema = read_footer(system, files[0].path).schema.to_arrow_schema()
        return self._stored(absolute(uri), parquet.with_large_types(schema))

    def read_catalog(self, name: str) -> SparkDataset:
        try:
            return self.from_frame(self.session.table(name))
        except AnalysisException as error:
            raise InputError(f"{name}: Spark cannot read this table. {first_line(error)}.") from error

    def from_frame(self, frame: DataFrame) -> SparkDataset:
        """The rows of a DataFrame, which stay distributed."""
        rows, schema = spark_frames.by_position(frame)
        size = WAVES_OF_UNKNOWN_SIZE * self.cores * (self._settings.partition_mb << 20)
        branch = Branch(rows, (partial(spark_tasks.convert, schema), spark_tasks.batched), size)
        return SparkDataset(self, schema, (branch,))

    def to_frame(self, dataset: Dataset) -> DataFrame:
        """A lazy DataFrame. The files behind it, such as a run's tables, must stay for as long as it is used."""
        if not isinstance(dataset, SparkDataset):
            raise TypeError("the dataset belongs to another engine")
        self._handed_out += dataset.claims
        schema = spark_frames.nearest_schema(dataset.schema)
        rows = dataset.frame(partial(spark_tasks.convert, schema), spark_frames.spark_schema(schema))
        return rows.toDF(*dataset.schema.names)

    def share(self, value: T) -> Shared[T]:
        """Without a broadcast, the value travels inside the function that refers to it."""
        if self._context is None or _pickled_size(value) <= INLINE_BYTES:
            return Held(value)
        return self._context.broadcast(value)

    def use_scratch(self, uri: str) -> None:
        self._scratch = absolute(uri)

    @property
    def cores(self) -> int:
        """Asked each time where that is cheap, since executors come and go."""
        return self._context.defaultParallelism if self._context else self._remote_cores

    @property
    def is_on_one_machine(self) -> bool:
        return self._context is not None and str(self._context.master).startswith("local")

    def partitions(self, size: int) -> int:
        """Whole waves of tasks, so that no core idles through the last."""
        cores = self.cores
        return self._settings.partitions or cores * max(1, -(-size // (cores * self._settings.partition_mb << 20)))

    def new_scratch(self) -> tuple[str, Claim] | None:
        """A folder that is deleted once its claim is let go."""
        if self._scratch is None:
            return None
        uri = child(self._scratch, uuid.uuid4().hex)
        system, path = locate(uri)
        return uri, self.claim(partial(system.delete_dir, path))

    def persisted(self, blocks: DataFrame, from_cache: bool) -> tuple[DataFrame, Claim]:
        """Blocks kept on the executors' disks, under a new plan: the old one would grow severalfold in each round."""
        if self._context is None and from_cache and int(self.session.version.split(".")[0]) >= 4:
            # Connect can only cut the lineage too, so these rows are lost with their executor.
            return blocks.localCheckpoint(True, StorageLevel.DISK_ONLY), Claim()
        claim = self.claim(blocks.persist(StorageLevel.DISK_ONLY).unpersist)
        if self._context is None:
            return blocks, claim
        rows = blocks.select("*")._jdf
        return DataFrame(self.session._jsparkSession.createDataFrame(rows.rdd(), rows.schema()), self.session), claim

    def claim(self, release: Callable[[], object]) -> Claim:
        # The garbage collector may strike in the middle of a call to the JVM, so it only takes note.
        claim = Claim()
        weakref.finalize(claim, self._releases.append, release)
        return claim

    def release_unclaimed(self) -> None:
        while self._releases:
            with suppress(IndexError, FileNotFoundError):  # another thread, or the run's end, was quicker
                self._releases.popleft()()

    def collected(self, frame: DataFrame) -> list[Row]:
        """Its shuffle files go at once. Spark would keep them until both Python and the JVM had collected garbage."""
        before, rows = self.shuffled_bytes, frame.collect()
        if self.shuffled_bytes > before:
            frame._jdf.queryExecution().toRdd().cleanShuffleDependencies(False)
        return rows

    def _stored(self, uri: str, schema: pa.Schema, rows: int | None = None, *claims: Claim) -> SparkDataset:
        sizes = {info.base_name: info.size for info in parquet.list_files(uri)[1]}
        return SparkDataset(self, schema, (stored(uri, sizes, schema, rows),), claims)

    @cached_property
    def _remote_cores(self) -> int:
        return self.session.range(1 << 16).selectExpr("spark_partition_id()").distinct().count()


def _spark_folder() -> str:
    """A folder in `spark.local.dir`, which Spark deletes when it stops."""
    from pyspark import SparkFiles  # Spark Connect's own client lacks it

    return child(SparkFiles.getRootDirectory(), "coref-spark-scratch")


def _pickled_size(value: Any) -> int:
    buffers: list[pickle.PickleBuffer] = []
    return len(pickle.dumps(value, 5, buffer_callback=buffers.append)) + sum(len(buffer.raw()) for buffer in buffers)
