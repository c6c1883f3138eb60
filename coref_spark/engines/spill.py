"""Tables as bytes in Arrow's streaming format, and a temporary file for those that a process has no room to hold."""

import mmap
import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import IO

import numpy as np
import pyarrow as pa

from coref_spark.kernels.buffers import Packed, binaries, packed

HELD_BYTES = 48 << 20
LazyTable = Callable[[], pa.Table]


class Spill:
    """Threads may share a spill. Its file is deleted when nothing refers to the spill."""

    def __init__(self, shares: int = 1, folder: str | None = None) -> None:
        """It holds this many times HELD_BYTES in memory."""
        self._lock, self._room, self._folder = threading.Lock(), shares * HELD_BYTES, folder
        self.rows = self.size = 0

    def keep(self, tables: Sequence[pa.Table]) -> list[LazyTable]:
        """Each table, in memory or in the file."""
        if all(map(self.admits, tables)):
            return [table.slice for table in tables]
        return [partial(self.read, start, end) for start, end in pairwise(self.write(tables))]

    @property
    def is_full(self) -> bool:
        return self.size > self._room

    def admits(self, table: pa.Table) -> bool:
        """Count the table, and say whether it may stay in memory."""
        with self._lock:
            self.rows, self.size = self.rows + len(table), self.size + table.nbytes
            return not self.is_full

    def write(self, tables: Iterable[pa.Table]) -> np.ndarray:
        """Where each table starts in the file, and where the last ends."""
        starts, data = packed(serialised(tables))
        with self._lock:
            starts += self._file.seek(0, os.SEEK_END)
            self._file.write(data.data)
        return starts

    def read(self, start: int, end: int) -> pa.Table:
        """Only once all are written. The rows are mapped, so a reader pays only for what it uses."""
        with self._lock:
            mapped = self._mapped
        piece, page = np.frombuffer(mapped, np.uint8, end - start, start), start - start % mmap.PAGESIZE
        if sys.platform != "win32":
            weakref.finalize(piece, mapped.madvise, mmap.MADV_DONTNEED, page, end - page).atexit = False
        return deserialised(pa.py_buffer(piece))

    @cached_property
    def _mapped(self) -> mmap.mmap:
        self._file.flush()
        return mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(prefix="coref-spark-", dir=self._folder)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file


def serialised(tables: Iterable[pa.Table]) -> pa.Array:
    """Each table as one binary value."""
    sink, ends = pa.BufferOutputStream(), [0]
    for table in tables:
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        ends.append(sink.tell())
    return binaries(Packed(np.array(ends), np.frombuffer(sink.getvalue(), np.uint8)))


def deserialised(blob: bytes | bytearray | pa.Buffer) -> pa.Table:
    return pa.ipc.open_stream(pa.py_buffer(blob)).read_all()
