"""One pass of the search over labelled leaves, which keeps the pairs of states that the objective ranks."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.candidates.pairs import distinct_pairs
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.evidence.channels import Span
from coref_spark.kernels.buffers import Packed, binaries
from coref_spark.kernels.parts import TOKEN, Parts
from coref_spark.learning.labels import folds_of, inverse_sizes
from coref_spark.learning.objective import Objective
from coref_spark.learning.observe import PAIR, RankedPairs, flatten, observe_chains, observe_greedy, observe_stars
from coref_spark.rounds.choices import Summaries, open_stars, open_summaries
from coref_spark.rounds.loop import EdgeBags, Rounds
from coref_spark.rounds.units import close_entities, folded, open_units
from coref_spark.sampler.greedy import merge_greedily
from coref_spark.sampler.job import Job
from coref_spark.scoring.weights import edge_features, features_of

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
STEP_WEIGHT, CANDIDATE_WEIGHT = 0.1, 0.15
"""The weights of a chain's step and of a candidate pair, relative to a greedy merge, which decides the result.
An entity only ever joins its best partner, which is likelier to be right than any other with the same features."""
SLACK = 3.0
"""An entity travels to a best partner that scores this far below a merge, so that the greedy start weighs the pair."""
_ORACLE = 1e4


@dataclass(frozen=True)
class PairSampling:
    share: float
    """About this share of the pairs that the search meets is kept. Above 1, more of the easy pairs are kept."""
    mean_size: float | None
    """The mean size of the labelled entities, if each is to count the same whatever its size."""


def rank_pairs(
    engine: Engine, job: Job, leaves: Dataset, sampling: PairSampling, with_edges: EdgeBags | None = None
) -> Dataset:
    """PAIRS from one run of the search under the job's weights."""
    if job.settings.train.states == "truth":
        return leaves.map_groups("unit", partial(_from_truth, job, sampling), PAIRS).cache()
    found: list[Future[Dataset]] = []

    def watch_units(number: int, routed: Dataset) -> Dataset:
        observed = partial(
            (routed := routed.cache()).map_groups, "unit", partial(_from_units, job, sampling, number), PAIRS
        )
        found.append(observers.submit(lambda: observed().cache()))
        return routed

    def watch_pairs(number: int, pairs: Dataset, summaries: Dataset) -> None:
        observe = partial(open_summaries, job), partial(_from_pairs, job, sampling, number)
        found.append(
            observers.submit(lambda: pairs.map_groups_with("left", "right", summaries, *observe, PAIRS).cache())
        )

    rounds = replace(
        job.settings.rounds,
        most=min(job.settings.rounds.most, OBSERVED_ROUNDS),
        slack=max(job.settings.rounds.slack, SLACK * bool(job.network)),
    )
    searching = replace(job, settings=replace(job.settings, rounds=rounds))
    run = Rounds(engine, searching, watch_units=watch_units, watch_pairs=watch_pairs, with_edges=with_edges, quiet=True)
    # The search does not wait for its observers, so each has work for the cores that the other leaves idle.
    observers = ThreadPoolExecutor(1)
    try:
        run.converge(run.first(leaves), job.mentions)
        first, *others = (future.result() for future in found)
    finally:
        observers.shutdown(cancel_futures=True)
    return first.union(*others)


def _from_units(job: Job, sampling: PairSampling, number: int, table: pa.Table) -> pa.Table:
    subtrees, units, _, _, seeds = open_units(job, number, table)
    scorer, schedule, step_weight, found = job.scorer(), job.schedule(), 1.0, []
    if job.settings.chain.start == "greedy":
        merges = partial(
            observe_greedy,
            subtrees.parts,
            units,
            scorer,
            job.settings.chain.shortlist,
            seeds,
            rivals := np.full(len(units.parent), -np.inf),
        )
        found.append(_observed_pairs(job, sampling, subtrees.parts, len(units.members), merges))
        subtrees, units, sampled = folded(job, subtrees, units, close_entities(job, units, rivals))
        seeds = seeds[sampled]
        schedule, step_weight = schedule._replace(temperatures=schedule.temperatures[:1]), STEP_WEIGHT
    steps = partial(observe_chains, subtrees.parts, units, scorer, schedule, seeds, True)
    return pa.concat_tables(
        [*found, _observed_pairs(job, sampling, subtrees.parts, len(units.members), steps, step_weight)]
    )


def _from_truth(job: Job, sampling: PairSampling, table: pa.Table) -> pa.Table:
    """The true tree is what the greedy start builds if every merge pays and labels must agree."""
    (subtrees, units, _, _, seeds), scorer = open_units(job, 0, table), job.scorer()
    channels = scorer.spec.channels._replace(
        agree=Span(scorer.spec.channels.agree.start, scorer.spec.channels.label + 1)
    )
    oracle = scorer._replace(spec=scorer.spec._replace(channels=channels, bonus=_ORACLE))
    merge_greedily(subtrees.parts, units, oracle, job.settings.rounds.unit_size)
    if not scorer.spec.binary:
        flatten(units)
    steps = partial(observe_chains, subtrees.parts, units, scorer, job.schedule(), seeds, False)
    return _observed_pairs(job, sampling, subtrees.parts, len(units.members), steps)


def _from_pairs(job: Job, sampling: PairSampling, number: int, summaries: Summaries, table: pa.Table) -> pa.Table:
    left, right, by_terms = distinct_pairs(table)
    stars = open_stars(job, summaries, left, right, by_terms)
    firsts = stars.starts[:-1] - np.arange(len(stars.starts) - 1)
    merges = partial(
        observe_stars, summaries.parts, stars, job.scorer(), job.seeds(left[firsts] ^ right[firsts], number)
    )
    return _observed_pairs(job, sampling, summaries.parts, len(left), merges, CANDIDATE_WEIGHT if job.network else 1.0)


def _observed_pairs(
    job: Job,
    sampling: PairSampling,
    parts: Parts,
    size: int,
    observe: Callable[[RankedPairs], None],
    weight: float = 1.0,
) -> pa.Table:
    """Run an observer over `size` parts or pairs, and again with more room if its pairs did not fit.

    The greedy start changes its units and so cannot be run again, but it notes at most two merges for each part.
    """
    learned = features_of(job.layout, job.settings.model) + edge_features(job.layout, job.settings.model)
    positions = [feature.position for feature in learned]
    numbers = np.full(len(job.scorer().function.weights), -1)
    numbers[positions] = np.arange(len(positions))
    objective = Objective(job.settings.train.objective == "b3", job.layout.channels.label, np.zeros(3))
    room, used = np.full(2, -1), np.array([8, 2 * len(positions) + 2]) * size
    while (used > room).any():
        room, used = used, np.zeros(2, np.int64)
        noted, features = np.empty(room[0] + 1, PAIR), np.empty(room[1] + 1, TOKEN)
        observe(RankedPairs(features, noted, used, numbers, objective, sampling.share * weight, np.zeros(1, np.int64)))
    noted, folds = noted[: used[0]], folds_of(job, parts)
    labelled = np.where(parts.bags["count"][noted["part"], job.layout.find("label")], noted["part"], noted["other"])
    shards = folds[labelled] * SHARDS_PER_FOLD + (noted["order"] >> 32) % SHARDS_PER_FOLD
    noted["weight"] *= weight
    if sampling.mean_size:
        noted["weight"] *= sampling.mean_size * inverse_sizes(job, parts, sampling.mean_size)[labelled]
    rows = binaries(Packed(np.append(0, noted["end"]), features))
    return pa.table([shards, *(noted[name].copy() for name in ("order", "gap", "weight")), rows], schema=PAIRS)
