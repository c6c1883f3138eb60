"""The default potential: how well the two children of a node belong together. The network reads its features."""

import numpy as np

from coref_spark.evidence.channels import (
    COMPATIBLE,
    CROWD,
    CROWD_UNIT,
    EXCESS_CROWD,
    IDENTICAL,
    IDENTICAL_COMMON,
    LEGAL_FORM,
    RESPELLED,
    levels_of,
)
from coref_spark.kernels.compiler import inline, inner
from coref_spark.kernels.forest import COUNT, NORM
from coref_spark.scoring.features import NEGLIGIBLE, FeatureSpec, Potential, emit
from coref_spark.scoring.potentials.link.bags import BAG_FEATURES, bag_features
from coref_spark.scoring.potentials.link.sides import Sides, matched, scaled_size
from coref_spark.scoring.potentials.link.values import VALUE_FEATURES, value_features

SHARED = (
    "link",
    "smaller",
    "larger",
    "crowding",
    "smaller_size",
    "larger_size",
    "log_size",
    "name_variety",
    "overcrowding",
)
NAME_FEATURES = ("mean", "root", "best", "in_document", "match_by_smaller_size", "match_by_larger_size")
_LINK, _SMALLER, _LARGER, _CROWDING, _SMALLER_SIZE, _LARGER_SIZE, _LOG_SIZE, _NAME_VARIETY, _OVERCROWDING = range(
    len(SHARED)
)
_MEAN, _ROOT, _BEST, _IN_DOCUMENT, _BY_SMALLER, _BY_LARGER = range(len(NAME_FEATURES))
_SHARED, _WIDTH = len(SHARED), max(len(NAME_FEATURES), len(BAG_FEATURES), len(VALUE_FEATURES))


@inner
def _merge(
    features: np.ndarray,
    count: int,
    start: int,
    spec: FeatureSpec,
    left: np.ndarray,
    right: np.ndarray,
    dots: np.ndarray,
) -> int:
    channels, first = spec.channels, start + _SHARED
    sides = _sides(left[COUNT, 0], right[COUNT, 0], dots)
    count = _size_features(features, count, start, sides, left, right, dots)
    together = matched(dots[channels.document], sides.smaller) if channels.document else 0.0
    for channel in range(channels.names.start, channels.names.stop):
        if dots[channel] > NEGLIGIBLE:
            count = _name_features(features, count, first + channel * _WIDTH, sides, dots[channel], together)
    for channel in range(channels.values.start, channels.values.stop):
        if left[COUNT, channel] * right[COUNT, channel] > 0:
            at, levels = first + channel * _WIDTH, levels_of(channels, channel)
            count = value_features(features, count, at, sides, left, right, dots, channel, levels)
    for channel in range(channels.bags.start, channels.bags.stop):
        if left[COUNT, channel] * right[COUNT, channel] > 0:
            at, chance = first + channel * _WIDTH, spec.chances[channel]
            count = bag_features(features, count, at, sides, left, right, dots[channel], channel, chance)
    return count


@inline
def _sides(one: float, other: float, dots: np.ndarray) -> Sides:
    smaller, larger = min(one, other), max(one, other)
    alike = max(dots[IDENTICAL] + dots[IDENTICAL_COMMON] + dots[RESPELLED] + dots[LEGAL_FORM], 0.0)
    compatible = np.sqrt(dots[COMPATIBLE] / (one * other)) if dots[COMPATIBLE] > NEGLIGIBLE else 0.0
    variant = max(compatible - np.sqrt(alike / (one * other)), 0.0) if alike > NEGLIGIBLE else compatible
    return Sides(smaller, larger, scaled_size(smaller), scaled_size(larger), compatible, variant)


@inline
def _size_features(
    features: np.ndarray, count: int, start: int, sides: Sides, left: np.ndarray, right: np.ndarray, dots: np.ndarray
) -> int:
    count = emit(features, count, start + _LINK, 1.0)
    count = emit(features, count, start + _SMALLER_SIZE, sides.smaller_scaled)
    count = emit(features, count, start + _LARGER_SIZE, sides.larger_scaled)
    count = emit(features, count, start + _LOG_SIZE, np.log(min(sides.larger, 300.0)) / 4)
    count = emit(features, count, start + _NAME_VARIETY, (_name_variety(left) + _name_variety(right)) / 2)
    if sides.compatible:
        others = CROWD_UNIT * dots[CROWD] / dots[COMPATIBLE] - np.log(sides.smaller + sides.larger)
        count = emit(features, count, start + _SMALLER, sides.compatible * sides.smaller_scaled)
        count = emit(features, count, start + _LARGER, sides.compatible * sides.larger_scaled)
        count = emit(features, count, start + _CROWDING, sides.compatible * max(others, 0.0) / 2)
        if dots[EXCESS_CROWD] > NEGLIGIBLE:
            excess = dots[EXCESS_CROWD] / dots[COMPATIBLE] - np.log(sides.larger)
            count = emit(features, count, start + _OVERCROWDING, sides.compatible * max(excess, 0.0))
    return count


@inline
def _name_variety(sums: np.ndarray) -> float:
    """The probability that two mentions of a side are not written alike."""
    return max(1 - (sums[NORM, IDENTICAL] + sums[NORM, IDENTICAL_COMMON]) / sums[COUNT, 0] ** 2, 0.0)


@inline
def _name_features(features: np.ndarray, count: int, at: int, sides: Sides, dot: float, together: float) -> int:
    mean = dot / (sides.smaller * sides.larger)
    root = np.sqrt(mean)
    count = emit(features, count, at + _MEAN, mean)
    count = emit(features, count, at + _ROOT, root)
    count = emit(features, count, at + _BEST, matched(dot, sides.smaller))
    count = emit(features, count, at + _IN_DOCUMENT, root * together)
    count = emit(features, count, at + _BY_SMALLER, root * sides.smaller_scaled)
    return emit(features, count, at + _BY_LARGER, root * sides.larger_scaled)


LINK = Potential(
    "link",
    shared=SHARED,
    names=NAME_FEATURES,
    bags=BAG_FEATURES,
    values=VALUE_FEATURES,
    against=(
        *("present", "no_overlap_by_size", "filled", "shortfall"),
        *("different", "unmatched", "contradicted", "different_if_compatible", "unequal"),
    ),
    linear=("root", "match_by_smaller_size", "match_by_larger_size"),
    merge=_merge,
    binary=True,
)
