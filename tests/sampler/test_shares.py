"""The closed forms of the Gibbs shares against the enumeration of every state."""

from itertools import permutations, product

import numpy as np
import pytest

from coref_spark.sampler.shares import RIVAL, exchange, shares_of

PAIR = np.array([-1, 0, 0])
"""The parents of a join and its two branches."""


def rivals(nodes, gains, swaps=0.0):
    records = np.zeros(len(nodes), RIVAL)
    records["node"], records["gain"], records["swap"] = nodes, gains, swaps
    return records


def drawn(seed, *shape):
    return np.random.default_rng(seed).normal(0, 3, shape)


def chance(states, wanted):
    """`states` has the log odds of each state."""
    return sum(np.exp(odds) for state, odds in states.items() if wanted(state)) / np.exp([*states.values()]).sum()


@pytest.mark.parametrize("seed", range(5))
def test_two_branches_and_a_rival_have_the_shares_of_their_five_partitions(seed):
    join, whole, first, second = drawn(seed, 4)
    states = {"u v r": 0, "uv r": join, "uvr": join + whole, "ur v": first, "vr u": second}
    holds, moves = shares_of(np.array([join, 0, 0]), PAIR, rivals([0, 1, 2], [whole, first, second]), 1.0)
    assert holds[0] == pytest.approx(chance(states, lambda state: "uv" in state), rel=1e-5)
    assert moves[1:] == pytest.approx([chance(states, wanted.__eq__) for wanted in ("ur v", "vr u")], rel=1e-5)
    assert moves[0] * holds[0] == pytest.approx(chance(states, "uvr".__eq__), rel=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_a_row_and_a_list_have_the_shares_of_its_choices(seed):
    gains = drawn(seed, 5)
    states = {None: 0} | dict(enumerate(gains))
    holds, moves = shares_of(np.array([gains[0], 0, 0]), PAIR, rivals([1] * 4, gains[1:]), 1.0)
    assert [holds[0], *moves] == pytest.approx([chance(states, {n}.__contains__) for n in range(5)], rel=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_two_links_have_the_shares_of_their_seven_matchings(seed):
    gains = drawn(seed, 2, 2)
    matchings = {
        frozenset(link for link, made in zip(enumerate(partners), kept, strict=True) if made)
        for partners, kept in product(permutations(range(2)), product([False, True], repeat=2))
    }
    states = {matching: sum(gains[link] for link in matching) for matching in matchings}
    across = np.array([gains[0, 1], gains[1, 0]])
    records = rivals([1, 2], *exchange(across, across[::-1], gains[1, 1]))
    holds, moves = shares_of(np.array([gains[0, 0], 0, 0]), PAIR, records, 1.0)
    wanted = [chance(states, lambda state, link=link: link in state) for link in ((0, 0), (0, 1), (1, 0))]
    assert len(states) == 7 and [holds[0], *moves] == pytest.approx(wanted, rel=1e-5)


def test_a_lower_temperature_discounts_a_weaker_rival_and_not_an_equal_one():
    holds, moves = shares_of(np.array([9.0, 0, 0]), PAIR, rivals([1, 1], [9.0, 8.0]), 0.5)
    assert moves / holds[0] == pytest.approx([1, np.exp(-2)])
