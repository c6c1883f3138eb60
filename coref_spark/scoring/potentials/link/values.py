"""The features of a field whose values are compared in levels, over every pair of mentions across the two sides."""

import numpy as np

from coref_spark.evidence.channels import SIMILAR, SPECIFICITY, SURPRISAL, TYPO, VARIANT
from coref_spark.kernels.compiler import inline
from coref_spark.kernels.forest import COUNT
from coref_spark.scoring.features import emit
from coref_spark.scoring.potentials.link.sides import Sides, coherence, matched

VALUE_FEATURES = (
    *(
        "equal",
        "surprisal",
        "specificity",
        "typo",
        "other_form",
        "similar",
        "matched",
        "rare_if_compatible",
        "close",
        "loose",
    ),
    *("different", "unmatched", "contradicted", "different_if_compatible", "unequal"),
)
_EQUAL, _SURPRISAL, _SPECIFICITY, _TYPO, _OTHER_FORM, _SIMILAR, _MATCHED, _RARE_IF_COMPATIBLE, _CLOSE, _LOOSE = range(
    10
)
_DIFFERENT, _UNMATCHED, _CONTRADICTED, _DIFFERENT_IF_COMPATIBLE, _UNEQUAL = range(10, len(VALUE_FEATURES))
_ROUNDING = 1e-5


@inline
def value_features(
    features: np.ndarray,
    count: int,
    at: int,
    sides: Sides,
    left: np.ndarray,
    right: np.ndarray,
    dots: np.ndarray,
    channel: int,
    levels: int,
) -> int:
    """`close` and `loose` count their own levels alone, so that an equal value can be worth just its rarity."""
    one, other = left[COUNT, channel], right[COUNT, channel]
    per_pair = 1 / (one * other)
    equal = _share(dots[channel] * per_pair)
    typo = _share(equal + dots[levels + TYPO] * per_pair)
    other_form = _share(equal + dots[levels + VARIANT] * per_pair)
    similar = _share(typo + other_form - equal + dots[levels + SIMILAR] * per_pair)
    if equal:
        surprisal = dots[levels + SURPRISAL] * per_pair
        count = emit(features, count, at + _EQUAL, equal)
        count = emit(features, count, at + _SURPRISAL, surprisal)
        count = emit(features, count, at + _SPECIFICITY, dots[levels + SPECIFICITY] * per_pair)
        count = emit(features, count, at + _MATCHED, matched(dots[levels + SURPRISAL], min(one, other)))
        count = emit(features, count, at + _RARE_IF_COMPATIBLE, sides.compatible * surprisal)
    count = emit(features, count, at + _TYPO, typo)
    count = emit(features, count, at + _OTHER_FORM, other_form)
    count = emit(features, count, at + _SIMILAR, similar)
    count = emit(features, count, at + _CLOSE, _share(typo + other_form - 2 * equal))
    count = emit(features, count, at + _LOOSE, _share(dots[levels + SIMILAR] * per_pair))
    different, settled = _share(1 - similar), (coherence(left, channel) + coherence(right, channel)) / 2
    count = emit(features, count, at + _DIFFERENT, different)
    count = emit(features, count, at + _UNMATCHED, different * max(1 - similar * max(one, other), 0.0))
    count = emit(features, count, at + _CONTRADICTED, _share(1 - equal) * settled)
    count = emit(features, count, at + _UNEQUAL, _share(1 - equal))
    return emit(features, count, at + _DIFFERENT_IF_COMPATIBLE, sides.compatible * different)


@inline
def _share(value: float) -> float:
    return min(value, 1.0) if value > _ROUNDING else 0.0
