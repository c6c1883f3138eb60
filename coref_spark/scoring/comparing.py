"""What the sampler would make of joining two parts."""

from typing import NamedTuple

import numpy as np

from coref_spark.evidence.channels import LEVELS, Channels
from coref_spark.kernels.compiler import kernel
from coref_spark.kernels.forest import cell
from coref_spark.kernels.parts import Parts
from coref_spark.scoring.features import END
from coref_spark.scoring.gain import Scorer, merge_gain
from coref_spark.scoring.gram import fill, new_gram


class Comparisons(NamedTuple):
    """A row for each pair."""

    scores: np.ndarray
    dots: np.ndarray
    """Per channel, across the two sides."""
    sums: np.ndarray
    """[pair, side, COUNT or NORM, channel]."""


def compare_parts(parts: Parts, left: np.ndarray, right: np.ndarray, scorer: Scorer) -> Comparisons:
    """Score each of the `left` parts against the `right` one at the same index."""
    dots, sums = measure_parts(parts, left, right, scorer.spec.channels)
    return Comparisons(merge_gains(scorer, dots, sums), dots.astype(np.float64), sums)


def measure_parts(parts: Parts, left: np.ndarray, right: np.ndarray, channels: Channels) -> tuple[np.ndarray, ...]:
    """The `dots` and `sums` of Comparisons."""
    members = np.column_stack([left, right]).astype(np.int64).ravel()
    return _measure(parts, members, np.arange(0, len(members) + 1, 2), channels)


def level_dots(channels: Channels, channel: int, dots: np.ndarray) -> np.ndarray:
    """For each pair, its dot products in the LEVELS of one channel of values."""
    start = channels.levels + (channel - channels.values.start) * len(LEVELS)
    return dots[:, start : start + len(LEVELS)]


def features_of_merge(parts: Parts, left: int, right: int, scorer: Scorer) -> np.ndarray:
    """The features of joining two parts, as a vector like the scorer's weights."""
    compare_parts(parts, np.array([left]), np.array([right]), scorer)
    listed = scorer.function.features[: np.argmax(scorer.function.features["index"] == END)]
    return np.bincount(listed["index"], listed["value"], len(scorer.function.weights))


@kernel
def merge_gains(scorer: Scorer, dots: np.ndarray, sums: np.ndarray) -> np.ndarray:
    gains = np.empty(len(dots))
    for pair in range(len(gains)):
        gains[pair] = merge_gain(scorer, sums[pair, 1], sums[pair, 0], dots[pair])
    return gains


@kernel
def _measure(parts: Parts, members: np.ndarray, starts: np.ndarray, channels: Channels) -> tuple[np.ndarray, ...]:
    gram, count, groups = new_gram(parts, members, starts, channels), len(starts) - 1, np.arange(2)
    dots, sums = np.empty((count, channels.total), np.float32), np.empty((count, 2, 2, channels.total))
    for pair in range(count):
        fill(gram, parts, members[2 * pair : 2 * pair + 2], groups)
        for channel in range(channels.total):
            dots[pair, channel] = gram.dots[cell(1, 0), channel]
            for side in range(2):
                for row in range(2):
                    sums[pair, side, row, channel] = gram.sums[side, row, channel]
    return dots, sums
