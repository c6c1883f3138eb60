"""The network's two hidden layers, forwards and backwards. All its weights are rows of one matrix.

Half of each layer's units keep what is positive, and half what is negative. Both rise with their input, so with no
negative weight above the first layer, the sign of a feature's own row says which way that feature can move the gain.
"""

import numpy as np

from coref_spark.kernels.compiler import inline, inner
from coref_spark.kernels.simd import LANES, sum_rows

WIDTH = LANES
BIAS, OUTPUT, FIRST_INPUT = WIDTH, WIDTH + 1, WIDTH + 2
"""Rows. The first WIDTH lead from each unit of the first layer to the second. A feature that is always 1 is the first
layer's bias."""


@inline
def _is_active(unit: int, total: float) -> bool:
    return (total > 0) == (unit < WIDTH // 2)


@inner
def forward(matrix: np.ndarray, terms: np.ndarray, count: int, hidden: np.ndarray) -> float:
    """The output for the first `count` TERM records. It uses the room after them, and leaves the layers in `hidden`."""
    sum_rows(matrix, terms, count, hidden[0])
    above, active = terms[count:], 0
    for unit in range(WIDTH):
        above[active].row, above[active].scale = unit, hidden[0, unit]
        active += _is_active(unit, hidden[0, unit])
    above[active].row, above[active].scale = BIAS, 1.0
    sum_rows(matrix, above, active + 1, hidden[1])
    total = np.float32(0.0)
    for unit in range(WIDTH):
        total += matrix[OUTPUT, unit] * hidden[1, unit] * np.float32(_is_active(unit, hidden[1, unit]))
    return np.float64(total)


@inner
def backward(
    matrix: np.ndarray, terms: np.ndarray, count: int, hidden: np.ndarray, scale: float, gradient: np.ndarray
) -> None:
    """After `forward`, add `scale` times the gradient of its output. `hidden` has two more rows to work in."""
    lower, upper, width = hidden[2], hidden[3], len(hidden[0])
    for unit in range(width):
        step = np.float32(scale * _is_active(unit, hidden[1, unit]))
        upper[unit] = step * matrix[OUTPUT, unit]
        gradient[OUTPUT, unit] += step * hidden[1, unit]
        gradient[BIAS, unit] += upper[unit]
    for unit in range(width):
        lower[unit] = 0.0
        if _is_active(unit, hidden[0, unit]):
            _add(gradient[unit], upper, hidden[0, unit])
            lower[unit] = _dot(matrix[unit], upper)
    for term in terms[:count]:
        _add(gradient[term.row], lower, term.scale)


@inline
def _add(total: np.ndarray, row: np.ndarray, scale: np.float32) -> None:
    for unit in range(len(total)):
        total[unit] += scale * row[unit]


@inline
def _dot(one: np.ndarray, other: np.ndarray) -> np.float32:
    even = odd = np.float32(0.0)
    for unit in range(0, WIDTH, 2):
        even, odd = even + one[unit] * other[unit], odd + one[unit + 1] * other[unit + 1]
    return even + odd
