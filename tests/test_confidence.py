"""Confidence falls with weak links and close rivals, and is lower on the mentions that are wrongly placed."""

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv

from benchmarks.confidence import calibration_error, caught, judged
from benchmarks.corpora import Corpus
from coref_spark.kernels.subtrees import NODE
from coref_spark.pipeline.selection import place
from tests.commands import EXAMPLE


def confidences(top, inner=5.0, rival=-np.inf):
    """Of the mentions of ((a, b), c)."""
    nodes = np.zeros(5, NODE)
    nodes["key"], nodes["span"], nodes["score"][:2] = [0, 0, 1, 2, 3], [5, 3, 1, 1, 1], [top, inner]
    return place(pa.table({"nodes": [nodes.tobytes()], "rival": [rival]}), 0)[1]["confidence"][2:]


def test_a_weak_link_costs_only_those_who_joined_by_it():
    strong, weak = confidences(5.0), confidences(0.5)
    assert list(weak[:2]) == list(strong[:2]) and 0 < weak[2] < strong[2] < 1


def test_a_close_rival_costs_everyone_and_a_constraint_nobody():
    assert (confidences(5.0, rival=-0.5) < confidences(5.0, rival=-4.0)).all()
    assert (confidences(np.inf, np.inf) > confidences(5.0)).all()


def test_wrongly_placed_mentions_of_the_example_are_less_confident(example_run):
    rows = judged(Corpus("example", example_run, csv.read_csv(EXAMPLE).select(["mention_id", "entity_id"]), "partial"))
    assert rows.confidence[~rows.right].mean() < rows.confidence[rows.right].mean()


def test_the_measures():
    confidence, right = np.repeat([0.25, 0.95], [4, 16]), np.repeat([False, True, False], [3, 16, 1])
    assert calibration_error(confidence, right) == pytest.approx((abs(1 - 1) + abs(15.2 - 15)) / 20)
    assert caught(confidence, right) == 2 / 4
