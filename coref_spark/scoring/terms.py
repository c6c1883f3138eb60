"""The one weight vector, and the features that it weighs."""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import inline


class Features(NamedTuple):
    """What a potential weighs: once, for each relation between names, and for each field.

    A feature is known by its name, so no two potentials may share one.
    """

    structure: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    unlike: tuple[str, ...] = ()
    """Those of `fields` that price sharing nothing. The learner keeps their weights below 0, and the others' above."""


POTENTIALS = {
    "link": Features(
        structure=("link", "smaller", "larger", "crowding"),
        names=("mean", "root", "best", "in_document", "sized", "attracted"),
        fields=("root", "lift", "best", "cosine", "present", "estranged", "variant"),
        unlike=("present", "estranged"),
    ),
    "edge": Features(fields=("edge",)),
    "entropy": Features(fields=("entropy",)),
    "pairwise": Features(structure=("pairs",), fields=("affinity",)),
}
REGULARISERS = ("node_count", "leaf_depth", "child_distance", "child_range")
STRUCTURE = (*REGULARISERS, *(name for found in POTENTIALS.values() for name in found.structure))
PER_CHANNEL = (*dict.fromkeys(name for found in POTENTIALS.values() for name in found.names + found.fields), "chance")
UNLIKE = tuple(name for found in POTENTIALS.values() for name in found.unlike)
BY_CHANCE = PER_CHANNEL.index("chance")
"""No weight: it holds the cosine that unrelated mentions have in the channel."""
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
