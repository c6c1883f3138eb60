"""The tables that users read: assignments, entities and the tree."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.columns.sides import UNIQUE
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.hex_ids import as_ids
from coref_spark.rounds.naming import ENTITIES, NAMED, name_entities
from coref_spark.rounds.probabilities import DECIMALS
from coref_spark.rounds.selection import ROOT
from coref_spark.tables.portable import TEXT

ASSIGNMENTS = pa.schema([("mention_id", TEXT), ("entity_id", TEXT), ("confidence", pa.float64())])
TREE = pa.schema(
    [(name, TEXT) for name in ("node_id", "parent_id", "mention_id", "entity_id")]
    + [("size", pa.int64()), ("score", pa.float32())]
)
_KEYED = pa.schema([("key", pa.int64()), ("mention_id", TEXT), ("name", TEXT), ("official", pa.bool_())])


class Outputs(NamedTuple):
    entities: Dataset
    nodes: Dataset
    """Cached, with the `mention_id` of each leaf."""


def write_outputs(engine: Engine, nodes: Dataset, rows: Dataset, table: Callable[[str], str]) -> Outputs:
    """Write the three tables of `nodes`, where `entity` is the entity's id as a number."""
    rows = rows.select("mention_id", "name", *{UNIQUE}.intersection(rows.schema.names))
    nodes = nodes.join(rows.map(_keyed, _KEYED), "key").cache()
    nodes.select("mention_id", "entity", "confidence").map(_assignments, ASSIGNMENTS).write(table("assignments"))
    tree = nodes.select("key", "parent", "mention_id", "entity", "size", "score").map(_tree, TREE)
    tree.union(engine.distribute(_root())).write(table("tree"))
    named = nodes.select(*NAMED.names, "mention_id").map(_named, NAMED)
    return Outputs(named.map_groups("entity", name_entities, ENTITIES).write(table("entities")), nodes)


def _keyed(table: pa.Table) -> pa.Table:
    official = table[UNIQUE].is_valid() if UNIQUE in table.column_names else np.zeros(len(table), bool)
    return pa.table([hash_strings(table["mention_id"]), table["mention_id"], table["name"], official], schema=_KEYED)


def _assignments(table: pa.Table) -> pa.Table:
    table = table.filter(table["mention_id"].is_valid())
    confidence = values(table["confidence"]).astype(np.float64).round(DECIMALS)
    return pa.table([table["mention_id"], as_ids(table["entity"], "e"), confidence], schema=ASSIGNMENTS)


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
    return table.filter(table["mention_id"].is_valid()).select(NAMED.names)
