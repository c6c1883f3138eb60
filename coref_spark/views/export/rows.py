"""The input's rows, each with its entity."""

from coref_spark.columns.given import MENTION, Given, read_given, under_headers
from coref_spark.columns.sides import SIDE
from coref_spark.engines.dataset import Dataset, renamed, with_names
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.headers import ADDED, without_clashes
from coref_spark.tables.keyed import joined
from coref_spark.tables.provenance import ORDER, OURS
from coref_spark.views.export.cells import one_after_another

_SIDE = f"{OURS}side"


def labelled_rows(stored: StoredRun) -> Dataset:
    """The rows as they were given, in their order, and then the ADDED columns."""
    mentions, run = stored.table("mentions"), stored.run
    if run.is_current:
        tables = read_given(stored.engine, run)
        rows = one_after_another([_headed(given, mentions, side) for side, given in tables.items()])
    else:
        rows = with_names(mentions, {MENTION: "mention_id"} | {name: name for name in stored.headers()})
    headers = [name for name in rows.schema.names if not name.startswith(OURS)]
    side = {SIDE: _SIDE} if _SIDE in rows.schema.names else {}
    cleared = dict(zip(without_clashes([*side, *ADDED], headers), headers, strict=True)) | side
    rows = with_names(rows, {name: name for name in rows.schema.names if name.startswith(OURS)} | cleared)
    rows = joined(rows, renamed(named_assignments(stored), [MENTION, *ADDED]), MENTION)
    return (rows.sort(ORDER) if run.is_current else rows).select(*cleared, *ADDED)


def _headed(given: Given, mentions: Dataset, side: str) -> Dataset:
    """One of two tables also says which it is, and has the run's id unless it has a `mention_id` of its own."""
    headers, sides = under_headers(given), {_SIDE: SIDE} if side else {}
    ids = {"mention_id": MENTION} if side and "mention_id" not in headers else {}
    rows = given.cells(mentions, list(headers.values()), sides)
    return with_names(rows, {name: name for name in (MENTION, ORDER, *sides)} | ids | headers)


def named_assignments(stored: StoredRun) -> Dataset:
    """`mention_id`, then the ADDED columns."""
    names = with_names(stored.table("entities"), {"entity_id": "entity_id", "entity_name": "name"})
    return joined(stored.table("assignments"), names, "entity_id").select("mention_id", *ADDED)
