"""Random numbers from a counter, so that a unit's chain depends on its seed and on nothing else."""

import numpy as np

from coref_spark.kernels.compiler import inline
from coref_spark.kernels.hashing import mix

Rng = np.ndarray
"""One int64: the counter."""


@inline
def uniform(rng: Rng) -> float:
    """A number in (0, 1)."""
    rng[0] += 0x61C8864680B583EB
    return ((mix(rng[0]) & 0xFFFFFFFFFFFFF) + 0.5) / 0x10000000000000


@inline
def below(rng: Rng, bound: int) -> int:
    return int(uniform(rng) * bound)


@inline
def gumbel(rng: Rng) -> float:
    """Noise that, added to log weights, makes the largest of them a draw in proportion to the weights."""
    return -np.log(-np.log(uniform(rng)))
