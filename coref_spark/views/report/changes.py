"""What an update did to the entities."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.rounds.stored import StoredRun
from coref_spark.views.report.ranking import fold, head

KINDS = ("merged", "split", "created", "changed", "removed")
LISTED, OPENED = 100, 20
_ORDER = (("mentions", "descending"), ("new_entity_id", "ascending"), ("old_entity_id", "ascending"))


def changes(stored: StoredRun) -> tuple[list[dict[str, Any]] | None, list[str]]:
    """For each kind of change, its count and its largest rows; and the entities that the first of those lead to."""
    if "changes" not in stored.run.tables:
        return None, []
    largest, kinds, touched = fold(stored.table("changes"), _largest_of_each), [], []
    for kind in KINDS:
        listed = _of_kind(kind, largest)
        rows = [(row["old_entity_id"], row["new_entity_id"], row["mentions"]) for row in listed.to_pylist()]
        kinds.append({"change": kind, "count": stored.run.manifest["changes"][kind], "rows": rows})
        touched += listed["new_entity_id"].drop_null()[:OPENED].to_pylist()
    return kinds, touched


def _of_kind(kind: str, table: pa.Table) -> pa.Table:
    return table.filter(pc.equal(table["change"], kind))


def _largest_of_each(table: pa.Table) -> pa.Table:
    return pa.concat_tables(head(_ORDER, LISTED, _of_kind(kind, table)) for kind in KINDS)
