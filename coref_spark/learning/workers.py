"""Gradient workers: run the search on labelled units, keep the ranked pairs, and turn them into updates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.dataset import Dataset, Engine
from coref_spark.kernels.buffers import Packed, binaries, packed, run_starts, values
from coref_spark.kernels.compiler import kernel
from coref_spark.kernels.parts import Parts
from coref_spark.learning.labels import folds_of, inverse_sizes
from coref_spark.learning.objective import Objective
from coref_spark.learning.observe import NOTE, Notes, flatten, observe_chains, observe_greedy, observe_panels
from coref_spark.pipeline.candidates import open_panels
from coref_spark.pipeline.job import Job
from coref_spark.pipeline.rounds import Rounds
from coref_spark.pipeline.rows import with_columns
from coref_spark.pipeline.units import open_units, start_greedily
from coref_spark.sampler.greedy import merge_greedily
from coref_spark.sampler.weights import features_of
from coref_spark.settings.method import TrainSettings

PAIRS = pa.schema(
    [
        ("shard", pa.int64()),
        ("order", pa.int64()),
        ("gap", pa.float64()),
        ("weight", pa.float64()),
        ("features", pa.large_binary()),
    ]
)
SHARDS_PER_FOLD = 4
"""Pairs are dealt into shards by their content, so that the sums of floats are the same on every engine."""
OBSERVED_ROUNDS = 3
STEP_WEIGHT = 0.1
"""Of a step of the chain, against a merge of the greedy start, which decides far more of the result."""
NOISE = 0.02
"""The share of labels taken to be wrong, so that a few that defy all the evidence do not bend the weights."""
_ORACLE = 1e4


@dataclass(frozen=True)
class Weighing:
    share: float
    """Of the pairs that the search comes across, about this many are kept."""
    mean_size: float | None
    """Of the labelled entities, if each is to count the same whatever its size."""


def rank_pairs(engine: Engine, job: Job, leaves: Dataset, weighing: Weighing) -> Dataset:
    """PAIRS from one run of the search under the job's weights."""
    if job.settings.train.states == "truth":
        return leaves.map_groups("unit", partial(_from_truth, job, weighing), PAIRS).cache()
    found: list[Dataset] = []

    def watch(stage: str, number: int, rows: Dataset) -> Dataset:
        key, function = ("unit", _from_units) if stage == "units" else ("key", _from_panels)
        found.append((rows := rows.cache()).map_groups(key, partial(function, job, weighing, number), PAIRS).cache())
        return rows

    rounds = replace(job.settings.rounds, most=min(job.settings.rounds.most, OBSERVED_ROUNDS))
    run = Rounds(engine, replace(job, settings=replace(job.settings, rounds=rounds)), watch=watch, quiet=True)
    run.converge(run.first(leaves), job.mentions)
    pairs, *others = found
    for other in others:
        pairs = pairs.union(other)
    return pairs


def _from_units(job: Job, weighing: Weighing, number: int, table: pa.Table) -> pa.Table:
    subtrees, units, _, _, seeds = open_units(job, number, table)
    scorer, schedule, steps, found = job.scorer(), job.schedule(), 1.0, []
    if job.settings.chain.start == "greedy":
        found.append(
            _noted(job, weighing, subtrees.parts, partial(observe_greedy, subtrees.parts, units, scorer, seeds))
        )
        subtrees, units = start_greedily(job, subtrees, units)
        schedule, steps = schedule._replace(temperatures=schedule.temperatures[:1]), STEP_WEIGHT
    walk = partial(observe_chains, subtrees.parts, units, scorer, schedule, seeds)
    walked = _noted(
        job, replace(weighing, share=weighing.share * np.sqrt(steps)), subtrees.parts, lambda notes: walk(notes, True)
    )
    return pa.concat_tables([*found, with_columns(walked, PAIRS, weight=values(walked["weight"]) * steps)])


def _from_truth(job: Job, weighing: Weighing, table: pa.Table) -> pa.Table:
    """The true tree is what the greedy start builds if every merge pays and labels must agree."""
    (subtrees, units, _, _, seeds), scorer = open_units(job, 0, table), job.scorer()
    merge_greedily(
        subtrees.parts, units, scorer._replace(shape=scorer.shape._replace(label=scorer.shape.label + 1, bonus=_ORACLE))
    )
    if not scorer.shape.link:
        flatten(units)
    stay = partial(observe_chains, subtrees.parts, units, scorer, job.schedule(), seeds)
    return _noted(job, weighing, subtrees.parts, lambda notes: stay(notes, False))


def _from_panels(job: Job, weighing: Weighing, number: int, table: pa.Table) -> pa.Table:
    parts, candidates, members, starts = open_panels(job, table)
    lasts = members[starts[1:] - 1]
    seeds = job.seeds(values(table["key"])[lasts] + candidates["id"][lasts], number)
    return _noted(
        job, weighing, parts, partial(observe_panels, parts, candidates, members, starts, job.scorer(), seeds)
    )


def _noted(job: Job, weighing: Weighing, parts: Parts, observe: Callable[[Notes], None]) -> pa.Table:
    """Run an observer, and again with more room if its pairs did not fit."""
    positions = np.array([feature.position for feature in features_of(job.layout, job.settings.model)])
    objective = Objective(job.settings.train.objective == "b3", job.scorer().shape.label, np.zeros(3))
    room, used = -1, np.array([8 * len(parts.bags)])
    while used[0] > room:
        room, used[0] = used[0], 0
        features, noted = np.empty((room, len(positions)), np.float32), np.empty(room, NOTE)
        observe(Notes(features, noted, used, positions, objective, weighing.share, np.zeros(1, np.int64)))
    noted, folds = noted[: used[0]], folds_of(job, parts)
    labelled = np.where(parts.bags["count"][noted["part"], job.layout.find("label")], noted["part"], noted["other"])
    shards = folds[labelled] * SHARDS_PER_FOLD + (noted["order"] >> 32) % SHARDS_PER_FOLD
    if weighing.mean_size:
        noted["weight"] *= weighing.mean_size * inverse_sizes(job, parts, weighing.mean_size)[labelled]
    rows = binaries(Packed(np.arange(len(noted) + 1) * len(positions), features.reshape(-1)))
    return pa.table([shards, *(noted[name].copy() for name in ("order", "gap", "weight")), rows], schema=PAIRS)


UPDATES = pa.schema([("shard", pa.int64()), ("update", pa.large_binary())])
SHARDED = pa.schema([("shard", pa.int64()), *[(name, pa.large_binary()) for name in ("gaps", "weights", "features")]])


def pack_shards(table: pa.Table) -> pa.Table:
    """One row for each shard, with its pairs in a fixed order."""
    shards, gaps, weights = (values(table[name]) for name in ("shard", "gap", "weight"))
    order = np.lexsort((weights, gaps, values(table["order"]), shards))
    features, starts = packed(table["features"], np.float32).data.reshape(len(table), -1), run_starts(shards[order])
    columns = [
        Packed(starts, gaps[order]),
        Packed(starts, weights[order]),
        Packed(starts * features.shape[1], features[order].reshape(-1)),
    ]
    return pa.table([shards[order[starts[:-1]]], *map(binaries, columns)], schema=SHARDED)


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
