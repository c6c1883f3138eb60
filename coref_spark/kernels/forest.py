"""The tree of one unit, with the sums that the potentials read.

A node's bags are the sums of its children's, but they are never built. Dot products are linear, so the dot product of
any two nodes is a sum of those between their parts, which `gram` holds.
"""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import allocating, inline, inner, int64
from coref_spark.kernels.subtrees import TOP, UNUSED

NONE = -1
LINK = np.dtype([(name, "i4") for name in ("parent", "first", "next", "previous", "children")] + [("measured", "i8")])
COUNT, NORM, OVERLAP, WITH_PARENT, WITH_ROOT = range(5)
"""Per channel: mentions that have it; the dot product with itself, the pruned subtree, its parent, and the root."""
_FREE, _STEP, _MOVING, _EDGES = range(4)


class Forest(NamedTuple):
    """Nodes below `parts` are the leaves. The last is the root, whose children are the entities; every other node with
    children has at least two. Unused nodes are chained through `next`."""

    parts: int
    links: np.ndarray
    sums: np.ndarray
    gram: np.ndarray
    """The dot products of two parts, at `cell`."""
    moving: np.ndarray
    """The parts of the pruned subtree."""
    state: np.ndarray


@inline
def cell(one: int, other: int) -> int:
    high = max(one, other)
    return high * (high + 1) // 2 + min(one, other)


@inline
def root(forest: Forest) -> int:
    return len(forest.links) - 1


@inline
def in_tree(forest: Forest, node: int) -> bool:
    return forest.links[node].parent != NONE


@inline
def top_of(forest: Forest, node: int) -> int:
    """The entity that holds a node, or NONE if it is unused or pruned."""
    while node != NONE and forest.links[node].parent != root(forest):
        node = forest.links[node].parent
    return node


@inline
def first_below(forest: Forest, node: int) -> int:
    """Where a walk of the subtree in postorder starts."""
    while forest.links[node].first != NONE:
        node = forest.links[node].first
    return node


@inline
def after(forest: Forest, node: int, top: int) -> int:
    """The next node in postorder, or NONE after `top`."""
    if node == top:
        return NONE
    following = forest.links[node].next
    return forest.links[node].parent if following == NONE else first_below(forest, following)


@inline
def pairs_across(forest: Forest, node: int, channel: int) -> float:
    """The pairs of mentions that have the channel and lie under two different children."""
    pairs, child = forest.sums[node, COUNT, channel] ** 2, forest.links[node].first
    while child != NONE:
        pairs, child = pairs - forest.sums[child, COUNT, channel] ** 2, forest.links[child].next
    return pairs / 2


@allocating
def new_forest(parent: np.ndarray, counts: np.ndarray, gram: np.ndarray, edges: bool) -> Forest:
    """A forest of a unit's `parent` array. Only with `edges` are WITH_PARENT and WITH_ROOT kept."""
    parts, state = len(parent) // 2, np.zeros(4, np.int64)
    links, sums = np.zeros(2 * parts, LINK), np.zeros((2 * parts, 5, gram.shape[1]))
    forest = Forest(parts, links, sums, gram, np.empty(parts, np.int64), state)
    state[_FREE], state[_EDGES] = NONE, edges
    _build(forest, parent, counts)
    return forest


@inner
def _build(forest: Forest, parent: np.ndarray, counts: np.ndarray) -> None:
    for link in forest.links:
        link.parent = link.first = link.next = link.previous = NONE
    for node in range(root(forest) - 1, -1, -1):
        if parent[node] == UNUSED:
            _free(forest, node)
        else:
            _attach(forest, node, root(forest) if parent[node] == TOP else parent[node])
    for part in range(forest.parts):
        forest.moving[0], forest.state[_MOVING] = part, 1
        top = root(forest) if forest.state[_EDGES] else top_of(forest, part)
        _measure(forest, top)
        node = part
        while node != NONE and node != forest.links[top].parent:
            sums, above = forest.sums[node], forest.links[node].parent
            for channel in range(sums.shape[1]):
                sums[COUNT, channel] += counts[part, channel]
                sums[NORM, channel] += sums[OVERLAP, channel]
            if forest.state[_EDGES] and above != NONE:
                _add(sums[WITH_PARENT], forest.sums[above, OVERLAP], 1.0)
                _add(sums[WITH_ROOT], forest.sums[top, OVERLAP], 1.0)
            node = above


@inner
def store(forest: Forest, parent: np.ndarray) -> None:
    """The inverse of `new_forest`."""
    for node in range(len(parent)):
        above = forest.links[node].parent
        parent[node] = UNUSED if above == NONE else TOP if above == root(forest) else above


@inner
def begin(forest: Forest, subtree: int) -> None:
    """Start a step that moves `subtree`: overlaps measured for an earlier one no longer count."""
    node, count = first_below(forest, subtree), 0
    while node != NONE:
        if node < forest.parts:
            forest.moving[count], count = node, count + 1
        node = after(forest, node, subtree)
    forest.state[_STEP], forest.state[_MOVING] = forest.state[_STEP] + 1, count


@inline
def moving_count(forest: Forest) -> int:
    return forest.state[_MOVING]


