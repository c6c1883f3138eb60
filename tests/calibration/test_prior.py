"""The prior of a merge, from gains whose true log odds are known."""

import numpy as np
import pytest
from pytest import approx

from coref_spark.calibration.prior import NO_GAIN, best_three, by_duplicates, by_runners_up


def ranked(rng, rows, matched):
    """The three best gains among many strangers about -9, and of any partner about 4; and which rows have one."""
    gains, has_partner = rng.gumbel(-9, 1, (rows, 30)), rng.random(rows) < matched
    gains[has_partner, 0] = rng.normal(4, 2, has_partner.sum())
    return -np.sort(-gains, axis=1)[:, :3].T, has_partner


def test_best_three_equals_sorting_each_anchors_gains():
    rng = np.random.default_rng(0)
    anchors, gains = rng.integers(0, 30, 80), rng.normal(0, 3, 80)
    wanted = [[*sorted(gains[anchors == anchor], reverse=True), *[NO_GAIN] * 3][:3] for anchor in range(31)]
    assert best_three(anchors, gains, 31).T.tolist() == wanted


@pytest.mark.parametrize("matched", [0.0, 0.1, 0.8])
def test_the_share_of_duplicates_is_recovered(matched):
    gains, _ = ranked(np.random.default_rng(0), 2000, matched)
    assert by_duplicates(gains[0])[0] == approx(matched, abs=0.04)


@pytest.mark.parametrize("bias", [-5, 0, 6])
def test_the_runners_up_undo_a_bias_of_the_network(bias):
    gains, has_partner = ranked(np.random.default_rng(0), 800, 0.4)
    matched, cut = by_runners_up(gains + bias)
    assert matched == approx(0.4, abs=0.1)
    assert np.mean((gains[0] + bias + cut > 0) == has_partner) > 0.95


def test_a_list_with_no_partners_is_not_linked_for_want_of_links():
    gains, _ = ranked(np.random.default_rng(0), 800, 0.0)
    gains += by_duplicates(gains[0])[1]
    assert np.mean(gains[0] + by_runners_up(gains)[1] > 0) < 0.02


def test_a_few_rows_leave_the_cut_nearly_where_it_is():
    assert abs(by_runners_up(ranked(np.random.default_rng(0), 4, 0.5)[0])[1]) < 1.5


def test_many_askers_to_a_short_list_do_not_lower_the_prior_or_raise_it():
    best = ranked(np.random.default_rng(0), 2000, 0.01)[0][0]
    assert by_duplicates(best)[1] < -2
    assert by_duplicates(best, askers=40)[1] == by_duplicates(best, askers=4000)[1] == 0
