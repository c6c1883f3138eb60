"""The learner's running totals and the pairs of states that it ranks, against F1 and features counted from scratch."""

from itertools import combinations

import numpy as np
import pytest
from pytest import approx

from coref_spark.kernels.parts import TOKEN
from coref_spark.learning.objective import Objective, f1_after
from coref_spark.learning.observe import PAIR, RankedPairs, observe_chains, observe_greedy
from coref_spark.sampler.chain import run_chains
from coref_spark.sampler.greedy import merge_greedily
from coref_spark.scoring.features import END
from coref_spark.scoring.weights import features_of
from tests.support.trees import MENTIONS, all_forests, as_units, branches, forests_of, leaves, random_forest
from tests.support.twins import corpus_of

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


def room_for_pairs(job, b_cubed):
    positions = [feature.position for feature in features_of(job.layout, job.settings.model)]
    numbers = np.full(len(job.scorer().function.weights), -1)
    numbers[positions] = np.arange(len(positions))
    objective = Objective(b_cubed, job.layout.channels.label, np.zeros(3))
    room = np.zeros(1 << 17, TOKEN), np.zeros(1 << 10, PAIR), np.zeros(2, np.int64)
    return RankedPairs(*room, numbers, objective, 100.0, np.zeros(1, np.int64))


def differences(ranked, width):
    """For each pair its gap, and the features of its better state less those of its worse."""
    pairs = ranked.pairs[: ranked.used[0]]
    for gap, tokens in zip(pairs["gap"], np.split(ranked.features, pairs["end"]), strict=False):
        nodes = np.split(tokens, np.flatnonzero(tokens["id"] == END) + 1)[:-1]
        yield gap, sum(n["weight"][-1] * np.bincount(n["id"][:-1], n["weight"][:-1], width) for n in nodes)


@pytest.mark.parametrize("b_cubed", [False, True], ids=["pairwise", "b3"])
@pytest.mark.parametrize("search", SEARCHES)
def test_the_running_objective_equals_f1_from_scratch(search, b_cubed):
    corpus, changed = corpus_of(False), 0
    for seed in range(8):
        job = corpus.job(SEARCHES[search], seed)
        scorer, seeds = job.scorer(), np.array([seed])
        start = random_forest(np.random.default_rng(seed), MENTIONS - seed, binary=True)
        units = as_units([start := start if len(start) > 1 else next(iter(start))])
        ranked = room_for_pairs(job, b_cubed)
        if search == "greedy":
            observe_greedy(
                corpus.parts, observed := as_units([start]), scorer, 2, seeds, np.zeros(2 * MENTIONS), ranked
            )
            merge_greedily(corpus.parts, units, scorer, 2)
            assert all(map(np.array_equal, observed, units))
        else:
            observe_chains(corpus.parts, units, scorer, job.schedule(), seeds, True, ranked)
            run_chains(corpus.parts, units, scorer, job.schedule(), seeds)
        [forest] = forests_of(units)
        expected = f1_from_scratch(forest, corpus.cells["entity_id"], b_cubed)
        assert f1_after.py_func(ranked.objective, (0.0, 0.0)) == approx(expected, abs=1e-4)
        changed += forest != start
    assert changed >= 4


@pytest.mark.parametrize("search", [*SEARCHES, "entropy"])
def test_a_ranked_pair_has_the_gap_and_the_features_of_two_real_states(search):
    corpus, checked = corpus_of(False), 0
    entropy = {"model": {"potentials": ["entropy", "edge", "pairwise"]}, "chain": HOT}
    job, truth = corpus.job(SEARCHES.get(search, entropy)), corpus.cells["entity_id"]
    keys = [feature.key for feature in features_of(job.layout, job.settings.model)]
    four = [mention for label in ("one", "two") for mention in np.flatnonzero(np.array(truth) == label)[:2].tolist()]
    forests = [f for f in all_forests(four) if not job.network or all(len(node) == 2 for node in branches(f))]
    features = np.array([[found[key] for key in keys] for found in (corpus.features(job, f) for f in forests)])
    f1 = np.array([f1_from_scratch(forest, truth, False) for forest in forests])
    for seed in range(6):
        job = corpus.job(SEARCHES.get(search, entropy), seed)
        ranked, arguments = room_for_pairs(job, False), (corpus.parts, as_units([frozenset(four)]), job.scorer())
        if search == "greedy":
            observe_greedy(*arguments, 2, np.array([seed]), np.zeros(8), ranked)
        else:
            observe_chains(*arguments, job.schedule(), np.array([seed]), True, ranked)
        for gap, difference in differences(ranked, len(keys)):
            better, worse = np.nonzero(abs(f1[:, None] - f1 - gap) < 1e-3)
            assert abs(features[better] - features[worse] - difference).max(axis=1).min() < 2e-4
            checked += gap > 0.01
    assert checked >= 6
