"""Why two mentions are one entity, or why not. The shares add up to the score."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.hex_ids import as_ids
from coref_spark.rounds.pairs import pairs_of
from coref_spark.rounds.stored import StoredRun
from coref_spark.scoring.gain import FORBIDDEN
from coref_spark.uris import shown
from coref_spark.views.explain.explanation import Explanation, Rule, Share, Side
from coref_spark.views.explain.sample import Sample
from coref_spark.views.explain.shares import commonest_names, shares_of, with_evidence
from coref_spark.views.explain.trees import Trees, holding
from coref_spark.views.explain.verdict import behaviours, columns_across, constraints_across, notes, reason, tie_between
from coref_spark.views.scanning import having

__all__ = ["Explanation", "Meeting", "explain", "explain_meeting"]

MOST_MENTIONS = 4_000
"""A side with more mentions is scored on a sample of this many."""
NAMES_SHOWN = 5
_OVERRULED = abs(FORBIDDEN) / 1e6
"""A stored score beyond this comes from a hard constraint, and says nothing of the evidence."""


class Meeting(NamedTuple):
    """Two groups of mentions, and the node of the tree that joins them if there is one."""

    sides: list[np.ndarray]
    """The mention keys of each side."""
    sizes: list[int]
    """How many mentions each side stands for."""
    score: float | None = None
    """Infinite if `same` constraints, or a column that identifies, made the node."""
    node_id: str | None = None
    children: int = 2


def explain(stored: StoredRun, left: str, right: str) -> Explanation:
    """Score the two groups in which these mentions meet in the tree, or else their two entities."""
    keys = hash_strings(pa.array([left, right]))
    held = having(stored.table("assignments"), keys).collect()["mention_id"].to_pylist()
    if missing := [id_ for id_ in (left, right) if id_ not in held]:
        raise InputError(
            f'{shown(stored.run.uri)} has no mention_id "{missing[0]}". Ids are text, exactly as in the input; '
            "`coref-spark export` lists them."
        )
    if left == right:
        raise InputError(f'Both mention ids are "{left}". Give two different mentions.')
    subtrees = holding(stored, keys)
    meeting = _meeting(Trees.read(subtrees, stored.run.manifest["cut"]), keys)
    # Keys are hashes, so the least of them are a random sample.
    chosen = [
        np.append(key, np.sort(side[side != key])[: MOST_MENTIONS - 1])
        for side, key in zip(meeting.sides, keys, strict=True)
    ]
    sample = Sample.of(stored, np.concatenate(chosen), pairs_of(stored, stored.engine.distribute(subtrees)).collect())
    return explain_meeting(sample, np.split(np.arange(len(sample.rows)), [len(chosen[0])]), meeting)


def explain_meeting(sample: Sample, sides: list[np.ndarray], meeting: Meeting) -> Explanation:
    """The `sides` are rows of the sample, each with the mention that is asked about first."""
    stored, is_tied = sample.stored, meeting.score == math.inf
    rules, soft = constraints_across(sample.constraints, *meeting.sides)
    rules += columns_across(sample, meeting.sides, is_tied)
    if is_tied and not any(rule.decisive for rule in rules):
        rules.insert(0, tie_between(sample, *(sample.keys[rows[0]] for rows in sides)))
    sums = sample.sums(sides, meeting.sizes)
    shares = [Share("constraint", "soft", soft, [])] if soft else []
    shares += with_evidence(shares_of(sample.job, sums, 0, 1), sample, sums, sides)
    left, right = (_side(sample, rows, size) for rows, size in zip(sides, meeting.sizes, strict=True))
    found = Explanation(
        together=left.entity_id == right.entity_id,
        reason="",
        left=left,
        right=right,
        node_id=meeting.node_id,
        score=math.fsum(share.share for share in shares),
        shares=shares,
        stored_score=meeting.score if abs(meeting.score or 0) < _OVERRULED else None,
        probability=_probability(sample.pairs, meeting),
        threshold=stored.model.settings.selection.threshold,
        pair_score=math.fsum(share.share for share in shares_of(sample.job, sample.parts, sides[0][0], sides[1][0])),
        rules=rules,
        notes=[],
        behaviours={name: words for name, words in behaviours(stored).items() if name in {one.name for one in shares}},
    )
    found = replace(found, rules=_with_conflict(found))
    sampled = [len(rows) for rows, size in zip(sides, meeting.sizes, strict=True) if len(rows) < size]
    return replace(found, reason=reason(found, stored), notes=notes(found, stored, meeting.children, sampled))


def _meeting(trees: Trees, keys: np.ndarray) -> Meeting:
    paths = [trees.path_to(key) for key in keys]
    shared = len(np.intersect1d(paths[0], paths[1]))
    sides = [trees.keys(path[shared] if shared else trees.placed["entity"][path[-1]]) for path in paths]
    if not shared:
        return Meeting(sides, [*map(len, sides)])
    score = float(trees.nodes["score"][node := paths[0][shared - 1]])
    children = int(np.count_nonzero(trees.placed["parent"] == node)) if score < math.inf else 2
    return Meeting(sides, [*map(len, sides)], score, as_ids(trees.placed["id"][[node]], "n")[0].as_py(), children)


def _probability(pairs: pa.Table, meeting: Meeting) -> float | None:
    """What the run's PAIRS give the join of the two groups."""

    def stands_for(end: str, side: int) -> np.ndarray:
        return np.isin(pairs[end], meeting.sides[side]) & (values(pairs[f"{end}_size"]) == meeting.sizes[side])

    across = (stands_for("left", 0) & stands_for("right", 1)) | (stands_for("right", 0) & stands_for("left", 1))
    return max(values(pairs["probability"])[across].tolist(), default=None)


def _side(sample: Sample, rows: np.ndarray, size: int) -> Side:
    names = [name.text for name in commonest_names(sample, rows)[:NAMES_SHOWN]]
    (assigned,) = sample.assigned.select(["mention_id", "entity_id", "confidence"]).take(rows[:1]).to_pylist()
    return Side(**assigned, name=sample.rows["name"][rows[0]].as_py(), group_size=size, group_names=names)


def _with_conflict(found: Explanation) -> list[Rule]:
    """Mark soft constraints, or a conflict of names, as decisive if the verdict would change without them."""

    def decides(share: Share) -> bool:
        joins, joins_without = found.score > found.threshold, found.score - share.share > found.threshold
        return joins == found.together and joins_without != found.together

    soft = any(decides(share) for share in found.shares if share.kind == "constraint")
    rules = [replace(rule, decisive=soft) if rule.kind == "soft" else rule for rule in found.rules]
    for share in found.shares:
        if (share.kind, share.name) == ("name", "conflict"):
            rules.append(Rule("conflict", decides(share), f"Names conflict: {share.remark}."))
    return rules
