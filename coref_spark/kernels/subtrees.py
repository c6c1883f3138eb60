"""Subtrees as they travel, and as a unit works on them.

A subtree travels as its nodes in preorder. Some nodes are parts: whatever is below one is folded, and only its summed
bags come along. A unit sees the nodes from the parts up.
"""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.buffers import Packed
from coref_spark.kernels.compiler import inline, inner, kernel

NODE = np.dtype(
    [
        ("key", "<i8"),  # of the mention, on a leaf
        ("span", "<i4"),  # the nodes of the subtree, this one included
        ("score", "<f4"),  # how well its children belong together
        ("is_part", "?"),
    ]
)
TOP, UNUSED = -1, -2
_FIRST, _NEXT, _CHILDREN, _OPEN, _FRONTIER, _WRITTEN = range(6)
"""The rows of the scratch space in which a unit is repacked."""


class Units(NamedTuple):
    """Unit `u` has the `n` parts `members[starts[u] : starts[u + 1]]`, with those of one subtree side by side.

    Its nodes are the `2n` entries of `parent` and `score` from `2 * starts[u]` on, and are numbered from there: first
    the parts, then the nodes above them. A parent is such a number, TOP or UNUSED.
    """

    starts: np.ndarray
    members: np.ndarray
    parent: np.ndarray
    score: np.ndarray


class Regrouping(NamedTuple):
    """New subtrees, in order of unit, and the old parts that make up each of their parts."""

    node_starts: np.ndarray
    nodes: np.ndarray
    units: np.ndarray
    row_starts: np.ndarray
    part_starts: np.ndarray
    members: np.ndarray


@kernel
def unpack(nodes: Packed, row_starts: np.ndarray, rows: np.ndarray, unit_starts: np.ndarray) -> Units:
    """Make a unit of each run of `rows`. `row_starts` says where each row's parts start."""
    total = 0
    for row in rows:
        total += row_starts[row + 1] - row_starts[row]
    units = Units(
        np.zeros(len(unit_starts), np.int64),
        np.empty(total, np.int64),
        np.full(2 * total, UNUSED, np.int64),
        np.zeros(2 * total, np.float32),
    )
    open_nodes, open_ends = np.empty(total + 1, np.int64), np.empty(total + 1, np.int64)
    for unit in range(len(unit_starts) - 1):
        first, placed, above = units.starts[unit], 0, 0
        for row in rows[unit_starts[unit] : unit_starts[unit + 1]]:
            above += row_starts[row + 1] - row_starts[row]
        units.starts[unit + 1] = first + above
        for row in rows[unit_starts[unit] : unit_starts[unit + 1]]:
            at, part, depth = nodes.starts[row], row_starts[row], 0
            while at < nodes.starts[row + 1]:
                while depth and open_ends[depth - 1] <= at:
                    depth -= 1
                node, number = nodes.data[at], placed if nodes.data[at].is_part else above
                units.parent[2 * first + number] = open_nodes[depth - 1] if depth else TOP
                units.score[2 * first + number] = node.score
                if node.is_part:
                    units.members[first + placed] = part
                    at, part, placed = at + node.span, part + 1, placed + 1
                else:
                    open_nodes[depth], open_ends[depth] = number, at + node.span
                    at, depth, above = at + 1, depth + 1, above + 1
    return units


@inline
def top_above(parent: np.ndarray, node: int) -> int:
    while parent[node] != TOP:
        node = parent[node]
    return node


