"""The gain of a merge. The greedy start, the chain, super-entities, `explain`, `lookup` and the learner use it."""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.compiler import inline, inner
from coref_spark.kernels.forest import COUNT, cell
from coref_spark.scoring.features import Shape
from coref_spark.scoring.function import Function, evaluate
from coref_spark.scoring.gram import Gram
from coref_spark.scoring.potentials import merge_features
from coref_spark.scoring.rules import agreement_terms, rule_terms


class Scorer(NamedTuple):
    shape: Shape
    function: Function


@inner
def merge_gain(scorer: Scorer, left: np.ndarray, right: np.ndarray, dots: np.ndarray) -> float:
    """The score of a new node over two groups, from their sums and their dot products."""
    shape = scorer.shape
    count = merge_features(scorer.function.features, 0, shape, (left, right, dots))
    gain = evaluate(scorer.function, count) + rule_terms(shape.channels, dots) + shape.bonus
    for channel in range(shape.channels.agree.start, shape.channels.agree.stop):
        gain += agreement_terms(left[COUNT, channel] * right[COUNT, channel], dots[channel])
    return gain


@inline
def pair_gain(gram: Gram, scorer: Scorer, one: int, other: int) -> float:
    return merge_gain(scorer, gram.sums[one], gram.sums[other], gram.dots[cell(one, other)])
