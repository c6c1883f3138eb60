"""The branches of a tree: the mention that stands for each, and the scores of their moves between two subtrees."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import places_in_runs, run_starts
from coref_spark.kernels.parts import Parts, offsets, read_parts
from coref_spark.rounds.choices import REACH
from coref_spark.rounds.partners import unique_rows
from coref_spark.rounds.rows import row_keys
from coref_spark.rounds.selection import WHOLE, select_nodes
from coref_spark.sampler.job import Job
from coref_spark.sampler.shares import RIVAL, exchange
from coref_spark.sampler.stars import score_stars, stars_of
from coref_spark.scoring.gain import FORBIDDEN

FIRM = 5.0
"""A branch is not scored against an entity if its own join is this much better than that of the two wholes."""


def cores(placed: np.ndarray) -> np.ndarray:
    """For each SELECTED node, the index of the leaf that is reached by always taking the largest child.

    The rest of the branch gathered around that mention, so it is the least likely to be a stray.
    """
    children = np.flatnonzero(placed["parent"] >= 0)
    children = children[np.lexsort((placed["least"][children], -placed["size"][children], placed["parent"][children]))]
    largest, below = children[run_starts(placed["parent"][children])[:-1]], np.arange(len(placed))
    below[placed["parent"][largest]] = largest
    while not np.array_equal(below, further := below[below]):
        below = further
    return below


def parts_under(nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each node, its first part and how many it has. One that is folded inside a part has none."""
    before = offsets(nodes["is_part"])
    return before[:-1], before[np.arange(len(nodes)) + nodes["span"]] - before[:-1]


def listed_parts(job: Job, parts: Parts) -> np.ndarray:
    """Whether each holds a row of a right table that has no duplicates."""
    return sides[1] if (sides := unique_rows(job, parts)) else np.zeros(len(parts.bags), bool)


class _Moves(NamedTuple):
    movers: np.ndarray
    targets: np.ndarray
    log_odds: np.ndarray
    swaps: np.ndarray


class _Branches:
    """The nodes of some subtrees from their parts up, in preorder."""

    def __init__(self, job: Job, table: pa.Table) -> None:
        (node_starts, nodes), placed = select_nodes(table, WHOLE)
        before, lengths = parts_under(nodes)
        at = np.flatnonzero(lengths)
        self._job, self._parts = job, read_parts(table, len(job.layout))[0]
        self._firsts, self._lengths = before[at], lengths[at]
        self.starts = np.searchsorted(at, node_starts)
        self.subtrees = np.repeat(np.arange(len(table)), np.diff(self.starts))
        self.is_listed = listed_parts(job, self._parts)[self._firsts] & (placed["size"][at] == 1)
        """Whether it is a row of a list. That is free again if its join is withheld, however firm the join looks."""
        self.joins = job.log_odds(nodes["score"][placed["parent"][at]])
        """The log odds of the node above each but a top."""
        self.records = records = np.zeros(len(at), RIVAL)
        records["node"], records["row"] = at - node_starts[self.subtrees], row_keys(table)[self.subtrees]
        records["size"], records["core"] = placed["size"][at], placed["id"][cores(placed)[at]]
        children = np.flatnonzero(placed["parent"][at] == node_starts[self.subtrees])
        is_binary = np.bincount(self.subtrees[children], minlength=len(table)) == 2
        self.halves = np.full((len(table), 2), -1)
        """The children of each top that has just two."""
        self.halves[is_binary] = children[is_binary[self.subtrees[children]]].reshape(-1, 2)

    def score(self, centres: np.ndarray, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log odds of joining each pair of branches, with the rules and without."""
        used, ends = np.unique(np.append(centres, rays), return_inverse=True)
        lengths, job = self._lengths[used], self._job
        members = np.repeat(self._firsts[used], lengths) + places_in_runs(np.repeat(used, lengths))
        sums = sum_parts(self._parts, members, offsets(lengths), job.layout.summary_limits())
        stars = stars_of(ends[: len(rays)], ends[len(rays) :], np.ones(len(rays), bool))
        scores = score_stars(sums, stars, job.scorer())
        return job.log_odds(scores["model"] + scores["rules"]), job.log_odds(scores["model"])


def rivals_between(job: Job, table: pa.Table, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The RIVAL records that these pairs of rows have for each other, and the row of each record."""
    branches, own, other = _Branches(job, table), np.append(left, right), np.append(right, left)
    tops = branches.starts[:-1]
    whole, unruled = (np.tile(log_odds, 2) for log_odds in branches.score(tops[left], tops[right]))
    pair = np.repeat(np.arange(len(own)), np.diff(branches.starts)[own] - 1)
    movers = tops[own[pair]] + 1 + places_in_runs(pair)
    # Where a rule parts the wholes, what the model makes of them says little about their branches.
    is_loose = (branches.joins[movers] < unruled[pair] + FIRM) | (whole[pair] < FORBIDDEN / 2)
    is_loose |= branches.is_listed[movers]
    pair, movers = pair[is_loose], movers[is_loose]
    parted, barred = branches.score(tops[other[pair]], movers)[0], np.zeros((len(own), 2), bool)
    for half in (0, 1):
        barred[pair[(movers == branches.halves[own[pair], half]) & (parted < FORBIDDEN / 2)], half] = True
    moves = [
        _Moves(tops[own], tops[other], whole, np.zeros(len(own))),
        _Moves(movers, tops[other[pair]], parted, np.zeros(len(pair))),
        _exchanges(branches, own, other, barred),
    ]
    found = _Moves(*map(np.concatenate, zip(*moves, strict=True)))
    records, near = branches.records[found.targets], found.log_odds > min(job.log_odds(-REACH), -REACH)
    records["node"], records["gain"], records["swap"] = branches.records["node"][found.movers], *found[2:]
    return branches.subtrees[found.movers[near]], records[near]


def _exchanges(branches: _Branches, own: np.ndarray, other: np.ndarray, barred: np.ndarray) -> _Moves:
    """Each half that a rule has `barred` from the other subtree, in place of either half of that."""
    rows = np.flatnonzero(barred.any(axis=1) & (branches.halves[other, 0] >= 0))
    movers, targets = np.repeat(branches.halves[own[rows]], 2, 1), np.tile(branches.halves[other[rows]], 2)
    across = branches.score(movers.ravel(), targets.ravel())[0].reshape(-1, 4)
    log_odds, swaps = exchange(across, across[:, ::-1], branches.joins[targets])
    return _Moves(*(column[np.repeat(barred[rows], 2, 1)] for column in (movers, targets, log_odds, swaps)))
