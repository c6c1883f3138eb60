"""The aggregator: it combines the workers' updates in order of shard, and sends out the new weights."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy

from coref_spark.engines.dataset import Dataset
from coref_spark.kernels.buffers import Packed, frozen
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.learning.parameters import Bounds, Parameters
from coref_spark.learning.ranking import SHARDS_PER_FOLD
from coref_spark.learning.updates import Shard, adam_updates, perceptron_updates, soft_updates
from coref_spark.learning.workers import gather_updates
from coref_spark.scoring.weights import Feature
from coref_spark.settings.method import TrainSettings

log = logging.getLogger(__name__)
PULL = 0.004
"""The L2 penalty towards the prior, at a shrinkage of 1. It falls with the square root of the labelled entities."""
NETWORK_PULL = 0.02
"""The same penalty when the step is Adam."""
LONGEST_STEP = 2.0
BATCH_SIZES, FEWEST_STEPS, OUTER_MOMENTUM = (24, 256), 20, 0.5
_OF_A_NAME = ("name:rarity", "name:crowd")


@dataclass(frozen=True)
class Fit:
    whole: Parameters
    without_fold: dict[int, Parameters]


def prior_strength(features: list[Feature], entities: int, names: int) -> np.ndarray:
    """What describes a name itself has one example in each labelled name, however many entities bear it."""
    of_name = [feature.group in _OF_A_NAME or feature.name == "crowding" for feature in features]
    return np.where(of_name, max(entities / max(names, 1), 1.0), 1.0)


@dataclass(frozen=True)
class Aggregator:
    settings: TrainSettings
    prior: Parameters
    bounds: Bounds
    entities: float
    prior_strength: np.ndarray | float = 1.0
    """How much harder than the others each feature's weight is pulled towards the prior, in Newton's step."""
    adam_rate: float = 0.008

    def fit(self, shards: Dataset, start: Parameters, left_out: Sequence[int] = ()) -> Fit:
        """The weights for all the pairs, and for all but each of the folds that are `left_out` in turn."""
        step = self.settings.step if self.settings.step != "auto" else "adam" if len(start.matrix) else "newton"
        if step == "newton":
            return self._newton(shards, start, left_out)
        fit = partial(self._adam, shards) if step == "adam" else partial(self._perceptron, shards, start)
        return Fit(fit(-1), {fold: fit(fold) for fold in left_out})

    def _adam(self, shards: Dataset, left_out: int) -> Parameters:
        """Each worker takes its own steps, and the mean of their moves is taken with momentum.

        It always starts from the prior, so that a fold which is left out has no effect on the weights.
        """
        found, velocity, rounds = self.prior, np.zeros(len(self.prior.vector)), self.settings.rounds
        pull = self.settings.shrinkage * NETWORK_PULL / np.sqrt(self.entities)
        limits = np.stack([self.prior.vector, *self.bounds]).astype(np.float32)
        for number in range(rounds):
            rule = partial(_adam_rule, found, number, self.adam_rate * (1 - number / rounds), pull, limits)
            if not len(updates := gather_updates(shards, rule, partial(_is_outside, left_out))[1]):
                break
            mean = np.average(updates[:, 1:], axis=0, weights=updates[:, 0])
            velocity = OUTER_MOMENTUM * velocity + mean[1:]
            found = found._replace(vector=np.clip(found.vector + velocity, *self.bounds))
            log.debug("Gradient round %d: the loss is %.4f.", number + 1, mean[0])
        return found

    def _newton(self, shards: Dataset, start: Parameters, left_out: Sequence[int]) -> Fit:
        """A step that raised the loss is halved. Each fold is left out by one more step from the end."""
        least, best, weights, prior = np.inf, start.weights, start.weights, self.prior.weights
        for number in range(1, self.settings.rounds + 1):
            rule = partial(_newton_rule, start.with_weights(weights))
            numbers, updates = gather_updates(shards, rule, partial(_is_outside, -1))
            total, loss = updates[:, :2].sum(axis=0)
            strength = max(self.settings.shrinkage, 1e-4) * PULL * total / np.sqrt(self.entities)
            pull = np.eye(len(prior)) * self.prior_strength * strength
            loss += (weights - prior) @ pull @ (weights - prior) / 2
            if loss > least:
                weights = ((weights + best) / 2).round(5)
                continue
            settled, least, best, kept = loss > least * (1 - 3e-3), loss, weights, (numbers // SHARDS_PER_FOLD, updates)
            if settled or number == self.settings.rounds:
                break
            weights = self._step(best, updates.sum(axis=0), pull)
        others = {fold: self._step(best, kept[1][kept[0] != fold].sum(axis=0), pull) for fold in left_out}
        return Fit(start.with_weights(best), {fold: start.with_weights(own) for fold, own in others.items()})

    def _step(self, weights: np.ndarray, sums: np.ndarray, pull: np.ndarray) -> np.ndarray:
        """The best weights within their bounds, if the loss were as quadratic as it looks from here."""
        size = len(weights)
        update, triangle = sums[2 : 2 + size], sums[2 + size :].reshape(size, size)
        curvature = triangle + np.tril(triangle, -1).T + pull
        root = np.linalg.cholesky(curvature)
        target = np.linalg.solve(root, curvature @ weights + update - pull @ (weights - self.prior.weights))
        lower, upper = (self._bounded(weights + side * LONGEST_STEP) for side in (-1, 1))
        solved = scipy.optimize.lsq_linear(root.T, target, (lower, np.maximum(upper, lower + 1e-9)), method="bvls")
        return np.asarray(solved.x).round(5)

    def _perceptron(self, shards: Dataset, start: Parameters, left_out: int) -> Parameters:
        """The mean of the workers' updates, in steps that shrink as they add up, averaged over the rounds."""
        visited, travelled, weights, prior = [], 0.0, start.weights, self.prior.weights
        for _ in range(self.settings.rounds):
            rule = partial(_perceptron_rule, start.with_weights(weights), self.settings)
            numbers, updates = gather_updates(shards, rule, partial(_is_outside, -1))
            outside = numbers // SHARDS_PER_FOLD != left_out
            used = updates[outside] if outside.any() else updates
            step = np.average(used[:, 1:], axis=0, weights=used[:, 0])
            travelled += step @ step
            kept = self.entities / (self.entities + self.settings.shrinkage)
            moved = weights + step * np.sqrt(step @ step / travelled) if travelled else weights
            visited.append(weights := self._bounded(prior + kept * (moved - prior)))
        return start.with_weights(np.mean(visited, axis=0).round(5))

    def _bounded(self, weights: np.ndarray) -> np.ndarray:
        return np.clip(weights, *(bound[: len(weights)] for bound in self.bounds))


