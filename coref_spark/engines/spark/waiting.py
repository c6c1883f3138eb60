"""Saying what a run is waiting for. Spark waits without end for executors, and tells only its own log."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from coref_spark.engines.spark.errors import ignoring_lost_session
from coref_spark.uris import shown

log = logging.getLogger(__name__)
PATIENCE_SECONDS = 15.0
REMINDER_SECONDS = 60.0
NO_REMOTE_TASK = "Waiting for the Spark Connect server to run a first task. Check that its cluster has free executors."
_ASKED = {
    "spark.executor.cores": "1",
    "spark.executor.memory": "1g",
    "spark.executor.memoryOverhead": None,
    "spark.executor.pyspark.memory": None,
}


@contextmanager
def saying_why(reason: Callable[[], str | None]) -> Iterator[None]:
    """While the block takes long, warn of the reason, if there is one."""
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
