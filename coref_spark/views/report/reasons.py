"""Why a join was made or declined, in the words and figures of `explain`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from coref_spark.constraints.pairs import Constraints
from coref_spark.views.explain import Meeting, explain_meeting
from coref_spark.views.explain.explanation import Rule, Share
from coref_spark.views.explain.finding import probability_across
from coref_spark.views.explain.rules import constraints_across
from coref_spark.views.report.joins import Group, made_in
from coref_spark.views.report.mentions import ShownMentions
from coref_spark.views.report.page import clip
from coref_spark.views.report.survey import RunSurvey

_LONGEST_REMARK = 400


def describe_join(
    survey: RunSurvey,
    mentions: ShownMentions,
    sides: tuple[Group, Group],
    constraints: Constraints,
    rules: Sequence[Rule] = (),
) -> dict[str, Any]:
    """`rules` are those of columns that lie across the two sides."""
    rows = [np.concatenate([[side.core], side.rows[side.rows != side.core]]) for side in sides]
    firsts, made = {side.first for side in sides}, made_in(survey, sides[0].outline)
    stored_score = next((join.score for join in made if {side.first for side in join.sides} == firsts), None)
    keys, sizes = [survey.keys[own] for own in rows], [side.size for side in sides]
    meeting = Meeting(keys, sizes, score=stored_score, probability=probability_across(survey.pairs, keys, sizes))
    said, soft = constraints_across(constraints, *meeting.sides)
    assigned = survey.assigned.take([side.core for side in sides]).to_pylist()
    found = explain_meeting(survey.stored, survey.sample, rows, assigned, meeting, [*said, *rules], soft)
    headers = {column.name: header for column, (header, _) in zip(mentions.sources, mentions.columns, strict=True)}
    return {
        "sides": [_side(survey, side) for side in sides],
        "shares": _merged(found.shares, headers),
        "reason": [found.reason, *(clip(remark, _LONGEST_REMARK) for remark in found.remarks())],
    }


def _side(survey: RunSurvey, group: Group) -> dict[str, Any]:
    start = int(survey.rows[group.outline][0])
    place = {"first": group.first - start, "shown": group.shown, "size": group.size, "core": group.core - start}
    return {"entity": survey.entity_ids[group.outline], **place}


def _merged(shares: list[Share], headers: dict[str, str | None]) -> list[tuple[str | None, float, str | None]]:
    """A title, a share and a remark: for all the names, for each field or kind of edge, and for the rest.

    They are rounded as running totals, so that they add up to the score as it is shown.
    """
    names = [share for share in shares if share.kind == "name"]
    related = "; ".join(f"{share.name.replace('_', ' ')}: {share.evidence[0]}" for share in names if share.evidence)
    merged = [("name", sum(share.share for share in names), related)] if names else []
    others = [share for share in shares if share.kind not in ("name", "structure")]
    merged += [(headers.get(share.name) or share.title, share.share, share.remark) for share in others]
    merged.sort(key=lambda share: -share[1])
    merged.append(("", sum(share.share for share in shares if share.kind == "structure"), ""))
    rounded = np.diff(np.cumsum([share for _, share, _ in merged]).round(2), prepend=0).round(2).tolist()
    return [
        (clip(title), share, clip(remark, _LONGEST_REMARK))
        for (title, _, remark), share in zip(merged, rounded, strict=True)
    ]
