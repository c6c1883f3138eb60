"""What the default search promises, under the shipped model and under random ones."""

from itertools import combinations

import numpy as np
import pytest

from coref_spark.kernels.subtrees import TOP
from coref_spark.rounds.units import close_entities
from coref_spark.sampler.chain import run_chains
from coref_spark.sampler.greedy import SCORED, SCREENED, merge_greedily
from tests.support.trees import MENTIONS, as_units, branches, forests_of, random_forest
from tests.support.twins import corpus_of

each_model = pytest.mark.parametrize("model", ["default_job", "job"], ids=["shipped", "random"])


@each_model
@pytest.mark.parametrize("constrained", [False, True])
def test_the_greedy_start_leaves_no_merge_that_would_gain_if_its_shortlist_has_room_for_all(model, constrained):
    corpus, merged, left = corpus_of(constrained), 0, 0
    for seed, price in enumerate((-8.0, -3.0, 0.0, 3.0, 8.0)):
        job = getattr(corpus, model)({"model": {"node_count": price}}, seed)
        merge_greedily(corpus.parts, units := as_units([frozenset(range(MENTIONS))]), job.scorer(), MENTIONS)
        [forest] = forests_of(units)
        for pair in map(frozenset, combinations(forest, 2)):
            assert corpus.score(job, frozenset([pair])) - corpus.score(job, pair) < 2e-3
        merged, left = merged + MENTIONS - len(forest), left + len(forest) - 1
    assert merged > 5 and left > 5


@each_model
@pytest.mark.parametrize(("temperature", "falls"), [(1e-9, False), (100.0, True)])
def test_the_score_never_falls_when_the_chain_is_cold(model, temperature, falls):
    corpus, rng, changes = corpus_of(False), np.random.default_rng(0), []
    chain = {"temperature": temperature, "final_temperature": temperature, "sweeps": 1}
    job = getattr(corpus, model)({"chain": chain})
    units = as_units([random_forest(rng, count, binary=True) for count in (2, 3, 4, 6, 9) * 5])
    for _ in range(3):
        before = [corpus.score(job, forest) for forest in forests_of(units)]
        run_chains(corpus.parts, units, job.scorer(), job.schedule(), rng.integers(1 << 40, size=len(before)))
        changes.extend(np.subtract([corpus.score(job, forest) for forest in forests_of(units)], before))
    assert max(changes) > 0.1 and (min(changes) < -2e-3) == falls


@pytest.mark.parametrize("constrained", [False, True])
def test_a_short_list_scores_few_pairs_and_makes_only_merges_that_gain(constrained):
    corpus = corpus_of(constrained)
    job, units = corpus.default_job({"model": {"node_count": -3.0}}), as_units([frozenset(range(MENTIONS))])
    _, counts = merge_greedily(corpus.parts, units, job.scorer(), 2)
    joins = branches(forests_of(units)[0])
    assert all(corpus.score(job, frozenset([tree])) > corpus.score(job, tree) for tree in joins) and len(joins) > 2
    assert counts[SCORED] < counts[SCREENED] / 2


@pytest.mark.parametrize(
    ("weakest", "rival", "hastings", "is_sampled"),
    [(0.6, -0.6, False, False), (0.4, -9, False, True), (9, -0.4, False, True), (9, -9, True, True)],
)
def test_the_chain_samples_an_entity_only_if_a_decision_about_it_is_close(weakest, rival, hastings, is_sampled):
    job = corpus_of(False).default_job({"chain": {"hastings": hastings}})
    units = as_units([frozenset([frozenset([0, frozenset([1, frozenset([2, 3])])])])])
    units.score[4:7] = 9, weakest, 9
    assert close_entities(job, units, np.full(8, rival))[units.parent == TOP].tolist() == [is_sampled]
