"""The one weight vector, and the features that it weighs."""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import inline

STRUCTURE = ("node_count", "leaf_depth", "child_distance", "child_range", "link", "smaller", "larger", "pairs")
NODE_COUNT, LEAF_DEPTH, CHILD_DISTANCE, CHILD_RANGE, LINK, SMALLER, LARGER, PAIRS = range(len(STRUCTURE))
PER_CHANNEL = (
    "mean", "root", "lift", "best", "cosine", "present", "variant", "in_document", "sized", "edge", "entropy",
    "affinity", "chance",
)  # fmt: skip
"""The last is no weight: it holds the cosine that unrelated mentions have in the channel."""
MEAN, ROOT, LIFT, BEST, COSINE, PRESENT, VARIANT, IN_DOCUMENT, SIZED, EDGE, ENTROPY, AFFINITY, BY_CHANCE = range(13)
_SHARED, _WIDTH = len(STRUCTURE), len(PER_CHANNEL)


class Shape(NamedTuple):
    """Which potentials are on, the channels that have a role, and the regularisers' parameters."""

    link: bool
    edge: bool
    entropy: bool
    pairwise: bool
    document: int
    """The channel of `doc_id`, or 0."""
    apart: int
    """The first channel after the evidence."""
    soft: int
    label: int
    """The first channel after the columns that must agree."""
    children: int
    fewest: int
    most: int
    depth_scale: float
    bonus: float
    """For every merge, to force the number of entities down."""


class Scorer(NamedTuple):
    weights: np.ndarray
    features: np.ndarray
    """Where a learner finds the features of what was scored."""
    shape: Shape


@inline
def position(channel: int, feature: int) -> int:
    return _SHARED + channel * _WIDTH + feature


@inline
def term(scorer: Scorer, index: int, value: float, sign: float) -> float:
    """A feature's share of the score. Inference passes no `sign`; a learner does, and is left the signed feature."""
    if sign:
        scorer.features[index] += sign * value
    return scorer.weights[index] * value
