"""The aggregator: it combines the workers' updates in order of shard, and sends out the new weights."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import lsq_linear

from coref_spark.engines.dataset import Dataset
from coref_spark.learning.ranking import SHARDS_PER_FOLD
from coref_spark.learning.workers import UPDATES, compute_updates
from coref_spark.scoring.terms import UNLIKE
from coref_spark.scoring.weights import Feature
from coref_spark.settings.method import TrainSettings

Bounds = tuple[np.ndarray, np.ndarray]
PULL = 0.004
"""Towards the default weights, at a shrinkage of 1. It falls with the square root of the labelled entities."""
LONGEST_STEP = 2.0
UNLINKED = -4.0
"""The most that a link may score with no evidence at all. Such pairs are seldom compared, so training cannot tell."""
_DIFFERENCES = ("name:conflict", "name:relative", "name:leftover", "name:unrelated")
_OF_A_NAME = ("name:rarity", "name:crowd")


@dataclass(frozen=True)
class Fit:
    weights: np.ndarray
    without_fold: list[np.ndarray]


def sign_bounds(features: list[Feature]) -> Bounds:
    """Similarity never counts against a merge, nor a difference between names for one."""
    similar = [feature.group.startswith(("field:", "kind:")) and feature.name not in UNLIKE for feature in features]
    differ = [feature.group in _DIFFERENCES or feature.name in UNLIKE for feature in features]
    upper = np.where([feature.name == "link" for feature in features], UNLINKED, np.where(differ, 0.0, np.inf))
    return np.where(similar, 0.0, -np.inf), upper


def prior_strength(features: list[Feature], entities: int, names: int) -> np.ndarray:
    """What describes a name itself has one example in each labelled name, however many entities bear it."""
    of_name = [feature.group in _OF_A_NAME or feature.name == "crowding" for feature in features]
    return np.where(of_name, max(entities / max(names, 1), 1.0), 1.0)


def gather_updates(shards: Dataset, settings: TrainSettings, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One gradient round: the fold and the update of each shard."""
    found = shards.map(partial(compute_updates, settings, weights), UPDATES).collect().sort_by("shard")
    updates = np.array([np.frombuffer(update) for update in found["update"].to_pylist()])
    return found["shard"].to_numpy() // SHARDS_PER_FOLD, updates


def update_and_curvature(sums: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    triangle = sums[2 + size :].reshape(size, size)
    return sums[2 : 2 + size], triangle + np.tril(triangle, -1).T


def newton_step(
    weights: np.ndarray,
    update: np.ndarray,
    curvature: np.ndarray,
    prior: np.ndarray,
    pull: np.ndarray,
    bounds: Bounds,
) -> np.ndarray:
    """The best weights within their bounds, if the loss were as quadratic as it looks from here."""
    curvature = curvature + pull
    root = np.linalg.cholesky(curvature)
    target = np.linalg.solve(root, curvature @ weights + update - pull @ (weights - prior))
    lower, upper = (np.clip(weights + side * LONGEST_STEP, *bounds) for side in (-1, 1))
    return np.asarray(lsq_linear(root.T, target, (lower, np.maximum(upper, lower + 1e-9)), method="bvls").x).round(5)


@dataclass(frozen=True)
class Aggregator:
    settings: TrainSettings
    prior: np.ndarray
    bounds: Bounds
    entities: int
    prior_strength: np.ndarray
    """How much harder than the others each weight is pulled towards the prior."""

    def fit(self, shards: Dataset, weights: np.ndarray, left_out: range) -> Fit:
        """The weights for all the pairs, and for all but each of the folds that are `left_out` in turn."""
        if self.settings.step == "newton":
            return self._newton(shards, weights, left_out)
        whole, *others = (self._perceptron(shards, weights, fold) for fold in (-1, *left_out))
        return Fit(whole, others)

    def _newton(self, shards: Dataset, weights: np.ndarray, left_out: range) -> Fit:
        """A step that raised the loss is halved. Each fold is left out by one more step from the end."""
        least, best = np.inf, weights
        for number in range(1, self.settings.rounds + 1):
            folds, updates = gather_updates(shards, self.settings, weights)
            total, loss = updates[:, :2].sum(axis=0)
            pull = (
                np.diag(self.prior_strength)
                * max(self.settings.shrinkage, 1e-4)
                * PULL
                * total
                / np.sqrt(self.entities)
            )
            loss += (weights - self.prior) @ pull @ (weights - self.prior) / 2
            if loss > least:
                weights = ((weights + best) / 2).round(5)
                continue
            settled, least, best, kept = loss > least * (1 - 3e-3), loss, weights, (folds, updates)
            if settled or number == self.settings.rounds:
                break
            weights = self._step(best, updates.sum(axis=0), pull)
        others = [kept[1][kept[0] != fold].sum(axis=0) for fold in left_out]
        return Fit(best, [self._step(best, sums, pull) for sums in others])

    def _step(self, weights: np.ndarray, sums: np.ndarray, pull: np.ndarray) -> np.ndarray:
        return newton_step(weights, *update_and_curvature(sums, len(weights)), self.prior, pull, self.bounds)

    def _perceptron(self, shards: Dataset, weights: np.ndarray, left_out: int) -> np.ndarray:
        """The mean of the workers' updates, in steps that shrink as they add up, averaged over the rounds."""
        visited, travelled = [], 0.0
        for _ in range(self.settings.rounds):
            folds, updates = gather_updates(shards, self.settings, weights)
            used = updates[folds != left_out] if (folds != left_out).any() else updates
            step = np.average(used[:, 2:], axis=0, weights=used[:, 0])
            travelled += step @ step
            kept = self.entities / (self.entities + self.settings.shrinkage)
            moved = weights + step * np.sqrt(step @ step / travelled) if travelled else weights
            visited.append(weights := np.clip(self.prior + kept * (moved - self.prior), *self.bounds))
        return np.mean(visited, axis=0).round(5)
