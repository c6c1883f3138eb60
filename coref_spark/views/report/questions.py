"""The joins on which an answer is worth most: doubtful, weighty, and unlike each other and those already answered."""

import heapq
from collections import Counter
from collections.abc import Hashable, Iterator

import numpy as np

from coref_spark.constraints.pairs import Constraints
from coref_spark.kernels.logistic import expit
from coref_spark.scoring.comparing import compare_parts
from coref_spark.views.report.joins import Join, declined, made_in, sums_of
from coref_spark.views.report.known import KnownAnswers
from coref_spark.views.report.survey import RunSurvey

TEMPERATURE = 2.0
"""A score is divided by this before it is read as log odds, since the model is surer than it should be."""
REPETITION = 0.25
"""A question is worth 1 / (1 + this × n), after n others about one of its entities or about the same two names."""
RESCORED = 32
"""How many joins of an entity with soft constraints are scored again on the evidence alone."""


def questions(survey: RunSurvey, constraints: Constraints) -> Iterator[Join]:
    """Yield the best first. No set of answers can contradict itself or the `constraints`."""
    known = KnownAnswers(survey, constraints)
    names = [(name or "").casefold() for name in survey.sample.rows["name"].to_pylist()]
    joins = [join for join in _decisions(survey, constraints) if not known.settles(join)]
    worths = _worths(joins, survey.sample.job.settings.selection.threshold)
    queue, asked = sorted(zip(-worths, range(len(joins)), strict=True)), _answered(survey, constraints, names)
    while queue:
        _, at = heapq.heappop(queue)
        topics = {frozenset(names[side.core] for side in joins[at].sides), *(side.outline for side in joins[at].sides)}
        topics.discard(frozenset([""]))
        worth = worths[at] / (1 + REPETITION * sum(asked[topic] for topic in topics))
        if queue and worth < -queue[0][0]:
            heapq.heappush(queue, (-worth, at))
        elif known.admits(joins[at]):
            asked.update(topics)
            yield joins[at]


def _decisions(survey: RunSurvey, constraints: Constraints) -> list[Join]:
    joins, in_soft_constraint = declined(survey), np.isin(survey.keys, constraints.keys[constraints.is_soft])
    for outline, rows in enumerate(survey.rows):
        made = list(made_in(survey, outline))
        joins += _rescored(survey, made) if made and in_soft_constraint[rows].any() else made
    return joins


def _rescored(survey: RunSurvey, joins: list[Join]) -> list[Join]:
    joins = heapq.nlargest(RESCORED, joins, key=lambda join: join.stake)
    sums, left = sums_of(survey, tuple(side for join in joins for side in join.sides)), 2 * np.arange(len(joins))
    scores = compare_parts(sums, left, left + 1, survey.sample.job.scorer()).scores
    return [join._replace(score=score) for join, score in zip(joins, scores.tolist(), strict=True)]


def _worths(joins: list[Join], threshold: float) -> np.ndarray:
    """The chance that each decision was wrong, times the B³ that hangs on it."""
    margins = np.array([(join.score - threshold) * (1 if join.together else -1) for join in joins])
    return expit(-margins / TEMPERATURE) * [join.stake for join in joins]


def _answered(survey: RunSurvey, constraints: Constraints, names: list[str]) -> Counter[Hashable]:
    """The pairs of names that hard constraints are about. One answer about groups may have become many rows."""
    name_of = dict(zip(survey.keys.tolist(), names, strict=True))
    return Counter({frozenset(map(name_of.get, pair)) for pair in constraints.keys[~constraints.is_soft].tolist()})
