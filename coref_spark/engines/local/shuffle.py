"""A shuffle within one process."""

from collections.abc import Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import concatenated
from coref_spark.engines.matching import Buckets, ranks
from coref_spark.engines.spill import LazyTable, Spill

PARTITIONS = 128
"""A shuffle that spills has this many partitions."""
SPILLED_BYTES = 24 << 20
"""So much is gathered before it is written as a piece for each partition, since every piece has a fixed cost."""
SHARES = 8
"""For that reason a shuffle also holds more in memory than other rows do."""
SENT_BATCHES = 16
"""One task gathers from at most so many batches."""
Sent: TypeAlias = pa.Table | list[LazyTable]
"""Rows in order of rank, or else their spilled piece for each partition."""


class Shuffle:
    def __init__(self, key: str, schema: pa.Schema) -> None:
        self._key, self._schema, self.spill = key, schema, Spill(SHARES)

    def send(self, batches: Sequence[LazyTable]) -> list[Sent]:
        sent: list[Sent] = []
        waiting: list[pa.Table] = []
        for table in filter(len, (batch() for batch in batches)):
            if self.spill.admits(table):
                sent.append(self._ranked(table))
            else:
                waiting.append(table)
            if sum(one.nbytes for one in waiting) >= SPILLED_BYTES:
                sent.append(self._spilled(waiting))
                waiting = []
        return [*sent, self._spilled(waiting)] if waiting else sent

    def receivers(self, sent: Sequence[Sent], count: int) -> list[LazyTable]:
        """For each bucket, a function that gives its rows in the order of their batches."""
        count = PARTITIONS if self.spill.is_full else count
        sources = [Buckets([one], self._key, count) if isinstance(one, pa.Table) else one for one in sent]
        return [partial(self._receive, sources, bucket) for bucket in range(count)]

    def _ranked(self, table: pa.Table) -> pa.Table:
        return table.take(np.argsort(ranks(table[self._key]), kind="stable"))

    def _spilled(self, tables: Sequence[pa.Table]) -> list[LazyTable]:
        buckets = Buckets([self._ranked(pa.concat_tables(tables))], self._key, PARTITIONS)
        return [self.spill.write(concatenated(buckets[n], self._schema)) for n in range(PARTITIONS)]

    def _receive(self, sources: Sequence[Buckets | list[LazyTable]], bucket: int) -> pa.Table:
        tables = []
        for source in sources:
            tables += source[bucket] if isinstance(source, Buckets) else [source[bucket]()]
        return concatenated(tables, self._schema).combine_chunks()