@kernel
def weakest_joins(units: Units) -> np.ndarray:
    """For each top node, the least score among the nodes from its parts up. It is infinite for any other node."""
    weakest = np.full(len(units.parent), np.inf)
    for unit in range(len(units.starts) - 1):
        first, end = 2 * units.starts[unit], 2 * units.starts[unit + 1]
        for node in range((end - first) // 2, end - first):
            if units.parent[first + node] != UNUSED:
                top = first + top_above(units.parent[first:end], node)
                weakest[top] = min(weakest[top], units.score[first + node])
    return weakest


@kernel
def repack(units: Units, nodes: np.ndarray, most_parts: int, wanted: np.ndarray) -> Regrouping:
    """One subtree for each top node that is `wanted`, folded to `most_parts` parts. The weakest nodes stay open."""
    total, places = len(units.members), np.empty(len(nodes), np.int64)
    found = 0
    for at in range(len(nodes)):
        places[found], found = at, found + nodes[at].is_part
    out = Regrouping(
        np.zeros(total + 1, np.int64),
        np.zeros(len(nodes) + total, NODE),
        np.empty(total, np.int64),
        np.zeros(total + 1, np.int64),
        np.zeros(total + 1, np.int64),
        np.empty(total, np.int64),
    )
    scratch, rows = np.empty((6, 2 * total + 1), np.int64), 0
    for unit in range(len(units.starts) - 1):
        first, end = units.starts[unit], units.starts[unit + 1]
        parent, score = units.parent[2 * first : 2 * end], units.score[2 * first : 2 * end]
        _list_children(parent, scratch)
        for top in range(len(parent)):
            if parent[top] == TOP and wanted[2 * first + top]:
                _open_weakest(top, score, scratch, most_parts)
                _write(top, parent, score, units.members[first:end], places, nodes, scratch, out, rows)
                out.units[rows], rows = unit, rows + 1
    parts = out.row_starts[rows]
    return Regrouping(
        out.node_starts[: rows + 1],
        out.nodes,
        out.units[:rows],
        out.row_starts[: rows + 1],
        out.part_starts[: parts + 1],
        out.members,
    )


@inline
def _list_children(parent: np.ndarray, scratch: np.ndarray) -> None:
    for node in range(len(parent)):
        scratch[_FIRST, node], scratch[_NEXT, node], scratch[_CHILDREN, node], scratch[_OPEN, node] = -1, -1, 0, 0
    for node in range(len(parent) - 1, -1, -1):
        if parent[node] >= 0:
            scratch[_NEXT, node], scratch[_FIRST, parent[node]] = scratch[_FIRST, parent[node]], node
            scratch[_CHILDREN, parent[node]] += 1


@inner
def _open_weakest(top: int, score: np.ndarray, scratch: np.ndarray, most_parts: int) -> None:
    frontier, length = scratch[_FRONTIER], 1
    frontier[0] = top
    while True:
        weakest = -1
        for at in range(length):
            fits = 0 < scratch[_CHILDREN, frontier[at]] <= most_parts - length + 1
            if fits and (weakest < 0 or score[frontier[at]] < score[frontier[weakest]]):
                weakest = at
        if weakest < 0:
            return
        node, frontier[weakest], length = frontier[weakest], frontier[length - 1], length - 1
        scratch[_OPEN, node], child = 1, scratch[_FIRST, node]
        while child >= 0:
            frontier[length], length, child = child, length + 1, scratch[_NEXT, child]


@inner
def _write(
    top: int,
    parent: np.ndarray,
    score: np.ndarray,
    members: np.ndarray,
    places: np.ndarray,
    nodes: np.ndarray,
    scratch: np.ndarray,
    out: Regrouping,
    row: int,
) -> None:
    node, at, parts = top, out.node_starts[row], out.row_starts[row]
    used = out.part_starts[parts]
    while True:
        is_part = not scratch[_OPEN, node] and (node == top or scratch[_OPEN, parent[node]] == 1)
        parts, scratch[_WRITTEN, node] = parts + is_part, at
        if node >= len(members):
            out.nodes[at].score, out.nodes[at].is_part = score[node], is_part
            node, at = scratch[_FIRST, node], at + 1
            continue
        source = places[members[node]]
        for offset in range(nodes[source].span):
            out.nodes[at + offset] = nodes[source + offset]
        out.nodes[at].is_part, out.members[used] = is_part, members[node]
        at, used = at + nodes[source].span, used + 1
        out.part_starts[parts] = used
        while node != top and scratch[_NEXT, node] < 0:
            node = parent[node]
            out.nodes[scratch[_WRITTEN, node]].span = at - scratch[_WRITTEN, node]
        if node == top:
            out.node_starts[row + 1], out.row_starts[row + 1] = at, parts
            return
        node = scratch[_NEXT, node]
