"""The tables that users read: assignments, entities and the tree."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.kernels.buffers import run_starts, values, whole
from coref_spark.kernels.digits import as_ids
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.rounds.confidence import confidence
from coref_spark.rounds.selection import ROOT
from coref_spark.tables.portable import TEXT

ASSIGNMENTS = pa.schema([("mention_id", TEXT), ("entity_id", TEXT), ("confidence", pa.float64())])
ENTITIES = pa.schema([("entity_id", TEXT), ("name", TEXT), ("aliases", pa.list_(TEXT)), ("size", pa.int64())])
TREE = pa.schema(
    [(name, TEXT) for name in ("node_id", "parent_id", "mention_id", "entity_id")]
    + [("size", pa.int64()), ("score", pa.float32())]
)
_KEYED = pa.schema([("key", pa.int64()), ("mention_id", TEXT), ("name", TEXT)])
_NAMED = pa.schema([("entity", pa.int64()), ("name", TEXT)])
_ODD_NAME = 0.4
"""What each oddity of a spelling leaves of its claim to name the entity."""


def write_outputs(engine: Engine, nodes: Dataset, rows: Dataset, table: Callable[[str], str]) -> int:
    """Write the three tables of `nodes`, where `entity` is the entity's id as a number. Returns how many there are."""
    nodes = nodes.join(rows.select("mention_id", "name").map(_keyed, _KEYED), "key").cache()
    placed = nodes.select("mention_id", "name", "entity", "weakness", "rival")
    placed.map(_assignments, ASSIGNMENTS).write(table("assignments"))
    tree = nodes.select("key", "parent", "mention_id", "entity", "size", "score").map(_tree, TREE)
    tree.union(engine.distribute(_root())).write(table("tree"))
    named = nodes.select("entity", "name", "mention_id").map(_named, _NAMED)
    return named.map_groups("entity", _entities, ENTITIES).write(table("entities")).count()


def _keyed(table: pa.Table) -> pa.Table:
    return pa.table([hash_strings(table["mention_id"]), *table.columns], schema=_KEYED)


def _assignments(table: pa.Table) -> pa.Table:
    table = table.filter(table["mention_id"].is_valid())
    return pa.table([table["mention_id"], as_ids(table["entity"], "e"), confidence(table)], schema=ASSIGNMENTS)


def _tree(table: pa.Table) -> pa.Table:
    sizes = values(table["size"])
    columns = {
        "node_id": as_ids(table["key"], "n"),
        "parent_id": as_ids(table["parent"], "n"),
        "mention_id": table["mention_id"],
        "entity_id": as_ids(table["entity"], "e"),
        "size": pa.array(sizes, mask=sizes == 0),
        "score": pa.array(values(table["score"]), mask=sizes < 2),
    }
    return pa.table(columns, schema=TREE)


def _root() -> pa.Table:
    return pa.Table.from_pylist([{"node_id": as_ids(np.array([ROOT]), "n")[0].as_py()}], TREE)


def _named(table: pa.Table) -> pa.Table:
    return table.filter(table["mention_id"].is_valid()).select(_NAMED.names)


def _entities(table: pa.Table) -> pa.Table:
    """Of an entity's spellings the best is its name, and the others that are not blank are its aliases."""
    entities, written = values(table["entity"]), whole(pc.utf8_trim_whitespace(table["name"].fill_null("")))
    spellings = hash_strings(written)
    _, firsts, uses = np.unique(hash_pairs(entities, spellings), return_index=True, return_counts=True)
    entities, names = entities[firsts], written.take(firsts)
    lengths = values(pc.utf8_length(names))
    order = np.lexsort((spellings[firsts], -lengths, -_merit(names, uses) * (lengths > 0), entities))
    starts = run_starts(entities[order])
    best, is_alias = order[starts[:-1]], lengths[order] > 0
    is_alias[starts[:-1]] = False
    columns = {
        "entity_id": as_ids(entities[best], "e"),
        "name": names.take(pa.array(best, mask=lengths[best] == 0)),
        "aliases": pa.ListArray.from_arrays(offsets(is_alias)[starts].astype(np.int32), names.take(order[is_alias])),
        "size": np.add.reduceat(uses[order], starts[:-1]),
    }
    return pa.table(columns, schema=ENTITIES)


def _merit(names: pa.Array, uses: np.ndarray) -> np.ndarray:
    """The best name is a common one that is also full: capitalised, of two words or more, and not inverted."""
    words = 1 + values(pc.match_substring(names, " "))
    oddities = 2 * values(pc.utf8_is_lower(names)) + values(pc.utf8_is_upper(names))
    oddities += sum(values(pc.match_substring(names, mark)) for mark in ",.")
    return uses * words**2 * _ODD_NAME**oddities
