"""Confidence follows the chain's scores, and its calibration is fitted to the signals that a run uses."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.special import expit

import coref_spark as cs
from benchmarks.calibration import Examples, fit
from benchmarks.confidence import auc, calibration_error, examples_of, measures, placements
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds import confidence
from coref_spark.rounds.confidence import fitted
from coref_spark.rounds.selection import select_nodes
from coref_spark.rounds.signals import SIGNALS, tree_signals
from tests.commands import EXAMPLE


def signals(top, inner=5.0, rival=-np.inf):
    """Of the mentions of ((a, b), c)."""
    nodes = np.zeros(5, NODE)
    nodes["key"], nodes["span"], nodes["score"][:2] = [0, 0, 1, 2, 3], [5, 3, 1, 1, 1], [top, inner]
    return tree_signals(*select_nodes(pa.table({"nodes": [nodes.tobytes()], "rival": [rival]}), 0), np.array([0]))


def confidences(*scores, **others):
    return fitted().chances(signals(*scores, **others))[:, 0]


def test_the_signals_are_the_gibbs_probabilities_of_the_joins():
    found, (top, inner) = pd.DataFrame(signals(1.0, 2.0), columns=SIGNALS), expit([1.0, 2.0])
    assert list(np.exp(found.arrival)) == pytest.approx([inner, inner, top])
    assert list(3 * found.company) == pytest.approx([1 + inner * (1 + top)] * 2 + [1 + 2 * top])


def test_a_weak_link_costs_most_the_mention_that_joined_by_it():
    strong, weak = confidences(5.0), confidences(0.3)
    assert 0 < weak[2] < weak[0] < 1 and weak[2] < strong[2]


def test_a_close_rival_costs_everyone_and_a_constraint_nobody():
    assert (confidences(5.0, rival=-0.2) < confidences(5.0, rival=-5.0)).all()
    assert (confidences(np.inf, np.inf) > confidences(3.0, 3.0)).all()


def test_the_benchmark_measures_what_a_run_states(example_run):
    rows, run = placements(example_run, pd.read_csv(EXAMPLE)), cs.load(example_run)
    stated = run.assignments.set_index("mention_id").confidence[rows.mention_id]
    assert json.loads(Path(confidence.__file__).with_name(confidence.FILE).read_text())["signals"] == list(SIGNALS)
    assert fitted().chances(examples_of(rows).signals)[:, 0] == pytest.approx(stated.to_numpy(), abs=1e-4)
    estimates, scores = run.manifest["estimates"], cs.evaluate(run, EXAMPLE)
    wanted = [side[f"b3_{name}"] for name in ("precision", "recall") for side in (estimates, scores)]
    assert measures(rows, fitted())[3:] == pytest.approx(wanted, abs=1e-3)


def test_misplaced_mentions_of_the_example_are_less_confident(example_run):
    assert measures(placements(example_run, pd.read_csv(EXAMPLE)), fitted())[1] > 0.6


def test_the_fit_finds_the_chances_that_made_the_labels(monkeypatch):
    monkeypatch.setattr("benchmarks.calibration.DECAY", 1e-4)
    rng = np.random.default_rng(0)
    drawn = rng.normal(size=(2_000, 3))
    chances = expit(drawn[:, :2] + np.abs(drawn[:, 2:]))
    found = fit([Examples(drawn, chances)]).chances(drawn)
    assert np.abs(found - chances).mean() < 0.04


def test_the_measures():
    stated, right = np.repeat([0.25, 0.95], [4, 16]), np.repeat([False, True, False], [3, 16, 1])
    assert calibration_error(stated, right) == pytest.approx((0.25 + 0.25 + 7 * 0.05 + 0.45) / 10)
    assert auc(stated, right) == pytest.approx((15 * 3.5 + 1.5) / 64)
