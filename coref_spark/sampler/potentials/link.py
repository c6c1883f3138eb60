"""The default potential: how well the two children of a node belong together."""

import numpy as np

from coref_spark.features.channels import AKIN, FIELD_CHANNEL
from coref_spark.kernels.compiler import inline, inner
from coref_spark.kernels.forest import COUNT, NORM
from coref_spark.sampler.terms import (
    BEST,
    COSINE,
    IN_DOCUMENT,
    LARGER,
    LINK,
    MEAN,
    PRESENT,
    ROOT,
    SMALLER,
    Scorer,
    position,
    term,
)  # fmt: skip

NEGLIGIBLE = 1e-6
"""Below this a dot product is rounding error, which a square root would magnify."""


@inner
def link_terms(scorer: Scorer, left: np.ndarray, right: np.ndarray, dots: np.ndarray, sign: float) -> float:
    """Score two nodes from their sums and their dot products.

    Context counts only as far as the names could be one entity's: co-authors share every word of a paper.
    """
    smaller, larger = min(left[COUNT, 0], right[COUNT, 0]), max(left[COUNT, 0], right[COUNT, 0])
    per_pair, score = 1 / (smaller * larger), term(scorer, LINK, 1.0, sign)
    together = _best(dots[scorer.shape.document], smaller) if scorer.shape.document else 0.0
    for channel in range(FIELD_CHANNEL + 1):
        if dots[channel] > NEGLIGIBLE:
            mean = dots[channel] * per_pair
            root = np.sqrt(mean)
            score += term(scorer, position(channel, MEAN), mean, sign)
            score += term(scorer, position(channel, ROOT), root, sign)
            score += term(scorer, position(channel, BEST), _best(dots[channel], smaller), sign)
            score += term(scorer, position(channel, IN_DOCUMENT), root * together, sign)
    if dots[AKIN] <= NEGLIGIBLE:
        return score
    akin = np.sqrt(dots[AKIN] * per_pair)
    score += term(scorer, SMALLER, akin * _doublings(smaller), sign) + term(
        scorer, LARGER, akin * _doublings(larger), sign
    )
    for channel in range(FIELD_CHANNEL + 1, scorer.shape.apart):
        pairs, dot = left[COUNT, channel] * right[COUNT, channel], dots[channel]
        if pairs > 0:
            share = term(scorer, position(channel, PRESENT), akin, sign)
            if dot > NEGLIGIBLE:
                mean, fewer = dot / pairs, min(left[COUNT, channel], right[COUNT, channel])
                cosine = dot / np.sqrt(left[NORM, channel] * right[NORM, channel])
                share += term(scorer, position(channel, MEAN), akin * mean, sign)
                share += term(scorer, position(channel, ROOT), akin * np.sqrt(mean), sign)
                share += term(scorer, position(channel, BEST), akin * _best(dot, fewer), sign)
                share += term(scorer, position(channel, COSINE), akin * cosine, sign)
            score += share
    return score


@inline
def _best(dot: float, smaller: float) -> float:
    """Near 1 if each mention on the smaller side has a match on the other, however many there do not match."""
    return max(dot, 0.0) / (max(dot, 0.0) + smaller / 2)


@inline
def _doublings(size: float) -> float:
    """Grows like the logarithm at first, and levels off, so that sizes never seen in training hold no surprise."""
    return 1 - 1 / np.sqrt(size)
