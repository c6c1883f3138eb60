"""The gain of a merge: a weight for each feature, plus the network, plus the user's constraints.

The greedy start, the chain, super-entities, `explain`, `lookup` and the learner all use it.
"""

from typing import NamedTuple

import numpy as np

from coref_spark.evidence.channels import Channels
from coref_spark.kernels.compiler import inline, inner, int64
from coref_spark.kernels.forest import COUNT, cell
from coref_spark.kernels.simd import TERM
from coref_spark.scoring.features import END, FEATURE, FeatureSpec
from coref_spark.scoring.gram import Gram
from coref_spark.scoring.layers import WIDTH, forward
from coref_spark.scoring.potentials import merge_features


class GainFunction(NamedTuple):
    weights: np.ndarray
    rows: np.ndarray
    """For each feature, its row of `matrix`, or -1 if the network does not see it."""
    matrix: np.ndarray
    features: np.ndarray
    """Room for one list. The last that was scored stays here, up to END, for the learner and for `explain`."""
    terms: np.ndarray
    hidden: np.ndarray


def new_function(weights: np.ndarray, rows: np.ndarray, matrix: np.ndarray) -> GainFunction:
    """It holds its own scratch space, so each thread needs one."""
    features, terms = np.zeros(len(weights) + 1, FEATURE), np.zeros(len(weights) + WIDTH + 2, TERM)
    return GainFunction(weights, rows.astype(np.int32), matrix, features, terms, np.zeros((4, WIDTH), np.float32))


@inner
def evaluate(function: GainFunction, count: int) -> float:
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


class Scorer(NamedTuple):
    spec: FeatureSpec
    function: GainFunction


@inner
def model_gain(scorer: Scorer, left: np.ndarray, right: np.ndarray, dots: np.ndarray) -> float:
    """What the model makes of a new node over two groups, from their sums and their dot products."""
    count = merge_features(scorer.function.features, 0, scorer.spec, (left, right, dots))
    return evaluate(scorer.function, count) + scorer.spec.bonus


@inline
def merge_gain(scorer: Scorer, left: np.ndarray, right: np.ndarray, dots: np.ndarray) -> float:
    return model_gain(scorer, left, right, dots) + rule_gain(scorer.spec.channels, left, right, dots)


@inline
def pair_gain(gram: Gram, scorer: Scorer, one: int, other: int) -> float:
    return merge_gain(scorer, gram.sums[one], gram.sums[other], gram.dots[cell(one, other)])
