"""What the chain's last state says of how firmly each mention stands where it does.

A node's score is the log odds of its join, so a branch keeps its place rather than standing alone with the Gibbs
probability `expit(score)`. Likewise an entity stays apart from its best rival with `expit(-rival)`.
"""

import numpy as np

from coref_spark.kernels.buffers import Packed
from coref_spark.kernels.compiler import kernel
from coref_spark.kernels.logistic import expit

SURE = 10.0
"""Scores are clipped to within this of zero. Constraints make infinite ones, and so does a missing rival."""
SIGNALS = (
    "arrival",  # the log chance that every join holds by which the mention came to a group at least as large
    "weakest",  # the least score among those joins
    "carried",  # the share of its entity that came with it by that join
    "first",  # the score of its own join
    "hops",  # the log number of those joins
    "company",  # the share of its entity that it can expect to stay with
    "cohesion",  # the mean of that over the entity
    "top",  # the score of the entity's last join
    "typical",  # the mean of `first` over the entity
    "alone",
    "size",  # of the entity, as a logarithm
    "rival",
    "no_rival",
    "standing",  # the log share of its super-entity's mentions that the entity has
    "neighbours",  # the log number of entities in its super-entity
)
_ARRIVAL, _WEAKEST, _CARRIED, _HOPS, _OUTSIDE = range(5)


def tree_signals(trees: Packed, placed: np.ndarray, supers: np.ndarray) -> np.ndarray:
    """A row of SIGNALS for each leaf among SELECTED nodes. `supers` numbers the super-entity of each tree from 0."""
    scores, leaves = trees.data["score"].astype(np.float64).clip(-SURE, SURE), np.flatnonzero(placed["size"] == 1)
    paths = _along_paths(scores, expit(scores), placed)[leaves]
    entity, rival = placed["entity"][leaves], placed["rival"][leaves]
    supers = np.repeat(supers, np.diff(trees.starts))[leaves]
    size, alone = placed["size"][entity], entity == leaves
    company, first = (1 + paths[:, _OUTSIDE]) / size, np.where(alone, 0, scores[placed["parent"][leaves]])
    columns = {
        "arrival": paths[:, _ARRIVAL],
        "weakest": paths[:, _WEAKEST],
        "carried": paths[:, _CARRIED] / size,
        "first": first,
        "hops": np.log1p(paths[:, _HOPS]),
        "company": company,
        "cohesion": np.bincount(entity, company)[entity] / size,
        "top": np.where(alone, 0, scores[entity]),
        "typical": np.bincount(entity, first)[entity] / size,
        "alone": alone,
        "size": np.log(size),
        "rival": rival.clip(-SURE, SURE),
        "no_rival": rival < -SURE,
        "standing": np.log(size / np.bincount(supers)[supers]),
        "neighbours": np.log(np.bincount(supers, 1 / size).round()[supers]),
    }
    return np.column_stack([columns[name] for name in SIGNALS])


@kernel
def _along_paths(scores: np.ndarray, chances: np.ndarray, placed: np.ndarray) -> np.ndarray:
    """Walk each entity from its top. `_OUTSIDE` is how many mentions outside a node can be expected to stay with it."""
    paths = np.zeros((len(placed), 5))
    for node in range(len(placed)):
        own, parent = placed[node], placed[node].parent
        if own.entity < 0 or own.entity == node:
            paths[node, _WEAKEST] = SURE
            continue
        for column in range(_OUTSIDE):
            paths[node, column] = paths[parent, column]
        paths[node, _OUTSIDE] = chances[parent] * (placed[parent].size - own.size + paths[parent, _OUTSIDE])
        if 2 * own.size <= placed[parent].size:
            paths[node, _ARRIVAL] += np.log(chances[parent])
            paths[node, _HOPS] += 1
            if scores[parent] < paths[node, _WEAKEST]:
                paths[node, _WEAKEST], paths[node, _CARRIED] = scores[parent], own.size
    return paths
