"""The rules by which a worker learns from a shard. All rank a pair of states by the function that the sampler uses."""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import inline, inner, kernel
from coref_spark.scoring.features import END
from coref_spark.scoring.gain import GainFunction, evaluate
from coref_spark.scoring.layers import backward

LABEL_NOISE = 0.02
"""The share of labels taken to be wrong, so that a few that defy all the evidence do not bend the weights."""
HEEDED = 0.05
"""How much even those count. Otherwise a kind of pair that was once ranked very wrongly would never be mended."""
_MOMENTUM, _MEMORY, _FLOOR = 0.9, 0.99, 1e-4


class Shard(NamedTuple):
    """A pair's features are those of each node in which its states differ. Each node's list ends with a TOKEN
    whose id is END, and whose weight is 1 if the node is in the better state, or else -1."""

    gaps: np.ndarray
    importance: np.ndarray
    starts: np.ndarray
    features: np.ndarray


@inner
def _margin(
    function: GainFunction, shard: Shard, pair: int, scale: float, weights: np.ndarray, matrix: np.ndarray
) -> float:
    """By how much the better state wins. Adds `scale` times its gradient to `weights`, and to any `matrix`."""
    margin, count = 0.0, 0
    for token in shard.features[shard.starts[pair] : shard.starts[pair + 1]]:
        if token.id != END:
            feature = function.features[count]
            feature.index, feature.value, count = token.id, token.weight, count + 1
            continue
        margin += token.weight * evaluate(function, count)
        if scale:
            _add_gradient(function, count, scale * token.weight, weights, matrix)
        count = 0
    return margin


@inline
def _add_gradient(function: GainFunction, count: int, scale: float, weights: np.ndarray, matrix: np.ndarray) -> None:
    seen = 0
    for feature in function.features[:count]:
        weights[feature.index] += scale * feature.value
        seen += function.rows[feature.index] >= 0
    if seen and len(matrix):
        backward(function.matrix, function.terms, seen, function.hidden, scale, matrix)


@inline
def _soft_margin(margin: float) -> tuple[float, float, float]:
    """The loss, the probability that the model gives to the wrong ranking, and how far the label is trusted."""
    wrong = 1 / (1 + np.exp(margin))
    seen = (1 - LABEL_NOISE) * (1 - wrong) + LABEL_NOISE * wrong
    loss = HEEDED * np.logaddexp(0.0, -margin) - (1 - HEEDED) * np.log(seen)
    return loss, wrong, HEEDED + (1 - HEEDED) * (1 - 2 * LABEL_NOISE) * (1 - wrong) / seen


@kernel
def soft_updates(function: GainFunction, shard: Shard) -> np.ndarray:
    """SampleRank with a soft margin, for the features' own weights: the loss, the update, and the curvature."""
    size = len(function.weights)
    sums, pair, fixed = np.zeros(1 + size + size * size), np.zeros(size), np.zeros((0, 0), np.float32)
    for row in range(len(shard.gaps)):
        margin = _margin(function, shard, row, 1.0, pair, fixed)
        loss, wrong, trust = _soft_margin(margin)
        # A badly ranked pair has next to no curvature; an upper bound in its place keeps the step from overshooting.
        curvature = wrong * (1 - wrong) if margin > -1e-3 else (0.5 - wrong) / margin
        sums[0] += shard.importance[row] * loss
        for column in range(size - 1, -1, -1):
            if pair[column]:
                scale, line = shard.importance[row] * trust * pair[column], sums[1 + size + column * size :]
                sums[1 + column] += scale * wrong
                for other in range(column + 1):
                    line[other] += scale * curvature * pair[other]
                pair[column] = 0.0
    return sums


@kernel
def perceptron_updates(function: GainFunction, shard: Shard, rate: float, always: bool) -> None:
    """The thesis's rule, pair by pair: SampleRank steps where the margin falls short, contrastive divergence always."""
    fixed = np.zeros((0, 0), np.float32)
    for row in range(len(shard.gaps)):
        if always or _margin(function, shard, row, 0.0, function.weights, fixed) < shard.gaps[row]:
            _margin(function, shard, row, rate, function.weights, fixed)


@kernel
def adam_updates(
    function: GainFunction, shard: Shard, batches: np.ndarray, rate: float, pull: float, limits: np.ndarray
) -> float:
    """A step of Adam for each row of `batches`, on all the function's weights in place. Returns the mean loss.

    `limits` has three rows like a vector of Parameters: the prior, the lower bounds and the upper.
    """
    size, total = len(function.weights), 0.0
    weights, matrix = np.zeros(size), np.zeros(function.matrix.shape, np.float32)
    moments, per_pair = np.zeros((2, limits.shape[1]), np.float32), 1 / (batches.shape[1] * shard.importance.mean())
    for number in range(len(batches)):
        for row in batches[number]:
            loss, wrong, trust = _soft_margin(_margin(function, shard, row, 0.0, weights, matrix))
            total, scale = total + per_pair * shard.importance[row] * loss, per_pair * shard.importance[row] * trust
            if wrong > 1e-3:
                _margin(function, shard, row, scale * wrong, weights, matrix)
        # The first steps are short, as Adam knows little of the gradient yet.
        step = rate * np.sqrt(1 - _MEMORY ** (number + 1))
        _adam(function.weights, weights, moments, limits, 0, step, pull)
        _adam(function.matrix.reshape(-1), matrix.reshape(-1), moments, limits, size, step, pull)
    return total / len(batches)


@inner
def _adam(
    weights: np.ndarray,
    ascent: np.ndarray,
    moments: np.ndarray,
    limits: np.ndarray,
    first: int,
    step: float,
    pull: float,
) -> None:
    means, squares = moments[0, first:], moments[1, first:]
    prior, lower, upper = limits[0, first:], limits[1, first:], limits[2, first:]
    for at in range(len(weights)):
        slope, ascent[at] = np.float32(ascent[at] - np.float32(pull) * (weights[at] - prior[at])), 0.0
        means[at] += np.float32(1 - _MOMENTUM) * (slope - means[at])
        squares[at] += np.float32(1 - _MEMORY) * (slope * slope - squares[at]) + np.float32(1e-20)
        moved = weights[at] + np.float32(step) * means[at] / (np.sqrt(squares[at]) + np.float32(_FLOOR))
        weights[at] = min(max(moved, lower[at]), upper[at])
