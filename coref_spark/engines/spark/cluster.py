"""The executors behind a session, classic or Connect: how work is cut up for them, running it, and waiting for them."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from pyspark.accumulators import AddingAccumulatorParam
from pyspark.sql import DataFrame, Row, SparkSession

from coref_spark.engines.spark.errors import ignoring_lost_session, raising_failures
from coref_spark.engines.spark.kernels import send_kernels
from coref_spark.settings.spark import SparkSettings
from coref_spark.uris import shown

log = logging.getLogger(__name__)
ADDRESSES_TRIED = 32
"""This many are tried per partition. The probability that none leads to a given partition is exp(-ADDRESSES_TRIED)."""
PATIENCE_SECONDS = 15.0
REMINDER_SECONDS = 60.0
NO_REMOTE_TASK = "Waiting for the Spark Connect server to run a first task. Check that its cluster has free executors."
_ASKED = {
    "spark.executor.cores": "1",
    "spark.executor.memory": "1g",
    "spark.executor.memoryOverhead": None,
    "spark.executor.pyspark.memory": None,
}


class Cluster:
    def __init__(self, session: SparkSession, settings: SparkSettings) -> None:
        self.session, self._fixed_partitions = session, settings.partitions
        self.partition_bytes = settings.partition_mb << 20
        # A platform's session, such as Dataproc's, may be a subclass. Importing Connect's own class would need gRPC.
        is_remote = any(kind.__module__.startswith("pyspark.sql.connect") for kind in type(session).__mro__)
        self.context = None if is_remote else session.sparkContext
        self.meters = [self.context.accumulator(0) for _ in range(2)] if self.context else []
        """They count shuffled rows and bytes. Spark Connect has no accumulators."""
        self.stored_bytes = 0
        self.warned: Any = self.context.accumulator((), AddingAccumulatorParam(())) if self.context else None  # type: ignore[type-var]
        """Gathers the warnings of tasks. Each is told once, though lazy rows are computed many times."""
        self._told: set[str] = set()
        self.is_on_one_machine = self.context is not None and str(self.context.master).startswith("local")
        self._addresses: dict[int, list[int]] = {}
        if self.context and not self.is_on_one_machine:
            send_kernels(self.context)

    @property
    def traffic(self) -> Counter[str]:
        rows, size = [meter.value for meter in self.meters] or (0, 0)
        return Counter(shuffled_rows=rows, shuffled_bytes=size, stored_bytes=self.stored_bytes)

    @property
    def cores(self) -> int:
        """Asked each time where that is cheap, since executors come and go."""
        return self.context.defaultParallelism if self.context else self._remote_cores

    def partitions(self, size: int) -> int:
        """Whole waves of tasks, so that no core idles through the last."""
        cores = self.cores
        return self._fixed_partitions or cores * max(1, -(-size // (cores * self.partition_bytes)))

    def addresses(self, partitions: int) -> list[int]:
        """For each partition, a number that Spark's hash sends there. Only since 4.1 can a row name its partition."""
        if partitions not in self._addresses:
            homes = f"transform(sequence(0, {ADDRESSES_TRIED * partitions}), n -> pmod(hash(n), {partitions}))"
            with self.running():
                ((found,),) = self.session.sql(f"SELECT {homes} FROM VALUES (0)").collect()
            leading = {home: address for address, home in enumerate(found)}
            self._addresses[partitions] = [leading.get(home, 0) for home in range(partitions)]
        return self._addresses[partitions]

    @contextmanager
    def running(self) -> Iterator[None]:
        """Wrap whatever starts a job, to explain its failures and any long wait for executors."""
        with raising_failures(), saying_why(lambda: lack_of_executors(self.context) if self.context else None):
            yield
        for message in sorted(set(self.warned.value if self.warned else ()) - self._told):
            self._told.add(message)
            log.warning("%s", message)

    def collected(self, frame: DataFrame) -> list[Row]:
        """Collect the rows and delete their shuffle files, which Spark would keep until a garbage collection."""
        before, rows = self.traffic["shuffled_bytes"], frame.collect()
        if self.traffic["shuffled_bytes"] > before:
            frame._jdf.queryExecution().toRdd().cleanShuffleDependencies(False)
        return rows

    @cached_property
    def _remote_cores(self) -> int:
        with raising_failures(), saying_why(lambda: NO_REMOTE_TASK):
            return self.session.range(1 << 16).selectExpr("spark_partition_id()").distinct().count()


@contextmanager
def saying_why(reason: Callable[[], str | None]) -> Iterator[None]:
    """While the block takes long, warn of any reason. Spark waits without end, and tells only its own log."""
    done = threading.Event()

    def watch() -> None:
        pause = PATIENCE_SECONDS
        while not done.wait(pause):
            with ignoring_lost_session():
                if message := reason():
                    log.warning("%s", message)
                pause = REMINDER_SECONDS if message else PATIENCE_SECONDS

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def lack_of_executors(context: Any) -> str | None:
    # The driver is listed too, and in local mode it is the one executor.
    if context._jsc is None or context._jsc.isLocal() or context._jsc.sc().getExecutorMemoryStatus().size() > 1:
        return None
    conf = context.getConf()
    asked = [f"{name} = {value}" for name, default in _ASKED.items() if (value := conf.get(name, default))]
    return (
        f"Waiting for an executor from {shown(context.master)}, which needs a worker that has this much free: "
        f"{', '.join(asked)}. If the workers are smaller, ask for less under [spark.conf], or by --conf. "
        "Otherwise check that they are up, are not taken by other jobs, and can reach the driver at "
        f"{conf.get('spark.driver.host')}."
    )
