"""From the forest to entities, and to one tree with the super-entities and the root above them."""

import logging
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.dataset import Dataset
from coref_spark.kernels.buffers import Packed, packed, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.subtrees import NODE
from coref_spark.pipeline.job import Job
from coref_spark.sampler.selection import NEVER, select, split_order, threshold_order

log = logging.getLogger(__name__)
ROOT = 0
NODES = pa.schema(
    [
        ("key", pa.int64()),  # the node's id, which on a leaf is its mention's key
        ("parent", pa.int64()),
        ("size", pa.int64()),  # 1 on a leaf, 0 on a super-entity
        ("score", pa.float32()),
        ("entity", pa.int64()),  # the least key in the entity that holds it; null above the entities
        ("confidence", pa.float64()),
    ]
)
PLACING = ("super", "rival", "nodes")
"""The columns of the forest that `place` reads."""
_DIGIT = 16


def cut_at_threshold(job: Job) -> int:
    """Nodes are split if they come before this in `split_order`."""
    return int(threshold_order(job.settings.selection.threshold))


def cut_at_count(forest: Dataset, subtrees: int, entities: int) -> int:
    """The earliest cut that leaves this many entities or more, found digit by digit from tallies."""
    missing, prefix = entities - subtrees, 0
    if missing <= 0:
        return int(np.iinfo(np.int64).min)
    for shift in range(64 - _DIGIT, -1, -_DIGIT):
        added = np.cumsum(forest.select("nodes").sum(partial(_tally_splits, prefix, shift), 1 << _DIGIT))
        digit = int(np.searchsorted(added, missing))
        if digit == len(added):
            return int(NEVER)
        missing, prefix = missing - (added[digit - 1] if digit else 0), prefix << _DIGIT | digit
    return prefix - (1 << 63) + 1


def select_entities(forest: Dataset, cut: int) -> Dataset:
    """A row for every node of the tree but its root."""
    return forest.select(*PLACING).map_groups("super", partial(_nodes, cut), NODES)


def place(table: pa.Table, cut: int) -> tuple[Packed, np.ndarray]:
    """The nodes of a batch of the forest, and a PLACED record for each."""
    trees = packed(table["nodes"], NODE)
    return trees, select(trees, split_order(trees)[0] < cut, values(table["rival"]))


def _tally_splits(prefix: int, shift: int, table: pa.Table, totals: np.ndarray) -> None:
    order, added = split_order(packed(table["nodes"], NODE))
    digits = (order.view(np.uint64) ^ np.uint64(1 << 63)) >> np.uint64(shift)
    wanted = digits >> np.uint64(_DIGIT) == prefix
    np.add.at(totals, (digits[wanted] & np.uint64(len(totals) - 1)).astype(np.int64), added[wanted])


def _nodes(cut: int, table: pa.Table) -> pa.Table:
    trees, placed = place(table, cut)
    supers, which, members = np.unique(values(table["super"]), return_inverse=True, return_counts=True)
    supers, parents = hash_pairs(supers, -1), placed["id"][placed["parent"]]
    parents[trees.starts[:-1]] = np.where(members > 1, supers, ROOT)[which]
    entities = pa.array(placed["least"][placed["entity"]], mask=placed["entity"] < 0)
    below = [
        placed["id"].copy(),
        parents,
        placed["size"].copy(),
        trees.data["score"].copy(),
        entities,
        placed["confidence"].round(4),
    ]
    zeros = np.zeros(np.count_nonzero(members > 1), np.int64)
    above = [
        supers[members > 1],
        zeros + ROOT,
        zeros,
        zeros.astype(np.float32),
        pa.nulls(len(zeros), pa.int64()),
        zeros.astype(float),
    ]
    return pa.concat_tables([pa.table(below, schema=NODES), pa.table(above, schema=NODES)])
