"""Constraints. Their weights are the user's, so nothing here is learned."""

import numpy as np

from coref_spark.evidence.channels import Channels
from coref_spark.kernels.compiler import inline
from coref_spark.kernels.forest import COUNT

FORBIDDEN = -1e12


@inline
def rule_terms(channels: Channels, dots: np.ndarray) -> float:
    """Given the dot products across a node's children: their soft constraints, unless two must stay apart."""
    return FORBIDDEN if dots[channels.apart] > 0.5 else dots[channels.soft]


@inline
def agreement_terms(pairs: float, agreeing: float) -> float:
    """Of the pairs across a node's children that have a value in a column that must agree, all must."""
    return FORBIDDEN if agreeing < pairs - 0.5 - 1e-6 * pairs else 0.0


@inline
def rule_gain(channels: Channels, left: np.ndarray, right: np.ndarray, dots: np.ndarray) -> float:
    """All that the rules say of merging two groups."""
    gain = rule_terms(channels, dots)
    for channel in range(channels.agree.start, channels.agree.stop):
        gain += agreement_terms(left[COUNT, channel] * right[COUNT, channel], dots[channel])
    return gain
