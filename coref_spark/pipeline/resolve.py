"""A whole run: from checked mentions to the tables of a finished folder."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from coref_spark import __version__
from coref_spark.columns import Mentions
from coref_spark.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.features.batch import Reader
from coref_spark.features.fields import Layout, lay_out
from coref_spark.features.statistics import Statistics, count_corpus
from coref_spark.model import Model, Weights
from coref_spark.pipeline.job import Job
from coref_spark.pipeline.leaves import make_leaves
from coref_spark.pipeline.outputs import TEXT, write_outputs
from coref_spark.pipeline.rounds import Round, Rounds
from coref_spark.pipeline.selection import cut_at_count, cut_at_threshold, select_entities
from coref_spark.pipeline.stored import read_statistics, write_statistics
from coref_spark.sampler.weights import as_vector, blend_default, features_of, named, warn_of_mismatch
from coref_spark.settings import Settings
from coref_spark.settings.loading import as_mapping
from coref_spark.store import Draft

log = logging.getLogger(__name__)
CONSTRAINTS = pa.schema([("left", TEXT), ("right", TEXT), ("relation", TEXT)])
LINEAGE = pa.schema([("entity_id", TEXT), ("successor_id", TEXT)])


@dataclass(frozen=True)
class Request:
    """All that decides a result, beside the mentions."""

    settings: Settings
    model: Model | None = None
    seed: int = 0
    entities: int | None = None

    def deciding_settings(self) -> dict[str, Any]:
        return {
            name: table
            for name, table in as_mapping(self.settings).items()
            if name not in ("spark", "train", "extract")
        }

    def fingerprint(self, mentions: Mentions) -> dict[str, Any]:
        model = self.model and self.model.weights
        return {
            "input": mentions.digest,
            "settings": self.deciding_settings(),
            "model": model,
            "seed": self.seed,
            "entities": self.entities,
        }


@dataclass
class Timings:
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def of(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[stage] = round(self.seconds.get(stage, 0.0) + time.perf_counter() - started, 3)


def resolve_into(draft: Draft, engine: Engine, mentions: Mentions, request: Request, timings: Timings) -> None:
    """Resolve the mentions, or go on from the draft's checkpoint, and finish the draft."""
    if request.entities is not None and not 1 <= request.entities <= max(mentions.count, 1):
        raise InputError(
            f"--entities is {request.entities}. Give a number from 1 to {mentions.count:,}, the number of mentions."
        )
    layout, resumed = lay_out(mentions.columns, request.settings.features), draft.resume(engine)
    with timings.of("count"):
        if resumed:
            rows, described = engine.read_parquet(draft.table("mentions")), resumed[1]["statistics"]
            statistics = read_statistics(engine, draft.table("statistics"), described)
        else:
            rows = mentions.rows.write(draft.table("mentions"))
            statistics = count_corpus(rows, Reader(layout, request.settings.input), mentions.count)
            described = write_statistics(engine, statistics, draft.table("statistics"))
    job = Job(layout, request.settings, _weights(layout, request, statistics), mentions.count, request.seed)

    def keep(forest: Dataset, history: Sequence[Round], started: Round) -> Dataset:
        state = {"statistics": described, "history": history, "started": started}
        return draft.checkpoint(f"round-{started['number']}", forest, state)

    with timings.of("rounds"):
        rounds = Rounds(engine, job, keep)
        if resumed:
            forest = rounds.resume(resumed[0], resumed[1]["history"], resumed[1]["started"])
        else:
            forest = rounds.first(make_leaves(job, rows, engine.share(statistics)))
        rows = engine.read_parquet(draft.table("mentions"))
        forest, cut = _cut(rounds, rounds.converge(forest, mentions.count), request.entities)
    with timings.of("write"):
        entities = write_outputs(engine, select_entities(forest, cut), rows, draft.table)
        forest.write(draft.table("forest"), compress=False)
        for name, schema in (("constraints", CONSTRAINTS), ("lineage", LINEAGE)):
            engine.distribute(schema.empty_table()).write(draft.table(name))
    if request.entities is not None and entities != request.entities and mentions.count:
        log.warning("The tree cannot be cut into exactly %d entities; the nearest is %d.", request.entities, entities)
    draft.finish(
        {
            "version": __version__,
            "engine": engine.name,
            "seed": request.seed,
            "settings": request.deciding_settings(),
            "model": Model(
                job.weights, request.settings, mentions.columns, request.model and request.model.training
            ).as_json(),
            "default_model": request.model is None,
            "statistics": described,
            "cut": cut,
            "counts": {"mentions": mentions.count, "entities": entities},
            "rounds": rounds.history,
            "timings": timings.seconds,
        }
    )


def _weights(layout: Layout, request: Request, statistics: Statistics) -> Weights:
    features = features_of(layout, request.settings.model)
    if request.model is None:
        return blend_default(features, statistics.namesakes)
    if missing := set(request.settings.model.potentials) - set(request.model.settings.model.potentials):
        raise InputError(
            f'The model has no weights for the "{min(missing)}" potential. Train it with the same --config.'
        )
    warn_of_mismatch(features, request.model.weights)
    return named(features, as_vector(features, request.model.weights))


def _cut(rounds: Rounds, forest: Dataset, entities: int | None) -> tuple[Dataset, int]:
    if entities is None:
        return forest, cut_at_threshold(rounds.job)
    forest = rounds.force_down_to(forest, entities)
    return forest, cut_at_count(forest, rounds.history[-1]["entities"], entities)
