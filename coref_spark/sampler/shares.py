"""The Gibbs shares of each join among the states that are one move away.

A join of two branches has these states: it holds, alone or as part of a rival entity; its branches part; or one of them
goes to a rival. Where a rule forbids the last, the branch takes the place of half of that rival, and the halves that
are left over may pair up. Each state has the odds exp(gain), and a probability is a share of their sum.
"""

from typing import NamedTuple

import numpy as np

RIVAL = np.dtype(
    [
        ("node", "<i4"),  # the branch that could move, by its place in its subtree
        ("size", "<i4"),  # of the group that it would join, or WITHHELD
        ("core", "<i8"),  # the key of the mention that stands for that group
        ("row", "<i8"),  # of the subtree that holds the group, as `row_keys` has it
        ("gain", "<f4"),  # the log odds of all states in which it is there
        ("swap", "<f4"),  # the share of those in which the halves that are left over pair up
    ]
)
WITHHELD = 0
"""Marks the record of a join that its rivals brought under the threshold. Its `gain` is the join's own log odds."""
CERTAIN = 200.0
"""Log odds are clipped to this, so that products of their odds stay finite."""


class Shares(NamedTuple):
    holds: np.ndarray
    """For each node, the probability that its children are together."""
    moves: np.ndarray
    """For each RIVAL, the probability that its branch is there."""


def shares_of(log_odds: np.ndarray, parents: np.ndarray, rivals: np.ndarray, temperature: float) -> Shares:
    """`parents` is -1 on a top node, and the `node` of the `rivals` is an index of both arrays.

    The `temperature` divides only how far a branch's rival falls short of its join. At 1 the shares are exact.
    """
    nodes, below, count = rivals["node"], parents >= 0, len(parents)
    shortfall = np.where(below[nodes], log_odds[parents[nodes]].clip(max=CERTAIN) - rivals["gain"], 0).clip(min=0)
    odds = _odds(rivals["gain"] - shortfall * (1 / temperature - 1))
    elsewhere = np.bincount(nodes, odds * (1 - rivals["swap"] / 2), count)  # both branches list a swap
    # A swap makes a second join, which the states of the branch's own children lack.
    together = _odds(log_odds) * (1 + np.bincount(nodes, odds * (rivals["swap"] == 0), count))
    total = together + 1 + np.bincount(parents[below], elsewhere[below], count)
    return Shares(together / total, odds / np.where(below, total[parents], 1 + elsewhere)[nodes])


def choices(choosers: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The share of each rival, where each numbered chooser is in no join."""
    return _odds(gains) / (1 + np.bincount(choosers, _odds(gains))[choosers])


def exchange(gains: np.ndarray, left_over: np.ndarray, broken: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `gain` and `swap` of taking a half's place, from the log odds of the new join, the other, and the old one."""
    either = np.logaddexp(0, left_over)
    return gains + either - np.logaddexp(0, broken), np.exp(left_over - either)


def _odds(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(log_odds.astype(np.float64).clip(-CERTAIN, CERTAIN))
