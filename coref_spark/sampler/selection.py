"""The thesis's top-down selection: split the worst node in a priority queue, and queue its children."""

import heapq

import numpy as np

from coref_spark.kernels.buffers import Packed
from coref_spark.kernels.compiler import inline, int64, kernel
from coref_spark.kernels.hashing import combine, mix

NEVER = np.iinfo(np.int64).max
PLACED = np.dtype(
    [("id", "i8"), ("parent", "i8"), ("entity", "i8"), ("size", "i8"), ("least", "i8"), ("confidence", "f8")]
)
"""A node's id; the index of its parent and of the entity that holds it, or -1; its mentions and their least key."""
_RANK_BITS = 32


@kernel
def split_order(trees: Packed) -> tuple[np.ndarray, np.ndarray]:
    """When one queue over all trees would split each node, and how many entities that would add.

    A queue splits a node once nothing on the way to it is better than what else waits. So the order is by the best
    score on that way, in the high bits, then by the order within the tree, then by a hash.
    """
    nodes = trees.data
    order, added, bits = np.full(len(nodes), NEVER), np.zeros(len(nodes), np.int64), np.zeros(1, np.float32)
    for tree in range(len(trees.starts) - 1):
        top = trees.starts[tree]
        queue, level, rank = [(nodes[top].score, top)], np.float32(-np.inf), 0
        tie = mix(nodes[trees.starts[tree + 1] - 1].key) & 0xFFFF
        while queue:
            score, node = heapq.heappop(queue)
            if nodes[node].span > 1 and score < np.inf:
                rank, level = 0 if score > level else rank + 1, max(level, score)
                order[node], added[node], child = _ordered(level, bits) + (min(rank, 0xFFFF) << 16) + tie, -1, node + 1
                while child < node + nodes[node].span:
                    heapq.heappush(queue, (nodes[child].score, child))
                    added[node], child = added[node] + 1, child + nodes[child].span
    return order, added


@kernel
def threshold_order(threshold: float) -> int:
    """The place in that order before which every node is worse than `threshold`."""
    return _ordered(np.float32(threshold), np.zeros(1, np.float32))


@inline
def _ordered(score: np.float32, bits: np.ndarray) -> int:
    bits[0] = score
    pattern = int64(bits.view(np.int32)[0])
    return (pattern if pattern >= 0 else -(pattern & 0x7FFFFFFF)) << _RANK_BITS


@kernel
def select(trees: Packed, split: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """Place every node, given which are `split`.

    A mention is in the right place if each link holds by which it joined a group at least as large, and its entity
    does not belong with a rival that is at least as large. The confidence is the chance of all that.
    """
    nodes, placed = trees.data, np.zeros(len(trees.data), PLACED)
    for tree in range(len(trees.starts) - 1):
        top, end = trees.starts[tree], trees.starts[tree + 1]
        for node in range(end - 1, top - 1, -1):
            _sum_children(nodes, placed, node)
        placed[top].parent = -1
        for node in range(top, end):
            own, parent = placed[node], placed[node].parent
            if split[node]:
                own.entity = -1
            elif parent < 0 or split[parent]:
                rival = rivals[tree] if parent < 0 else nodes[parent].score
                own.entity, own.confidence = node, _stands_apart(rival)
            else:
                joined = 2 * own.size <= placed[parent].size
                own.entity = placed[parent].entity
                own.confidence = placed[parent].confidence * (_holds(nodes[parent].score, own.size) if joined else 1.0)
    return placed


@inline
def _sum_children(nodes: np.ndarray, placed: np.ndarray, node: int) -> None:
    own, child = placed[node], node + 1
    if nodes[node].span == 1:
        own.id, own.size, own.least = nodes[node].key, 1, nodes[node].key
        return
    own.least = NEVER
    while child < node + nodes[node].span:
        placed[child].parent, own.size, own.least = (
            node,
            own.size + placed[child].size,
            min(own.least, placed[child].least),
        )
        child += nodes[child].span
    own.id = combine(own.least, own.size)


@inline
def _holds(score: float, size: int) -> float:
    """A group that joins is right more often than a lone mention with the same score.

    The constants here and below were fitted to labelled corpora; benchmarks/confidence.py measures the result.
    """
    return _chance(0.5 + 0.5 * score + 2.5 * (1 - 1 / np.sqrt(size)))


@inline
def _stands_apart(rival: float) -> float:
    """Even with no rival in sight, an entity may have one that the search never met."""
    return _chance(-0.2 - 0.7 * max(rival, -6.0))


@inline
def _chance(log_odds: float) -> float:
    return 1 / (1 + np.exp(-log_odds))
