"""Entities that may not merge, but must meet for one to take the other's partner."""

import numpy as np

from coref_spark.kernels.compiler import inner
from coref_spark.kernels.forest import cell
from coref_spark.scoring.gain import Scorer, pair_gain
from coref_spark.scoring.gram import Gram

_LEAST_GAIN, _BELOW_ANY_MERGE = -3.0, -0.2


@inner
def challenge(gram: Gram, scorer: Scorer, one: int, other: int) -> float:
    """A stand-in for the score of two entities that may not merge. It rises with the gain that they would have.

    It is less than any merge, so a free partner comes first, and it is enough for them to travel.
    """
    dots, apart = gram.dots[cell(one, other)], scorer.shape.channels.apart
    clashes, dots[apart] = dots[apart], 0.0
    gain = pair_gain(gram, scorer, one, other)
    dots[apart] = clashes
    return _BELOW_ANY_MERGE / (1 + gain - _LEAST_GAIN) if gain > _LEAST_GAIN else -np.inf
