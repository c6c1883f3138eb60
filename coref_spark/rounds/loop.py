"""Rounds of sampling, with a redistribution before each, until few mentions move."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from coref_spark.candidates.panels import find_candidates
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.kernels.buffers import values
from coref_spark.rounds.redistribution import at_random, by_super_entity, into_fixed_units
from coref_spark.rounds.rows import SUBTREES, with_pending
from coref_spark.rounds.units import sample_units
from coref_spark.sampler.job import Job
from coref_spark.wording import counted

log = logging.getLogger(__name__)
Round = dict[str, Any]
"""What a round did: its `number`, and `entities`, `parts`, `moved`, `proposed`, `accepted`, `seconds`, `bonus`."""
Refresh = Callable[[Dataset, Dataset | None], Dataset]
"""Renews in the first dataset the evidence that depends on the present entities, which are those of both datasets."""
_FORCING = (1.0, 2.0, 4.0, 8.0, 16.0, 1e4)
_MOST_FORCED = 60


def _in_memory(forest: Dataset, history: Sequence[Round], started: Round) -> Dataset:
    return forest.cache()


def unrefreshed(rows: Dataset, others: Dataset | None) -> Dataset:
    return rows


@dataclass
class Rounds:
    engine: Engine
    job: Job
    keep: Callable[[Dataset, Sequence[Round], Round], Dataset] = _in_memory
    """Holds a round's forest, and may store it with the history so far and the round, for `resume`."""
    watch: Callable[[str, int, Dataset], Dataset] = lambda stage, number, rows: rows
    """It is called with the `candidates` and the routed `units` of each round, and returns the rows."""
    sample: Callable[[Job, int, pa.Table], pa.Table] = sample_units
    refresh: Refresh = unrefreshed
    history: list[Round] = field(default_factory=list)
    quiet: bool = False
    both_ways: bool = False
    """Whether neighbours that found each other are compared twice. The learner thus weighs the closest pairs most."""

    def first(self, leaves: Dataset, settled: Dataset | None = None, number: int = 1) -> Dataset:
        """Sample new leaves among themselves, and put them under the root beside any `settled` subtrees."""
        clock = self._clock()
        return self._sample(self.job, number, self.refresh(leaves, settled), settled, clock)

    def resume(self, forest: Dataset, history: Sequence[Round], started: Round) -> Dataset:
        self.history = [*history, started | self._summary(forest, started["number"])]
        log.info("Resuming after round %d.", len(self.history))
        return forest

    def converge(self, forest: Dataset, mentions: int) -> Dataset:
        """Go on until a round moves at most a small share of this many mentions."""
        settings = self.job.settings.rounds
        while len(self.history) < settings.most and not self.history[-1]["bonus"]:
            last = self.history[-1]
            if len(self.history) > 1 and last["moved"] <= settings.tolerance * mentions:
                break
            if settings.redistribution == "random" and self.job.mentions <= settings.unit_size and settings.units < 2:
                break
            forest = self.again(forest)
        return forest

    def again(self, forest: Dataset) -> Dataset:
        """One more round, whatever the last one did."""
        return self._next(self.job, forest, self.job.settings.rounds.redistribution == "random")

    def force_down_to(self, forest: Dataset, entities: int) -> Dataset:
        """Reward merges more each round until few enough subtrees are left; at last even without a shared key."""
        while (last := self.history[-1])["entities"] > entities:
            forced = sum(1 for earlier in self.history if earlier["bonus"])
            if forced >= _MOST_FORCED or (forced > len(_FORCING) and not last["moved"]):
                break
            greedy = replace(self.job.settings.chain, start="greedy", sweeps=0)
            job = replace(
                self.job,
                bonus=_FORCING[min(forced, len(_FORCING) - 1)],
                settings=replace(self.job.settings, chain=greedy),
            )
            scattered = forced >= len(_FORCING) or job.settings.rounds.redistribution == "random"
            forest = self._next(job, forest.map(partial(with_pending, True), SUBTREES), scattered)
        return forest

    def _next(self, job: Job, forest: Dataset, scattered: bool) -> Dataset:
        clock, number = self._clock(), self.history[-1]["number"] + 1
        forest = self.refresh(forest, None)
        if scattered:
            units = max(1, -(-self.history[-1]["parts"] // job.settings.rounds.unit_size))
            routed, settled = at_random(job, number, forest, units)
        else:
            candidates = find_candidates(self.engine, job, forest, number, self.both_ways)
            routed, settled = by_super_entity(job, number, forest, self.watch("candidates", number, candidates))
        return self._sample(job, number, routed, settled, clock)

    def _sample(
        self, job: Job, number: int, routed: Dataset, settled: Dataset | None, clock: tuple[float, int]
    ) -> Dataset:
        routed = into_fixed_units(job, routed) if job.settings.rounds.units and not job.bonus else routed
        sampled = self.watch("units", number, routed).map_groups("unit", partial(self.sample, job, number), SUBTREES)
        done: Round = {"number": number, "bonus": job.bonus}
        forest = self.keep(sampled if settled is None else sampled.union(settled), self.history, done)
        seconds, shuffled = (now - then for now, then in zip(self._clock(), clock, strict=True))
        done = done | self._summary(forest, number) | {"seconds": round(seconds, 3), "shuffled_bytes": shuffled}
        self.history.append(done)
        entities, moved = counted(done["entities"], "entity", "entities"), counted(done["moved"], "mention")
        (log.debug if self.quiet else log.info)("Round %d: %s; %s moved.", len(self.history), entities, moved)
        return forest

    def _clock(self) -> tuple[float, int]:
        return time.perf_counter(), self.engine.shuffled_bytes

    def _summary(self, forest: Dataset, number: int) -> Round:
        totals = forest.select("round", "moved", "proposed", "accepted", "parts").sum(partial(_tally, number), 5)
        return dict(zip(("entities", "parts", "moved", "proposed", "accepted"), totals.tolist(), strict=True))


def _tally(number: int, table: pa.Table, totals: np.ndarray) -> None:
    this_round = values(table["round"]) == number
    work = [values(table[name])[this_round].sum() for name in ("moved", "proposed", "accepted")]
    totals += [len(table), values(table["parts"]).sum(), *work]
