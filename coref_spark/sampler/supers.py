"""The level above the entities, sampled with the entities held fixed.

Entities that share a key are compared in panels of bounded size. Each draws a partner, and those that are linked
through their partners form a super-entity.
"""

import numpy as np

from coref_spark.evidence.channels import AKIN
from coref_spark.evidence.levels import add_values
from coref_spark.evidence.names.relations import add_names
from coref_spark.kernels.compiler import Record, inline, inner, kernel
from coref_spark.kernels.forest import cell
from coref_spark.kernels.hashing import combine
from coref_spark.kernels.parts import Parts
from coref_spark.kernels.rng import gumbel
from coref_spark.sampler.challenges import challenge
from coref_spark.scoring.gain import Scorer, pair_gain
from coref_spark.scoring.gram import Gram, add_bags, add_within, clear, new_gram

HUBS = 4
LEAST_AKIN = 0.15
CANDIDATE = np.dtype([("id", "i8"), ("size", "i8"), ("pending", "?"), ("passive", "?"), ("searching", "?")], align=True)
"""Two entities are compared if either is pending, unless both are passive. Their names must be akin, unless one is
`searching` among its own nearest neighbours."""
CHOICE = np.dtype([("partner", "i8"), ("score", "f8"), ("rival", "f8")])
"""The partner drawn, their score, and the best score with an entity that is no smaller."""


@kernel
def make_panels(
    candidates: np.ndarray, rows: np.ndarray, group_starts: np.ndarray, width: int
) -> tuple[np.ndarray, ...]:
    """Cut each run of `rows` into overlapping windows, each joined by the run's largest entities."""
    members, starts = np.empty(3 * len(rows) + 1, np.int64), np.zeros(len(rows) + 1, np.int64)
    hubs, used, count = np.empty(HUBS, np.int64), 0, 0
    for group in range(len(group_starts) - 1):
        run = rows[group_starts[group] : group_starts[group + 1]]
        extra = _find_hubs(candidates, run, hubs) if len(run) > width else 0
        for first in range(0, max(len(run) - width // 4, 1), width - width // 4):
            for at in hubs[:extra]:
                members[used], used = run[at], used + (not first <= at < first + width)
            for row in run[first : first + width]:
                members[used], used = row, used + 1
            pending = active = False
            for row in members[starts[count] : used]:
                pending, active = pending or candidates[row].pending, active or not candidates[row].passive
            if pending and active and used - starts[count] > 1:
                starts[count + 1], count = used, count + 1
            used = starts[count]
    return members[:used], starts[: count + 1]


@inline
def _find_hubs(candidates: np.ndarray, run: np.ndarray, hubs: np.ndarray) -> int:
    for place in range(HUBS):
        best = -1
        for at in range(len(run)):
            standing, taken = candidates[run[at]].size + (0 if candidates[run[at]].passive else 1 << 40), False
            for hub in hubs[:place]:
                taken |= hub == at
            if standing > best and not taken:
                best, hubs[place] = standing, at
    return HUBS


@inner
def fill_panel(
    gram: Gram, parts: Parts, candidates: np.ndarray, rows: np.ndarray, scorer: Scorer, scratch: np.ndarray
) -> None:
    """As `gram.fill`, but names come first, and only entities that are then `compared` have their bags measured."""
    clear(gram, len(rows))
    wanted, members, groups, count = scratch[0], scratch[1], scratch[2], 0
    for one in range(len(rows)):
        wanted[one] = False
        for other in range(one):
            left, right, dots = candidates[rows[one]], candidates[rows[other]], gram.dots[cell(one, other)]
            if _eligible(left, right):
                add_names(parts, rows[one], rows[other], dots)
                if compared(left, right, dots, scorer):
                    wanted[one] = wanted[other] = True
                    add_values(parts, rows[one], rows[other], gram.channels, dots)
    for one in range(len(rows)):
        members[count], groups[count], count = rows[one], one, count + wanted[one]
        if wanted[one]:
            add_within(parts, rows[one], rows[one], gram.channels, gram.dots[cell(one, one)])
    add_bags(gram, parts, members[:count], groups)


@inline
def compared(one: Record, other: Record, dots: np.ndarray, scorer: Scorer) -> bool:
    akin = dots[AKIN] >= LEAST_AKIN * min(one.size, other.size) or one.searching or other.searching
    return _eligible(one, other) and (akin or scorer.shape.bonus > 0 or not scorer.shape.binary)


@inline
def _eligible(one: Record, other: Record) -> bool:
    return (one.pending or other.pending) and not (one.passive and other.passive) and one.id != other.id


@kernel
def choose_partners(
    parts: Parts,
    candidates: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    scorer: Scorer,
    temperature: float,
    seed: int,
) -> np.ndarray:
    """Draw each candidate's partner from its panels. A pair has the same noise wherever it is compared."""
    gram = new_gram(parts, members, starts, scorer.shape.channels)
    choices, rng = np.zeros(len(candidates), CHOICE), np.zeros(1, np.int64)
    scratch = np.empty((3, len(gram.sums)), np.int64)
    for row in range(len(choices)):
        choices[row].score = choices[row].rival = -np.inf
    for panel in range(len(starts) - 1):
        rows = members[starts[panel] : starts[panel + 1]]
        fill_panel(gram, parts, candidates, rows, scorer, scratch)
        for one in range(len(rows)):
            for other in range(one):
                left, right = candidates[rows[one]], candidates[rows[other]]
                if compared(left, right, gram.dots[cell(one, other)], scorer):
                    score = pair_gain(gram, scorer, one, other)
                    rng[0] = combine(seed, left.id ^ right.id)
                    drawn = score + temperature * gumbel(rng)
                    if gram.dots[cell(one, other), gram.channels.apart] > 0.5 and left.size + right.size > 2:
                        drawn = challenge(gram, scorer, one, other)
                    _consider(choices[rows[one]], right.id, drawn, score if right.size >= left.size else -np.inf)
                    _consider(choices[rows[other]], left.id, drawn, score if left.size >= right.size else -np.inf)
    return choices


@inline
def _consider(choice: Record, partner: int, score: float, rival: float) -> None:
    choice.rival = max(choice.rival, rival)
    if score > choice.score:
        choice.partner, choice.score = partner, score
