"""A network as a model stores it: a row for each named input, and the layers above."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from coref_spark.scoring.layers import BIAS, FIRST_INPUT, OUTPUT, WIDTH

DECIMALS = 4
Input = tuple[str, str]
"""A group and a feature, as in the model's weights."""


@dataclass(frozen=True, eq=False)
class Network:
    inputs: tuple[Input, ...]
    matrix: np.ndarray
    """As in `layers`, rounded as it is stored, so that a model scores the same before and after it is saved."""

    def __post_init__(self) -> None:
        rounded = np.asarray(self.matrix, np.float64).round(DECIMALS).astype(np.float32)
        object.__setattr__(self, "matrix", np.ascontiguousarray(rounded))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and self.as_json() == other.as_json()

    @cached_property
    def _rows(self) -> dict[Input, int]:
        return {name: row for row, name in enumerate(self.inputs, FIRST_INPUT)}

    def rows(self, inputs: Sequence[Input]) -> np.ndarray:
        """The row of each, or -1."""
        return np.array([self._rows.get(name, -1) for name in inputs], np.int64)

    def first_layer(self, inputs: Sequence[Input]) -> np.ndarray:
        """The weights of each input. One that the network lacks has no effect."""
        rows = self.rows(inputs)
        return np.where(rows[:, None] >= 0, self.matrix[rows], 0.0)

    def over(self, inputs: Sequence[Input]) -> Self:
        return type(self)(tuple(inputs), np.vstack([self.matrix[:FIRST_INPUT], self.first_layer(inputs)]))

    def contributions(self, features: np.ndarray, baseline: np.ndarray) -> tuple[np.ndarray, float]:
        """What each input adds to the output as it goes from the baseline to its value, and the baseline's output.

        Each unit passes on the change of its input in proportion to its own change (DeepLIFT's rescale rule, of
        Shrikumar and others, 2017), so the contributions add up exactly.
        """
        matrix = self.matrix.astype(np.float64)
        lower, lower_slopes = _activated(np.stack([features, baseline]) @ matrix[FIRST_INPUT:])
        upper, upper_slopes = _activated(lower @ matrix[:WIDTH] + matrix[BIAS])
        slopes = matrix[FIRST_INPUT:] @ (lower_slopes * (matrix[:WIDTH] @ (upper_slopes * matrix[OUTPUT])))
        return slopes * (features - baseline), float(upper[1] @ matrix[OUTPUT])

    def as_json(self) -> dict[str, Any]:
        rows = (self.matrix.astype(np.float64).round(DECIMALS) + 0.0).tolist()
        inputs: dict[str, dict[str, list[float]]] = {}
        for (group, feature), row in zip(self.inputs, rows[FIRST_INPUT:], strict=True):
            inputs.setdefault(group, {})[feature] = row
        return {"inputs": inputs, "hidden": rows[:WIDTH], "bias": rows[BIAS], "output": rows[OUTPUT]}

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        inputs = {(group, name): row for group, rows in stored["inputs"].items() for name, row in rows.items()}
        matrix = np.array([*stored["hidden"], stored["bias"], stored["output"], *inputs.values()], np.float64)
        if matrix.shape != (FIRST_INPUT + len(inputs), WIDTH) or not (np.abs(matrix) < 1e6).all():
            raise ValueError(f"the network must have layers of {WIDTH} finite weights")
        return cls(tuple(inputs), matrix)


def _activated(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For two rows of a layer's inputs: its outputs, and each unit's slope between the two."""
    outputs = np.where((totals > 0) == (np.arange(WIDTH) < WIDTH // 2), totals, 0.0)
    change = totals[0] - totals[1]
    return outputs, (outputs[0] - outputs[1]) / np.where(change == 0, 1.0, change)
