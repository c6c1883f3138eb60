"""The command line, with the faults that environment variables ask for, each at an exact moment.

STOP=SIGKILL:2   the driver gets this signal once round 2 is finished
KILL_EXECUTOR=2  one executor is killed while it samples round 2
HOLD=2           a task that has sampled a batch of round 2 waits for as long as WITNESSES has a file `hold`
WITNESSES=DIR    each batch that is sampled leaves a record there of who sampled it
"""

import json
import logging
import os
import signal
import sys
import time
import uuid
from functools import partial
from pathlib import Path

import psutil
from numba.core.dispatcher import Dispatcher

from coref_spark.cli import main
from coref_spark.rounds import units
from coref_spark.workflows import resolve

WITNESSES, FATAL_ROUND = os.environ.get("WITNESSES"), int(os.environ.get("KILL_EXECUTOR", 0))
HELD_ROUND = int(os.environ.get("HOLD", 0))


class Stopper(logging.Handler):
    def emit(self, record):
        name, number = os.environ["STOP"].split(":")
        if record.getMessage().startswith(f"Round {number}:"):
            signal.raise_signal(signal.Signals[name])


def kernel_counts():
    """How many kernels this process has loaded from its cache, and how many it has had to compile."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("coref_spark.")]
    stats = [value.stats for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)]
    return {
        "loaded": sum(len(one.cache_hits) for one in stats),
        "compiled": sum(len(one.cache_misses) for one in stats),
    }


def witnessed(job, number, table):
    sampled = units.sample_units(job, number, table)
    # A Python worker is the child of a daemon, which is the child of the executor.
    executor = psutil.Process().parent().parent()
    command = " ".join(executor.cmdline())
    record = {"executor": executor.pid, "command": command, "package": units.__file__, "python": sys.prefix}
    Path(WITNESSES, f"{uuid.uuid4()}.json").write_text(json.dumps(record | kernel_counts()))
    while number == HELD_ROUND and Path(WITNESSES, "hold").exists():
        Path(WITNESSES, "holding").touch()
        time.sleep(0.2)
    if number == FATAL_ROUND and "ExecutorBackend" in command:
        try:
            Path(WITNESSES, "killed").touch(exist_ok=False)
        except FileExistsError:
            return sampled
        executor.kill()
    return sampled


if __name__ == "__main__":
    if "STOP" in os.environ:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell has background jobs ignore it
        logging.getLogger("coref_spark").addHandler(Stopper())
    if WITNESSES:
        resolve.Rounds = partial(resolve.Rounds, sample=witnessed)
    sys.exit(main(submitted="PYSPARK_GATEWAY_PORT" in os.environ))
