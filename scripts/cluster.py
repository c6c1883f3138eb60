"""A Spark standalone master and two one-core workers, bound to loopback. `./run cluster` keeps them up until Ctrl-C."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from pathlib import Path

from pyspark.find_spark_home import _find_spark_home

from coref_spark.engines.spark.install import java_environment

HOST = "127.0.0.1"
SPARK_HOME = Path(_find_spark_home())
WORKERS = 2


def spark_environment() -> dict[str, str]:
    """What Spark's scripts need in order to use this Python, a Java and loopback alone."""
    return {
        **java_environment(),
        "SPARK_HOME": str(SPARK_HOME),
        "SPARK_LOCAL_IP": HOST,
        "SPARK_LOCAL_HOSTNAME": HOST,
        "PYSPARK_PYTHON": sys.executable,
    }


def free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return server.getsockname()[1]


@contextmanager
def daemon(
    command: Sequence[object], log: Path, ready: str, environment: Mapping[str, str], core: int | None = None
) -> Iterator[subprocess.Popen]:
    """A server and its children, from the moment that it logs `ready`."""
    with log.open("wb") as file:
        process = subprocess.Popen(
            list(map(str, command)), stdout=file, stderr=file, env=environment, cwd=log.parent, start_new_session=True
        )
    try:
        if core is not None:
            os.sched_setaffinity(process.pid, {core})
        deadline = time.monotonic() + 300
        while ready not in log.read_text():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.1)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def cluster(folder: Path, port: int, environment: Mapping[str, str], pinned: bool = False) -> Iterator[str]:
    """The master's URL. Logs and executors' files go into `folder`, and executors inherit `environment`.

    If `pinned`, each worker keeps to a core of its own, with all that it starts. That needs Linux.
    """
    url, launcher = f"spark://{HOST}:{port}", SPARK_HOME / "bin" / "spark-class"
    environment = {
        **spark_environment(),
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false -Dspark.ui.killEnabled=false",
        "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1",  # they do too little for more compiling to pay
        "SPARK_LOCAL_DIRS": str(folder / "shuffle"),
        **environment,
    }
    with ExitStack() as running:
        master = [launcher, "org.apache.spark.deploy.master.Master", "--host", HOST, "--port", port, "--webui-port", 0]
        running.enter_context(daemon(master, folder / "master.log", "elected leader", environment))
        cores = cycle(sorted(os.sched_getaffinity(0)) if pinned else [None])
        for name in (f"worker-{number}" for number in range(WORKERS)):
            worker = [launcher, "org.apache.spark.deploy.worker.Worker", url, "--host", HOST, "--webui-port", 0]
            worker += ["--cores", 1, "--memory", "2g", "--work-dir", folder / name]
            log = folder / f"{name}.log"
            running.enter_context(daemon(worker, log, "Successfully registered", environment, next(cores)))
        yield url


def main() -> None:
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="coref-spark-cluster-") as folder,
        cluster(Path(folder), free_port(), {**os.environ, **spark_environment()}) as url,
    ):
        variables = " ".join(f"{name}={value}" for name, value in spark_environment().items())
        job = "examples/people.csv --out runs/cluster"
        print(f"Spark is up at {url}, with its logs in {folder}. Ctrl-C stops it. Try one of these:\n")
        print(f"  {sys.executable} -m coref_spark resolve {job} --master {url}\n")
        print(f"  {variables} {SPARK_HOME}/bin/spark-submit --master {url} jobs/resolve.py {job}", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
