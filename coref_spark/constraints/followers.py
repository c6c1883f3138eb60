"""An answer about two groups, made to hold for all their mentions.

`review` shows one mention, the core, for each side of a join. On its own, the answer would move just those two. So the
other mentions of a side, its followers, are tied to its core by soft constraints that divide one weight among them. The
side as a whole is held firmly, but the evidence or a later answer can still pull a few mentions away.
"""

from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.constraints.pairs import STORED, Constraints
from coref_spark.kernels.buffers import packed
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.cores import cores
from coref_spark.rounds.selection import SELECTING, select_nodes
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.keyed import KEYS, picked
from coref_spark.tables.portable import TEXT

SHARED_WEIGHT = 16.0
MOST_FOLLOWERS, MOST_ANSWERS = 2_000, 10_000


def followers(stored: StoredRun, answers: Constraints) -> Constraints:
    """A soft `same` from each follower, on the left, to its core. Pairs that are not two cores have none."""
    pairs, weights = answers.keys[:MOST_ANSWERS], dict[tuple[int, int], float]()
    forest = stored.table("forest").select(*SELECTING)
    entities = forest.map(partial(_holding, pairs), forest.schema).collect()
    trees, placed = select_nodes(entities, stored.run.manifest["cut"])
    nodes, core = trees.data, cores(placed)
    leaves = np.flatnonzero(nodes["span"] == 1)
    leaf = dict(zip(nodes["key"][leaves].tolist(), leaves.tolist(), strict=True))
    for ends in ([leaf[key] for key in pair] for pair in pairs.tolist() if all(key in leaf for key in pair)):
        sides = [_side(nodes, placed, *order) for order in (ends, ends[::-1])]
        if core[sides].tolist() != ends:
            continue
        for end, side in zip(ends, sides, strict=True):
            below, leader = nodes[side : side + nodes["span"][side]], int(nodes["key"][end])
            keys = np.setdiff1d(below["key"][below["span"] == 1], [leader])[:MOST_FOLLOWERS].tolist()
            weights |= {(key, leader): max(SHARED_WEIGHT / len(keys), weights.get((key, leader), 0)) for key in keys}
    return _as_constraints(stored, weights)


def _holding(keys: np.ndarray, table: pa.Table) -> pa.Table:
    starts, nodes = packed(table["nodes"], NODE)
    return table.filter(np.logical_or.reduceat(np.isin(nodes["key"], keys), starts[:-1]))


def _side(nodes: np.ndarray, placed: np.ndarray, own: int, other: int) -> int:
    """The largest branch of a leaf's entity that holds it and not the other."""
    while own != placed["entity"][own]:
        parent = placed["parent"][own]
        if parent <= other < parent + nodes["span"][parent]:
            break
        own = parent
    return own


def _as_constraints(stored: StoredRun, weights: dict[tuple[int, int], float]) -> Constraints:
    keys = np.array(list(weights), np.int64).reshape(-1, 2)
    wanted = stored.engine.distribute(pa.table([np.unique(keys)], schema=KEYS))
    ids = picked(stored.table("assignments").select("mention_id"), wanted, "inner").collect()["mention_id"]
    order = np.argsort(known := hash_strings(ids))
    left, right = (ids.take(order[np.searchsorted(known, side, sorter=order)]) for side in keys.T)
    relations, numbers = pa.repeat(pa.scalar("same", TEXT), len(keys)), pa.nulls(len(keys), pa.int64())
    columns = [left, right, relations, np.array(list(weights.values())), numbers, np.full(len(keys), STORED)]
    return Constraints(pa.table(columns, schema=Constraints().table.schema))
