"""Where Spark's cached datasets are kept, and for how long: in scratch files, or else on the executors' disks."""

import atexit
import logging
import uuid
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial

from pyspark import StorageLevel
from pyspark.sql import DataFrame

from coref_spark.engines.spark.cluster import Cluster
from coref_spark.engines.spark.errors import first_line, ignoring_lost_session
from coref_spark.uris import absolute, child, locate

log = logging.getLogger(__name__)


class Pin:
    """While anything refers to one, the cached rows behind it are kept."""


class Storage:
    def __init__(self, cluster: Cluster, is_on_one_machine: bool, folder: str | None) -> None:
        self._cluster = cluster
        folder = folder or (_spark_folder() if is_on_one_machine else None)
        self._own_scratch = folder and child(absolute(folder), f"coref-spark-scratch-{uuid.uuid4().hex}")
        self.scratch = self._own_scratch
        """A folder that every worker reaches. If `use_scratch` named it, the caller deletes it."""
        self._persisted: dict[str, DataFrame] = {}
        self._releases: deque[Callable[[], object]] = deque()
        self._handed_out: list[Pin] = []

    def new_folder(self) -> tuple[str, Pin] | None:
        """A folder in the scratch, if there is one."""
        if self.scratch is None:
            return None
        uri = child(self.scratch, uuid.uuid4().hex)
        return uri, self._pin(partial(delete_folder, uri))

    @cached_property
    def may_persist(self) -> bool:
        """Databricks serverless refuses, and a session tells that in no other way."""
        probe = self._cluster.session.range(0).selectExpr(f"'{uuid.uuid4().hex}'")
        try:
            probe.persist(StorageLevel.DISK_ONLY).unpersist()
        except Exception as error:  # its class is the platform's to choose, and any other fault will show again
            log.info("The session caches no rows (%s). Set spark.scratch to compute them once.", first_line(error))
            return False
        return True

    def persisted(self, blocks: DataFrame, from_cache: bool) -> tuple[DataFrame, Pin]:
        """Blocks kept on the executors' disks, under a new plan: the old one would grow severalfold in each round."""
        if not self.may_persist:
            return blocks, Pin()
        session, is_remote = self._cluster.session, self._cluster.context is None
        if is_remote and from_cache and int(session.version.split(".")[0]) >= 4:
            # Connect can only cut the lineage too, so these rows are lost with their executor.
            return blocks.localCheckpoint(True, StorageLevel.DISK_ONLY), Pin()
        # Spark answers any equal plan from its cache, even if the files behind it have changed since.
        name = uuid.uuid4().hex
        blocks = self._persisted[name] = blocks.selectExpr("block", f"'{name}' AS cache")
        blocks.persist(StorageLevel.DISK_ONLY)
        if not is_remote:
            rows = blocks.select("block")._jdf
            blocks = DataFrame(session._jsparkSession.createDataFrame(rows.rdd(), rows.schema()), session)
        return blocks, self._pin(partial(self._unpersist, name))

    def hand_out(self, pins: Iterable[Pin]) -> None:
        """A user's DataFrame reads these rows. Their files outlast `close`; what Spark cached, it can compute again."""
        self._handed_out += pins

    def release_unpinned(self) -> None:
        while self._releases:
            with suppress(IndexError):  # another thread was quicker
                self._releases.popleft()()

    def close(self) -> None:
        with ignoring_lost_session():
            for name in reversed(list(self._persisted)):
                self._unpersist(name)
        if self._handed_out:
            self.release_unpinned()
        if self._own_scratch and self._handed_out:
            atexit.register(delete_folder, self._own_scratch)
        elif self._own_scratch:
            delete_folder(self._own_scratch)

    def _pin(self, release: Callable[[], object]) -> Pin:
        # The garbage collector may run in the middle of a call to the JVM, so it only queues the release.
        pin = Pin()
        weakref.finalize(pin, self._releases.append, release)
        return pin

    def _unpersist(self, name: str) -> None:
        if (blocks := self._persisted.pop(name, None)) is not None:
            blocks.unpersist()


def delete_folder(uri: str) -> None:
    system, path = locate(uri)
    with suppress(FileNotFoundError):
        system.delete_dir(path)


def _spark_folder() -> str:
    """A folder in `spark.local.dir`, which Spark deletes when it stops."""
    from pyspark import SparkFiles  # Spark Connect's own client lacks it

    return SparkFiles.getRootDirectory()
