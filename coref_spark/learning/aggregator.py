"""The aggregator: it combines the workers' updates in order of shard, and sends out the new weights."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import lsq_linear

from coref_spark.dataset import Dataset
from coref_spark.learning.workers import SHARDS_PER_FOLD, UPDATES, compute_updates
from coref_spark.sampler.weights import Feature
from coref_spark.settings.method import TrainSettings

PRIOR_ENTITIES = 0.02
"""At a shrinkage of 1, the pull towards the default weights, in labelled entities for each unit of squared distance."""


@dataclass(frozen=True)
class Fit:
    weights: np.ndarray
    without_fold: list[np.ndarray]


def lower_bounds(features: list[Feature]) -> np.ndarray:
    """Similarity never counts against a merge."""
    similar = [feature.group.startswith(("field:", "kind:")) and feature.name != "present" for feature in features]
    return np.where(similar, 0.0, -np.inf)


def newton_step(
    weights: np.ndarray,
    update: np.ndarray,
    curvature: np.ndarray,
    prior: np.ndarray,
    pull: np.ndarray,
    lower: np.ndarray,
) -> np.ndarray:
    """The best weights within their bounds, if the loss were as quadratic as it looks from here."""
    curvature = curvature + pull
    root = np.linalg.cholesky(curvature)
    target = np.linalg.solve(root, curvature @ weights + update - pull @ (weights - prior))
    return np.asarray(lsq_linear(root.T, target, (lower, np.inf), method="bvls").x).round(5)


@dataclass(frozen=True)
class Aggregator:
    settings: TrainSettings
    prior: np.ndarray
    lower: np.ndarray
    entities: int

    def fit(self, shards: Dataset, weights: np.ndarray) -> Fit:
        if self.settings.step == "newton":
            return self._newton(shards, weights)
        folds = [self._perceptron(shards, weights, fold) for fold in range(-1, self.settings.folds)]
        return Fit(folds[0], folds[1:])

    def gather(self, shards: Dataset, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One gradient round: the fold and the update of each shard."""
        found = shards.map(partial(compute_updates, self.settings, weights), UPDATES).collect().sort_by("shard")
        updates = np.array([np.frombuffer(update) for update in found["update"].to_pylist()])
        return found["shard"].to_numpy() // SHARDS_PER_FOLD, updates

    def _newton(self, shards: Dataset, weights: np.ndarray) -> Fit:
        """A step that raised the loss is halved. Each fold is left out by one more step from the end."""
        least, best = np.inf, weights
        for _ in range(self.settings.rounds):
            folds, updates = self.gather(shards, weights)
            total, loss = updates[:, :2].sum(axis=0)
            pull = np.eye(len(weights)) * max(self.settings.shrinkage, 1e-4) * PRIOR_ENTITIES * total / self.entities
            loss += (weights - self.prior) @ pull @ (weights - self.prior) / 2
            if loss > least:
                weights = ((weights + best) / 2).round(5)
                continue
            settled, least, best, kept = loss > least * (1 - 1e-3), loss, weights, (folds, updates)
            weights = self._step(best, updates.sum(axis=0), pull)
            if settled:
                break
        others = [kept[1][kept[0] != fold].sum(axis=0) for fold in range(self.settings.folds)]
        return Fit(weights if settled else best, [self._step(best, sums, pull) for sums in others])

    def _step(self, weights: np.ndarray, sums: np.ndarray, pull: np.ndarray) -> np.ndarray:
        triangle = sums[2 + len(weights) :].reshape(len(weights), -1)
        curvature = triangle + np.tril(triangle, -1).T
        return newton_step(weights, sums[2 : 2 + len(weights)], curvature, self.prior, pull, self.lower)

    def _perceptron(self, shards: Dataset, weights: np.ndarray, left_out: int) -> np.ndarray:
        """The mean of the workers' updates, in steps that shrink as they add up, averaged over the rounds."""
        visited, travelled = [], 0.0
        for _ in range(self.settings.rounds):
            folds, updates = self.gather(shards, weights)
            used = updates[folds != left_out] if (folds != left_out).any() else updates
            step = np.average(used[:, 2:], axis=0, weights=used[:, 0])
            travelled += step @ step
            kept = self.entities / (self.entities + self.settings.shrinkage)
            moved = weights + step * np.sqrt(step @ step / travelled) if travelled else weights
            visited.append(weights := np.maximum(self.prior + kept * (moved - self.prior), self.lower))
        return np.mean(visited, axis=0).round(5)
