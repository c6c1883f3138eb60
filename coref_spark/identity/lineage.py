"""What became of entities: the successor of each retired id, the mentions that went elsewhere, and how they were.

No table keeps anything of a mention that is gone: not its id, nor the name that it may have given its entity.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, where, with_column, with_names, without
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.keyed import KEY, distinct, grouped, hashed, in_groups, keys_of, looked_up, mention_keys, picked
from coref_spark.tables.portable import TEXT
from coref_spark.tables.recasting import retyped
from coref_spark.uris import shown

LINEAGE = pa.schema([("entity_id", TEXT), ("successor_id", TEXT)])
MOVES = pa.schema([(name, TEXT) for name in ("mention_id", "old_entity_id", "new_entity_id")])
FORMER = pa.schema([("entity_id", TEXT), ("name", TEXT), ("size", pa.int64())])


def extend_lineage(lineage: Dataset, changes: Dataset) -> Dataset:
    """Add the ids that `changes` retires. Rows that led to one of them get its successor, so no chain forms."""

    def successors(table: pa.Table) -> pa.ChunkedArray:
        return pc.if_else(table["retired"].is_valid(), table["onward"], table["successor_id"])

    retired = where(changes, lambda table: pc.is_in(table["change"], pa.array(["merged", "removed"], TEXT)))
    retired = with_names(retired, {"entity_id": "old_entity_id", "successor_id": "new_entity_id"}).cache()
    found = looked_up(lineage, "successor_id", retired, "entity_id", {"retired": "entity_id", "onward": "successor_id"})
    return with_column(found, "successor_id", TEXT, successors).select(*LINEAGE.names).union(retired)


def follow_ids(stored: StoredRun, entity_ids: Sequence[str]) -> list[str | None]:
    """The present id of each: itself, its successor, or None where all its mentions were removed."""
    wanted = pa.array(entity_ids, TEXT)
    live = with_names(stored.table("entities"), dict.fromkeys(LINEAGE.names, "entity_id"))
    found = where(live.union(stored.table("lineage")), lambda table: pc.is_in(table["entity_id"], wanted))
    present = dict(zip(*found.collect().to_pydict().values(), strict=True))
    for entity in entity_ids:
        if entity not in present:
            raise InputError(
                f'{shown(stored.run.uri)}: no entity has or had the id "{entity[:200]}". '
                "Give an entity_id of this run, or of one that it was updated from."
            )
    return [present[entity] for entity in entity_ids]


def find_moves(changes: Dataset, before: Dataset, after: Dataset) -> Dataset:
    """Compare two tables of assignments. Only the mentions of entities that `changes` names are shuffled."""

    def side(rows: Dataset, is_new: bool) -> Dataset:
        rows = _named_in(changes, MOVES.names[1 + is_new], rows.select("mention_id", "entity_id"))
        return with_column(rows, "is_new", pa.bool_(), lambda table: np.full(len(table), is_new))

    return grouped(side(before, False).union(side(after, True)), mention_keys, _moves, MOVES)


def former_entities(changes: Dataset, entities: Dataset, moves: Dataset) -> Dataset:
    former, ids = _named_in(changes, "old_entity_id", entities.select(*FORMER.names)), hashed("entity_id")
    reduced = distinct(keys_of(where(moves, lambda table: table["new_entity_id"].is_null()), hashed("old_entity_id")))
    unnamed = retyped(without(picked(former, reduced, "inner", ids), "name"), FORMER)
    return picked(former, reduced, "anti", ids).union(unnamed)


def _named_in(changes: Dataset, column: str, rows: Dataset) -> Dataset:
    named = distinct(keys_of(changes, lambda table: hash_strings(table[column].drop_null())))
    return picked(rows, named, "inner", hashed("entity_id"))


def _moves(table: pa.Table) -> pa.Table:
    table, starts = in_groups(table, KEY, "is_new")
    is_new, entities = values(table["is_new"]), hash_strings(table["entity_id"])
    first, last = starts[:-1], starts[1:] - 1
    moved = (first == last) | (entities[first] != entities[last])
    first, last = first[moved], last[moved]
    old = table["entity_id"].take(pa.array(first, mask=is_new[first]))
    now = table.take(pa.array(last, mask=~is_new[last]))
    return pa.table([now["mention_id"], old, now["entity_id"]], schema=MOVES)
