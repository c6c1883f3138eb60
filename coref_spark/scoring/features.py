"""Features as a sparse list, and what a potential must say of those that it writes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coref_spark.evidence.channels import Channels
from coref_spark.kernels.compiler import inline

FEATURE = np.dtype([("index", "i8"), ("value", "f8")])
END = -1
"""The index that follows the last feature of a list."""
NEGLIGIBLE = 1e-6
"""Below this a dot product is rounding error, which a square root would magnify."""


class FeatureSpec(NamedTuple):
    """All that features depend on, beside the mentions."""

    channels: Channels
    chances: np.ndarray
    """For each channel, the cosine that unrelated mentions have in it."""
    starts: tuple[int, ...]
    """Where the features of each potential start, or -1 if it is off."""
    binary: bool
    """Whether every node must have two children."""
    rooted: bool
    """Whether nodes must know their dot products with their parent and the root."""
    spelled_out: bool
    """Whether the tokens of a node's bags are read."""
    children: int
    fewest: int
    most: int
    depth_scale: float
    bonus: float
    """For every merge, to force the number of entities down."""


class Bags(NamedTuple):
    """A unit's bags, and zeros in which to add them up by the low bits of their tokens."""

    members: np.ndarray
    token_starts: np.ndarray
    tokens: np.ndarray
    fields: int
    zeros: np.ndarray


class Potential(NamedTuple):
    """Named features, and the kernels that write them. A feature is known by its name, which no other may share.

    Each kernel takes `features, count, start, spec` and more, calls `emit`, and returns the new count. The shared
    features come first from `start`. Then each channel has as many as the longest of `names`, `bags` and `values`.
    """

    name: str
    shared: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    bags: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    against: tuple[str, ...] = ()
    """The features of fields that may only count against a merge. Their others may only count for one."""
    linear: tuple[str, ...] | None = None
    """The features that the network does not see, or None if it sees none."""
    merge: Callable[..., int] | None = None
    """Takes `left, right, dots`: the sums of two groups of mentions, and their dot products."""
    node: Callable[..., int] | None = None
    """Takes `forest, bags, node, across`, for what `merge` cannot see: more than two children, or their tokens."""
    entity: Callable[..., int] | None = None
    """Takes `forest, entity`, for what depends on the rest of the unit."""
    binary: bool = False
    rooted: bool = False
    spelled_out: bool = False
    """These three are as in FeatureSpec."""

    @property
    def width(self) -> int:
        return max(len(self.names), len(self.bags), len(self.values))


@inline
def emit(features: np.ndarray, count: int, index: int, value: float) -> int:
    feature = features[np.uint64(count)]
    feature.index, feature.value = index, value
    return count + (value != 0)
