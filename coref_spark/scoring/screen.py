"""The screen: a few linear terms that rank an entity's possible partners, so that only the first few are scored.

Its weights are the slopes of the model's own gain around a middling pair, so it suits any model and is never stored.
It decides only who is scored. No merge is made on its word.
"""

from typing import NamedTuple

import numpy as np

from coref_spark.evidence.channels import COMPATIBLE, LEVELS
from coref_spark.kernels.compiler import allocating, inline, inner
from coref_spark.kernels.forest import COUNT, NORM
from coref_spark.scoring.gain import Scorer, model_gain, rule_gain

_COMPATIBLE, _FIELD, _OTHER, _STEP = 0.6, 0.15, 0.04, 0.4
"""The middling pair: how compatible its names are, its similarity in each field and in other channels; the step."""
_UNIT = 1024
"""Terms are added as whole numbers of this many to a unit of gain. Unlike floats, those add up alike in any order, so
the sum can be vectorised and still be the same on every processor."""
_SCALE, _PRESENT = range(2)
_LEVELS = len(LEVELS)


class Screen(NamedTuple):
    slopes: np.ndarray
    """Per channel, what a similarity of 1 adds."""
    intercepts: np.ndarray
    """Per channel, what it adds that both sides have the field."""
    sides: np.ndarray
    """For each group and channel: the _SCALE that turns its dot products into similarities, and if it is _PRESENT."""


@allocating
def new_screen(scorer: Scorer, groups: int) -> Screen:
    total = scorer.spec.channels.total
    screen = Screen(np.zeros(total, np.float32), np.zeros(total, np.float32), np.zeros((groups, 2, total), np.float32))
    _probe(screen, scorer, np.ones((2, total)), np.empty(total, np.float32))
    return screen


@inner
def _probe(screen: Screen, scorer: Scorer, sums: np.ndarray, dots: np.ndarray) -> None:
    channels = scorer.spec.channels
    for channel in range(len(dots)):
        dots[channel] = _FIELD if channels.values.start <= channel < channels.apart else _OTHER
    dots[COMPATIBLE] = _COMPATIBLE
    middle = model_gain(scorer, sums, sums, dots)
    for channel in range(len(dots)):
        usual = dots[channel]
        dots[channel] = usual + _STEP
        screen.slopes[channel] = _UNIT * (model_gain(scorer, sums, sums, dots) - middle) / _STEP
        dots[channel] = usual
    for channel in range(channels.values.start, channels.apart):
        sums[COUNT, channel] = 0.0
        lost = middle - model_gain(scorer, sums, sums, dots)
        screen.intercepts[channel], sums[COUNT, channel] = _UNIT * lost - screen.slopes[channel] * _FIELD, 1.0


@inner
def describe(screen: Screen, scorer: Scorer, group: int, sums: np.ndarray) -> None:
    """Names are compared by their mean over the pairs of mentions, and the other fields by their cosine."""
    channels, side = scorer.spec.channels, screen.sides[group]
    for channel in range(channels.values.start):
        side[_SCALE, channel] = 1 / sums[COUNT, 0]
    for channel in range(channels.values.start, channels.levels):
        side[_SCALE, channel] = 1 / np.sqrt(max(sums[NORM, channel], 1.0))
        side[_PRESENT, channel] = sums[COUNT, channel] > 0
    for level in range(channels.total - channels.levels):
        side[_SCALE, channels.levels + level] = side[_SCALE, channels.values.start + level // _LEVELS]


@inline
def likeness(screen: Screen, scorer: Scorer, sums: np.ndarray, one: int, other: int, dots: np.ndarray) -> float:
    """Of two groups that have been described. It is FORBIDDEN, like their gain, if a rule keeps them apart."""
    left, right, total = screen.sides[one], screen.sides[other], np.int32(0)
    for channel in range(len(dots)):
        similarity = dots[channel] * (left[_SCALE, channel] * right[_SCALE, channel])
        shared = screen.intercepts[channel] * (left[_PRESENT, channel] * right[_PRESENT, channel])
        total = np.int32(total + np.int32(screen.slopes[channel] * similarity + shared))
    return total / _UNIT + rule_gain(scorer.spec.channels, sums[one], sums[other], dots)
