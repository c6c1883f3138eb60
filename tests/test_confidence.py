"""Confidence falls with weak links, close rivals and vague names, and is lower on wrongly placed mentions."""

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv
from scipy.special import expit

from benchmarks.confidence import Examples, calibration_error, caught, examples_of, fit, judged
from benchmarks.corpora import Corpus
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.confidence import WEIGHTS, confidence
from coref_spark.rounds.selection import select_nodes
from tests.commands import EXAMPLE


def confidences(top, inner=5.0, rival=-np.inf, names=("Ada Quill",) * 3):
    """Of the mentions of ((a, b), c)."""
    nodes = np.zeros(5, NODE)
    nodes["key"], nodes["span"], nodes["score"][:2] = [0, 0, 1, 2, 3], [5, 3, 1, 1, 1], [top, inner]
    leaves = select_nodes(pa.table({"nodes": [nodes.tobytes()], "rival": [rival]}), 0)[1][2:]
    return confidence(pa.table({"name": list(names), "weakness": leaves["weakness"], "rival": leaves["rival"]}))


@pytest.fixture
def example(example_run):
    return Corpus("example", example_run, csv.read_csv(EXAMPLE).select(["mention_id", "entity_id"]), "partial")


def test_a_weak_link_costs_only_those_who_joined_by_it():
    strong, weak = confidences(5.0), confidences(0.5)
    assert list(weak[:2]) == list(strong[:2]) and 0 < weak[2] < strong[2] < 1


def test_a_close_rival_costs_everyone_and_a_constraint_nobody():
    assert (confidences(5.0, rival=-0.5) < confidences(5.0, rival=-4.0)).all()
    assert (confidences(np.inf, np.inf) > confidences(5.0)).all()


def test_a_bare_word_is_less_sure_than_a_full_name_and_a_common_one_still_less():
    full, bare, common = confidences(np.inf, np.inf, names=("Ada Quill", " Quill ", "she"))
    assert full > bare > common


def test_the_weights_are_fitted_to_the_signals_that_a_run_used(example):
    found = expit(examples_of(example).signals @ list(WEIGHTS.values()))
    assert found == pytest.approx(judged(example).confidence.to_numpy(), abs=1e-4)


def test_the_fit_finds_the_weights_that_made_the_labels():
    rng, weights = np.random.default_rng(0), np.linspace(-1, 1, len(WEIGHTS))
    signals = rng.normal(size=(5_000, len(WEIGHTS)))
    right = rng.random(len(signals)) < expit(signals @ weights)
    assert fit([Examples(signals, right)]) == pytest.approx(weights, abs=0.1)


def test_wrongly_placed_mentions_of_the_example_are_less_confident(example):
    rows = judged(example)
    assert rows.confidence[~rows.right].mean() < rows.confidence[rows.right].mean()


def test_the_measures():
    stated, right = np.repeat([0.25, 0.95], [4, 16]), np.repeat([False, True, False], [3, 16, 1])
    assert calibration_error(stated, right) == pytest.approx((abs(1 - 1) + abs(15.2 - 15)) / 20)
    assert caught(stated, right) == 2 / 4
