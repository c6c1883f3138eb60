"""The features of a field whose mentions are bags of tokens.

Some count whatever the names are. Others are multiplied by how compatible the names are, since co-authors share every
word of a paper. Which of the two matter is learned.
"""

import numpy as np

from coref_spark.kernels.compiler import inline
from coref_spark.kernels.forest import COUNT, NORM
from coref_spark.scoring.features import NEGLIGIBLE, emit
from coref_spark.scoring.potentials.link.sides import Sides, coherence, matched

BAG_FEATURES = (
    *("root", "lift", "best", "cosine", "present", "no_overlap_by_size", "variant"),
    *("filled", "similarity", "similarity_root", "similarity_high", "net_cosine", "shortfall"),
)
_ROOT, _LIFT, _BEST, _COSINE, _PRESENT, _NO_OVERLAP, _VARIANT = range(7)
_FILLED, _SIMILARITY, _SIMILARITY_ROOT, _SIMILARITY_HIGH, _NET_COSINE, _SHORTFALL = range(7, len(BAG_FEATURES))


@inline
def bag_features(
    features: np.ndarray,
    count: int,
    at: int,
    sides: Sides,
    left: np.ndarray,
    right: np.ndarray,
    dot: float,
    channel: int,
    chance: float,
) -> int:
    """Sums of many bags all come to resemble the corpus, so whatever grows with size is taken net of chance."""
    one, other, compatible = left[COUNT, channel], right[COUNT, channel], sides.compatible
    mean = dot / (one * other) if dot > NEGLIGIBLE else 0.0
    root, within = np.sqrt(mean), max(coherence(left, channel), coherence(right, channel))
    count = emit(features, count, at + _FILLED, 1.0)
    count = emit(features, count, at + _PRESENT, compatible)
    count = emit(features, count, at + _NO_OVERLAP, compatible * sides.smaller_scaled * chance / (chance + mean))
    count = emit(features, count, at + _SHORTFALL, max(np.sqrt(within) - root, 0.0) if within > 1e-4 else 0.0)
    if not mean:
        return count
    count = emit(features, count, at + _SIMILARITY, min(mean, 1.0))
    count = emit(features, count, at + _SIMILARITY_ROOT, min(root, 1.0))
    count = emit(features, count, at + _SIMILARITY_HIGH, min(max(mean - 0.6, 0.0) * 2.5, 1.0))
    if compatible:
        count = emit(features, count, at + _ROOT, compatible * root)
        count = emit(features, count, at + _LIFT, compatible * np.log(1 + mean / chance) / 4)
    excess = dot - chance * one * other
    if excess > 0:
        norms = _net_norm(left[NORM, channel], one, chance) * _net_norm(right[NORM, channel], other, chance)
        cosine = min(excess / np.sqrt(norms), 1.0) if norms > 0 else 1.0
        count = emit(features, count, at + _NET_COSINE, cosine)
        count = emit(features, count, at + _BEST, compatible * matched(excess, min(one, other)))
        count = emit(features, count, at + _COSINE, compatible * cosine)
        count = emit(features, count, at + _VARIANT, sides.variant * cosine)
    return count


@inline
def _net_norm(norm: float, count: float, chance: float) -> float:
    return max(norm - chance * count * count, norm / 4)
