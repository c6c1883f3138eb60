"""A run's history: what the last update did, the ids that were retired, and the constraints in force."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.constraints.pairs import Constraints
from coref_spark.identity.moves import FORMER, MOVES
from coref_spark.kernels.buffers import places_in_runs, values
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.portable import TEXT
from coref_spark.views.explain.finding import having
from coref_spark.views.report.page import as_many_as_fit, clip
from coref_spark.views.report.ranking import first, fold, head
from coref_spark.views.report.survey import NO_KEYS

KINDS = ("merged", "split", "created", "changed", "removed")
LISTED, OPENED, MOVES_SHOWN, ANSWERS_SHOWN, MOST_ROWS = 100, 20, 8, 200, 20_000
_ORDER = (("mentions", "descending"), ("new_entity_id", "ascending"), ("old_entity_id", "ascending"))
_ENDS = ("old_entity_id", "new_entity_id")


def changes(stored: StoredRun, constraints: Constraints) -> tuple[dict[str, Any] | None, list[str], np.ndarray]:
    """The largest changes of each kind; the entities that the first of those lead to; the keys of mentions named."""
    if "changes" not in stored.run.tables:
        return None, [], NO_KEYS
    largest, kinds, touched = fold(stored.table("changes"), _largest_of_each), [], []
    for kind in KINDS:
        listed = _of_kind(kind, largest)
        rows = [(row["old_entity_id"], row["new_entity_id"], row["mentions"]) for row in listed.to_pylist()]
        kinds.append({"change": kind, "count": stored.run.manifest["changes"][kind], "rows": rows})
        touched += listed["new_entity_id"].drop_null()[:OPENED].to_pylist()
    former, moves = _details(stored, pa.chunked_array([chunk for end in _ENDS for chunk in largest[end].chunks], TEXT))
    since = stored.run.manifest.get("first_new_constraint", np.inf)
    answers = constraints.where(~constraints.is_soft & (values(constraints.table["number"]) >= since))
    described = {
        "kinds": kinds,
        "former": {row["entity_id"]: (clip(row["name"]), row["size"]) for row in former.to_pylist()},
        "moves": _as_lists(moves),
        "answers": _as_lists(answers.table.select(["left", "right", "relation"])[:ANSWERS_SHOWN]),
        "answer_count": len(answers),
    }
    named = [hash_strings(moves["mention_id"].drop_null())[:ANSWERS_SHOWN], answers.keys[:ANSWERS_SHOWN].ravel()]
    return described, touched, np.concatenate(named)


def lineage(stored: StoredRun, room: int) -> list[tuple[str | None, ...]]:
    """Retired ids with their successors, as many as fit."""
    return as_many_as_fit(_as_lists(first(stored.table("lineage"), [("entity_id", "ascending")], MOST_ROWS)), room)


def constraints_in_force(constraints: Constraints, shown: np.ndarray, room: int) -> list[tuple[str | None, ...]]:
    """The hard constraints on the mentions shown, which a correction on the page may have to withdraw."""
    near = constraints.where(~constraints.is_soft & np.isin(constraints.keys, shown).any(axis=1))
    return as_many_as_fit(_as_lists(near.table.select(["left", "right", "relation"])[:MOST_ROWS]), room)


def _as_lists(table: pa.Table) -> list[tuple[str | None, ...]]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def _details(stored: StoredRun, entity_ids: pa.ChunkedArray) -> tuple[pa.Table, pa.Table]:
    """These entities as they were, and a few of the mentions that came to or left each. Release 0.1 kept neither."""
    if "moves" not in stored.run.tables:
        return FORMER.empty_table(), MOVES.empty_table()
    keys = hash_strings(entity_ids.drop_null())
    former = having(stored.table("former_entities"), "entity_id", keys).collect().sort_by("entity_id")
    return former, fold(stored.table("moves"), partial(_few_moves, keys))


def _few_moves(entities: np.ndarray, moves: pa.Table) -> pa.Table:
    mentions, old, new = (hash_strings(moves[name].fill_null("")) for name in MOVES.names)
    rows, ways = np.flatnonzero(np.isin(old, entities) | np.isin(new, entities)), hash_pairs(old, new)
    rows = rows[np.lexsort((mentions[rows], ways[rows]))]
    return moves.take(rows[places_in_runs(ways[rows]) < MOVES_SHOWN][: MOST_ROWS // MOVES_SHOWN])


def _of_kind(kind: str, table: pa.Table) -> pa.Table:
    return table.filter(pc.equal(table["change"], kind))


def _largest_of_each(table: pa.Table) -> pa.Table:
    return pa.concat_tables(head(_ORDER, LISTED, _of_kind(kind, table)) for kind in KINDS)