def _is_outside(fold: int, shard: int) -> bool:
    return shard // SHARDS_PER_FOLD != fold


def _newton_rule(parameters: Parameters, shard: Shard) -> np.ndarray:
    return soft_updates(parameters.function(), shard)


def _perceptron_rule(parameters: Parameters, settings: TrainSettings, shard: Shard) -> np.ndarray:
    function = parameters.function()
    perceptron_updates(function, shard, settings.rate, settings.algorithm == "contrastive_divergence")
    return function.weights - parameters.weights


def _adam_rule(
    start: Parameters, number: int, rate: float, pull: float, limits: np.ndarray, shard: Shard
) -> np.ndarray:
    """The loss, and how far the weights moved in about one pass over the shard, or in several over a small one.

    Pairs are drawn in proportion to their importance, which varies too much to be a factor of the gradient.
    """
    batch = int(np.clip(len(shard.gaps) // FEWEST_STEPS, *BATCH_SIZES))
    function, count = start.function(), max(len(shard.gaps) // batch, FEWEST_STEPS) * batch
    totals, draws = np.cumsum(shard.importance), hash_pairs(np.arange(count), number)
    points = (np.argsort(draws) + (draws & 1023) / 1024) / count
    batches = np.searchsorted(totals, points * totals[-1]).reshape(-1, batch)
    evenly = shard._replace(importance=frozen(Packed(totals, np.ones(len(totals)))).data)
    loss = adam_updates(function, evenly, batches, rate, pull, limits)
    return np.append(loss, np.append(function.weights, function.matrix) - start.vector)
