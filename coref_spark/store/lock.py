"""One writer for each folder. A writer that died never blocks the next."""

import hashlib
import logging
import os
import socket
import threading
import time
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import lock_descriptor

from coref_spark.errors import CorefError, InputError
from coref_spark.store.folder import Location
from coref_spark.store.run import UNFINISHED

log = logging.getLogger(__name__)
WRITERS, LOCK_FILE = "writers", "system.lock"
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
BEAT_SECONDS = 2.0
MISSED_BEATS = 8


def acquire(folder: Location) -> "Lease":
    if folder.is_local:
        try:
            return _LockedLease(folder)
        except FileNotFoundError:  # another writer was just tidying up
            raise _busy(folder) from None
        except OSError:
            log.debug("%s is on a file system without locks.", folder)
    return Lease(folder)


def _busy(folder: Location) -> InputError:
    return InputError(f"{folder} is being written by another run. Wait for that to end, or choose another --out.")


class Lease:
    """A file that its writer keeps changing. Watching for a change needs no agreement between clocks.

    Each writer announces itself before it looks for others, so of two that start together, one at least sees the other.
    """

    def __init__(self, folder: Location, has_lock: bool = False) -> None:
        self._folder, self._writers, self._has_lock = folder, folder / UNFINISHED / WRITERS, has_lock
        self._name = f"{_host()}-{os.getpid()}-{uuid.uuid4().hex}"
        self._stopped = threading.Event()
        self._writers.create()
        (self._writers / self._name).write_json({"beat": 0})
        self._heart = threading.Thread(target=self._beat, daemon=True)
        self._heart.start()
        try:
            self._wait_out_others()
        except BaseException:
            self._withdraw()
            raise

    def check(self) -> None:
        """Raise if another writer has taken over."""
        if (self._writers / f"{self._name}.dead").exists() or not (self._writers / self._name).exists():
            raise CorefError(f"{self._folder} was taken over by another run while this one stalled. Let that finish.")

    def release(self) -> None:
        """Let go, and remove the folder of unfinished work if nothing else is in it."""
        self._stopped.set()
        self._heart.join()  # in an object store, a late beat would bring back the folder
        with suppress(OSError, CorefError):
            self.check()
            if self._has_lock:  # whose holder removes the folders, once it has closed its file
                for name in set(self._writers.names()) - {LOCK_FILE}:
                    (self._writers / name).delete()
            elif (work := self._folder / UNFINISHED).names() == [WRITERS]:
                work.delete()
        self._withdraw()

    def _withdraw(self) -> None:
        self._stopped.set()
        self._heart.join()
        with suppress(OSError):
            (self._writers / self._name).delete()

    def _beat(self) -> None:
        """Rewrite the file in place, because during a rename HDFS would have no file of this name."""
        beat, file = 0, self._writers / self._name
        while not self._stopped.wait(BEAT_SECONDS):
            beat += 1
            with suppress(OSError):
                if file.exists():
                    file.overwrite(b'{"beat": %d}' % beat)

    def _wait_out_others(self) -> None:
        names = self._writers.names()
        others = [name for name in names if "." not in name and name != self._name and f"{name}.dead" not in names]
        if doubtful := [name for name in others if not (self._has_lock and _has_died_here(name))]:
            self._watch(doubtful)
        for name in others:
            (self._writers / f"{name}.dead").write(b"")

    def _watch(self, others: list[str]) -> None:
        log.info("Checking whether the run that was writing %s is still alive.", self._folder)
        first = {name: (self._writers / name).read_json() for name in others}
        for _ in range(MISSED_BEATS):
            time.sleep(BEAT_SECONDS)
            if any((self._writers / name).read_json() not in (None, beat) for name, beat in first.items()):
                raise _busy(self._folder)


class _LockedLease(Lease):
    """With a lock, which the operating system lets go of when the process dies. NFS shares that of a file only.

    On a FUSE mount it may hold on each host alone, and nothing tells whether it does. So it cannot replace the lease.
    """

    def __init__(self, folder: Location) -> None:
        (writers := folder / UNFINISHED / WRITERS).create()
        self._path = (writers / LOCK_FILE).path
        self._file = open(self._path, "ab")  # noqa: SIM115
        with ExitStack() as failure:
            failure.callback(self._file.close)
            if not lock_descriptor(self._file.fileno(), blocking=False) or not self._still_named():
                raise _busy(folder)
            failure.callback(self._unlock)
            super().__init__(folder, has_lock=True)
            failure.pop_all()

    def release(self) -> None:
        super().release()
        self._unlock()

    def _unlock(self) -> None:
        """POSIX must delete the file while it is locked. Windows deletes only a file that nobody has open."""
        try:
            os.unlink(self._path)
        except OSError:
            self._file.close()
            with suppress(OSError):
                os.unlink(self._path)
        self._file.close()
        with suppress(OSError):
            for folder in Path(self._path).parents[:2]:
                folder.rmdir()

    def _still_named(self) -> bool:
        """The last writer may have deleted the file between its opening here and its locking."""
        return os.path.exists(self._path) and os.path.samestat(os.stat(self._path), os.fstat(self._file.fileno()))


def _host() -> str:
    """Machines from one image may share a name, but not the id that Linux draws at each start."""
    boot = BOOT_ID.read_text() if os.access(BOOT_ID, os.R_OK) else ""
    return hashlib.sha256(f"{socket.gethostname()} {boot}".encode()).hexdigest()[:16]


def _has_died_here(lease: str) -> bool:
    """Whether the writer of a lease, who holds no lock, was a process of this host that is gone. That spares a wait."""
    if not lease.startswith(f"{_host()}-"):
        return False
    if os.name == "nt":  # there a signal would end the process, and a lock can be trusted
        return True
    try:
        os.kill(int(lease.split("-")[1]), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
