"""Singh's potentials: an affinity, cosine less a bias, for two mentions in one entity, and its negative for two apart.

Up to a constant their sum is twice the affinities, and the cosines within a group add up to its squared norm.
"""

import numpy as np

from coref_spark.evidence.channels import FIELD_CHANNEL
from coref_spark.kernels.compiler import inner
from coref_spark.scoring.terms import PER_CHANNEL, STRUCTURE, Scorer, position, term

PAIRS, AFFINITY = STRUCTURE.index("pairs"), PER_CHANNEL.index("affinity")


@inner
def pairwise_terms(scorer: Scorer, dots: np.ndarray, pairs: float, scale: float, sign: float) -> float:
    """`scale` times the affinities of `pairs` pairs, whose cosines add up to `dots`."""
    score = term(scorer, PAIRS, scale * pairs, sign)
    for channel in range(FIELD_CHANNEL + 1, scorer.shape.apart):
        score += term(scorer, position(channel, AFFINITY), scale * dots[channel], sign)
    return score
