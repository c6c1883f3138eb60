"""From a list of features to a gain: a weight for each feature, plus the network, if the model has one."""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import inner, int64
from coref_spark.kernels.lanes import TERM
from coref_spark.scoring.features import END, FEATURE
from coref_spark.scoring.layers import WIDTH, forward


class Function(NamedTuple):
    weights: np.ndarray
    rows: np.ndarray
    """For each feature, its row of `matrix`, or -1 if the network does not see it."""
    matrix: np.ndarray
    features: np.ndarray
    """Room for one list. The last that was scored stays here, up to END, for the learner and for `explain`."""
    terms: np.ndarray
    hidden: np.ndarray


def new_function(weights: np.ndarray, rows: np.ndarray, matrix: np.ndarray) -> Function:
    """It holds its own scratch space, so each thread needs one."""
    features, terms = np.zeros(len(weights) + 1, FEATURE), np.zeros(len(weights) + WIDTH + 2, TERM)
    return Function(weights, rows.astype(np.int32), matrix, features, terms, np.zeros((4, WIDTH), np.float32))


@inner
def evaluate(function: Function, count: int) -> float:
    """The gain of the first `count` features."""
    total, seen = 0.0, np.uint64(0)
    for feature in function.features[:count]:
        index = np.uint64(feature.index)
        total += function.weights[index] * feature.value
        term = function.terms[seen]
        term.row, term.scale = function.rows[index], feature.value
        seen += np.uint64(term.row >= 0)
    function.features[count].index = END
    return total + forward(function.matrix, function.terms, int64(seen), function.hidden) if seen else total
