"""What the sampler would make of joining two parts, feature by feature."""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import kernel
from coref_spark.kernels.forest import cell
from coref_spark.kernels.parts import Parts
from coref_spark.scoring.gram import fill, new_gram
from coref_spark.scoring.terms import Scorer
from coref_spark.scoring.tree import pair_score


class Comparisons(NamedTuple):
    """A row for each pair. Its score is `features @ scorer.weights`, plus its constraints and the scorer's bonus."""

    scores: np.ndarray
    features: np.ndarray
    dots: np.ndarray
    """Per channel, across the two sides."""
    sums: np.ndarray
    """[pair, side, COUNT or NORM, channel]."""


def compare_parts(parts: Parts, left: np.ndarray, right: np.ndarray, scorer: Scorer) -> Comparisons:
    """Score each of the `left` parts against the `right` one at the same index."""
    members = np.column_stack([left, right]).astype(np.int64).ravel()
    return Comparisons(*_compare(parts, members, np.arange(0, len(members) + 1, 2), scorer))


@kernel
def _compare(parts: Parts, members: np.ndarray, starts: np.ndarray, scorer: Scorer) -> tuple[np.ndarray, ...]:
    gram, count, groups = new_gram(parts, members, starts), len(starts) - 1, np.arange(2)
    channels = gram.dots.shape[1]
    scores, features = np.empty(count), np.zeros((count, len(scorer.weights)))
    dots, sums = np.empty((count, channels)), np.empty((count, 2, 2, channels))
    for pair in range(count):
        fill(gram, parts, members[2 * pair : 2 * pair + 2], groups, scorer.shape.apart)
        scores[pair] = pair_score(gram, Scorer(scorer.weights, features[pair], scorer.shape), 1, 0, 1.0)
        for channel in range(channels):
            dots[pair, channel] = gram.dots[cell(1, 0), channel]
            for side in range(2):
                for row in range(2):
                    sums[pair, side, row, channel] = gram.sums[side, row, channel]
    return scores, features, dots, sums
