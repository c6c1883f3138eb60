"""Rounds of sampling, with a redistribution before each, until few mentions move."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from coref_spark.candidates.pairs import find_pairs
from coref_spark.candidates.postings import POSTED, wanted_terms
from coref_spark.engines.dataset import Dataset, Engine, Meter
from coref_spark.kernels.buffers import values
from coref_spark.rounds.choices import choose_partners, near_pairs, summaries_of
from coref_spark.rounds.forest import CHOSEN, NEAR, SAMPLED, ShardedForest
from coref_spark.rounds.redistribution import at_random, by_super_entity, into_fixed_units
from coref_spark.rounds.rows import OUTCOMES, SUBTREES, WORK, with_pending
from coref_spark.rounds.units import sample_units
from coref_spark.sampler.job import Job
from coref_spark.wording import counted

log = logging.getLogger(__name__)
Round = dict[str, Any]
"""What a round did: its `number` and `bonus`, the `entities` and `parts` that it left, and counts of its work."""
EdgeBags = Callable[[Dataset, Dataset | None], Dataset]
"""Renews in the first dataset the evidence that depends on the present entities, which are those of both datasets."""
_FORCING = (1.0, 2.0, 4.0, 8.0, 16.0, 1e4)
_MOST_FORCED = 60
_MOST_HELD = 8
"""Once the pieces hold this many subtrees for each that lives, the live ones are written out together."""
_PAIR_WORK = ("candidates", "compared")


@dataclass
class Rounds:
    engine: Engine
    job: Job
    hold: Callable[[str, Dataset], Dataset] = lambda name, piece: piece.cache()
    """Computes a new piece of the forest, and keeps it under a name."""
    checkpoint: Callable[[Sequence[str], Sequence[Round]], None] = lambda names, history: None
    """It is told after each round which pieces, with what history, `resume` would need."""
    watch_units: Callable[[int, Dataset], Dataset] = lambda number, routed: routed
    watch_pairs: Callable[[int, Dataset, Dataset], None] = lambda number, pairs, summaries: None
    """The learner's views of each round: the subtrees in their units, and the candidate pairs with their sides."""
    sample: Callable[[Job, int, pa.Table], pa.Table] = sample_units
    with_edges: EdgeBags | None = None
    history: list[Round] = field(default_factory=list)
    quiet: bool = False
    _settled: Round = field(default_factory=lambda: {"entities": 0, "parts": 0})

    def first(self, leaves: Dataset, settled: Dataset | None = None, number: int = 1) -> ShardedForest:
        """Sample new leaves among themselves, and put them under the root beside any `settled` subtrees."""
        meter, forest = Meter(self.engine), ShardedForest.of(settled) if settled else ShardedForest({})
        self._settled = dict(zip(self._settled, _totals(settled.select("parts")) if settled else (0, 0), strict=True))
        return self._sample(
            self.job, number, forest, self.with_edges(leaves, settled) if self.with_edges else leaves, meter
        )

    def resume(self, pieces: Mapping[str, Dataset], history: Sequence[Round]) -> ShardedForest:
        self.history = list(history)
        log.info("Resuming after round %d.", len(self.history))
        return ShardedForest(pieces)

    def converge(self, forest: ShardedForest, mentions: int) -> ShardedForest:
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

    def again(self, forest: ShardedForest) -> ShardedForest:
        """One more round, whatever the last one did."""
        return self._next(self.job, forest, self.job.settings.rounds.redistribution == "random")

    def force_down_to(self, forest: ShardedForest, entities: int) -> ShardedForest:
        """Reward merges more each round until few enough subtrees are left; at last even without a shared key."""
        while (last := self.history[-1])["entities"] > entities:
            forced = sum(1 for earlier in self.history if earlier["bonus"])
            if forced >= _MOST_FORCED or (forced > len(_FORCING) and not last["moved"]):
                break
            scattered = forced >= len(_FORCING) or self.job.settings.rounds.redistribution == "random"
            forest = self.forced(forest, _FORCING[min(forced, len(_FORCING) - 1)], scattered)
        return forest

    def forced(self, forest: ShardedForest, bonus: float, scattered: bool = False) -> ShardedForest:
        """A greedy round in which every entity searches, and a merge earns a bonus that its stored score leaves out."""
        greedy = replace(self.job.settings.chain, start="greedy", sweeps=0)
        job = replace(self.job, bonus=bonus, settings=replace(self.job.settings, chain=greedy))
        return self._next(
            job, self._whole(forest, "forced", forest.rows().map(partial(with_pending, True), SUBTREES)), scattered
        )

    def searched(self, job: Job, number: int, forest: ShardedForest, entities: int) -> ShardedForest:
        """With the near pairs that its pending subtrees find. It has about so many `entities`."""
        wanted = wanted_terms(self.engine, job.settings.features, forest.newest, entities)
        pairs = find_pairs(job, number, forest.select(*POSTED), wanted).cache()
        self.watch_pairs(number, pairs, summaries := summaries_of(job, forest, pairs))
        return forest.adding(name := f"{NEAR}-{number}", self.hold(name, near_pairs(job, number, pairs, summaries)))

    def _next(self, job: Job, forest: ShardedForest, scattered: bool) -> ShardedForest:
        meter, last = Meter(self.engine), self.history[-1]
        number = last["number"] + 1
        if self.with_edges:
            forest = self._whole(forest, "edges", self.with_edges(forest.rows(), None))
        elif forest.held() > _MOST_HELD * last["entities"]:
            forest = self._whole(forest, "gathered", forest.rows())
        if scattered:
            units = max(1, -(-last["parts"] // job.settings.rounds.unit_size))
            return self._sample(job, number, forest, at_random(job, number, forest, units), meter)
        forest = self.searched(job, number, forest, last["entities"])
        choices = self.hold(name := f"{CHOSEN}-{number}", choose_partners(forest.near[-1]))
        return self._sample(job, number, forest.adding(name, choices), by_super_entity(job, forest, choices), meter)

    def _whole(self, forest: ShardedForest, why: str, subtrees: Dataset) -> ShardedForest:
        name = f"{SAMPLED}-{self.history[-1]['number']}-{why}"
        return forest.gathered(name, self.hold(name, subtrees))

    def _sample(self, job: Job, number: int, forest: ShardedForest, routed: Dataset, meter: Meter) -> ShardedForest:
        routed = into_fixed_units(job, routed) if job.settings.rounds.units and not job.bonus else routed
        sampled = self.watch_units(number, routed).map_groups("unit", partial(self.sample, job, number), OUTCOMES)
        forest = forest.adding(name := f"{SAMPLED}-{number}", self.hold(name, sampled))
        done: Round = {"number": number, "bonus": job.bonus} | _work(
            forest, number, self.history[-1] if self.history else self._settled
        )
        self.history.append(done | meter.read())
        self.checkpoint(list(forest.pieces), self.history)
        entities, moved = counted(done["entities"], "entity", "entities"), counted(done["moved"], "mention")
        (log.debug if self.quiet else log.info)("Round %d: %s; %s moved.", len(self.history), entities, moved)
        return forest


def _work(forest: ShardedForest, number: int, before: Round) -> Round:
    """Pairs are `candidates` between units or `screened` within one. Each is either `rejected` cheaply or `scored`."""
    near = forest.pieces.get(f"{NEAR}-{number}")
    work = dict(zip(WORK, _totals(forest.newest.select(*WORK))[1:], strict=True))
    candidates, compared = _totals(near.select(*_PAIR_WORK))[1:] if near else (0, 0)
    left = {name: before[name] + work.pop(f"more_{name}") for name in ("entities", "parts")}
    work |= {"candidates": candidates, "scored": work["scored"] + compared}
    return {**left, **work, "rejected": candidates + work["screened"] - work["scored"]}


def _totals(rows: Dataset) -> list[int]:
    """The number of rows, then the sum of each column."""
    return rows.sum(_tally, 1 + len(rows.schema)).tolist()


def _tally(table: pa.Table, totals: np.ndarray) -> None:
    totals += [len(table), *(values(column).sum() for column in table.columns)]
