"""A lesson finds what made the answers, and a few wrong ones teach nothing."""

import numpy as np
import pytest
from scipy.special import expit

from coref_spark.learning.lessons import fit_lesson


@pytest.mark.parametrize("shift", [-4.0, 0.0, 2.0])
def test_many_answers_find_the_cut(shift):
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 3, 400)
    is_same = (rng.random(400) < expit(log_odds + shift)) ^ (rng.random(400) < 0.05)
    assert fit_lesson(log_odds, is_same, {}).shift == pytest.approx(shift, abs=0.5)


@pytest.mark.parametrize("wrong", [0, 9, 19])
def test_one_wrong_answer_of_twenty_leaves_a_right_cut_alone(wrong):
    log_odds = np.linspace(-4, 4, 20)
    assert fit_lesson(log_odds, (log_odds > 0) ^ (np.arange(20) == wrong), {}).shift == 0


def test_a_column_that_misleads_is_scaled_down():
    rng = np.random.default_rng(0)
    name, town = rng.normal(0, 2, (2, 400))
    scales = fit_lesson(name + town, rng.random(400) < expit(name), {"name": name, "town": town}).scales
    assert scales["town"] < 0.4 and scales["name"] == pytest.approx(1, abs=0.25)
