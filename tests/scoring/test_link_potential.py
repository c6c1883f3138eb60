"""The features of a merge and their gain, against the twin that was written from their definitions."""

import numpy as np
from pytest import approx

from coref_spark.kernels.bags import sum_parts
from coref_spark.scoring.comparing import compare_parts, features_of_merge
from coref_spark.scoring.weights import features_of
from tests.support.trees import MENTIONS
from tests.support.twins import Corpus, corpus_of, output_of, weighted


def merges(corpus, count):
    """Two groups of mentions, and the two parts that are their sums."""
    rng, limits = np.random.default_rng(0), np.full(len(corpus.layout), 1 << 40)
    for _ in range(count):
        members, starts = rng.permutation(MENTIONS), np.cumsum([0, *rng.choice([1, 1, 2, 2, 3, 5, 10], 2)])
        groups = [frozenset(group.tolist()) for group in np.split(members, starts[1:])[:2]]
        yield groups, sum_parts(corpus.parts, members, starts, limits)


def test_every_feature_is_as_documented():
    corpora, seen = (corpus_of(False), Corpus(False, crowd=1000)), set()
    job = corpora[0].job({})
    features = features_of(job.layout, job.settings.model)
    for corpus, (groups, parts) in ((one, merge) for one in corpora for merge in merges(one, 200)):
        vector, expected = features_of_merge(parts, 0, 1, job.scorer()), corpus.link(*groups)
        found = {feature.key: vector[feature.position] for feature in features}
        wrong = {key for key in found | expected if abs(found.get(key, 0) - expected.get(key, 0)) > 2e-4}
        assert {key: found.get(key) for key in wrong} == {key: expected.get(key) for key in wrong}
        seen |= {(group.split(":")[0], name) for group, name in expected}
    assert seen == {(feature.group.split(":")[0], feature.name) for feature in features}


def test_the_gain_is_the_weighted_sum_and_the_network_whichever_side_comes_first():
    corpus = corpus_of(False)
    for job in (corpus.job({}), corpus.default_job({})):
        for groups, parts in merges(corpus, 40):
            features = corpus.link(*groups)
            output = output_of(job.network.matrix, np.array([features.get(key, 0.0) for key in job.network.inputs]))
            expected = weighted(job.weights, features) + output - job.settings.model.node_count
            found = compare_parts(parts, np.array([0, 1]), np.array([1, 0]), job.scorer()).scores
            assert found == approx([expected, expected], abs=2e-3)
