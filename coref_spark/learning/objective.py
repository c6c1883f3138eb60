"""The objective that ranks two neighbouring states, from two running totals for each unit (the thesis's appendix B).

Labels are bags like any other, so a group's squared norm counts its pairs with one label, and a dot product those
across two groups. A pair of two unlabelled mentions is neither right nor wrong.
"""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import inline, inner
from coref_spark.kernels.forest import COUNT, NORM, cell
from coref_spark.scoring.gram import Gram

_EPSILON = 1e-3
"""Keeps a wrong merge worse than none while F1 is still 0."""


class Objective(NamedTuple):
    """For pairwise F1 the totals are of true and of claimed pairs; for B³, of precision and of recall."""

    b_cubed: bool
    label: int
    totals: np.ndarray
    """The two totals, then the unit's true pairs or its labelled mentions."""


@inline
def entity_totals(objective: Objective, size: float, labelled: float, norm: float, share: float) -> tuple[float, float]:
    if objective.b_cubed:
        return norm / size, share
    return norm - labelled, labelled * (2 * size - labelled - 1)


@inline
def _totals(objective: Objective, sums: np.ndarray) -> tuple[float, float]:
    label = objective.label
    return entity_totals(objective, sums[COUNT, 0], sums[COUNT, label], sums[NORM, label], sums[NORM, label + 1])


@inner
def open_objective(objective: Objective, gram: Gram, groups: int) -> None:
    """Start a unit with no entity counted yet."""
    labelled = pairs = 0.0
    for one in range(groups):
        labelled += gram.sums[one, COUNT, objective.label]
        for other in range(groups):
            pairs += gram.dots[cell(one, other), objective.label]
    objective.totals[0], objective.totals[1] = 0.0, 0.0
    objective.totals[2] = max(labelled, 1.0) if objective.b_cubed else pairs - labelled


@inline
def count_entity(objective: Objective, sums: np.ndarray) -> None:
    shift(objective, _totals(objective, sums), 1.0)


@inline
def shift(objective: Objective, change: tuple[float, float], sign: float) -> None:
    objective.totals[0] += sign * change[0]
    objective.totals[1] += sign * change[1]


@inline
def merge_change(objective: Objective, left: np.ndarray, right: np.ndarray, dots: np.ndarray) -> tuple[float, float]:
    """What merging two entities would add to the totals."""
    label, one, other = objective.label, _totals(objective, left), _totals(objective, right)
    norm = left[NORM, label] + right[NORM, label] + 2 * dots[label]
    share = left[NORM, label + 1] + right[NORM, label + 1] + 2 * dots[label + 1]
    size, labelled = left[COUNT, 0] + right[COUNT, 0], left[COUNT, label] + right[COUNT, label]
    both = entity_totals(objective, size, labelled, norm, share)
    return both[0] - one[0] - other[0], both[1] - one[1] - other[1]


@inline
def f1_after(objective: Objective, change: tuple[float, float]) -> float:
    first, second, whole = objective.totals[0] + change[0], objective.totals[1] + change[1], objective.totals[2]
    if objective.b_cubed:
        return 2 * first * second / (whole * (first + second)) if first + second > 0 else 0.0
    return (2 * first + _EPSILON) / (second + whole + _EPSILON)
