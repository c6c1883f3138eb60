"""Why two mentions are one entity, or why not. The shares add up to the score."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Engine
from coref_spark.errors import InputError
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.hex_ids import as_ids
from coref_spark.rounds.pairs import pairs_of
from coref_spark.rounds.stored import StoredRun
from coref_spark.scoring.gain import FORBIDDEN
from coref_spark.store import RunFolder
from coref_spark.uris import shown
from coref_spark.views.explain.explanation import Explanation, Rule, Share, Side
from coref_spark.views.explain.finding import Trees, having, holding, probability_across
from coref_spark.views.explain.rules import columns_across, constraints_across, tie_between
from coref_spark.views.explain.sample import ExplainedRows
from coref_spark.views.explain.shares import commonest_names, shares_of, with_evidence
from coref_spark.views.explain.verdict import behaviours, notes, reason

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
    node_id: str | None = None
    score: float | None = None
    children: int = 2
    tied: bool = False
    """Whether `same` constraints, or a column that identifies, made the node."""
    probability: float | None = None


def explain(engine: Engine, run: RunFolder, left: str, right: str) -> Explanation:
    """Score the two groups in which these mentions meet in the tree, or else their two entities."""
    stored, ids = StoredRun.open(engine, run), [str(left), str(right)]
    keys, constraints = hash_strings(pa.array(ids)), Constraints.stored(stored.table("constraints"))
    assigned = _assignments(stored, ids, keys)
    subtrees = holding(stored, keys)
    meeting = _meeting(Trees.read(subtrees, run.manifest["cut"]), keys)
    pairs = pairs_of(stored, engine.distribute(subtrees)).collect()
    meeting = meeting._replace(probability=probability_across(pairs, meeting.sides, meeting.sizes))
    chosen = [_sampled(side, key) for side, key in zip(meeting.sides, keys, strict=True)]
    sample = ExplainedRows.of(stored, np.concatenate(chosen))
    sides = np.split(np.arange(len(sample.rows)), [len(chosen[0])])
    rules, soft = constraints_across(constraints, *meeting.sides)
    rules += columns_across(stored, meeting.sides[0], meeting.sides[1], meeting.tied)
    if meeting.tied and not any(rule.decisive for rule in rules):
        rules.insert(0, tie_between(stored, constraints, *keys))
    return explain_meeting(stored, sample, sides, assigned, meeting, rules, soft)


def explain_meeting(
    stored: StoredRun,
    sample: ExplainedRows,
    sides: list[np.ndarray],
    assigned: list[dict[str, Any]],
    meeting: Meeting,
    rules: list[Rule],
    soft: float,
) -> Explanation:
    """The `sides` are rows of the sample. The first of each is the mention whose row of `assignments` is given."""
    sums = sample.sums(sides, meeting.sizes, whole=True)
    shares = [Share("constraint", "soft", soft, [])] if soft else []
    shares += with_evidence(shares_of(sample.job, sums, 0, 1), sample, sums, sides)
    found = Explanation(
        together=assigned[0]["entity_id"] == assigned[1]["entity_id"],
        reason="",
        left=_side(sample, sides[0], assigned[0], meeting.sizes[0]),
        right=_side(sample, sides[1], assigned[1], meeting.sizes[1]),
        node_id=meeting.node_id,
        score=math.fsum(share.share for share in shares),
        shares=shares,
        stored_score=meeting.score,
        probability=meeting.probability,
        threshold=stored.model.settings.selection.threshold,
        pair_score=math.fsum(share.share for share in shares_of(sample.job, sample.parts, sides[0][0], sides[1][0])),
        rules=rules,
        notes=[],
        behaviours={name: words for name, words in behaviours(stored).items() if name in {one.name for one in shares}},
    )
    found = replace(found, rules=_with_conflict(found))
    sampled = [len(rows) for rows, size in zip(sides, meeting.sizes, strict=True) if len(rows) < size]
    return replace(found, reason=reason(found, stored), notes=notes(found, stored, meeting.children, sampled))


def _assignments(stored: StoredRun, ids: list[str], keys: np.ndarray) -> list[dict[str, Any]]:
    found = having(stored.table("assignments"), "mention_id", keys).collect()
    rows = {row["mention_id"]: row for row in found.to_pylist()}
    if missing := [name for name in ids if name not in rows]:
        raise InputError(
            f'{shown(stored.run.uri)} has no mention_id "{missing[0]}". Ids are text, exactly as in the input; '
            "`coref-spark export` lists them."
        )
    if ids[0] == ids[1]:
        raise InputError(f'Both mention ids are "{ids[0]}". Give two different mentions.')
    return [rows[name] for name in ids]


def _meeting(trees: Trees, keys: np.ndarray) -> Meeting:
    paths = [trees.path_to(trees.leaf(key)) for key in keys]
    shared = len(np.intersect1d(paths[0], paths[1]))
    if not shared:
        sides = [trees.keys(trees.placed["entity"][path[-1]]) for path in paths]
        return Meeting(sides, [len(side) for side in sides])
    node, sides = paths[0][shared - 1], [trees.keys(path[shared]) for path in paths]
    score = float(trees.nodes["score"][node])
    return Meeting(
        sides=sides,
        sizes=[len(side) for side in sides],
        node_id=as_ids(trees.placed["id"][[node]], "n")[0].as_py(),
        score=score if abs(score) < _OVERRULED else None,
        children=int(np.count_nonzero(trees.placed["parent"] == node)) if score < math.inf else 2,
        tied=score == math.inf,
    )


def _sampled(side: np.ndarray, first: int) -> np.ndarray:
    """Keys are hashes, so the least of them are a random sample. The mention that was asked about comes first."""
    return np.concatenate([[first], np.sort(side[side != first])[: MOST_MENTIONS - 1]])


def _side(sample: ExplainedRows, rows: np.ndarray, assigned: dict[str, Any], size: int) -> Side:
    return Side(
        mention_id=assigned["mention_id"],
        name=sample.rows["name"][rows[0]].as_py(),
        entity_id=assigned["entity_id"],
        confidence=assigned["confidence"],
        group_size=size,
        group_names=[name.text for name in commonest_names(sample, rows)[:NAMES_SHOWN]],
    )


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
