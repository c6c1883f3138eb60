"""Rows of one process that wait in a temporary file, once a bounded size of them is held in memory."""

import mmap
import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterable
from functools import cached_property
from typing import IO

import numpy as np
import pyarrow as pa

from coref_spark.engines.serialising import deserialised, serialised
from coref_spark.kernels.buffers import packed

HELD_BYTES = 48 << 20


class Spill:
    """Threads may share a spill. Its file is deleted when nothing refers to the spill."""

    def __init__(self, shares: int = 1) -> None:
        """It holds this many times HELD_BYTES in memory."""
        self._lock, self._room = threading.Lock(), shares * HELD_BYTES
        self.rows = self.size = 0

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
        file = tempfile.TemporaryFile(prefix="coref-spark-")  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file
