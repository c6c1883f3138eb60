"""One writer for each folder. A writer that died never blocks the next."""

import logging
import os
import sys
import threading
import time
import uuid
from contextlib import suppress
from typing import Protocol

from coref_spark.errors import CorefError, InputError
from coref_spark.store.folder import Location
from coref_spark.store.run import UNFINISHED

log = logging.getLogger(__name__)
WRITERS = "writers"
BEAT_SECONDS = 2.0
MISSED_BEATS = 8


class Lock(Protocol):
    def check(self) -> None:
        """Raise if another writer has taken over."""

    def fall_silent(self) -> None:
        """Write nothing more, so that the folder can be tidied while the lock is still held."""

    def release(self) -> None: ...


def acquire(folder: Location) -> Lock:
    if folder.is_local and sys.platform != "win32":
        with suppress(OSError):  # some network file systems cannot lock a folder
            return _SystemLock(folder)
    return Lease(folder)


def _busy(folder: Location) -> InputError:
    return InputError(f"{folder} is being written by another run. Wait for that to end, or choose another --out.")


class _SystemLock:
    """The operating system lets go of it when the process dies."""

    def __init__(self, folder: Location) -> None:
        import fcntl

        self._handle = os.open(folder.path, os.O_RDONLY)
        try:
            fcntl.flock(self._handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            os.close(self._handle)
            raise _busy(folder) if isinstance(error, BlockingIOError) else error from None

    def check(self) -> None:
        """It cannot be taken away."""

    def fall_silent(self) -> None:
        """It writes nothing."""

    def release(self) -> None:
        os.close(self._handle)


class Lease:
    """A file that its writer keeps changing. Watching for a change needs no agreement between clocks.

    Each writer announces itself before it looks for others, so of two that start together, one at least sees the other.
    """

    def __init__(self, folder: Location) -> None:
        self._folder, self._writers = folder, folder / UNFINISHED / WRITERS
        self._name = uuid.uuid4().hex
        self._silenced = threading.Event()
        self._writers.create()
        (self._writers / self._name).write_json({"beat": 0})
        self._heart = threading.Thread(target=self._beat, daemon=True)
        self._heart.start()
        try:
            self._outwait_others()
        except BaseException:
            self.release()
            raise

    def check(self) -> None:
        if (self._writers / f"{self._name}.dead").exists() or not (self._writers / self._name).exists():
            raise CorefError(f"{self._folder} was taken over by another run while this one stalled. Let that finish.")

    def fall_silent(self) -> None:
        self._silenced.set()
        self._heart.join()

    def release(self) -> None:
        self.fall_silent()
        with suppress(OSError):
            (self._writers / self._name).delete()

    def _beat(self) -> None:
        beat, file = 0, self._writers / self._name
        while not self._silenced.wait(BEAT_SECONDS):
            beat += 1
            with suppress(OSError):
                if file.exists():
                    file.write_json({"beat": beat})

    def _outwait_others(self) -> None:
        names = self._writers.names()
        others = [name for name in names if "." not in name and name != self._name and f"{name}.dead" not in names]
        if not others:
            return
        log.info("Checking whether the run that was writing %s is still alive.", self._folder)
        first = {name: (self._writers / name).read_json() for name in others}
        for _ in range(MISSED_BEATS):
            time.sleep(BEAT_SECONDS)
            if any((self._writers / name).read_json() not in (None, beat) for name, beat in first.items()):
                raise _busy(self._folder)
        for name in others:
            (self._writers / f"{name}.dead").write(b"")
