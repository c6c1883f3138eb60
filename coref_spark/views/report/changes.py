"""A run's history: what the last update did, and the ids that were retired."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Dataset, where
from coref_spark.identity.ids import CHANGES
from coref_spark.identity.lineage import FORMER, MOVES
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.keyed import grouped, keys_of, picked, totals
from coref_spark.tables.portable import TEXT
from coref_spark.views.report.page import as_many_as_fit, clip
from coref_spark.views.report.survey import NO_KEYS, Survey
from coref_spark.views.scanning import as_tuples, first, first_of_each, fold, having

KINDS = ("merged", "split", "created", "gained", "lost", "changed", "removed")
"""Mentions that came to an entity from outside the run are `gained`, and those that left the run are `lost`."""
LISTED, OPENED, MOVES_WANTED, MOST_ROWS = 500, 20, 500, 20_000
_ORDER = ("-mentions", "new_entity_id", "old_entity_id")
_ENDS, _ANSWER = ["old_entity_id", "new_entity_id"], ["left", "right", "relation"]


def changes(
    stored: StoredRun, constraints: Constraints, room: int
) -> tuple[dict[str, Any] | None, list[str], np.ndarray]:
    """The largest changes of each kind; the entities that the first of those name; the keys of mentions to show."""
    if "changes" not in stored.run.tables:
        return None, [], NO_KEYS
    events, kinds, touched = _events(stored).cache(), [], list[str]()
    largest = fold(events, lambda table: first_of_each(table, LISTED, "change", *_ORDER))
    for kind, count in zip(KINDS, totals(events, _count_kinds, len(KINDS)), strict=True):
        listed = largest.filter(pc.field("change") == kind)
        kinds.append({"change": kind, "count": count, "rows": as_tuples(listed.select([*_ENDS, "mentions"]))})
        touched += filter(None, (id_ for end in _ENDS for id_ in listed[end][:OPENED].to_pylist()))
    former = having(_table(stored, "former_entities", FORMER), hash_strings(largest[_ENDS[0]].drop_null()), "entity_id")
    since = stored.run.manifest.get("first_new_constraint", np.inf)
    applied = constraints.where(~constraints.is_soft & (values(constraints.table["number"]) >= since))
    answers = {
        name: {"count": rows.count(), "rows": first_rows(rows.select(*_ANSWER), room // 2)}
        for name, rows in [
            ("applied", stored.engine.distribute(applied.table)),
            ("withdrawn", _table(stored, "withdrawn", applied.table.schema)),
        ]
    }
    names = {id_: (clip(name), size) for id_, name, size in sorted(as_tuples(former.collect()))}
    moved = first(_table(stored, "moves", MOVES), MOVES_WANTED, "mention_id")["mention_id"]
    wanted = np.concatenate([hash_strings(moved.drop_null()), applied.keys[:MOVES_WANTED].ravel()])
    return {"kinds": kinds, "former": names, "answers": answers}, touched, wanted


def add_origins(survey: Survey) -> None:
    """The mentions shown that the update `moved` to an entity, each with its old one if it had one."""
    moves = having(_table(survey.stored, "moves", MOVES), survey.keys).collect().sort_by("mention_id")
    outlines = survey.outlines_holding(hash_strings(moves["mention_id"]))
    survey.add_items("moved", outlines, as_tuples(moves.select(["mention_id", _ENDS[0]])))


def first_rows(rows: Dataset, room: int) -> list[tuple[Any, ...]]:
    return as_many_as_fit(as_tuples(first(rows, MOST_ROWS, *rows.schema.names)), room)


def _table(stored: StoredRun, name: str, schema: pa.Schema) -> Dataset:
    """A first run lacks the tables of changes, and the runs of earlier releases lack some of them."""
    return stored.table(name) if name in stored.run.tables else stored.engine.distribute(schema.empty_table())


def _events(stored: StoredRun) -> Dataset:
    """Each change once. A `changed` row repeats a merge or a split, so the mentions that came and went replace it."""
    rows = stored.table("changes")
    if "moves" not in stored.run.tables:
        return rows
    rows = where(rows, lambda table: pc.not_equal(table["change"], "changed")).cache()
    others = picked(stored.table("moves").select(*_ENDS), keys_of(rows, _ways).cache(), "anti", _ways)
    return rows.union(grouped(others, _ways, _counted, CHANGES))


def _ways(table: pa.Table) -> np.ndarray:
    return hash_pairs(*(hash_strings(table[end].fill_null("")) for end in _ENDS))


def _counted(moves: pa.Table) -> pa.Table:
    ways = moves.group_by(_ENDS).aggregate([([], "count_all")])
    kinds = pc.if_else(ways[_ENDS[0]].is_null(), pa.scalar("gained", TEXT), pa.scalar("lost", TEXT))
    return pa.table([*ways.select(_ENDS).columns, kinds, ways["count_all"]], schema=CHANGES)


def _count_kinds(table: pa.Table) -> np.ndarray:
    return np.bincount(pc.index_in(table["change"], pa.array(KINDS, TEXT)), minlength=len(KINDS))
