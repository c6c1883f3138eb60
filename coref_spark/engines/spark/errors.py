"""Failures on executors, raised again on the driver as the in-process engine would have raised them."""

import errno
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

from coref_spark.errors import CorefError, InputError

# Spark hands the driver only the text of a worker's traceback, so the failure is spelled out there.
_MARK = re.compile(r"coref-spark failure ([0-9a-f]+)\.")
_KINDS: dict[str, type[Exception]] = {kind.__name__: kind for kind in (InputError, CorefError, OSError, MemoryError)}
_SETUP = "Install the same packages there, or send them with --archives and --py-files as docs/cluster.md shows."
_CURES = {
    r"ModuleNotFoundError: No module named .*": _SETUP,
    r"Cannot run program .*": "Set PYSPARK_PYTHON to a Python that the executors have.",
    r"Python in worker has different version.*": "Set PYSPARK_PYTHON to a Python of the driver's version.",
    r"(java.io.InvalidClassException|All masters are unresponsive).*": (
        "Check that the cluster is up at that address, and that its version of Spark is that of PySpark here."
    ),
    r"\w*OutOfMemoryError.*": "Give Spark more memory, or lower partition_mb under [spark].",
    r"(Master removed our application|SparkContext was shut down|Cannot call methods on a stopped).*": (
        "Check that the cluster is up, then repeat the command to resume."
    ),
    r"(ExecutorLostFailure|Python worker exited unexpectedly).*": (
        "Executors most often die for lack of memory. Check their logs, then repeat the command to resume."
    ),
}


@contextmanager
def marking_failures() -> Iterator[None]:
    """On an executor, encode a failure in the text of its traceback, for `raising_failures` to read."""
    try:
        yield
    except (CorefError, OSError, MemoryError) as error:
        name = next(name for name, kind in _KINDS.items() if isinstance(error, kind))
        arguments = [error.errno, error.strerror] if isinstance(error, OSError) and error.errno else [str(error)]
        raise RuntimeError(f"coref-spark failure {json.dumps([name, arguments]).encode().hex()}.") from error


@contextmanager
def raising_failures() -> Iterator[None]:
    """On the driver, raise the cause of a failed job. An unknown one keeps Spark's own account of it."""
    try:
        yield
    except Exception as error:
        if not is_from_spark(error) or (known := _known_failure(str(error))) is None:
            raise
        raise known from error


@contextmanager
def ignoring_lost_session() -> Iterator[None]:
    """Ignore Spark's errors while cleaning up, so that a dead JVM does not hide the failure that killed it."""
    try:
        yield
    except Exception as error:
        if not is_from_spark(error) and not isinstance(error, OSError):
            raise


def is_from_spark(error: Exception) -> bool:
    """Classes are matched by name, since Spark Connect's own client comes without Py4J."""
    return any(kind.__name__ in ("Py4JError", "PySparkException") for kind in type(error).__mro__)


def first_line(error: Exception) -> str:
    """Spark's account of a failure without its stack trace."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("An error occurred")]
    return lines[0].strip(": .") if lines else type(error).__name__


def _known_failure(account: str) -> Exception | None:
    if mark := _MARK.search(account):
        name, arguments = json.loads(bytes.fromhex(mark[1]))
        return _KINDS[name](*arguments)
    if "No space left on device" in account:
        return OSError(errno.ENOSPC, "No space left in spark.local.dir, where Spark shuffles")
    for pattern, cure in _CURES.items():
        if cause := re.search(pattern, account):
            return CorefError(f"Spark failed: {cause[0].rstrip('. ')}. {cure}")
    return None
