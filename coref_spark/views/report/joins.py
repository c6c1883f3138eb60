"""The joins that a run made or declined, each between two groups of mentions, in the words of `explain`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.columns.sides import SIDES
from coref_spark.kernels.parts import offsets
from coref_spark.views.explain import Meeting, explain_meeting
from coref_spark.views.explain.explanation import Share, rounded
from coref_spark.views.report.mentions import ShownMentions
from coref_spark.views.report.page import clip
from coref_spark.views.report.survey import Survey

_LONGEST_REMARK = 400


class Group(NamedTuple):
    """An entity or a branch of one, as `shown` rows of the sample that stand for `size` mentions."""

    outline: int
    first: int
    shown: int
    size: int
    core: int
    """The row of the mention that stands for the group."""

    def rows(self) -> np.ndarray:
        """The core first."""
        rows = np.arange(self.first, self.first + self.shown)
        return np.append(self.core, rows[rows != self.core])


Sides = tuple[Group, Group]


def whole_entity(survey: Survey, outline: int) -> Group:
    (shown, size, _, core), first = survey.outlines[outline].nodes[0].tolist(), int(survey.firsts[outline])
    return Group(outline, first, shown, size, first + core)


def made_in(survey: Survey, outline: int) -> Iterator[tuple[float, Sides]]:
    """Each branch of an entity's tree against the one before it under the same node, with that node's score."""
    # The nodes with children still to come: the score of each, where its rows end, and the child before.
    waiting: list[tuple[float, int, Group | None]] = []
    at = first = int(survey.firsts[outline])
    for shown, size, score, core in survey.outlines[outline].nodes.tolist():
        if waiting:
            (above, end, before), branch = waiting.pop(), Group(outline, at, shown, size, first + core)
            if before and np.isfinite(above):
                yield above, (before, branch)
            if at + shown < end:
                waiting.append((above, end, branch))
        if shown > 1:
            waiting.append((score, at + shown, None))
        at += shown == 1


def sides_of(survey: Survey, pairs: pa.Table) -> Iterator[Sides]:
    """The two groups of each of the run's PAIRS whose cores the survey has."""
    row_of = {key: row for row, key in enumerate(survey.keys.tolist())}
    for pair in pairs.to_pylist():
        if pair["left"] in row_of and pair["right"] in row_of:
            left, right = (_branch(survey, row_of[pair[side]], pair[f"{side}_size"]) for side in SIDES)
            yield left, right


def describe_join(survey: Survey, mentions: ShownMentions, sides: Sides) -> dict[str, Any]:
    rows, firsts = [side.rows() for side in sides], {side.first for side in sides}
    made = (score for score, own in made_in(survey, sides[0].outline) if {side.first for side in own} == firsts)
    meeting = Meeting([survey.keys[own] for own in rows], [side.size for side in sides], next(made, None))
    found = explain_meeting(survey.sample, rows, meeting)
    return {
        "sides": [_side(survey, side) for side in sides],
        "shares": _merged(found.shares, {column.name: header for column, header in mentions.headers.items()}),
        "reason": [found.reason, *(clip(remark, _LONGEST_REMARK) for remark in found.remarks())],
    }


def _branch(survey: Survey, row: int, most: int) -> Group:
    """The largest that holds the row and stands for at `most` so many mentions."""
    outline = int(survey.outline_of_row[row])
    nodes = survey.outlines[outline].nodes
    firsts = survey.firsts[outline] + offsets(nodes["shown"] == 1)[:-1]
    fits = (nodes["size"] <= most) | (nodes["shown"] == 1)
    node = np.argmax((firsts <= row) & (row < firsts + nodes["shown"]) & fits)
    return Group(outline, int(firsts[node]), int(nodes["shown"][node]), min(int(nodes["size"][node]), most), row)


def _side(survey: Survey, group: Group) -> dict[str, Any]:
    start = int(survey.firsts[group.outline])
    place = {"first": group.first - start, "shown": group.shown, "size": group.size, "core": group.core - start}
    return {"entity": survey.entity_ids[group.outline], **place}


def _merged(shares: list[Share], headers: dict[str, str | None]) -> list[tuple[str | None, float, str | None]]:
    """A title, a share and a remark: for all the names, for each field or kind of edge, and for the rest."""
    names = [share for share in shares if share.kind == "name"]
    related = "; ".join(f"{share.name.replace('_', ' ')}: {share.evidence[0]}" for share in names if share.evidence)
    merged = [("name", sum(share.share for share in names), related)] if names else []
    others = [share for share in shares if share.kind not in ("name", "structure")]
    merged += [(headers.get(share.name) or share.title, share.share, share.remark) for share in others]
    merged.sort(key=lambda share: -share[1])
    merged.append(("", sum(share.share for share in shares if share.kind == "structure"), ""))
    figures = zip(merged, rounded([share for _, share, _ in merged]), strict=True)
    return [(clip(title), share, clip(remark, _LONGEST_REMARK)) for (title, _, remark), share in figures]
