"""From the forest to entities, and to one tree with the super-entities and the root above them."""

from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset
from coref_spark.kernels.buffers import Packed, packed, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.probabilities import PROBABILITIES, probabilities, weighed
from coref_spark.sampler.job import Job
from coref_spark.sampler.selection import NEVER, select, split_order, threshold_order

ROOT = 0
NODES = pa.schema(
    [
        ("key", pa.int64()),  # the node's id, which on a leaf is its mention's key
        ("parent", pa.int64()),
        ("size", pa.int64()),  # 1 on a leaf, 0 on a super-entity
        ("score", pa.float32()),
        ("entity", pa.int64()),  # the least key in the entity that holds it; null above the entities
        *[(name, pa.float32()) for name in PROBABILITIES],  # on a leaf
    ]
)
SELECTING = ("super", "nodes")
"""The columns of the forest that place each node."""
WHOLE = int(np.iinfo(np.int64).min)
"""The cut that splits no node."""
_DIGIT = 16
"""The bits of a cut that one pass over the forest finds."""
_SIGN = 1 << 63


def cut_at_threshold(job: Job) -> int:
    """Nodes are split if they come before this in `split_order`."""
    return int(threshold_order(job.settings.selection.threshold))


def cut_at_count(forest: Dataset, subtrees: int, entities: int) -> int:
    """The earliest cut that leaves this many entities or more, found digit by digit from tallies."""
    missing, prefix = entities - subtrees, 0
    if missing <= 0:
        return WHOLE
    for shift in range(64 - _DIGIT, -1, -_DIGIT):
        added = np.cumsum(forest.select("nodes").sum(partial(_tally_splits, prefix, shift), 1 << _DIGIT))
        digit = int(np.searchsorted(added, missing))
        if digit == len(added):
            return int(NEVER)
        missing -= added[digit - 1] if digit else 0
        prefix = prefix << _DIGIT | digit
    return prefix - _SIGN + 1


def select_entities(job: Job, forest: Dataset, cut: int) -> Dataset:
    """A row for every node of the tree but its root, from a forest with its rivals."""
    return forest.select(*SELECTING, "rivals").map_groups("super", partial(_nodes, job, cut), NODES)


def select_nodes(table: pa.Table, cut: int) -> tuple[Packed, np.ndarray]:
    """The nodes of a batch of the forest, and a SELECTED record for each."""
    trees = packed(table["nodes"], NODE)
    return trees, select(trees, split_order(trees, cut)[0] < cut)


def _tally_splits(prefix: int, shift: int, table: pa.Table, totals: np.ndarray) -> None:
    order, added = split_order(packed(table["nodes"], NODE), NEVER)
    digits = (order.view(np.uint64) ^ np.uint64(_SIGN)) >> np.uint64(shift)
    wanted = digits >> np.uint64(_DIGIT) == prefix
    np.add.at(totals, (digits[wanted] & np.uint64(len(totals) - 1)).astype(np.int64), added[wanted])


def _nodes(job: Job, cut: int, table: pa.Table) -> pa.Table:
    """A super-entity has a node only if it holds several subtrees."""
    batch = weighed(job, cut, table)
    trees, placed = batch.trees, batch.placed
    labels, super_of, members = np.unique(values(table["super"]), return_inverse=True, return_counts=True)
    super_ids = hash_pairs(labels, -1)
    parents = placed["id"][placed["parent"]]
    parents[trees.starts[:-1]] = np.where(members > 1, super_ids, ROOT)[super_of]
    columns = {
        "key": placed["id"],
        "parent": parents,
        "size": placed["size"],
        "score": trees.data["score"],
        "entity": pa.array(placed["least"][placed["entity"]], mask=placed["entity"] < 0),
        **probabilities(batch),
    }
    return pa.concat_tables([pa.table(columns, schema=NODES), _super_entities(super_ids[members > 1])])


def _super_entities(ids: np.ndarray) -> pa.Table:
    columns = dict.fromkeys(NODES.names, np.zeros(len(ids), np.int8))
    columns |= {"key": ids, "parent": np.full(len(ids), ROOT), "entity": pa.nulls(len(ids), pa.int64())}
    return pa.table(columns, schema=NODES)
