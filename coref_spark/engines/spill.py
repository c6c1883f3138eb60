"""Tables as bytes in Arrow's streaming format, and temporary files for those that a process has no room to hold."""

import mmap
import sys
import tempfile
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from coref_spark.kernels.buffers import Packed, binaries

HELD_BYTES = 48 << 20
LazyTable = Callable[[], pa.Table]


class Spill:
    """Threads may share a spill. Each has a file of its own, since writers of one file wait for each other."""

    def __init__(self, shares: int = 1, folder: str | None = None) -> None:
        """It holds this many times HELD_BYTES in memory."""
        self._lock, self._room = threading.Lock(), shares * HELD_BYTES
        self._files = defaultdict[int, _File](partial(_File, folder))
        self.rows = self.size = 0

    def keep(self, tables: Sequence[pa.Table]) -> list[LazyTable]:
        """Each table, in memory or in a file."""
        return [table.slice for table in tables] if all(map(self.admits, tables)) else list(map(self.write, tables))

    @property
    def is_full(self) -> bool:
        return self.size > self._room

    def admits(self, table: pa.Table) -> bool:
        """Count the table, and say whether it may stay in memory."""
        with self._lock:
            self.rows, self.size = self.rows + len(table), self.size + table.nbytes
            return not self.is_full

    def write(self, table: pa.Table) -> LazyTable:
        """It can be read once all are written."""
        return self._files[threading.get_ident()].append(table)


class _File:
    """It is deleted when nothing refers to it."""

    def __init__(self, folder: str | None) -> None:
        self._file = tempfile.TemporaryFile(prefix="coref-spark-", dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, table: pa.Table) -> LazyTable:
        blob = _extended(pa.BufferOutputStream(), table).getvalue()
        return partial(self._read, self._file.tell(), self._file.write(blob))

    def _read(self, start: int, length: int) -> pa.Table:
        """The rows are mapped, so a reader pays only for what it uses."""
        piece, page = np.frombuffer(mapped := self._mapped, np.uint8, length, start), start - start % mmap.PAGESIZE
        if sys.platform != "win32":
            weakref.finalize(piece, mapped.madvise, mmap.MADV_DONTNEED, page, start + length - page).atexit = False
        return deserialised(pa.py_buffer(piece))

    @cached_property
    def _mapped(self) -> mmap.mmap:
        self._file.flush()
        return mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)


def _extended(sink: pa.BufferOutputStream, table: pa.Table) -> pa.BufferOutputStream:
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink


def serialised(tables: Iterable[pa.Table]) -> pa.Array:
    """Each table as one binary value."""
    sink = pa.BufferOutputStream()
    ends = [0, *(_extended(sink, table).tell() for table in tables)]
    return binaries(Packed(np.array(ends), np.frombuffer(sink.getvalue(), np.uint8)))


def deserialised(blob: bytes | bytearray | pa.Buffer) -> pa.Table:
    return pa.ipc.open_stream(pa.py_buffer(blob)).read_all()
