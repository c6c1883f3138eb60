"""Gradient workers: each turns its shards of ranked pairs into an update of the weights."""

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset
from coref_spark.kernels.buffers import Packed, binaries, packed, run_starts, values
from coref_spark.kernels.compiler import kernel
from coref_spark.settings.method import TrainSettings

NOISE = 0.02
"""The share of labels taken to be wrong, so that a few that defy all the evidence do not bend the weights."""
UPDATES = pa.schema([("shard", pa.int64()), ("update", pa.large_binary())])
_SHARDS = pa.schema([("shard", pa.int64()), *[(name, pa.large_binary()) for name in ("gaps", "weights", "features")]])


def as_shards(pairs: Dataset) -> Dataset:
    """One row for each shard, with its pairs in a fixed order."""
    return pairs.map_groups("shard", _pack, _SHARDS).cache()


def _pack(table: pa.Table) -> pa.Table:
    shards, gaps, weights = (values(table[name]) for name in ("shard", "gap", "weight"))
    order = np.lexsort((weights, gaps, values(table["order"]), shards))
    features, starts = packed(table["features"], np.float32).data.reshape(len(table), -1), run_starts(shards[order])
    columns = [
        Packed(starts, gaps[order]),
        Packed(starts, weights[order]),
        Packed(starts * features.shape[1], features[order].reshape(-1)),
    ]
    return pa.table([shards[order[starts[:-1]]], *map(binaries, columns)], schema=_SHARDS)


def compute_updates(settings: TrainSettings, weights: np.ndarray, table: pa.Table) -> pa.Table:
    """For each shard, as float64: its total weight, its loss, its update, and for Newton's step the curvature."""
    updates = []
    for row in range(len(table)):
        gaps, importance = (packed(table[name][row : row + 1], np.float64).data for name in ("gaps", "weights"))
        features = packed(table["features"][row : row + 1], np.float32).data.reshape(len(gaps), -1)
        if settings.step == "newton":
            loss, update, curvature = _soft_updates(features, importance, weights)
        else:
            always = settings.algorithm == "contrastive_divergence"
            loss, update, curvature = *_perceptron_updates(features, gaps, weights, settings.rate, always), np.zeros(0)
        updates.append(np.concatenate([[importance.sum(), loss], update, curvature.reshape(-1)]).tobytes())
    return pa.table([table["shard"], pa.array(updates, pa.large_binary())], schema=UPDATES)


@kernel
def _soft_updates(
    features: np.ndarray, importance: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """SampleRank with a soft margin: a pair pulls by the chance that the model gives to the wrong ranking."""
    loss, update, curvature = 0.0, np.zeros(len(weights)), np.zeros((len(weights), len(weights)))
    for row in range(len(features)):
        pair, margin = features[row], 0.0
        for column in range(len(pair)):
            margin += pair[column] * weights[column]
        wrong = 1 / (1 + np.exp(margin))
        seen = (1 - NOISE) * (1 - wrong) + NOISE * wrong
        trusted = importance[row] * (1 - 2 * NOISE) * (1 - wrong) / seen
        loss -= importance[row] * np.log(seen)
        # A badly ranked pair has next to no curvature; an upper bound in its place keeps the step from overshooting.
        bend = wrong * (1 - wrong) if margin > -1e-3 else (0.5 - wrong) / margin
        for column in range(len(pair)):
            if pair[column]:
                update[column] += trusted * wrong * pair[column]
                scale, line = trusted * bend * pair[column], curvature[column]
                for other in range(column + 1):
                    line[other] += scale * pair[other]
    return loss, update, curvature


@kernel
def _perceptron_updates(
    features: np.ndarray, gaps: np.ndarray, weights: np.ndarray, rate: float, always: bool
) -> tuple[float, np.ndarray]:
    """The thesis's rule, pair by pair: SampleRank steps where the margin falls short, contrastive divergence always."""
    loss, update = 0.0, np.zeros(len(weights))
    for row in range(len(features)):
        short = gaps[row]
        for column in range(len(weights)):
            short -= features[row, column] * (weights[column] + update[column])
        loss += max(short, 0.0)
        for column in range(len(weights) if always or short > 0 else 0):
            update[column] += rate * features[row, column]
    return loss, update
