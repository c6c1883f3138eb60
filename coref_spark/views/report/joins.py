"""The joins that a run made or declined, each between two groups of mentions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coref_spark.kernels.parts import Parts
from coref_spark.views.report.survey import RunSurvey


class Group(NamedTuple):
    """An entity or a branch of one, as `shown` rows of the sample that stand for `size` mentions."""

    outline: int
    first: int
    shown: int
    size: int
    core: int
    """The row of the mention that stands for the group."""

    @property
    def rows(self) -> np.ndarray:
        return np.arange(self.first, self.first + self.shown)


class Join(NamedTuple):
    score: float
    sides: tuple[Group, Group]

    @property
    def together(self) -> bool:
        return self.sides[0].outline == self.sides[1].outline

    @property
    def stake(self) -> float:
        """In proportion to the B³ that is lost if the decision is wrong."""
        one, other = self.sides
        return one.size * other.size / (one.size + other.size)


class _Open(NamedTuple):
    """A node with children still to come: its score, where its rows end, and the child before."""

    score: float
    end: int
    child: Group | None = None


def whole_entity(survey: RunSurvey, outline: int) -> Group:
    (shown, size, _, core), first = survey.outlines[outline].nodes[0].tolist(), int(survey.rows[outline][0])
    return Group(outline, first, shown, size, first + core)


def made_in(survey: RunSurvey, outline: int) -> Iterator[Join]:
    """Each branch of an entity's tree against the one before it under the same node."""
    waiting: list[_Open] = []
    at = first = int(survey.rows[outline][0])
    for shown, size, score, core in survey.outlines[outline].nodes.tolist():
        if waiting:
            parent, branch = waiting.pop(), Group(outline, at, shown, size, first + core)
            if parent.child and np.isfinite(parent.score):
                yield Join(parent.score, (parent.child, branch))
            if at + shown < parent.end:
                waiting.append(parent._replace(child=branch))
        if shown > 1:
            waiting.append(_Open(score, at + shown))
        at += shown == 1


def declined(survey: RunSurvey) -> list[Join]:
    entities = [whole_entity(survey, outline) for outline in range(len(survey.outlines))]
    return [Join(score, (entities[one], entities[other])) for one, other, score in survey.near.tolist()]


def sums_of(survey: RunSurvey, groups: tuple[Group, ...]) -> Parts:
    return survey.sample.sums([group.rows for group in groups], [group.size for group in groups])
