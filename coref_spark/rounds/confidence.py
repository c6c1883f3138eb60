"""Calibration: from what the chain says of a mention to the chance that it is right, and a run's view of itself."""

import json
from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset
from coref_spark.kernels.buffers import values
from coref_spark.kernels.logistic import expit

CHANCES = (
    "confidence",  # that its entity and its true entity are each other's largest piece
    "purity",  # that another mention of its entity is truly the same
    "recall",  # that a mention of its true entity is in its entity
)
DECIMALS = 4
FILE = "calibration.json"


class Calibrator(NamedTuple):
    """A small network over standardised SIGNALS and a constant. The output layer sees those and the hidden layer."""

    centre: np.ndarray
    spread: np.ndarray
    hidden: np.ndarray
    output: np.ndarray

    def inputs(self, signals: np.ndarray) -> np.ndarray:
        return np.column_stack([(signals - self.centre) / self.spread, np.ones(len(signals))])

    def chances(self, signals: np.ndarray) -> np.ndarray:
        """A row of CHANCES for each row of signals."""
        inputs = self.inputs(signals)
        return expit(np.hstack([inputs, np.tanh(inputs @ self.hidden)]) @ self.output).round(DECIMALS)


@cache
def fitted() -> Calibrator:
    """As `python -m benchmarks.confidence --fit` wrote it."""
    stored = json.loads(resources.files(__package__).joinpath(FILE).read_text(encoding="utf-8"))
    return Calibrator(*(np.array(stored[name]) for name in Calibrator._fields))


def precision_of(purity: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The B³ precision that mentions can expect in entities of these sizes."""
    return (1 + purity * (sizes - 1)) / sizes


def estimates(nodes: Dataset) -> dict[str, float] | None:
    """The B³ scores that the run expects of itself, unless it has no mention."""
    precision, recall, mentions = nodes.select("size", "precision", "recall").sum(_tally, 3).tolist()
    if not mentions:
        return None
    return {"b3_precision": round(precision / mentions, DECIMALS), "b3_recall": round(recall / mentions, DECIMALS)}


def _tally(table: pa.Table, totals: np.ndarray) -> None:
    leaves = values(table["size"]) == 1
    shares = values(table["precision"])[leaves], values(table["recall"])[leaves], np.ones(leaves.sum())
    totals += [(share * 10**DECIMALS).round().astype(np.int64).sum() for share in shares]
