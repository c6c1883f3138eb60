"""The pairs whose answers teach most: around the cut, as widely as its place is in doubt, and weighty."""

from collections import defaultdict
from functools import partial
from statistics import NormalDist

import numpy as np
import pyarrow as pa
import scipy

from coref_spark.constraints.components import Components
from coref_spark.constraints.pairs import Constraints
from coref_spark.kernels.buffers import places_in_runs, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.learning.lessons import SPREADS
from coref_spark.rounds.pairs import log_odds_of, pair_keys, pairs_of
from coref_spark.rounds.stored import StoredRun
from coref_spark.views.scanning import fold

BAND = 0.5
"""A pair is worth e times less for each such step of log odds between it and the place that is asked about."""
TAUGHT = 0.02
"""How fast the questions close in on the cut as answers add up: each adds this to the inverse of their variance."""
LEAST_SPREAD = 0.7
REPETITION = 0.5
"""A pair is worth 1 / (1 + this × n), after n others about one of its two mentions."""
_SPARE = 3
"""Each band offers this many pairs for each question, since some will be passed over."""


def questions(stored: StoredRun, constraints: Constraints, count: int) -> pa.Table:
    """Up to `count` rows of `pairs_of`, the best first. No answers can contradict each other or the `constraints`."""
    tied, cut = Components.of_hard(constraints), stored.settings.model.least_odds
    pairs = fold(pairs_of(stored), partial(_weightiest, tied, constraints, _SPARE * count))
    log_odds, labels = log_odds_of(pairs), tied.label_of(_keys(pairs))
    # A near miss above the threshold, as a correction may leave one, belongs at the cut.
    log_odds = np.where(values(pairs["same_entity"]), log_odds, np.minimum(log_odds, cut))
    worths, bands = _draws(pairs), np.unique(log_odds // BAND, return_inverse=True)[1]
    np.maximum.at(firsts := np.full(len(pairs), -np.inf), bands, worths)
    worths, asked = worths - firsts[bands], _Asked(tied, constraints, stored)  # a crowded band is worth no more
    answers, chosen = stored.run.manifest.get("lesson", {}).get("answers", 0), list[int]()
    uses = np.zeros(len(pairs))
    while len(chosen) < count and np.isfinite(worths).any():
        spread = max((SPREADS[-1] ** -2 + TAUGHT * (answers + len(chosen))) ** -0.5, LEAST_SPREAD)
        place = NormalDist(cut, spread).inv_cdf(_evenly(len(chosen) + 1))
        at = int(np.argmax(worths - np.abs(log_odds - place) / BAND - np.log1p(REPETITION * uses)))
        worths[at] = -np.inf
        if asked.admits(*labels[at].tolist()):
            chosen.append(at)
            uses += np.isin(labels, labels[at]).sum(axis=1)
    return pairs.take(pa.array(chosen, pa.int64()))


def _evenly(number: int) -> float:
    """1/2, 1/4, 3/4, 1/8...: however many questions are answered, they cover the range."""
    digits = f"{number:b}"
    return int(digits[::-1], 2) / 2 ** len(digits)


def _keys(pairs: pa.Table) -> np.ndarray:
    return np.column_stack([values(pairs["left"]), values(pairs["right"])])


def _draws(pairs: pa.Table) -> np.ndarray:
    """The greatest are a sample by the B³ at stake. The weightiest alone are less often right than their odds say."""
    stakes = 1 / (1 / values(pairs["left_size"]) + 1 / values(pairs["right_size"]))
    uniform = ((hash_pairs(pair_keys(pairs), 0) & (1 << 52) - 1) + 0.5) / (1 << 52)
    return np.log(stakes) - np.log(-np.log(uniform))


def _weightiest(tied: Components, constraints: Constraints, most: int, pairs: pa.Table) -> pa.Table:
    """The `most` in each band that no constraint or rule has settled."""
    pairs = pairs.filter((values(pairs["probability"]) < 1) & ~tied.settle(constraints, _keys(pairs)))
    bands = 2 * (log_odds_of(pairs) // BAND).astype(np.int64) + values(pairs["same_entity"])
    order = np.lexsort((pair_keys(pairs), -_draws(pairs), bands))
    return pairs.take(order[places_in_runs(bands[order]) < most])


class _Asked:
    """What would be tied if every question so far were answered `same`. A mention goes by the label of its ties."""

    def __init__(self, tied: Components, constraints: Constraints, stored: StoredRun) -> None:
        features = stored.settings.features
        self._is_ruled, self._joined = bool(features.distinct or features.agree), scipy.cluster.hierarchy.DisjointSet()
        self._apart: dict[int, set[int]] = defaultdict(set)
        is_apart = constraints.says("different") & ~constraints.is_soft
        for one, other in tied.label_of(constraints.keys[is_apart]).tolist():
            self._apart[one].add(other)
            self._apart[other].add(one)

    def admits(self, *labels: int) -> bool:
        """Record a question, unless it could lead to a contradiction. Under a rule, any chain of two answers could."""
        if self._is_ruled and any(label in self._joined and self._joined.subset_size(label) > 1 for label in labels):
            return False
        for label in labels:
            self._joined.add(label)
        ours, theirs = map(self._joined.subset, labels)
        return not any(self._apart[label] & theirs for label in ours) and self._joined.merge(*labels)
