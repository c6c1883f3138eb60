"""The pairs on which a person's answer is worth most: decisions that were close, and that move many mentions."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.cluster.hierarchy import DisjointSet
from scipy.special import expit

from coref_spark.kernels.hashing import hash_strings
from coref_spark.rounds.stored import StoredRun
from coref_spark.scoring.comparing import compare_parts
from coref_spark.tables.portable import TEXT
from coref_spark.views.explain.finding import having
from coref_spark.views.explain.sample import Sample
from coref_spark.views.explain.shares import commonest_names, shares_of
from coref_spark.views.report.choosing import Outline, rows_of
from coref_spark.views.report.mentions import LONGEST_ID, Mentions
from coref_spark.views.report.page import as_many_as_fit, clip

QUESTIONS, PER_ENTITY = 200, 4
JUDGED = 48
"""The mentions of a side among which the most typical is sought."""
NAMES_SHOWN, MOST_CONSTRAINTS = 3, 200_000


class Group(NamedTuple):
    """Some rows of the sample, and the number of mentions that they stand for."""

    rows: np.ndarray
    size: int


class Doubt(NamedTuple):
    """A join that was made or declined."""

    together: bool
    score: float
    sides: tuple[Group, Group]

    def worth(self, threshold: float) -> float:
        """The chance that the decision was wrong, times the B³ that hangs on it."""
        margin = (self.score - threshold) * (1 if self.together else -1)
        one, other = self.sides
        return float(expit(-margin)) * one.size * other.size / (one.size + other.size)


class _Open(NamedTuple):
    """A node with children still to come: its score, where its rows end, and the child before."""

    score: float
    end: int
    child: Group | None = None


def review_queue(
    stored: StoredRun, sample: Sample, outlines: list[Outline], near: np.ndarray, mentions: Mentions, room: int
) -> list[dict[str, Any]]:
    entities = [Group(rows, outline.size) for rows, outline in zip(rows_of(outlines), outlines, strict=True)]
    doubts = [doubt for outline, own in zip(outlines, entities, strict=True) for doubt in _links(outline, own.rows)]
    doubts += [Doubt(False, score, (entities[one], entities[other])) for one, other, score in near.tolist()]
    doubts.sort(key=lambda doubt: -doubt.worth(sample.job.settings.selection.threshold))
    return as_many_as_fit(islice(_questions(stored, sample, mentions, doubts), QUESTIONS), room)


def _links(outline: Outline, rows: np.ndarray) -> Iterator[Doubt]:
    """Each branch of the tree against the one before it under the same node."""
    waiting: list[_Open] = []
    at = 0
    for shown, size, score in outline.nodes.tolist():
        if waiting:
            parent, branch = waiting.pop(), Group(rows[at : at + shown], size)
            if parent.child and np.isfinite(parent.score):
                yield Doubt(True, parent.score, (parent.child, branch))
            if at + shown < parent.end:
                waiting.append(parent._replace(child=branch))
        if shown > 1:
            waiting.append(_Open(score, at + shown))
        at += shown == 1


def _questions(stored: StoredRun, sample: Sample, mentions: Mentions, doubts: list[Doubt]) -> Iterator[dict[str, Any]]:
    """No questions form a cycle, with each other or with the constraints in force, so no answers can contradict."""
    linked, apart = _settled(stored)
    asked: Counter[str] = Counter()
    for doubt in doubts:
        entities = frozenset(mentions.entities[side.rows[0]] for side in doubt.sides)
        if entities in apart or any(asked[entity] >= PER_ENTITY for entity in entities):
            continue
        typical = [_typical(sample, side.rows) for side in doubt.sides]
        ids = [sample.rows["mention_id"][row].as_py() for row in typical]
        for id_ in ids:
            linked.add(id_)
        if max(map(len, ids)) <= LONGEST_ID and linked.merge(*ids):
            asked.update(entities)
            yield _question(sample, mentions, doubt, typical)


def _settled(stored: StoredRun) -> tuple[DisjointSet, set[frozenset[str]]]:
    """The mentions that constraints link, and the pairs of entities that they keep apart."""
    constraints = stored.table("constraints").collect(MOST_CONSTRAINTS)
    pairs = list(zip(constraints["left"].to_pylist(), constraints["right"].to_pylist(), strict=True))
    ids = list({id_ for pair in pairs for id_ in pair})
    found = having(stored.table("assignments"), "mention_id", hash_strings(pa.array(ids, TEXT))).collect()
    entity = dict(zip(found["mention_id"].to_pylist(), found["entity_id"].to_pylist(), strict=True))
    linked = DisjointSet(ids)
    for pair in pairs:
        linked.merge(*pair)
    ends = (frozenset(entity.get(id_, "") for id_ in pair) for pair in pairs)
    return linked, {pair for pair in ends if len(pair) == 2}


def _typical(sample: Sample, rows: np.ndarray) -> int:
    """The mention that is most like the rest of its side, so that an answer about it holds for them too."""
    judged = rows[:: ceil(len(rows) / JUDGED)]
    parts = sample.sums([*judged[:, None], rows])
    each, whole = np.arange(len(judged)), np.full(len(judged), len(judged))
    return int(judged[compare_parts(parts, each, whole, sample.job.scorer()).scores.argmax()])


def _question(sample: Sample, mentions: Mentions, doubt: Doubt, typical: list[int]) -> dict[str, Any]:
    sums = sample.sums([side.rows for side in doubt.sides], [side.size for side in doubt.sides])
    shares = shares_of(sample.job, sums, 0, 1)
    sides = [
        {
            "mention": mentions.rows[row],
            "entity": mentions.entities[row],
            "size": side.size,
            "names": [clip(name.text) for name in commonest_names(sample, side.rows)[:NAMES_SHOWN]],
        }
        for row, side in zip(typical, doubt.sides, strict=True)
    ]
    names = sum(share.share for share in shares if share.kind == "name")
    fields = [(clip(share.title), round(share.share, 2)) for share in shares if share.kind != "name"]
    return {"together": doubt.together, "sides": sides, "shares": [("names", round(names, 2)), *fields]}
