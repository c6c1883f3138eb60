"""What a command costs, together with every process that starts while it runs, such as Spark's executors."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

SAMPLE_SECONDS = 0.2


class Usage(NamedTuple):
    wall: float
    cpu: float
    peak_bytes: int
    """Of the sum of resident memory, which counts a library once for each process that has it loaded."""
    output: str
    progress: str


class _Sampler(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.earlier = set(psutil.Process().children(recursive=True))
        self.stopped = threading.Event()
        self.cpu: dict[psutil.Process, float] = {}
        self.peak = 0

    def run(self) -> None:
        while not self.stopped.wait(SAMPLE_SECONDS):
            resident = 0
            for process in set(psutil.Process().children(recursive=True)) - self.earlier:
                with suppress(psutil.Error):
                    self.cpu[process] = sum(process.cpu_times()[:2])
                    resident += process.memory_info().rss
                    self.peak = max(self.peak, resident, _high_water(process))


def _high_water(process: psutil.Process) -> int:
    """Linux's own record, which catches a peak between two samples."""
    with suppress(OSError, IndexError):
        return 1024 * int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
    return 0


def measure(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Usage:
    """Raises CalledProcessError if the command fails."""
    arguments, sampler = list(map(str, command)), _Sampler()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as progress:
        before, started = os.times(), time.perf_counter()
        sampler.start()
        try:
            status = subprocess.call(arguments, stdout=output, stderr=progress, env=os.environ | (environment or {}))
            wall = time.perf_counter() - started
        finally:
            sampler.stopped.set()
            sampler.join()
        output.seek(0)
        progress.seek(0)
        if status:
            raise subprocess.CalledProcessError(status, arguments, stderr=progress.read())
        # The kernel's count is exact but misses whatever the command did not wait for; samples miss the last moments.
        reaped = sum(os.times()[2:4]) - sum(before[2:4])
        return Usage(wall, max(reaped, sum(sampler.cpu.values())), sampler.peak, output.read(), progress.read())
