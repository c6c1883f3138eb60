"""A review's answers: kept with what the run thought of each pair, and learned from anew whenever it is resolved."""

import json
import logging
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Mentions
from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Engine
from coref_spark.errors import InputError
from coref_spark.evidence.prepared import prepare
from coref_spark.evidence.statistics import Statistics
from coref_spark.kernels.buffers import values
from coref_spark.kernels.parts import read_parts
from coref_spark.learning.lessons import COLUMN_ANSWERS, CONSTANT, WRONG, Lesson, fit_lesson
from coref_spark.rounds.leaves import make_leaves
from coref_spark.rounds.pairs import log_odds_of, pair_keys, pairs_of
from coref_spark.rounds.stored import StoredRun
from coref_spark.sampler.job import Job
from coref_spark.scoring.comparing import measure_parts, merge_gains
from coref_spark.scoring.model import Model
from coref_spark.tables.keyed import as_keys, picked
from coref_spark.tables.portable import TEXT
from coref_spark.wording import counted
from coref_spark.workflows.train import train_model

log = logging.getLogger(__name__)
ANSWERS = pa.schema(
    [
        ("pair", pa.int64()),  # as `Constraints.pairs` has it
        ("log_odds", pa.float64()),  # of its two groups when it was answered, less the shift that had been learned
        ("scales", TEXT),  # those that had been learned, as JSON
    ]
)
NETWORK_ANSWERS = 500
"""From this many answers on, the whole model is fine-tuned."""
_STEP = 0.25
"""By which a column's scale is moved, to measure what the column adds."""


@dataclass(frozen=True)
class Answers:
    """The hard constraints in force on pairs that a run had listed as joins or near misses. They are on the driver."""

    table: pa.Table
    constraints: Constraints
    """A row for each of the table's."""
    learn: bool
    """Whether the model is fitted to them. Once it has been, it is whenever the run is resolved anew."""
    is_stale: bool
    """Whether the run has learned from answers, of which one has now ended or changed."""

    @classmethod
    def of(cls, stored: StoredRun, before: Constraints, after: Constraints, learn: bool) -> Self:
        table = stored.table("answers").collect() if "answers" in stored.run.tables else ANSWERS.empty_table()
        hard, has_learned = after.where(~after.is_soft), "lesson" in stored.run.manifest
        ended = before.pairs[~np.isin(before.contents, after.contents)]
        is_stale = has_learned and bool(np.isin(ended, values(table["pair"])).any())
        if len(new := np.setdiff1d(hard.pairs, before.pairs[~before.is_soft])):
            lesson = stored.run.manifest.get("lesson") or asdict(Lesson())
            table = pa.concat_tables([table, pairs_of(stored).map(partial(_answered, new, lesson), ANSWERS).collect()])
        rows = pc.index_in(table["pair"], pa.array(hard.pairs))
        table = table.append_column("row", rows).drop_null().sort_by("pair")
        answered = replace(hard, table=hard.table.take(table["row"]))
        return cls(table.select(ANSWERS.names), answered, learn or has_learned, is_stale)

    def spreading(self) -> np.ndarray:
        """The `contents` of the answers that hold for their two groups: those that are likelier right than wrong."""
        log_odds, is_same = values(self.table["log_odds"]), self.constraints.says("same")
        shift = fit_lesson(log_odds, is_same, {}).shift if self.learn else 0
        agreement = np.where(is_same, 1, -1) * (log_odds + shift)
        return self.constraints.contents[agreement > np.log(WRONG / (1 - WRONG))]

    def teach(self, engine: Engine, job: Job, mentions: Mentions, statistics: Statistics) -> tuple[Job, dict[str, Any]]:
        """The job as the answers correct it, and the manifest's `lesson`. An update never reads `entity_id`."""
        count, lesson = len(self.table), Lesson()
        if not count or CONSTANT[1] not in job.weights.get(CONSTANT[0], {}):
            cause = "it has no link potential" if count else "no constraint is on a pair of review or export --pairs"
            log.warning("Nothing is learned, since %s.", cause)
        elif count < NETWORK_ANSWERS or not (tuned := self._fine_tuned(engine, job, mentions)):
            job = (lesson := self._lesson(engine, job, mentions, statistics)).applied(job)
            scales = {name: scale for name, scale in lesson.scales.items() if scale != 1}
            scaled = "".join(f", and {name} counts {scale:g} times" for name, scale in scales.items())
            log.info("By %s, each join gains %+.2f in log odds%s.", counted(count, "answer"), lesson.shift, scaled)
        else:
            job = replace(job, weights=job.weights | tuned.weights, network=tuned.network)
        return job, asdict(lesson) | {"answers": count}

    def _lesson(self, engine: Engine, job: Job, mentions: Mentions, statistics: Statistics) -> Lesson:
        log_odds, earlier = values(self.table["log_odds"]), list(map(json.loads, self.table["scales"].to_pylist()))
        are_many = len(earlier) >= COLUMN_ANSWERS
        shares = self._shares(engine, job, mentions, statistics) if are_many or any(earlier) else {}
        for column, own in shares.items():
            log_odds -= own * [scales.get(column, 1.0) - 1 for scales in earlier]
        return fit_lesson(log_odds, self.constraints.says("same"), shares if are_many else {})

    def _shares(self, engine: Engine, job: Job, mentions: Mentions, statistics: Statistics) -> dict[str, np.ndarray]:
        """What each column adds to the gain of the two rows of each answer."""
        keys, ends = np.unique(self.constraints.keys.ravel(), return_inverse=True)
        rows = picked(mentions.rows, as_keys(engine, keys), "inner")
        leaves = make_leaves(job, prepare(rows, job.reader), engine.share(statistics)).collect().sort_by("id")
        measured = measure_parts(read_parts(leaves, len(job.layout))[0], ends[::2], ends[1::2], job.layout.channels)
        gains = merge_gains(job.scorer(), *measured)
        columns = sorted({field.columns[0].name for field in job.layout.evidence if len(field.columns) == 1})
        scorers = {column: Lesson(scales={column: 1 + _STEP}).applied(job).scorer() for column in columns}
        return {column: (merge_gains(scorer, *measured) - gains) / _STEP for column, scorer in scorers.items()}

    def _fine_tuned(self, engine: Engine, job: Job, mentions: Mentions) -> Model | None:
        rows = mentions.rows.select(*(name for name in mentions.rows.schema.names if name != "entity_id"))
        start = Model(job.weights, job.settings, mentions.columns, None, job.network)
        unlabelled = replace(mentions, rows=rows)
        try:
            tuned = train_model(engine, unlabelled, job.settings, "partial", job.seed, self.constraints, start)
        except InputError as error:
            log.warning("The network stays as it is. %s", error)
            return None
        return tuned if (tuned.training or {})["share_learned"] else None


def _answered(wanted: np.ndarray, lesson: dict[str, Any], pairs: pa.Table) -> pa.Table:
    pairs = pairs.filter(np.isin(pair_keys(pairs), wanted) & (values(pairs["probability"]) < 1))
    scales = pa.repeat(pa.scalar(json.dumps(lesson["scales"]), TEXT), len(pairs))
    return pa.table([pair_keys(pairs), log_odds_of(pairs) - lesson["shift"], scales], schema=ANSWERS)
