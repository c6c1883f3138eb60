"""What the sampler would make of joining two parts."""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import kernel
from coref_spark.kernels.forest import cell
from coref_spark.kernels.parts import Parts
from coref_spark.scoring.features import END
from coref_spark.scoring.gain import Scorer, pair_gain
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
    members = np.column_stack([left, right]).astype(np.int64).ravel()
    return Comparisons(*_compare(parts, members, np.arange(0, len(members) + 1, 2), scorer))


def features_of_merge(parts: Parts, left: int, right: int, scorer: Scorer) -> np.ndarray:
    """The features of joining two parts, as a vector like the scorer's weights."""
    compare_parts(parts, np.array([left]), np.array([right]), scorer)
    listed = scorer.function.features[: np.argmax(scorer.function.features["index"] == END)]
    return np.bincount(listed["index"], listed["value"], len(scorer.function.weights))


@kernel
def _compare(parts: Parts, members: np.ndarray, starts: np.ndarray, scorer: Scorer) -> tuple[np.ndarray, ...]:
    channels, count, groups = scorer.shape.channels, len(starts) - 1, np.arange(2)
    gram, scores = new_gram(parts, members, starts, channels), np.empty(count)
    dots, sums = np.empty((count, channels.total)), np.empty((count, 2, 2, channels.total))
    for pair in range(count):
        fill(gram, parts, members[2 * pair : 2 * pair + 2], groups)
        scores[pair] = pair_gain(gram, scorer, 1, 0)
        for channel in range(channels.total):
            dots[pair, channel] = gram.dots[cell(1, 0), channel]
            for side in range(2):
                for row in range(2):
                    sums[pair, side, row, channel] = gram.sums[side, row, channel]
    return scores, dots, sums
