"""All that is learned, as the workers and the aggregator pass it around."""

from typing import NamedTuple, Self

import numpy as np

from coref_spark.scoring.gain import GainFunction, new_function
from coref_spark.scoring.layers import BIAS, FIRST_INPUT, WIDTH
from coref_spark.scoring.model import Weights
from coref_spark.scoring.network import Network
from coref_spark.scoring.weights import Feature, as_vector, inputs_of

Bounds = tuple[np.ndarray, np.ndarray]
UNLINKED = -4.0
"""The most that a linear link may score with no evidence at all. Such pairs are seldom compared."""


class Parameters(NamedTuple):
    """A weight for each feature, and then the network's matrix, row by row, in one vector."""

    vector: np.ndarray
    rows: np.ndarray
    """For each feature, its row of the matrix, or -1."""

    @classmethod
    def of(cls, features: list[Feature], weights: Weights, network: Network | None) -> Self:
        if network is None:
            return cls(as_vector(features, weights), np.full(len(features), -1))
        network = network.over(inputs_of(features))
        rows = network.rows([feature.key for feature in features])
        return cls(np.append(as_vector(features, weights), network.matrix), rows)

    @property
    def weights(self) -> np.ndarray:
        return self.vector[: len(self.rows)]

    @property
    def matrix(self) -> np.ndarray:
        return self.vector[len(self.rows) :].reshape(-1, WIDTH)

    def network(self, features: list[Feature]) -> Network | None:
        return Network(tuple(inputs_of(features)), self.matrix) if len(self.matrix) else None

    def function(self) -> GainFunction:
        return new_function(self.weights.copy(), self.rows, self.matrix.astype(np.float32))

    def with_weights(self, weights: np.ndarray) -> Self:
        return self._replace(vector=np.append(weights, self.matrix))

    def towards(self, other: "Parameters", share: float) -> Self:
        return self._replace(vector=self.vector + share * (other.vector - self.vector))


def sign_bounds(features: list[Feature], like: Parameters) -> Bounds:
    """Similarity never counts against a merge, nor a difference for one. Upper layers have no negative weight."""
    directions = np.array([feature.direction for feature in features])
    if len(like.matrix):
        rows = np.append(np.arange(FIRST_INPUT) != BIAS, directions[like.rows >= 0])
        directions = np.append(directions, np.repeat(rows, WIDTH))
    lower, upper = np.where(directions > 0, 0.0, -np.inf), np.where(directions < 0, 0.0, np.inf)
    if not len(like.matrix):
        upper[[feature.name == "link" for feature in features]] = UNLINKED
    return lower, upper
