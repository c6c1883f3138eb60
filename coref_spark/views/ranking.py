"""The first rows of a dataset in some order, without holding the rest."""

from collections.abc import Callable, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset

Order = Sequence[tuple[str, str]]
LARGEST: Order = (("size", "descending"), ("entity_id", "ascending"))


def first(rows: Dataset, order: Order, count: int) -> pa.Table:
    return fold(rows, partial(head, order, count))


def head(order: Order, count: int, table: pa.Table) -> pa.Table:
    return table.take(pc.sort_indices(table, order)[:count])


def fold(rows: Dataset, keep: Callable[[pa.Table], pa.Table]) -> pa.Table:
    """Apply `keep`, which picks a bounded number of rows, to each batch and to what has been kept so far."""
    kept = rows.schema.empty_table()
    for table in rows.map(keep, rows.schema).stream():
        kept = keep(pa.concat_tables([kept, table]))
    return kept