@inner
def prune(forest: Forest, subtree: int) -> tuple[int, bool]:
    """Take the subtree out, and return the place at which `graft` would put it back."""
    parent = int64(forest.links[subtree].parent)
    _detach(forest, subtree)
    if parent == root(forest):
        return parent, False
    _shift(forest, subtree, parent, -1.0)
    if forest.links[parent].children > 1:
        return parent, False
    sibling = int64(forest.links[parent].first)
    _detach(forest, sibling)
    _replace(forest, parent, sibling)
    for channel in range(forest.sums.shape[2] * forest.state[_EDGES]):
        forest.sums[sibling, WITH_PARENT, channel] = forest.sums[parent, WITH_PARENT, channel]
    _free(forest, parent)
    return sibling, True


@inner
def graft(forest: Forest, subtree: int, target: int, beside: bool) -> None:
    """Make the pruned subtree a child of `target`, or its sibling under a new node."""
    parent = target
    if beside:
        measure(forest, target)
        parent = forest.state[_FREE]
        forest.state[_FREE], forest.links[parent].measured = forest.links[parent].next, forest.state[_STEP]
        _replace(forest, target, parent)
        _attach(forest, target, parent)
        for row in range(WITH_ROOT + 1 if forest.state[_EDGES] else OVERLAP + 1):
            for channel in range(forest.sums.shape[2]):
                forest.sums[parent, row, channel] = forest.sums[target, row, channel]
        for channel in range(forest.sums.shape[2] * forest.state[_EDGES]):
            forest.sums[target, WITH_PARENT, channel] = forest.sums[target, NORM, channel]
    if parent != root(forest):
        _shift(forest, subtree, parent, 1.0)
    _attach(forest, subtree, parent)


@inline
def measure(forest: Forest, node: int) -> None:
    """Find the pruned subtree's overlap with each node of one entity, once in a step."""
    if forest.links[node].measured != forest.state[_STEP]:
        _measure(forest, top_of(forest, node))


@inner
def _measure(forest: Forest, top: int) -> None:
    node = first_below(forest, top)
    while node != NONE:
        overlap, child = forest.sums[node, OVERLAP], forest.links[node].first
        for channel in range(len(overlap)):
            overlap[channel] = 0.0
        while child != NONE:
            _add(overlap, forest.sums[child, OVERLAP], 1.0)
            child = forest.links[child].next
        if node < forest.parts:
            for part in forest.moving[: moving_count(forest)]:
                _add(overlap, forest.gram[cell(part, node)], 1.0)
        forest.links[node].measured, node = forest.state[_STEP], after(forest, node, top)


@inner
def _shift(forest: Forest, subtree: int, parent: int, sign: float) -> None:
    """Add the subtree's bags to `parent` and all above it, or take them away."""
    measure(forest, parent)
    moved, node, below = forest.sums[subtree], parent, NONE
    while node != root(forest):
        sums = forest.sums[node]
        for channel in range(sums.shape[1]):
            sums[COUNT, channel] += sign * moved[COUNT, channel]
            sums[NORM, channel] += sign * (2 * sums[OVERLAP, channel] + moved[NORM, channel])
        if forest.state[_EDGES]:
            _shift_edges(forest, subtree, node, below, sign)
        node, below = forest.links[node].parent, node


@inner
def _shift_edges(forest: Forest, subtree: int, node: int, below: int, sign: float) -> None:
    sums, moved, child = forest.sums[node], forest.sums[subtree], forest.links[node].first
    _add(sums[WITH_ROOT], moved[WITH_ROOT], sign)
    while child != NONE:
        _add(forest.sums[child, WITH_PARENT], forest.sums[child, OVERLAP], sign)
        child = forest.links[child].next
    for channel in range(sums.shape[1]):
        joined = sums[OVERLAP, channel] + moved[NORM, channel]
        if below == NONE:
            moved[WITH_PARENT, channel] = joined
        else:
            forest.sums[below, WITH_PARENT, channel] += sign * joined


@inline
def _add(total: np.ndarray, values: np.ndarray, sign: float) -> None:
    for channel in range(len(total)):
        total[channel] += sign * values[channel]


@inline
def _attach(forest: Forest, node: int, parent: int) -> None:
    link, above = forest.links[node], forest.links[parent]
    link.parent, link.next, link.previous = parent, above.first, NONE
    if above.first != NONE:
        forest.links[above.first].previous = node
    above.first, above.children = node, above.children + 1


@inline
def _detach(forest: Forest, node: int) -> None:
    link, above = forest.links[node], forest.links[forest.links[node].parent]
    if link.previous == NONE:
        above.first = link.next
    else:
        forest.links[link.previous].next = link.next
    if link.next != NONE:
        forest.links[link.next].previous = link.previous
    link.parent = link.next = link.previous = NONE
    above.children -= 1


@inline
def _replace(forest: Forest, old: int, new: int) -> None:
    parent = forest.links[old].parent
    _detach(forest, old)
    _attach(forest, new, parent)


@inline
def _free(forest: Forest, node: int) -> None:
    forest.links[node].next, forest.state[_FREE] = forest.state[_FREE], node
