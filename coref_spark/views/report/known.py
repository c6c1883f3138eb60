"""What the constraints already say, so that no question is asked twice and no answers can contradict."""

from collections import defaultdict

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from coref_spark.constraints.components import Components
from coref_spark.constraints.pairs import Constraints
from coref_spark.kernels.buffers import values
from coref_spark.views.report.joins import Join
from coref_spark.views.report.survey import RunSurvey


class KnownAnswers:
    """A mention goes by its label: the least key among those that hard constraints make the same as it."""

    def __init__(self, survey: RunSurvey, constraints: Constraints) -> None:
        tied = Components.of_hard(constraints)
        self._labels = tied.label_of(survey.keys).tolist()
        self._leaders = _leaders(constraints, survey.keys)
        self._leading = tied.label_of(self._leaders).tolist()
        self._different = tied.label_of(constraints.keys[constraints.says("different") & ~constraints.is_soft]).tolist()
        self._asked = DisjointSet([*self._labels, *(label for pair in self._different for label in pair)])
        self._apart: dict[int, set[int]] = defaultdict(set)
        for one, other in self._different:
            self._apart[one].add(other)
            self._apart[other].add(one)
        outlines = np.repeat(np.arange(len(survey.rows)), [len(rows) for rows in survey.rows])
        outline_of = dict(zip(self._labels, outlines.tolist(), strict=True))
        self._entities_apart = {frozenset(outline_of.get(label) for label in pair) for pair in self._different}

    def settles(self, join: Join) -> bool:
        """Whether an answer about these two groups is in force, though it may have named other mentions of theirs."""
        if not join.together:
            return frozenset(side.outline for side in join.sides) in self._entities_apart
        one, other = (side.core for side in join.sides)
        return self._leading[one] == self._leading[other] and self._leaders[one] != self._leaders[other]

    def admits(self, join: Join) -> bool:
        """Record the question, unless answering `same` to all so far would contradict a `different` constraint."""
        one, other = (self._asked[self._labels[side.core]] for side in join.sides)
        if one == other or any(self._asked[label] == other for label in self._apart[one]):
            return False
        self._asked.merge(one, other)
        self._apart[self._asked[one]] = self._apart[one] | self._apart[other]
        return True


def _leaders(constraints: Constraints, keys: np.ndarray) -> np.ndarray:
    """Each key itself if a hard constraint names it, or else the partner of its heaviest soft `same` constraint."""
    soft = constraints.where(constraints.says("same") & constraints.is_soft)
    soft = soft.where(~np.isin(soft.keys[:, 0], constraints.keys[~constraints.is_soft]))
    leaders = dict(soft.keys[np.argsort(values(soft.table["weight"]), kind="stable")].tolist())
    return np.array([leaders.get(key, key) for key in keys.tolist()], np.int64)
