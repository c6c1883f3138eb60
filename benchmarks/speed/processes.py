"""What a command costs, together with every process that starts while it runs, such as Spark's executors."""

import os
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil

SAMPLE_SECONDS = 0.2
SAMPLES_BETWEEN_LISTINGS = 5


class Usage(NamedTuple):
    wall: float
    cpu: float
    peak_bytes: int
    """Of the sum of resident memory, which counts a library once for each process that has it loaded."""
    output: str
    progress: str
    executor_bytes: int = 0
    """The peak of any one Spark executor with its Python workers, less mapped files, which the system can take back."""
    disk_bytes: tuple[int, ...] = ()
    """The peak size of each watched folder, and then of them all."""


class _Sampler(threading.Thread):
    def __init__(self, folders: Sequence[Path]) -> None:
        super().__init__(daemon=True)
        self.earlier = set(psutil.Process().children(recursive=True))
        self.stopped = threading.Event()
        self.cpu: dict[psutil.Process, float] = {}
        self.peak = self.executor_peak = 0
        self.folders, self.disk = folders, (0,) * (len(folders) + 1)

    def run(self) -> None:
        for number in count():
            if self.stopped.wait(SAMPLE_SECONDS):
                return
            self._sample_processes()
            if number % SAMPLES_BETWEEN_LISTINGS == 0:
                sizes = [_size(folder) for folder in self.folders]
                self.disk = tuple(map(max, self.disk, [*sizes, sum(sizes)]))

    def _sample_processes(self) -> None:
        resident, executors = 0, Counter[int]()
        executor_of: dict[int, int] = {}
        for process in psutil.Process().children(recursive=True):  # parents come before their children
            with suppress(psutil.Error):
                if process in self.earlier:
                    continue
                self.cpu[process], memory = sum(process.cpu_times()[:2]), process.memory_info()
                resident += memory.rss
                self.peak = max(self.peak, resident, _high_water(process))
                is_executor = any(word.endswith("ExecutorBackend") for word in process.cmdline())
                # A JVM that is starting a program has, for a moment, a child that looks the same and shares its memory.
                if is_executor and process.ppid() in executor_of:
                    continue
                if executor := process.pid if is_executor else executor_of.get(process.ppid()):
                    executor_of[process.pid] = executor
                    executors[executor] += memory.rss - getattr(memory, "shared", 0)
        self.executor_peak = max([self.executor_peak, *executors.values()])


def _size(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                size += os.lstat(os.path.join(parent, name)).st_size
    return size


def _high_water(process: psutil.Process) -> int:
    """Linux's own record, which catches a peak between two samples."""
    with suppress(OSError, IndexError):
        return 1024 * int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
    return 0


def measure(
    command: Sequence[object], environment: Mapping[str, str] | None = None, watched: Sequence[Path] = ()
) -> Usage:
    """Raises CalledProcessError if the command fails."""
    arguments, sampler = list(map(str, command)), _Sampler(watched)
    os.sync()  # or the command would wait for the disk behind what the last one wrote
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
        cpu = max(reaped, sum(sampler.cpu.values()))
        return Usage(wall, cpu, sampler.peak, output.read(), progress.read(), sampler.executor_peak, sampler.disk)
