"""Rows of one process that wait in a temporary file, once a bounded size of them is held in memory."""

import os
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

HELD_BYTES = 768 << 20


class Spill:
    """Threads may share a spill. Its file is deleted when nothing refers to the spill."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.rows = self.size = 0

    @property
    def is_full(self) -> bool:
        return self.size > HELD_BYTES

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
        with self._lock:
            self._file.seek(start)
            piece = self._file.read(end - start)
        return deserialised(piece)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(prefix="coref-spark-")  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file
