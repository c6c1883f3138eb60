"""What an update did to the entities."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.kernels.hashing import hash_strings
from coref_spark.pipeline.stored import StoredRun
from coref_spark.report.ranking import fold, head

KINDS = ("merged", "split", "created", "changed", "removed")
LISTED, OPENED = 100, 20
_SIZES = pa.schema([("key", pa.int64()), ("size", pa.int64())])
_ORDER = (("size", "descending"), ("new_entity_id", "ascending"), ("old_entity_id", "ascending"))


def changes(stored: StoredRun) -> tuple[list[dict[str, Any]] | None, list[str]]:
    """For each kind of change, its count and the rows of the largest entities; and the ids of the first of those."""
    if "changes" not in stored.run.tables:
        return None, []
    rows = stored.table("changes").select("old_entity_id", "new_entity_id", "change")
    keyed = rows.map(_keyed, rows.schema.append(pa.field("key", pa.int64())))
    sized = keyed.join(stored.table("entities").select("entity_id", "size").map(_sizes, _SIZES), "key")
    largest, kinds, touched = fold(sized, _largest_of_each), [], []
    for kind, count in zip(KINDS, rows.sum(_tally, len(KINDS)).tolist(), strict=True):
        listed = _of_kind(kind, largest)
        pairs = zip(listed["old_entity_id"].to_pylist(), listed["new_entity_id"].to_pylist(), strict=True)
        kinds.append({"change": kind, "count": count, "rows": list(pairs)})
        touched += listed["new_entity_id"].drop_null()[:OPENED].to_pylist()
    return kinds, touched


def _keyed(table: pa.Table) -> pa.Table:
    return table.append_column("key", pa.array(hash_strings(table["new_entity_id"])))


def _sizes(table: pa.Table) -> pa.Table:
    return pa.table([hash_strings(table["entity_id"]), table["size"]], schema=_SIZES)


def _of_kind(kind: str, table: pa.Table) -> pa.Table:
    return table.filter(pc.equal(table["change"], kind))


def _largest_of_each(table: pa.Table) -> pa.Table:
    return pa.concat_tables(map(partial(head, _ORDER, LISTED), (_of_kind(kind, table) for kind in KINDS)))


def _tally(table: pa.Table, totals: np.ndarray) -> None:
    totals += [len(_of_kind(kind, table)) for kind in KINDS]
