"""What a few answers teach: as many numbers as they can bear, given that some of them are wrong."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from coref_spark.calibration.default import CONSTANT
from coref_spark.kernels.logistic import expit
from coref_spark.sampler.job import Job
from coref_spark.scoring.layers import FIRST_INPUT
from coref_spark.scoring.network import Network

WRONG = 0.05
"""The share of answers that is taken to be wrong, so that no single one can prove much."""
SPREADS = (0.25, 2.0)
"""The cut is as likely to be about right as to be off by several units of log odds: the deviation in each case."""
SLOPES = (0.25, 0.5, 1.0, 2.0)
"""The model may be more or less sure than it should be, which must not pass for a misplaced cut."""
CAUTION = (0.4, 0.2)
"""The probability that is left for the right shift to be smaller than the one that is made: when that joins more, and
when it joins less. The best F1 lies somewhat under even odds, so a stricter cut needs more proof."""
COLUMN_ANSWERS, COLUMN_SPREAD = 80, 0.2
"""From this many answers on, each column's weights are scaled too, by a factor with this prior deviation from 1."""
_SHIFTS = np.linspace(-10, 10, 401)


@dataclass(frozen=True)
class Lesson:
    shift: float = 0.0
    """Added to every join's log odds."""
    scales: Mapping[str, float] = field(default_factory=dict)
    """By column."""

    def applied(self, job: Job) -> Job:
        """A field that is made of several columns is left as it is."""
        fields = [one for one in job.layout.evidence if len(one.columns) == 1]
        scales = {f"field:{one.name}": self.scales.get(one.columns[0].name, 1.0) for one in fields}
        weights = {
            group: {name: round(weight * scales.get(group, 1.0), 5) for name, weight in own.items()}
            for group, own in job.weights.items()
        }
        weights[CONSTANT[0]][CONSTANT[1]] += self.shift
        if network := job.network:
            factors = np.array([1.0] * FIRST_INPUT + [scales.get(group, 1.0) for group, _ in network.inputs])
            network = Network(network.inputs, network.matrix * factors[:, None])
        return replace(job, weights=weights, network=network)


def fit_lesson(log_odds: np.ndarray, is_same: np.ndarray, shares: Mapping[str, np.ndarray]) -> Lesson:
    """`log_odds` are the untaught model's. `shares` says what each would gain for each unit of a column's scale."""
    shift, scales = _shift(log_odds, is_same), {}
    if shares:
        slopes = np.column_stack([np.ones(len(log_odds)), *shares.values()])
        spreads = np.append(SPREADS[-1], np.full(len(shares), COLUMN_SPREAD))

        def loss(added: np.ndarray) -> float:
            return float(np.square(added / spreads).sum() / 2 - _log_likelihood(log_odds + slopes @ added, is_same))

        start, bounds = np.append(shift, np.zeros(len(shares))), [(None, None), *[(-1, None)] * len(shares)]
        found = scipy.optimize.minimize(loss, start, bounds=bounds).x[1:].round(2)
        shift = _shift(log_odds + slopes[:, 1:] @ found, is_same)
        scales = dict(zip(shares, (1 + found).round(2).tolist(), strict=True))
    return Lesson(round(shift, 2), scales)


def _shift(log_odds: np.ndarray, is_same: np.ndarray) -> float:
    """The least that its posterior makes likely, since a cut that moves too far costs more than one that stays."""
    prior = sum(np.exp(-np.square(_SHIFTS / spread) / 2) / spread for spread in SPREADS)
    fits = np.array([_log_likelihood(slope * (log_odds + _SHIFTS[:, None]), is_same) for slope in SLOPES])
    below = np.cumsum(prior * np.exp(fits - fits.max()).sum(axis=0))
    shift = np.clip(0, *_SHIFTS[np.searchsorted(below, below[-1] * np.array([CAUTION[0], 1 - CAUTION[1]]))])
    return float(shift) if abs(shift) > SPREADS[0] else 0.0  # a slight one would only deal the close joins anew


def _log_likelihood(log_odds: np.ndarray, is_same: np.ndarray) -> np.ndarray:
    return np.log(WRONG + (1 - 2 * WRONG) * expit(np.where(is_same, log_odds, -log_odds))).sum(axis=-1)
