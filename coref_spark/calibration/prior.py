"""The prior log odds of a merge, from the gains that some mentions have with their nearest neighbours."""

import numpy as np

from coref_spark.kernels.buffers import places_in_runs
from coref_spark.kernels.logistic import expit

USUAL_SHARE, PRIOR_ROWS = 0.3, 20
"""The share of rows with a duplicate at which the prior is 0, and how many rows that assumption counts for."""
NO_GAIN = -np.inf
LOWER_TAIL = 0.7
"""Rows without a partner are counted under this quantile of the runners-up."""
FREE_STRANGERS = 0.5
"""Linking one to one, a wrong link is made only if no other row takes the stranger or shares the odds with it. Taking
that to be half of the time raised F1 on the corpora for fitting."""
_CUTS, _SMOOTHING, _WIDEST_GAP = np.arange(-8, 8.01, 0.125), 0.6, 4.0
_PRICES = np.array([0.1, 0.001, 0.003])
"""How many more right links than wrong ones a squared unit of log odds must bring: always, for each row of the shorter
table, and for each link that the network makes by itself. So a small table, or a flat count, leaves the cut alone."""


def best_three(anchors: np.ndarray, gains: np.ndarray, count: int) -> np.ndarray:
    """The best gain of each anchor, and those of its runners-up."""
    order, found = np.lexsort((-gains, anchors)), np.full((3, count), NO_GAIN)
    places = places_in_runs(anchors[order])
    found[places[places < 3], anchors[order][places < 3]] = gains[order][places < 3]
    return found


def by_duplicates(best: np.ndarray, askers: float = 1.0) -> tuple[float, float]:
    """The share of rows that have a duplicate, and the prior that goes with it. Each is estimated from the other.

    Where several `askers` look in a list for each of its rows, few of them can have a partner however usual the list
    is. A low share is then no sign that matches are rare.
    """
    prior = 0.0
    for _ in range(20):
        share = (expit(best + prior).sum() + USUAL_SHARE * PRIOR_ROWS) / (len(best) + PRIOR_ROWS)
        prior = np.log(max(share / USUAL_SHARE, min(askers * share / USUAL_SHARE, 1.0)))
    return float(share), float(prior)


def by_runners_up(ranked: np.ndarray, askers: float = 1.0, is_one_to_one: bool = False) -> tuple[float, float]:
    """The share of rows that have a partner in a list, and what to add to the gains so that 0 is even odds.

    A list without duplicates has one partner at most, so the runners-up show how the best scores where there is none.
    Behind a partner, the second is the best of the strangers. Otherwise the best stranger is some way ahead of it: in
    the bulk by twice what a second leads a third, as in an exponential tail, and by less among the highest gains,
    which are bounded. Rows with too few candidates say nothing of that.
    """
    best, second, third = ranked
    rows, best, gaps = len(best), best[best > NO_GAIN], second[third > NO_GAIN] - third[third > NO_GAIN]
    if not len(gaps):
        return USUAL_SHARE, 0.0
    second = second[second > NO_GAIN]
    bulk, top = (second + (times * np.resize(np.roll(gaps, 1), len(second))).clip(max=_WIDEST_GAP) for times in (2, 1))
    tail, unmatched = np.quantile(second, LOWER_TAIL), 1.0
    for _ in range(4):
        by_chance = (1 - unmatched) * np.mean(second <= tail) + unmatched * np.mean(bulk <= tail)
        unmatched = min(np.mean(best <= tail) / (by_chance + 1e-9), 1.0)
    linked, *wrong = (expit((gains - _CUTS[:, None]) / _SMOOTHING).mean(axis=1) for gains in (best, second, top))
    made = FREE_STRANGERS if is_one_to_one else 1.0
    net = len(best) * (linked - (1 + made) * unmatched * np.dot([1 - unmatched, unmatched], wrong))
    price = _PRICES @ [1, rows / askers, len(best) * linked[len(_CUTS) // 2]]
    return float(1 - unmatched) * len(best) / rows, 0.0 - float(_CUTS[np.argmax(net - price * _CUTS**2)])
