"""Starting and stopping the Spark session of a command."""

import logging
import os
import re
import signal
import socket
import sys
import tempfile
import threading
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

from coref_spark.engines.spark.cluster import saying_why
from coref_spark.engines.spark.errors import first_line, ignoring_lost_session, is_from_spark
from coref_spark.engines.spark.install import check_spark_home, java_environment
from coref_spark.engines.spark.kernels import packed_kernels
from coref_spark.errors import CorefError, InputError
from coref_spark.settings.spark import SparkSettings
from coref_spark.uris import shown

log = logging.getLogger(__name__)
PACKAGE = Path(__file__).parents[2]
_MASTER = re.compile(r"local(\[(\*|[1-9]\d*)(, *\d+)?\])?|local-cluster\[.*\]|yarn|(spark|k8s|sc)://.+")
_THIS_MACHINE = re.compile(r"local|spark://(localhost|127\.0\.0\.1):")
ALLOCATOR_VARIABLES = {
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "MALLOC_TOP_PAD_": str(16 << 20),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
"""Batches come and go by the hundred, and handing each back to the system would cost dearly in page faults."""
DEFAULTS = {
    "spark.app.name": "coref-spark",
    "spark.ui.showConsoleProgress": "false",
    # The engine sets every partition count and join method, which leaves adaptive execution only its overhead.
    "spark.sql.adaptive.enabled": "false",
    # A row is a whole block, so there are too few for generated code to repay its compiling.
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    # Spark 3.5 limits a batch only by its rows, and here a row is a whole block.
    "spark.sql.execution.arrow.maxRecordsPerBatch": "512",
    "spark.sql.execution.arrow.maxBytesPerBatch": str(4 << 20),
    # A cache gathers this many rows in one buffer on the heap.
    "spark.sql.inMemoryColumnarStorage.batchSize": "16",
    # Fetching a task's rows costs far less than working on them.
    "spark.locality.wait": "0",
    "spark.buffer.size": str(1 << 20),
    "spark.shuffle.file.buffer": "256k",
    # These guard against tasks that give other rows when run again, which ours never do.
    "spark.sql.shuffle.orderIndependentChecksum.enabled": "false",
    "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch": "false",
    # The shuffles behind rows that Spark caches are deleted only once the driver has collected its garbage.
    "spark.cleaner.periodicGC.interval": "1min",
    **{f"spark.executorEnv.{name}": value for name, value in ALLOCATOR_VARIABLES.items()},
}
LIGHT_JVM = (
    "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=128m -XX:+UseSerialGC -Xmn128m -XX:+UseTransparentHugePages"
)
"""The JVM only copies blocks, which its optimising compiler makes no faster, and it shares the workers' cores."""
ON_THIS_MACHINE = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.driver.defaultJavaOptions": LIGHT_JVM,
    "spark.executor.defaultJavaOptions": LIGHT_JVM,
    "spark.ui.enabled": "false",
    "spark.shuffle.compress": "false",
    "spark.shuffle.checksum.enabled": "false",
}


@contextmanager
def open_session(master: str | None, settings: SparkSettings) -> Iterator[SparkSession]:
    """A session at `master`, or the one that spark-submit has set up. One that was running already is left running."""
    if master is not None and not _MASTER.fullmatch(master):
        raise InputError(
            f"--master {master} is not a Spark master. Give local[N], spark://HOST:PORT, yarn, k8s://... or sc://..."
        )
    if (active := SparkSession.getActiveSession()) is not None:
        yield active
        return
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # only Arrow crosses to Spark here
    # The JVM outlives its session with the log open, which Windows then refuses to delete.
    with tempfile.TemporaryDirectory(prefix="coref-spark-", ignore_cleanup_errors=True) as folder, _without_py4j_log():
        with _keeping_interrupt_handler():
            session = SparkSession.builder.getOrCreate() if master is None else _start(master, settings, Path(folder))
        try:
            yield session
        finally:
            with ignoring_lost_session():
                session.stop()


def _start(master: str, settings: SparkSettings, folder: Path) -> SparkSession:
    log.info("Starting Spark at %s", shown(master))
    try:
        return _connect(master, settings, folder) if master.startswith("sc://") else _launch(master, settings, folder)
    except Exception as error:
        if not is_from_spark(error):
            raise
        raise CorefError(
            f"Spark did not start at {shown(master)}: {first_line(error)}. Check the address, that "
            f"Spark there is of PySpark's version, {pyspark.__version__}, and the "
            'settings under [spark.conf]; "spark.log.level" = "INFO" there shows Spark\'s own log.'
        ) from error


def _launch(master: str, settings: SparkSettings, folder: Path) -> SparkSession:
    check_spark_home()
    os.environ.update(java_environment())
    conf = {**DEFAULTS, **(ON_THIS_MACHINE if _THIS_MACHINE.match(master) else {})}
    if _THIS_MACHINE.match(master):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        conf["spark.executorEnv.PYTHONPATH"] = str(PACKAGE.parent)
        conf["spark.python.unix.domain.socket.enabled"] = str(hasattr(socket, "AF_UNIX")).lower()
    with nullcontext() if "spark.log.level" in settings.conf else _standard_error_to(folder / "spark.log"):
        session = SparkSession.builder.master(master).config(map={**conf, **settings.conf}).getOrCreate()
    if not _THIS_MACHINE.match(master):
        session.sparkContext.addPyFile(_zipped_package(folder))
    return session


def _connect(url: str, settings: SparkSettings, folder: Path) -> SparkSession:
    try:
        from pyspark.sql.connect import session as _  # noqa: F401
    except ImportError as error:
        raise InputError(
            "--master sc://... needs Spark's Connect client. Run `pip install 'pyspark[connect]'`."
        ) from error
    with saying_why(lambda: f"Waiting for the Spark Connect server at {shown(url)}. Check that it is up."):
        session = SparkSession.builder.remote(url).config(map=dict(settings.conf)).getOrCreate()
        session.addArtifacts(_zipped_package(folder), pyfile=True)
    session.addArtifacts(packed_kernels(folder), file=True)
    return session


def _zipped_package(folder: Path) -> str:
    """Executors then need only the package's dependencies, and run the driver's version of it."""
    if PACKAGE.parent.is_file():
        return str(PACKAGE.parent)
    with zipfile.ZipFile(folder / "coref_spark.zip", "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(PACKAGE.rglob("*")):
            if "__pycache__" not in file.parts:
                archive.write(file, file.relative_to(PACKAGE.parent))
    return str(folder / "coref_spark.zip")


@contextmanager
def _standard_error_to(path: Path) -> Iterator[None]:
    """A JVM started in the block inherits the file, so its stack traces do not bury the command's own messages."""
    sys.stderr.flush()
    original = os.dup(2)
    try:
        with path.open("wb") as file:
            os.dup2(file.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


@contextmanager
def _without_py4j_log() -> Iterator[None]:
    """Py4J writes a traceback to the root logger for an interrupt or a lost JVM, and then raises as well."""

    def is_from_elsewhere(record: logging.LogRecord) -> bool:
        return Path(record.pathname).parent.name != "py4j"

    logging.root.addFilter(is_from_elsewhere)
    try:
        yield
    finally:
        logging.root.removeFilter(is_from_elsewhere)


@contextmanager
def _keeping_interrupt_handler() -> Iterator[None]:
    """PySpark's handler calls the JVM on a connection that the interrupt finds busy, and fails with a traceback."""
    handler = signal.getsignal(signal.SIGINT)
    yield
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, handler)
