"""What every field's features need to know of the two sides of a merge."""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import inline
from coref_spark.kernels.forest import COUNT, NORM


class Sides(NamedTuple):
    smaller: float
    larger: float
    smaller_scaled: float
    """The `scaled_size` of the smaller side."""
    larger_scaled: float
    """The `scaled_size` of the larger side."""
    compatible: float
    """How far their names could be one entity's."""
    variant: float
    """How far they are compatible without being written alike."""


@inline
def matched(dot: float, smaller: float) -> float:
    """Near 1 if the smaller side matches as many mentions as it has, however many others there are.

    So one match is enough for a lone mention, while a stray mention or two cannot bridge large groups.
    """
    return max(dot, 0.0) / (max(dot, 0.0) + smaller * smaller / 2)


@inline
def scaled_size(size: float) -> float:
    """Grows like the logarithm at first, and levels off, so that sizes never seen in training hold no surprise."""
    return 1 - 1 / np.sqrt(size)


@inline
def coherence(sums: np.ndarray, channel: int) -> float:
    """The mean similarity of two mentions of one side, drawn towards 0 where it has few. A lone mention has none."""
    count = sums[COUNT, channel]
    return min(max(sums[NORM, channel] - count, 0.0) / (count * (count - 1) + 1), 1.0)
