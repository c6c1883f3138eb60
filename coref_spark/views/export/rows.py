"""The input's rows, each with its entity."""

from coref_spark.columns.given import MENTION, Given, with_names
from coref_spark.columns.given_tables import has_given, read_given, under_headers
from coref_spark.columns.sides import SIDE
from coref_spark.engines.dataset import Dataset, Engine, renamed
from coref_spark.store import RunFolder
from coref_spark.tables.headers import ADDED, without_clashes
from coref_spark.tables.keyed import hashed, joined, keyed
from coref_spark.tables.provenance import ORDER, OURS
from coref_spark.views.export.cells import one_after_another

_SIDE = f"{OURS}side"


def labelled_rows(engine: Engine, run: RunFolder) -> Dataset:
    """The rows as they were given, in their order, and then the ADDED columns."""
    mentions = engine.read_parquet(run.table("mentions"))
    if has_given(run):
        rows = one_after_another([_headed(given, mentions, side) for side, given in read_given(engine, run).items()])
    else:
        composed = {column["name"] for column in run.manifest["model"]["columns"] if column.get("parts")}
        rows = with_names(
            mentions, {MENTION: "mention_id"} | {name: name for name in mentions.schema.names if name not in composed}
        )
    headers = [name for name in rows.schema.names if not name.startswith(OURS)]
    side = {SIDE: _SIDE} if _SIDE in rows.schema.names else {}
    cleared = dict(zip(without_clashes([*side, *ADDED], headers), headers, strict=True)) | side
    rows = with_names(rows, {name: name for name in rows.schema.names if name.startswith(OURS)} | cleared)
    rows = joined(rows, renamed(named_assignments(engine, run), [MENTION, *ADDED]), MENTION)
    return (rows.sort(ORDER) if has_given(run) else rows).select(*cleared, *ADDED)


def _headed(given: Given, mentions: Dataset, side: str) -> Dataset:
    """One of two tables also says which it is, and has the run's id unless it has a `mention_id` of its own."""
    headers, sides = under_headers(given), {_SIDE: SIDE} if side else {}
    ids = {"mention_id": MENTION} if side and "mention_id" not in headers else {}
    rows = given.cells(mentions, list(headers.values()), sides)
    return with_names(rows, {name: name for name in (MENTION, ORDER, *sides)} | ids | headers)


def named_assignments(engine: Engine, run: RunFolder) -> Dataset:
    """`mention_id`, then the ADDED columns."""
    entities = engine.read_parquet(run.table("entities")).select("entity_id", "name")
    names = keyed(renamed(entities, ["entity_id", "entity_name"]), "entity", hashed("entity_id"))
    assignments = keyed(engine.read_parquet(run.table("assignments")), "entity", hashed("entity_id"))
    return assignments.join(names.select("entity", "entity_name"), "entity").select("mention_id", *ADDED)
