"""What an update did, in detail: the mentions that came, went or changed entity, and the entities as they were.

Neither table keeps anything of a mention that is gone: not its id, nor the name that it may have given its entity.
"""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset
from coref_spark.kernels.buffers import run_starts, values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.tables.keyed import distinct, keys_of, picked
from coref_spark.tables.portable import TEXT

MOVES = pa.schema([(name, TEXT) for name in ("mention_id", "old_entity_id", "new_entity_id")])
FORMER = pa.schema([("entity_id", TEXT), ("name", TEXT), ("size", pa.int64())])
_SIDES = pa.schema([("key", pa.int64()), ("mention_id", TEXT), ("entity_id", TEXT), ("is_new", pa.bool_())])


def find_moves(changes: Dataset, before: Dataset, after: Dataset) -> Dataset:
    """Compare two tables of assignments. Only the mentions of entities that `changes` names are shuffled."""
    old = _named_in(changes, "old_entity_id", before.select("mention_id", "entity_id"))
    new = _named_in(changes, "new_entity_id", after.select("mention_id", "entity_id"))
    sides = old.map(partial(_side, False), _SIDES).union(new.map(partial(_side, True), _SIDES))
    return sides.map_groups("key", _moves, MOVES)


def former_entities(changes: Dataset, entities: Dataset, moves: Dataset) -> Dataset:
    former, ids = _named_in(changes, "old_entity_id", entities.select(*FORMER.names)), partial(_ids, "entity_id")
    reduced = distinct(keys_of(moves.map(_removals, MOVES), partial(_ids, "old_entity_id")))
    return picked(former, reduced, "anti", ids).union(picked(former, reduced, "inner", ids).map(_unnamed, FORMER))


def _removals(moves: pa.Table) -> pa.Table:
    return moves.filter(pc.is_null(moves["new_entity_id"]))


def _unnamed(former: pa.Table) -> pa.Table:
    return pa.table([former["entity_id"], pa.nulls(len(former), TEXT), former["size"]], schema=FORMER)


def _named_in(changes: Dataset, column: str, rows: Dataset) -> Dataset:
    return picked(rows, distinct(keys_of(changes, partial(_ids, column))), "inner", partial(_ids, "entity_id"))


def _ids(column: str, table: pa.Table) -> np.ndarray:
    return hash_strings(table[column].drop_null())


def _side(is_new: bool, table: pa.Table) -> pa.Table:
    return pa.table([hash_strings(table["mention_id"]), *table.columns, np.full(len(table), is_new)], schema=_SIDES)


def _moves(table: pa.Table) -> pa.Table:
    table = table.sort_by([("key", "ascending"), ("is_new", "ascending")])
    starts, is_new, entities = run_starts(values(table["key"])), values(table["is_new"]), _ids("entity_id", table)
    first, last = starts[:-1], starts[1:] - 1
    moved = (first == last) | (entities[first] != entities[last])
    first, last = first[moved], last[moved]
    old = table["entity_id"].take(pa.array(first, mask=is_new[first]))
    now = table.take(pa.array(last, mask=~is_new[last]))
    return pa.table([now["mention_id"], old, now["entity_id"]], schema=MOVES)
