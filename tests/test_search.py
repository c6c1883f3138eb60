"""What the default search promises, under the shipped model and under random ones."""

from itertools import combinations

import numpy as np
import pytest

from coref_spark.sampler.chain import PROPOSED, run_chains
from coref_spark.sampler.greedy import merge_greedily
from tests.trees import MENTIONS, as_units, forests_of, leaves, random_forest
from tests.twins import corpus_of

each_model = pytest.mark.parametrize("model", ["default_job", "job"], ids=["shipped", "random"])


@each_model
@pytest.mark.parametrize("constrained", [False, True])
def test_the_greedy_start_leaves_no_merge_that_would_gain(model, constrained):
    corpus, merged, left = corpus_of(constrained), 0, 0
    for seed, price in enumerate((-8.0, -3.0, 0.0, 3.0)):
        job = getattr(corpus, model)({"model": {"node_count": price}}, seed)
        merge_greedily(corpus.parts, units := as_units([frozenset(range(MENTIONS))]), job.scorer())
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


@pytest.mark.parametrize(
    ("weakest", "hastings", "is_left"), [(1.1, False, True), (0.9, False, False), (9, True, False)]
)
def test_one_entity_with_no_link_under_one_is_left_as_it_is(weakest, hastings, is_left):
    corpus, forest = corpus_of(False), frozenset([frozenset([0, frozenset([1, frozenset([2, 3])])])])
    job, units = corpus.default_job({"chain": {"hastings": hastings}}), as_units([forest])
    units.score[4:7] = 9, weakest, 9
    counts = run_chains(corpus.parts, units, job.scorer(), job.schedule(), np.zeros(1, np.int64))
    assert (counts[0, PROPOSED] == 0) == is_left
    assert leaves(forests_of(units)[0]) == leaves(forest) and (forests_of(units) == [forest] or not is_left)
