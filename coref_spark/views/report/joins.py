"""The joins that a run made or declined, each between two groups of mentions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.columns.sides import SIDES
from coref_spark.kernels.parts import offsets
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


def sides_of(survey: RunSurvey, pairs: pa.Table) -> Iterator[tuple[Group, Group]]:
    """The two groups of each of the run's PAIRS whose cores the survey has."""
    row_of = {key: row for row, key in enumerate(survey.keys.tolist())}
    for pair in pairs.to_pylist():
        if pair["left"] in row_of and pair["right"] in row_of:
            left, right = (_branch(survey, row_of[pair[side]], pair[f"{side}_size"]) for side in SIDES)
            yield left, right


def _branch(survey: RunSurvey, row: int, most: int) -> Group:
    """The largest that holds the row and stands for at `most` so many mentions."""
    outline = int(survey.outline_of_row[row])
    nodes = survey.outlines[outline].nodes
    firsts = survey.rows[outline][0] + offsets(nodes["shown"] == 1)[:-1]
    fits = (nodes["size"] <= most) | (nodes["shown"] == 1)
    node = np.argmax((firsts <= row) & (row < firsts + nodes["shown"]) & fits)
    return Group(outline, int(firsts[node]), int(nodes["shown"][node]), min(int(nodes["size"][node]), most), row)
