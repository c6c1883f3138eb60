"""The gain of a merge. The greedy start, the chain, super-entities, `explain`, `lookup` and the learner use it."""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import inline, inner
from coref_spark.kernels.forest import cell
from coref_spark.scoring.features import Shape
from coref_spark.scoring.function import Function, evaluate
from coref_spark.scoring.gram import Gram
from coref_spark.scoring.potentials import merge_features
from coref_spark.scoring.rules import rule_gain


class Scorer(NamedTuple):
    shape: Shape
    function: Function


@inner
def model_gain(scorer: Scorer, left: np.ndarray, right: np.ndarray, dots: np.ndarray) -> float:
    """What the model makes of a new node over two groups, from their sums and their dot products."""
    count = merge_features(scorer.function.features, 0, scorer.shape, (left, right, dots))
    return evaluate(scorer.function, count) + scorer.shape.bonus


@inline
def merge_gain(scorer: Scorer, left: np.ndarray, right: np.ndarray, dots: np.ndarray) -> float:
    return model_gain(scorer, left, right, dots) + rule_gain(scorer.shape.channels, left, right, dots)


@inline
def pair_gain(gram: Gram, scorer: Scorer, one: int, other: int) -> float:
    return merge_gain(scorer, gram.sums[one], gram.sums[other], gram.dots[cell(one, other)])
