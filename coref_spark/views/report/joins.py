"""The joins that a run made or declined, each between two groups of mentions."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from coref_spark.kernels.parts import Parts
from coref_spark.views.explain.explanation import Share
from coref_spark.views.explain.shares import shares_of, with_evidence
from coref_spark.views.report.page import clip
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


def describe_join(survey: RunSurvey, sides: tuple[Group, Group], worded: bool = False) -> dict[str, Any]:
    """A join as the page shows it. With `worded`, every share lists the words behind it."""
    sums = sums_of(survey, sides)
    shares = shares_of(survey.sample.job, sums, 0, 1)
    wanted = [share for share in shares if worded or share.name in _compared_in_levels(survey)]
    described = with_evidence(wanted, survey.sample, sums, [side.rows for side in sides]) if wanted else []
    shares = described + [share for share in shares if share not in wanted]
    return {"sides": [_side(survey, side) for side in sides], "shares": _merged(shares, worded)}


def _compared_in_levels(survey: RunSurvey) -> set[str]:
    return {field.column.name for field in survey.sample.job.layout.fields if field.kind == "value" and field.column}


def _side(survey: RunSurvey, group: Group) -> dict[str, Any]:
    start = int(survey.rows[group.outline][0])
    place = {"first": group.first - start, "shown": group.shown, "size": group.size, "core": group.core - start}
    return {"entity": survey.entity_ids[group.outline], **place}


def _merged(shares: list[Share], worded: bool) -> list[tuple[str | None, float, str | None]]:
    """A title, a share and a remark or level: for all the names, for each field or kind of edge, and for the rest."""
    names = [share for share in shares if share.kind == "name"]
    spellings = "; ".join(dict.fromkeys(text for share in names for text in share.evidence))
    merged = [("name", sum(share.share for share in names), spellings)] if names else []
    others = [share for share in shares if share.kind in ("field", "graph")]
    merged += [(share.name, share.share, share.remark if worded else share.level) for share in others]
    merged.sort(key=lambda share: -share[1])
    rest = sum(share.share for share in shares if share.kind not in ("name", "field", "graph"))
    return [(clip(title), round(share, 2), clip(remark)) for title, share, remark in [*merged, ("", rest, "")]]
