"""With the Hastings ratio, the chain samples the model's distribution, which on four mentions can be enumerated."""

from collections import Counter

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import chisquare

from coref_spark.kernels.subtrees import Units
from coref_spark.sampler.chain import run_chains
from tests.support.trees import all_forests, as_forest, as_units, branches
from tests.support.twins import corpus_of

CHAINS = 4000
FOUR = [2, 3, 7, 8]
SHAPES = {
    "general": (52, lambda forest: True),
    "binary": (37, lambda forest: all(len(node) == 2 for node in branches(forest))),
    "flat": (15, lambda forest: all(node in forest for node in branches(forest))),
}
CASES = {
    "four moves": ("general", ["edge"], ["create", "delete", "down", "up"], "uniform", 70),
    "uniform regraft, general": ("general", ["edge", "entropy"], ["regraft"], "uniform", 8),
    "informed regraft, general": ("general", ["edge", "pairwise"], ["regraft"], "informed", 10),
    "uniform regraft, binary": ("binary", ["link"], ["regraft"], "uniform", 8),
    "informed regraft, binary": ("binary", ["link"], ["regraft"], "informed", 10),
    "reassign": ("flat", ["pairwise"], ["reassign"], "uniform", 40),
}


def p_value(case, temperature, hastings):
    """Of the last states of independent chains, under the exact distribution."""
    shape, potentials, moves, proposals, sweeps = CASES[case]
    chain = {"start": "flat", "moves": moves, "proposals": proposals, "hastings": hastings, "sweeps": sweeps}
    chain |= {"temperature": temperature, "final_temperature": temperature, "patience": 0}
    corpus, model = corpus_of(False), {"potentials": potentials, "node_count": 0.2, "leaf_depth": 0.05}
    job, flat = corpus.job({"model": model, "chain": chain}, seed=4, scale=0.07), as_units([frozenset(FOUR)])
    units = Units(np.arange(CHAINS + 1) * len(FOUR), *(np.tile(array, CHAINS) for array in flat[1:]))
    run_chains(corpus.parts, units, job.scorer(), job.schedule(), job.seeds(np.arange(CHAINS), 0))
    visits = Counter()
    for parent, count in zip(*np.unique(units.parent.reshape(CHAINS, -1), axis=0, return_counts=True), strict=True):
        visits[as_forest(parent, flat.members)] += count
    forests = list(filter(SHAPES[shape][1], all_forests(FOUR)))
    assert len(forests) == SHAPES[shape][0] and set(visits) <= set(forests)
    expected = CHAINS * softmax([corpus.score(job, forest) / temperature for forest in forests])
    assert expected.max() > 2 * expected.min() and np.median(expected) > 5
    return chisquare([visits[forest] for forest in forests], expected).pvalue


@pytest.mark.parametrize("temperature", [1.0, 0.5])
@pytest.mark.parametrize("case", CASES)
def test_visits_match_the_enumerated_distribution(case, temperature):
    assert p_value(case, temperature, hastings=True) > 1e-4


@pytest.mark.parametrize("case", CASES)
def test_they_do_not_without_the_hastings_ratio(case):
    assert p_value(case, 1.0, hastings=False) < 1e-8
