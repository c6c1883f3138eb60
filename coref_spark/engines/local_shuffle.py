"""A shuffle within one process. What it has beyond a bounded size waits in a temporary file."""

import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import IO, TypeAlias

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import concatenated
from coref_spark.engines.matching import Buckets, ranks
from coref_spark.engines.serialising import deserialised, serialised
from coref_spark.kernels.buffers import packed

HELD_BYTES = 512 << 20
PARTITIONS = 128
"""Of a shuffle that spills. Each batch is written in as many pieces, so more would cost time."""
Sent: TypeAlias = pa.Table | np.ndarray
"""A batch in order of rank, or else where each of its pieces starts in the file, and where the last ends."""


class Shuffle:
    def __init__(self, key: str, schema: pa.Schema) -> None:
        self._key, self._schema, self._lock = key, schema, threading.Lock()
        self.rows = self.size = 0

    def send(self, batch: Callable[[], pa.Table]) -> Sent:
        if not len(table := batch()):
            return table
        table = table.take(np.argsort(ranks(table[self._key]), kind="stable"))
        with self._lock:
            self.rows, self.size = self.rows + len(table), self.size + table.nbytes
            fits = self.size <= HELD_BYTES
        return table if fits else self._spill(table)

    def receivers(self, sent: Sequence[Sent], count: int) -> list[Callable[[], pa.Table]]:
        """For each bucket, a function that gives its rows in the order of their batches."""
        count = PARTITIONS if self.size > HELD_BYTES else count
        sources = [Buckets([one], self._key, count) if isinstance(one, pa.Table) else one for one in sent if len(one)]
        return [partial(self._receive, sources, bucket) for bucket in range(count)]

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(prefix="coref-spark-")  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def _spill(self, table: pa.Table) -> np.ndarray:
        buckets = Buckets([table], self._key, PARTITIONS)
        starts, data = packed(serialised(concatenated(buckets[n], self._schema) for n in range(PARTITIONS)))
        with self._lock:
            starts += self._file.seek(0, os.SEEK_END)
            self._file.write(data.data)
        return starts

    def _receive(self, sources: Sequence[Buckets | np.ndarray], bucket: int) -> pa.Table:
        tables = []
        for source in sources:
            tables += source[bucket] if isinstance(source, Buckets) else [self._read(*source[bucket : bucket + 2])]
        return concatenated(tables, self._schema).combine_chunks()

    def _read(self, start: int, end: int) -> pa.Table:
        with self._lock:
            self._file.seek(start)
            piece = self._file.read(end - start)
        return deserialised(piece)
