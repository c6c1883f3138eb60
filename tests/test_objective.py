"""The learner's running totals, after a whole search, against F1 counted from scratch."""

from itertools import combinations

import numpy as np
import pytest
from pytest import approx

from coref_spark.learning.objective import Objective, f1_after
from coref_spark.learning.observe import NOTE, RankedPairs, observe_chains, observe_greedy
from coref_spark.sampler.chain import run_chains
from coref_spark.sampler.greedy import merge_greedily
from tests.twins import MENTIONS, as_units, corpus_of, forests_of, leaves, random_forest

HOT = {"sweeps": 4, "patience": 0, "temperature": 3.0, "final_temperature": 3.0, "proposals": "uniform"}
SEARCHES = {
    "greedy": {"model": {"node_count": -0.5}},
    "regraft": {"chain": HOT},
    "four moves": {"model": {"potentials": ["edge"]}, "chain": {"moves": ["create", "delete", "down", "up"], **HOT}},
    "reassign": {"model": {"potentials": ["pairwise"]}, "chain": {"moves": ["reassign"], **HOT}},
}


def f1_from_scratch(forest, truth, b_cubed):
    """An unlabelled mention belongs with no labelled one, and nothing is known of two."""
    entity = {mention: leaves(tree) for tree in forest for mention in leaves(tree)}
    if b_cubed:
        right = {one: sum(truth[other] == truth[one] for other in entity[one]) for one in entity if truth[one]}
        precision = np.mean([count / len(entity[one]) for one, count in right.items()])
        recall = np.mean([count / truth.count(truth[one]) for one, count in right.items()])
        return 2 * precision * recall / (precision + recall)
    known = [(one, other) for one, other in combinations(entity, 2) if truth[one] or truth[other]]
    claimed = {(one, other) for one, other in known if other in entity[one]}
    true = {(one, other) for one, other in known if truth[one] == truth[other]}
    return 2 * len(claimed & true) / (len(claimed) + len(true))


@pytest.mark.parametrize("b_cubed", [False, True], ids=["pairwise", "b3"])
@pytest.mark.parametrize("search", SEARCHES)
def test_the_running_objective_equals_f1_from_scratch(search, b_cubed):
    corpus, changed = corpus_of(False), 0
    for seed in range(8):
        job = corpus.job(SEARCHES[search], seed)
        scorer, seeds = job.scorer(), np.array([seed])
        start = random_forest(np.random.default_rng(seed), MENTIONS - seed, binary=True)
        units = as_units([start := start if len(start) > 1 else next(iter(start))])
        objective, nothing = Objective(b_cubed, scorer.shape.label, np.zeros(3)), np.zeros(0, np.int64)
        room = np.zeros((0, 0), np.float32), np.zeros(0, NOTE), np.zeros(1, np.int64), nothing
        notes = RankedPairs(*room, objective, 1.0, np.zeros(1, np.int64))
        if search == "greedy":
            observe_greedy(corpus.parts, observed := as_units([start]), scorer, seeds, notes)
            merge_greedily(corpus.parts, units, scorer)
            assert all(map(np.array_equal, observed, units))
        else:
            observe_chains(corpus.parts, units, scorer, job.schedule(), seeds, True, notes)
            run_chains(corpus.parts, units, scorer, job.schedule(), seeds)
        [forest] = forests_of(units)
        expected = f1_from_scratch(forest, corpus.cells["entity_id"], b_cubed)
        assert f1_after.py_func(objective, (0.0, 0.0)) == approx(expected, abs=1e-4)
        changed += forest != start
    assert changed >= 4
