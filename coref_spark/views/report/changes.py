"""A run's history: what the last update did, and the ids that were retired."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Dataset
from coref_spark.identity.ids import CHANGES
from coref_spark.identity.moves import FORMER, MOVES
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.keyed import keyed, keys_of, picked
from coref_spark.tables.portable import TEXT
from coref_spark.views.explain.finding import having, positions
from coref_spark.views.ranking import first, fold, head
from coref_spark.views.report.page import as_many_as_fit, clip
from coref_spark.views.report.survey import NO_KEYS, RunSurvey

KINDS = ("merged", "split", "created", "gained", "lost", "changed", "removed")
"""Mentions that came to an entity from outside the run are `gained`, and those that left the run are `lost`."""
LISTED, OPENED, MOVES_WANTED, MOST_ROWS = 500, 20, 500, 20_000
_ORDER = (("mentions", "descending"), ("new_entity_id", "ascending"), ("old_entity_id", "ascending"))
_ENDS, _ANSWER = ["old_entity_id", "new_entity_id"], ["left", "right", "relation"]


def changes(
    stored: StoredRun, constraints: Constraints, room: int
) -> tuple[dict[str, Any] | None, list[str], np.ndarray]:
    """The largest changes of each kind; the entities that the first of those name; the keys of mentions to show."""
    if "changes" not in stored.run.tables:
        return None, [], NO_KEYS
    events = _events(stored).cache()
    largest, kinds, touched = fold(events, _largest_of_each), [], list[str]()
    for kind, count in zip(KINDS, events.sum(_tally_kinds, len(KINDS)).tolist(), strict=True):
        listed = _of_kind(kind, largest)
        kinds.append({"change": kind, "count": count, "rows": list(_as_lists(listed.select([*_ENDS, "mentions"])))})
        touched += filter(None, (id_ for end in _ENDS for id_ in listed[end][:OPENED].to_pylist()))
    former = having(_table(stored, "former_entities", FORMER), "entity_id", hash_strings(largest[_ENDS[0]].drop_null()))
    since = stored.run.manifest.get("first_new_constraint", np.inf)
    applied = constraints.where(~constraints.is_soft & (values(constraints.table["number"]) >= since))
    withdrawn = _table(stored, "withdrawn", applied.table.select(_ANSWER).schema).select(*_ANSWER)
    answers = {"applied": stored.engine.distribute(applied.table.select(_ANSWER)), "withdrawn": withdrawn}
    described = {
        "kinds": kinds,
        "former": {id_: (clip(name), size) for id_, name, size in sorted(_as_lists(former.collect()))},
        "answers": {
            name: {"count": rows.count(), "rows": _first_rows(rows, room // 2)} for name, rows in answers.items()
        },
    }
    moved = first(_table(stored, "moves", MOVES), [("mention_id", "ascending")], MOVES_WANTED)["mention_id"]
    return described, touched, np.concatenate([hash_strings(moved.drop_null()), applied.keys[:MOVES_WANTED].ravel()])


def origins(survey: RunSurvey) -> list[dict[str, Any]]:
    """For each outline, the mentions shown that the update `moved` there, each with its old entity if it had one."""
    moves = having(_table(survey.stored, "moves", MOVES), "mention_id", survey.keys).collect().sort_by("mention_id")
    found: list[dict[str, Any]] = [{} for _ in survey.outlines]
    outlines = survey.outline_of_row[positions(survey.keys, hash_strings(moves["mention_id"]))]
    for outline, (id_, old, _) in zip(outlines, _as_lists(moves), strict=True):
        found[outline].setdefault("moved", []).append((id_, old))
    return found


def lineage(stored: StoredRun, room: int) -> list[tuple[Any, ...]]:
    """Retired ids with their successors, as many as fit."""
    return _first_rows(stored.table("lineage"), room)


def _first_rows(rows: Dataset, room: int) -> list[tuple[Any, ...]]:
    return as_many_as_fit(_as_lists(first(rows, [(name, "ascending") for name in rows.schema.names], MOST_ROWS)), room)


def _as_lists(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def _table(stored: StoredRun, name: str, schema: pa.Schema) -> Dataset:
    """A first run lacks the tables of changes, and the runs of earlier releases lack some of them."""
    return stored.table(name) if name in stored.run.tables else stored.engine.distribute(schema.empty_table())


def _events(stored: StoredRun) -> Dataset:
    """Each change once. A `changed` row repeats a merge or a split, so the mentions that came and went replace it."""
    rows = stored.table("changes")
    if "moves" not in stored.run.tables:
        return rows
    rows = rows.map(_without_changed, CHANGES).cache()
    others = picked(stored.table("moves").select(*_ENDS), keys_of(rows, _ways).cache(), "anti", _ways)
    return rows.union(keyed(others, "way", _ways).map_groups("way", _counted, CHANGES))


def _without_changed(table: pa.Table) -> pa.Table:
    return table.filter(pc.not_equal(table["change"], "changed"))


def _ways(table: pa.Table) -> np.ndarray:
    return hash_pairs(*(hash_strings(table[end].fill_null("")) for end in _ENDS))


def _counted(moves: pa.Table) -> pa.Table:
    ways = moves.group_by(_ENDS).aggregate([([], "count_all")])
    kinds = pc.if_else(ways[_ENDS[0]].is_null(), pa.scalar("gained", TEXT), pa.scalar("lost", TEXT))
    return pa.table([*ways.select(_ENDS).columns, kinds, ways["count_all"]], schema=CHANGES)


def _tally_kinds(table: pa.Table, counts: np.ndarray) -> None:
    counts += [len(_of_kind(kind, table)) for kind in KINDS]


def _of_kind(kind: str, table: pa.Table) -> pa.Table:
    return table.filter(pc.equal(table["change"], kind))


def _largest_of_each(table: pa.Table) -> pa.Table:
    return pa.concat_tables(head(_ORDER, LISTED, _of_kind(kind, table)) for kind in KINDS)
