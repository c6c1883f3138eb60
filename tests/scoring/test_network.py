"""The network's gradient, its directions and its contributions, against a forward pass in plain NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from coref_spark.calibration.applying import with_default
from coref_spark.calibration.behaviours import IN_WORDS, Weighting
from coref_spark.kernels.parts import TOKEN, offsets
from coref_spark.learning.parameters import Parameters, sign_bounds
from coref_spark.learning.updates import HEEDED, LABEL_NOISE, Shard, adam_updates, soft_updates
from coref_spark.scoring.features import END
from coref_spark.scoring.layers import FIRST_INPUT, WIDTH
from coref_spark.scoring.network import Network
from coref_spark.scoring.weights import Feature, as_vector, features_of, inputs_of
from tests.support.gradient_probe import probe_margin
from tests.support.twins import corpus_of, output_of, random_network

FEATURES = [Feature(at, "field:x", f"f{at}", at % 3 - 1, is_input=at % 4 > 0) for at in range(12)]
SIGNS = (1.0, 1.0, -1.0)
"""Each pair of states has two nodes that only the better has, and one that only the worse has."""


def problem(rng, pairs):
    """Parameters, the features of each node of each pair, and the same as a shard."""
    parameters = Parameters.of(FEATURES, {}, random_network(rng, inputs_of(FEATURES), 2.0))
    nodes = rng.random((pairs, len(SIGNS), len(FEATURES)), np.float32)
    nodes[..., 2:] *= rng.random(nodes[..., 2:].shape) < 0.6
    rows = [
        [token for node, sign in zip(pair, SIGNS, strict=True) for token in (*_listed(node), (END, sign))]
        for pair in nodes
    ]
    starts, tokens = offsets(np.array([*map(len, rows)])), np.array([token for row in rows for token in row], TOKEN)
    shard = Shard(np.ones(pairs), rng.uniform(0.5, 2, pairs), starts, tokens)
    return parameters.with_weights(rng.normal(size=len(FEATURES))), nodes.astype(float), shard


def _listed(node):
    return [(index, node[index]) for index in np.flatnonzero(node)]


def gains(parameters, features):
    return features @ parameters.weights + output_of(parameters.matrix, features[..., parameters.rows >= 0])


def loss(parameters, nodes, shard):
    right = 1 / (1 + np.exp(-gains(parameters, nodes) @ SIGNS))
    forgiving = np.log((1 - LABEL_NOISE) * right + LABEL_NOISE * (1 - right))
    return -shard.importance @ ((1 - HEEDED) * forgiving + HEEDED * np.log(right))


def slopes(function, parameters, count):
    """Central differences, in the first `count` parameters."""
    steps = np.eye(count, len(parameters.vector)) * 1e-7
    moved = [[function(parameters._replace(vector=parameters.vector + s)) for s in (step, -step)] for step in steps]
    return np.array(moved) @ [1, -1] / 2e-7


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_of_a_margin_equals_finite_differences(seed):
    parameters, nodes, shard = problem(np.random.default_rng(seed), 2)
    weights, matrix = np.zeros(len(FEATURES)), np.zeros(parameters.matrix.shape, np.float32)
    margin = probe_margin(parameters.function(), shard, 1, weights, matrix)
    assert margin == approx(gains(parameters, nodes[1]) @ SIGNS, abs=1e-4)
    expected = slopes(lambda moved: gains(moved, nodes[1]) @ SIGNS, parameters, len(parameters.vector))
    assert np.append(weights, matrix) == approx(expected, abs=1e-4)
    assert np.count_nonzero(expected) > len(expected) / 4


def test_the_soft_margin_s_update_is_the_way_down_its_loss():
    parameters, nodes, shard = problem(np.random.default_rng(0), 30)
    sums = soft_updates(parameters.function(), shard)
    assert sums[0] == approx(loss(parameters, nodes, shard), rel=1e-4)
    expected = -slopes(lambda moved: loss(moved, nodes, shard), parameters, len(FEATURES))
    assert sums[1 : 1 + len(FEATURES)] == approx(expected, abs=1e-3)


def test_adam_lowers_the_loss_and_keeps_every_direction():
    parameters, nodes, shard = problem(rng := np.random.default_rng(0), 30)
    lower, upper = sign_bounds(FEATURES, parameters)
    start = parameters._replace(vector=parameters.vector.clip(lower, upper))
    function, limits = start.function(), np.stack([start.vector, lower, upper]).astype(np.float32)
    adam_updates(function, shard, rng.integers(30, size=(200, 8)), 0.01, 0.0, limits)
    learned = start._replace(vector=np.append(function.weights, function.matrix))
    assert loss(learned, nodes, shard) < 0.8 * loss(start, nodes, shard)
    check_directions(FEATURES, learned, rng)


def check_directions(features, parameters, rng):
    """From random points, a step along each feature that has a direction."""
    directions, effects = np.array([feature.direction for feature in features]), []
    for density in (0.05, 0.3, 1.0):
        point = rng.random(len(features)) * (rng.random(len(features)) < density)
        stepped = point + np.diag(rng.random(len(features)))
        effects.append((gains(parameters, stepped) - gains(parameters, point)) * directions)
    assert [features[at].key for at in np.flatnonzero(np.min(effects, axis=0) < -1e-9)] == []
    assert np.max(effects) > 0.01


def test_under_the_shipped_model_likeness_never_counts_against_a_merge_nor_a_difference_for_one():
    corpus, rng = corpus_of(False), np.random.default_rng(0)
    blank, measured = corpus.job({}), corpus.calibration
    features = features_of(blank.layout, blank.settings.model)
    against = {"present", "filled", "no_overlap_by_size", "shortfall"}
    against |= {"different", "different_if_compatible", "unmatched", "contradicted", "unequal"}
    assert all(f.direction == (-1 if f.name in against else 1) for f in features if f.field)
    assert all(f.direction == -1 for f in features if f.group == "name:conflict")
    for _ in range(5):
        job = with_default(blank, measured)
        check_directions(features, Parameters.of(features, job.weights, job.network), rng)
        assert as_vector(features, job.weights).any()
        columns = {
            name: Weighting(str(rng.choice(list(IN_WORDS))), *rng.random(2), *-np.sort(rng.normal(0, 3, 2)), -4.0)
            for name in measured.columns
        }
        measured = replace(measured, columns=columns, traits={name: rng.random() for name in measured.traits})


@pytest.mark.parametrize("seed", range(3))
def test_contributions_add_up_to_the_output(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, inputs_of(FEATURES), 3.0)
    features, baseline = rng.random((2, len(network.inputs)))
    features[:2] = baseline[:2]
    added, rest = network.contributions(features, baseline)
    assert rest == approx(output_of(network.matrix, baseline), abs=1e-9)
    assert added.sum() + rest == approx(output_of(network.matrix, features), abs=1e-9)
    assert not added[:2].any() and added[2:].all()


def test_a_network_scores_the_same_after_it_is_stored_and_over_other_inputs():
    network = random_network(rng := np.random.default_rng(0), inputs_of(FEATURES))
    assert np.array_equal(Network.from_json(network.as_json()).matrix, network.matrix)
    features, other = rng.random(len(network.inputs)), network.over([("field:y", "new"), *network.inputs[::-1]])
    assert other.matrix.shape == (FIRST_INPUT + len(features) + 1, WIDTH)
    assert output_of(other.matrix, np.append(5.0, features[::-1])) == approx(output_of(network.matrix, features))
