"""The old joins of some entities, made again from the bottom up, each unless a constraint or a rule now forbids it.

No evidence is weighed, so mentions that were apart come together only where a constraint ties them.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import with_columns
from coref_spark.kernels.buffers import values
from coref_spark.kernels.parts import Parts
from coref_spark.kernels.subtrees import TOP, UNUSED, Units
from coref_spark.rounds.branches import cores
from coref_spark.rounds.partners import unique_rows
from coref_spark.rounds.rows import SUBTREES, Subtrees
from coref_spark.rounds.selection import select_nodes
from coref_spark.sampler.job import Job

UNTIED = 10.0
"""The score of a join that a withdrawn constraint had made, and that nothing since has spoken against."""


class _Group(NamedTuple):
    """An entity as it grows: its top node, its tokens in `apart`, and its value in each field that must agree."""

    top: int
    apart: set[int]
    agreed: dict[int, int]

    def admits(self, other: "_Group") -> bool:
        few, many = sorted((self.apart, other.apart), key=len)
        agrees = all(other.agreed.get(field, value) == value for field, value in self.agreed.items())
        return agrees and not any(token ^ 1 in many for token in few)

    def joined(self, other: "_Group", top: int) -> "_Group":
        few, many = sorted((self.apart, other.apart), key=len)
        many |= few
        return _Group(top, many, self.agreed | other.agreed)


def rejoin(job: Job, cut: int, number: int, table: pa.Table) -> pa.Table:
    """SUBTREES, from the old ones and the new leaves of their mentions, which are the rows with `round` 0."""
    is_leaf = values(table["round"]) == 0
    leaves = Subtrees.read(table.filter(is_leaf).sort_by("id"), len(job.layout))
    (starts, nodes), count = leaves.nodes, len(leaves.row_starts) - 1
    is_mention = nodes["span"] == 1
    keys, parts = nodes["key"][is_mention], np.repeat(np.arange(count), np.diff(starts))[is_mention]
    order, listed = np.argsort(keys), unique_rows(job, leaves.parts)
    is_hub = listed[1] & (np.diff(starts) == 1) if listed else np.zeros(count, bool)
    joins = _old_joins(table.filter(~is_leaf), cut, keys[is_hub[parts]])
    ends = parts[order[np.searchsorted(keys, joins.ends, sorter=order)]]
    units = _replayed(_groups(job, leaves.parts), ends, joins)
    made = leaves.regrouped(units, np.ones(2 * count, bool), job.settings.rounds.parts, job.layout.summary_limits())[0]
    rows = made.as_table(job.layout, SUBTREES)
    return with_columns(rows, SUBTREES, round=np.full(len(rows), number))


class _Joins(NamedTuple):
    ends: np.ndarray
    """The keys of a mention on each side."""
    scores: np.ndarray
    top_scores: np.ndarray
    """Of the entity. Selection left that node whole, as it must any that takes its place."""


def _old_joins(old: pa.Table, cut: int, listed: np.ndarray) -> _Joins:
    """Between the cores of a node's children. A row of a reference list holds each of its links by itself."""
    trees, placed = select_nodes(old, cut)
    core, parent, entity = cores(placed), placed["parent"], placed["entity"]
    hub = np.full(len(placed), -1)
    hubs = np.flatnonzero((placed["size"] == 1) & np.isin(placed["id"], listed))
    hub[entity[hubs]] = hubs
    inner = np.flatnonzero((entity >= 0) & (entity != np.arange(len(placed))))
    spokes = inner[(hub[entity[inner]] >= 0) & (placed["size"][inner] == 1)]
    children = np.append(spokes, inner)
    others = np.append(hub[entity[spokes]], core[parent[inner]])
    order = np.lexsort(
        (placed["id"][children], placed["size"][parent[children]], np.arange(len(children)) >= len(spokes))
    )
    children, scores = children[order], np.nan_to_num(trees.data["score"], posinf=UNTIED)
    ends = placed["id"][np.column_stack([core[children], others[order]])]
    # Under a given number of entities, selection may have stopped before an entity that is worse than a node it split.
    above_cut = np.nextafter(scores[entity < 0].max(initial=-np.inf), np.float32(np.inf))
    return _Joins(ends, scores[parent[children]], np.maximum(scores[entity[children]], above_cut))


def _groups(job: Job, parts: Parts) -> list[_Group]:
    fields = [field.kind for field in job.layout.fields]
    groups = [_Group(part, set(), {}) for part in range(len(parts.bags))]
    owners, field_of = np.divmod(np.repeat(np.arange(parts.bags.size), np.diff(parts.token_starts)), len(fields))
    ruled = np.isin(fields, ("apart", "agree"))[field_of]
    for part, field, token in np.column_stack([owners, field_of, parts.tokens["id"]])[ruled].tolist():
        if fields[field] == "apart":
            groups[part].apart.add(token)
        else:
            groups[part].agreed[field] = token
    return groups


def _replayed(groups: list[_Group], ends: np.ndarray, joins: _Joins) -> Units:
    from scipy.cluster.hierarchy import DisjointSet

    count = node = len(groups)
    joined, parent = DisjointSet(range(count)), np.repeat([TOP, UNUSED], count)
    scores, top_scores = np.zeros((2, 2 * count), np.float32)
    for at, (one, other) in enumerate(ends.tolist()):
        left, right = groups[joined[one]], groups[joined[other]]
        if left is not right and left.admits(right):
            joined.merge(one, other)
            groups[joined[one]] = left.joined(right, node)
            parent[[left.top, right.top, node]] = node, node, TOP
            scores[node], top_scores[node], node = joins.scores[at], joins.top_scores[at], node + 1
    scores = np.where(parent == TOP, np.maximum(scores, top_scores), scores)
    return Units(np.array([0, count]), np.arange(count), parent, scores)
