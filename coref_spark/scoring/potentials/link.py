"""The default potential: how well the two children of a node belong together."""

import numpy as np

from coref_spark.evidence.channels import AKIN, CROWD, CROWD_UNIT, FIELD_CHANNEL, IDENTICAL, IDENTICAL_COMMON, RESPELLED
from coref_spark.kernels.compiler import inline, inner
from coref_spark.kernels.forest import COUNT, NORM
from coref_spark.scoring.terms import BY_CHANCE, PER_CHANNEL, POTENTIALS, STRUCTURE, Scorer, position, term

LINK, SMALLER, LARGER, CROWDING = map(STRUCTURE.index, POTENTIALS["link"].structure)
MEAN, ROOT, BEST, IN_DOCUMENT, SIZED, ATTRACTED = map(PER_CHANNEL.index, POTENTIALS["link"].names)
_, LIFT, _, COSINE, PRESENT, ESTRANGED, VARIANT = map(PER_CHANNEL.index, POTENTIALS["link"].fields)
NEGLIGIBLE = 1e-6
"""Below this a dot product is rounding error, which a square root would magnify."""


@inner
def link_terms(scorer: Scorer, left: np.ndarray, right: np.ndarray, dots: np.ndarray, sign: float) -> float:
    """Score two nodes from their sums and their dot products.

    Context counts only as far as the names could be one entity's: co-authors share every word of a paper.
    """
    smaller, larger = min(left[COUNT, 0], right[COUNT, 0]), max(left[COUNT, 0], right[COUNT, 0])
    per_pair, score = 1 / (smaller * larger), term(scorer, LINK, 1.0, sign)
    grown, established = _doublings(smaller), _doublings(larger)
    together = _best(dots[scorer.shape.document], smaller) if scorer.shape.document else 0.0
    for channel in range(FIELD_CHANNEL + 1):
        if dots[channel] > NEGLIGIBLE:
            mean = dots[channel] * per_pair
            root = np.sqrt(mean)
            score += term(scorer, position(channel, MEAN), mean, sign)
            score += term(scorer, position(channel, ROOT), root, sign)
            score += term(scorer, position(channel, BEST), _best(dots[channel], smaller), sign)
            score += term(scorer, position(channel, IN_DOCUMENT), root * together, sign)
            score += term(scorer, position(channel, SIZED), root * grown, sign)
            score += term(scorer, position(channel, ATTRACTED), root * established, sign)
    if dots[AKIN] <= NEGLIGIBLE:
        return score
    akin = np.sqrt(dots[AKIN] * per_pair)
    variant = akin - np.sqrt(max(dots[IDENTICAL] + dots[IDENTICAL_COMMON] + dots[RESPELLED], 0.0) * per_pair)
    score += term(scorer, SMALLER, akin * grown, sign) + term(scorer, LARGER, akin * established, sign)
    others = CROWD_UNIT * dots[CROWD] / dots[AKIN] - np.log(smaller + larger)
    score += term(scorer, CROWDING, akin * max(others, 0.0) / 2, sign)
    for channel in range(FIELD_CHANNEL + 1, scorer.shape.apart):
        if left[COUNT, channel] * right[COUNT, channel] > 0:
            by_chance = scorer.weights[position(channel, BY_CHANCE)] * left[COUNT, channel] * right[COUNT, channel]
            unlike = by_chance / (by_chance + max(dots[channel], 0.0))
            score += term(scorer, position(channel, PRESENT), akin, sign)
            score += term(scorer, position(channel, ESTRANGED), akin * grown * unlike, sign)
            if dots[channel] > NEGLIGIBLE:
                score += _field_terms(scorer, channel, left, right, dots[channel], (akin, variant), sign)
    return score


@inline
def _field_terms(
    scorer: Scorer,
    channel: int,
    left: np.ndarray,
    right: np.ndarray,
    dot: float,
    gates: tuple[float, float],
    sign: float,
) -> float:
    """Sums of many bags all come to resemble the corpus, so whatever grows with size is taken net of chance."""
    (akin, variant), chance = gates, scorer.weights[position(channel, BY_CHANCE)]
    one, other = left[COUNT, channel], right[COUNT, channel]
    mean, excess = dot / (one * other), dot - chance * one * other
    score = term(scorer, position(channel, ROOT), akin * np.sqrt(mean), sign)
    score += term(scorer, position(channel, LIFT), akin * np.log(1 + mean / chance) / 4, sign)
    if excess > 0:
        norms = _net_norm(left[NORM, channel], one, chance) * _net_norm(right[NORM, channel], other, chance)
        cosine = min(excess / np.sqrt(norms), 1.0)
        score += term(scorer, position(channel, BEST), akin * _best(excess, min(one, other)), sign)
        score += term(scorer, position(channel, COSINE), akin * cosine, sign)
        score += term(scorer, position(channel, VARIANT), variant * cosine, sign)
    return score


@inline
def _net_norm(norm: float, count: float, chance: float) -> float:
    return max(norm - chance * count * count, norm / 4)


@inline
def _best(dot: float, smaller: float) -> float:
    """Near 1 if each mention on the smaller side has a match on the other, however many there do not match."""
    return max(dot, 0.0) / (max(dot, 0.0) + smaller / 2)


@inline
def _doublings(size: float) -> float:
    """Grows like the logarithm at first, and levels off, so that sizes never seen in training hold no surprise."""
    return 1 - 1 / np.sqrt(size)
