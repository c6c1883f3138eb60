"""The thesis's pairwise potential: the cosine between a child and the rest of its parent."""

import numpy as np

from coref_spark.evidence.channels import FIELD_CHANNEL
from coref_spark.kernels.compiler import inline, inner
from coref_spark.kernels.forest import COUNT, NORM
from coref_spark.scoring.terms import PER_CHANNEL, Scorer, position, term

EDGE = PER_CHANNEL.index("edge")


@inner
def edge_terms(scorer: Scorer, child: np.ndarray, parent: np.ndarray, with_parent: np.ndarray, sign: float) -> float:
    score = 0.0
    for channel in range(FIELD_CHANNEL + 1, scorer.shape.apart):
        norm = child[NORM, channel]
        rest = parent[NORM, channel] - 2 * with_parent[channel] + norm
        if 0 < child[COUNT, channel] < parent[COUNT, channel] and norm * rest > 0:
            score += term(scorer, position(channel, EDGE), (with_parent[channel] - norm) / np.sqrt(norm * rest), sign)
    return score


@inline
def sibling_terms(scorer: Scorer, left: np.ndarray, right: np.ndarray, dots: np.ndarray, sign: float) -> float:
    """Both edges of a node with two children, each of which is the rest of the other's parent."""
    score = 0.0
    for channel in range(FIELD_CHANNEL + 1, scorer.shape.apart):
        if dots[channel]:
            cosine = dots[channel] / np.sqrt(left[NORM, channel] * right[NORM, channel])
            score += term(scorer, position(channel, EDGE), 2 * cosine, sign)
    return score
