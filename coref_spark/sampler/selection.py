"""The thesis's top-down selection: split the worst node in a priority queue, and queue its children."""

import heapq

import numpy as np

from coref_spark.kernels.buffers import Packed
from coref_spark.kernels.compiler import inline, int64, kernel
from coref_spark.kernels.hashing import combine, mix

NEVER = np.iinfo(np.int64).max
SELECTED = np.dtype(
    [
        ("id", "i8"),
        ("parent", "i8"),  # an index, or -1 at the top
        ("entity", "i8"),  # the index of the entity that holds it, or -1
        ("size", "i8"),  # its mentions
        ("least", "i8"),  # their least key
    ]
)
_TIE_BITS = _RANK_BITS = 16
_MOST_RANK = 2**_RANK_BITS - 1


@kernel
def split_order(trees: Packed, until: int) -> tuple[np.ndarray, np.ndarray]:
    """When one queue over all trees would split each node, and how many entities that would add.

    A queue splits a node once nothing on the way to it is better than what else waits. So the order is by the best
    score on that way, in the high bits, then by the order within the tree, then by a hash. Nodes that come well
    after `until` are left at NEVER.
    """
    nodes, bits = trees.data, np.zeros(1, np.float32)
    order, added = np.full(len(nodes), NEVER), np.zeros(len(nodes), np.int64)
    for tree in range(len(trees.starts) - 1):
        top, end = trees.starts[tree], trees.starts[tree + 1]
        tie = mix(nodes[end - 1].key) & ((1 << _TIE_BITS) - 1)
        queue = [(nodes[top].score, top)]
        level, rank = np.float32(-np.inf), 0
        while queue:
            score, node = heapq.heappop(queue)
            if nodes[node].span > 1 and score < np.inf:
                rank = 0 if score > level else min(rank + 1, _MOST_RANK)
                level = max(level, score)
                order[node] = _ordered(level, bits) + (rank << _TIE_BITS) + tie
                if _ordered(level, bits) >= until:
                    break
                child, children = node + 1, 0
                while child < node + nodes[node].span:
                    heapq.heappush(queue, (nodes[child].score, child))
                    child += nodes[child].span
                    children += 1
                added[node] = children - 1
    return order, added


@kernel
def threshold_order(threshold: float) -> int:
    """The place in that order before which every node is worse than `threshold`."""
    return _ordered(np.float32(threshold), np.zeros(1, np.float32))


@inline
def _ordered(score: np.float32, bits: np.ndarray) -> int:
    """An integer that sorts as the score does, with its low bits left free. `bits` is room to convert it in."""
    bits[0] = score
    pattern = int64(bits.view(np.int32)[0])
    return (pattern if pattern >= 0 else -(pattern & 0x7FFFFFFF)) << (_RANK_BITS + _TIE_BITS)


@kernel
def select(trees: Packed, split: np.ndarray) -> np.ndarray:
    """A SELECTED record for every node, given which are `split`."""
    nodes, placed = trees.data, np.zeros(len(trees.data), SELECTED)
    for tree in range(len(trees.starts) - 1):
        top, end = trees.starts[tree], trees.starts[tree + 1]
        for node in range(end - 1, top - 1, -1):
            _sum_children(nodes, placed, node)
        placed[top].parent = -1
        for node in range(top, end):
            own, parent = placed[node], placed[node].parent
            if split[node]:
                own.entity = -1
            else:
                own.entity = node if parent < 0 or split[parent] else placed[parent].entity
    return placed


@inline
def _sum_children(nodes: np.ndarray, placed: np.ndarray, node: int) -> None:
    own, child = placed[node], node + 1
    if nodes[node].span == 1:
        own.id, own.size, own.least = nodes[node].key, 1, nodes[node].key
        return
    own.least = NEVER
    while child < node + nodes[node].span:
        placed[child].parent = node
        own.size += placed[child].size
        own.least = min(own.least, placed[child].least)
        child += nodes[child].span
    own.id = combine(own.least, own.size)
