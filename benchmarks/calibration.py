"""Fit the network that turns the signals of rounds/signals.py into chances."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from coref_spark.rounds.confidence import Calibrator

HIDDEN, DECAY, STEPS, MOST_ROWS = 8, 5e-3, 60, 500


class Examples(NamedTuple):
    """A row for each labelled mention of a table. `targets` has the columns of CHANCES, and NaN where one is moot."""

    signals: np.ndarray
    targets: np.ndarray
    weight: float = 1.0
    """Of the whole table."""


def fit(tables: list[Examples]) -> Calibrator:
    """Minimise the cross-entropy on at most MOST_ROWS rows of each table."""
    rng = np.random.default_rng(0)
    drawn = [rng.permutation(len(table.signals))[:MOST_ROWS] for table in tables]
    signals, targets = (
        np.concatenate([table[part][rows] for table, rows in zip(tables, drawn, strict=True)]) for part in (0, 1)
    )
    weights = np.concatenate(
        [np.full(len(rows), table.weight / len(rows)) for table, rows in zip(tables, drawn, strict=True)]
    )
    weights, targets = (weights / weights.sum())[:, None] * np.isfinite(targets), np.nan_to_num(targets)
    unfitted = Calibrator(signals.mean(axis=0), signals.std(axis=0).clip(min=0.01), np.zeros(0), np.zeros(0))
    inputs = unfitted.inputs(signals)
    width, outputs = inputs.shape[1], targets.shape[1]

    def layers(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return flat[: width * HIDDEN].reshape(width, HIDDEN), flat[width * HIDDEN :].reshape(width + HIDDEN, outputs)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        first, second = layers(flat)
        hidden = np.tanh(inputs @ first)
        odds = inputs @ second[:width] + hidden @ second[width:]
        errors = weights * (expit(odds) - targets)
        back = errors @ second[width:].T * (1 - hidden**2)
        gradient = np.concatenate([(inputs.T @ back).ravel(), (inputs.T @ errors).ravel(), (hidden.T @ errors).ravel()])
        cross_entropy = (weights * ((1 - targets) * odds - log_expit(odds))).sum()
        return cross_entropy + DECAY / 2 * flat @ flat, gradient + DECAY * flat

    start = rng.normal(0, 0.1, width * HIDDEN + (width + HIDDEN) * outputs)
    first, second = layers(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS}).x)
    return unfitted._replace(hidden=first, output=second)
