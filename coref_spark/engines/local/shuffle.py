"""A shuffle within one process."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import concatenated
from coref_spark.engines.matching import Buckets, ranks
from coref_spark.engines.spill import Spill

PARTITIONS = 128
"""A shuffle that spills has this many partitions. Each batch is written in as many pieces, so more would cost time."""
SHARES = 8
"""For that reason a shuffle holds more in memory than other rows do."""
Sent: TypeAlias = pa.Table | np.ndarray
"""A batch in order of rank, or else where each of its pieces starts in the spill, and where the last ends."""


class Shuffle:
    def __init__(self, key: str, schema: pa.Schema) -> None:
        self._key, self._schema, self.spill = key, schema, Spill(SHARES)

    def send(self, batch: Callable[[], pa.Table]) -> Sent:
        if not len(table := batch()):
            return table
        table = table.take(np.argsort(ranks(table[self._key]), kind="stable"))
        if self.spill.admits(table):
            return table
        buckets = Buckets([table], self._key, PARTITIONS)
        return self.spill.write(concatenated(buckets[n], self._schema) for n in range(PARTITIONS))

    def receivers(self, sent: Sequence[Sent], count: int) -> list[Callable[[], pa.Table]]:
        """For each bucket, a function that gives its rows in the order of their batches."""
        count = PARTITIONS if self.spill.is_full else count
        sources = [Buckets([one], self._key, count) if isinstance(one, pa.Table) else one for one in sent if len(one)]
        return [partial(self._receive, sources, bucket) for bucket in range(count)]

    def _receive(self, sources: Sequence[Buckets | np.ndarray], bucket: int) -> pa.Table:
        tables = []
        for source in sources:
            tables += source[bucket] if isinstance(source, Buckets) else [self.spill.read(*source[bucket : bucket + 2])]
        return concatenated(tables, self._schema).combine_chunks()
