"""A whole run: from checked mentions to the tables of a finished folder."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, get_args

import numpy as np

from coref_spark import __version__
from coref_spark.calibration.applying import calibrated, with_default, with_model
from coref_spark.calibration.default import Calibration, load_default
from coref_spark.calibration.screening import without_idle_columns
from coref_spark.columns.column import Mentions
from coref_spark.columns.given import write_given
from coref_spark.columns.mapping import check_names
from coref_spark.columns.sides import LINK_COLUMNS, UNIQUE
from coref_spark.constraints.amending import amend
from coref_spark.constraints.leaves import constrained_leaves
from coref_spark.constraints.pairs import Constraints
from coref_spark.constraints.ties import check_ties, find_ties
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.evidence.derived import revisions, with_revisions
from coref_spark.evidence.fields import lay_out
from coref_spark.evidence.prepared import prepare
from coref_spark.evidence.statistics import Statistics, count_corpus
from coref_spark.graphs.bags import edge_bags, with_edge_weights, with_edges
from coref_spark.graphs.graph import Graph
from coref_spark.graphs.storing import write_graph
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.forest import ShardedForest
from coref_spark.rounds.loop import Round, Rounds
from coref_spark.rounds.rows import SUBTREES
from coref_spark.rounds.selection import cut_at_count, cut_at_threshold
from coref_spark.rounds.stored import StoredRun, read_statistics, write_statistics
from coref_spark.sampler.job import Job
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.settings.choices import Rule
from coref_spark.settings.loading import as_mapping, settings_from
from coref_spark.store import Draft, RunFolder, open_draft, open_run
from coref_spark.tables.keyed import keys_of
from coref_spark.updating.corrections import correct
from coref_spark.updating.delta import Delta
from coref_spark.updating.reopening import Reopener
from coref_spark.workflows.answers import Answers
from coref_spark.workflows.documents import Documents, write_documents
from coref_spark.workflows.finishing import Timings, stored_forest, write_tables

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """All that decides a result, beside the mentions."""

    settings: Settings
    model: Model | None = None
    seed: int = 0
    entities: int | None = None
    constraints: Constraints = field(default_factory=Constraints)
    ids_from: StoredRun | None = None
    """A run whose entity ids, lineage and constraints are kept."""
    graph: Graph | None = None
    documents: Documents | None = None

    def __post_init__(self) -> None:
        if self.model:
            object.__setattr__(self, "settings", self.model.tuned(self.settings))
        object.__setattr__(self, "settings", with_edges(self.settings, self.graph is not None))

    def fingerprint(self, mentions: Mentions) -> dict[str, Any]:
        return {
            "input": mentions.digest,
            "labels, headers or order": mentions.given_digests(),
            "settings": deciding_settings(self.settings),
            "model": self.model.digest() if self.model else load_default(self.settings.model.defaults).digest,
            "version": __version__,
            "seed": self.seed,
            "entities": self.entities,
            "constraints": self.constraints.digest(),
            "ids_from": self.ids_from and self.ids_from.digest,
            **({"documents": self.documents.digest()} if self.documents else {}),
        } | ({"graph": self.graph.digest()} if self.graph else {})


def deciding_settings(settings: Settings) -> dict[str, Any]:
    """Only a run of documents has a revision of the model that found its names."""
    others = ("spark", "train") if settings.extract.revision else ("spark", "train", "extract")
    return {name: table for name, table in as_mapping(settings).items() if name not in others}


def with_ruled_columns(settings: Settings, described: dict[str, Any]) -> Settings:
    """A rule may name its column by the header of the input, or of either linked table."""
    linkage, headers = Linkage.of({"input": described}), [described.get("headers", {})]
    headers += [reading.originals() for reading in linkage.readings.values()] if linkage else []
    columns = {header: name for own in headers for name, header in own.items()} | {
        name: name for own in headers for name in own
    }
    ruled = {
        rule: list(dict.fromkeys(columns.get(name, name) for name in getattr(settings.features, rule)))
        for rule in get_args(Rule)
    }
    return settings_from({"features": ruled}, settings, "--rule")


def resolve(
    engine: Engine,
    mentions: Mentions,
    request: Request,
    out: str,
    overwrite: bool = False,
    inputs: Sequence[str] = (),
    timings: Timings | None = None,
) -> RunFolder:
    """Write the run to `out`, or resume or return the same one that is there. `inputs` must lie outside it."""
    if request.entities is not None and not 1 <= request.entities <= max(mentions.count, 1):
        raise InputError(
            f"--entities is {request.entities}. Give a number from 1 to {mentions.count:,}, the number of mentions."
        )
    if request.model and "link" not in mentions.described:
        check_names(mentions, request.settings.input)
    request = replace(request, settings=with_ruled_columns(request.settings, mentions.described))
    if earlier := request.ids_from:
        earlier.check_apart_from(out)
    with open_draft(out, request.fingerprint(mentions), overwrite, inputs) as draft:
        if not draft.finished:
            engine.use_scratch(draft.scratch)
            stored = Constraints.stored(earlier.table("constraints")) if earlier else Constraints()
            constraints = amend(engine, stored, request.constraints, keys_of(mentions.rows.select("mention_id")))
            described = mentions.described | write_given(mentions.given, draft.table)
            manifest = build(draft, engine, mentions, request, constraints, timings or Timings())
            manifest |= write_documents(draft, engine, request.documents)
            draft.finish(manifest | {"input": described}, engine)
    return open_run(out)


def build(
    draft: Draft,
    engine: Engine,
    mentions: Mentions,
    request: Request,
    constraints: Constraints,
    timings: Timings,
    answers: Answers | None = None,
) -> dict[str, Any]:
    """Fill the draft, from its checkpoint if it has one, under the constraints in force. Returns the manifest.

    The rounds run without the `answers` that hold for whole groups, which then correct their result.
    """
    spreading = answers.spreading() if answers and not request.entities else np.zeros(0, np.int64)
    standing = constraints.where(~np.isin(constraints.contents, spreading))
    _check_ruled(mentions, request.settings)
    mentions = mentions if request.model else without_idle_columns(mentions, request.settings)
    job = Job(lay_out(mentions.columns, request.settings.features), request.settings, {}, mentions.count, request.seed)
    if resumed := draft.resume(engine):
        rows, state = engine.read_parquet(draft.table("mentions")), resumed[1]
    else:
        with timings.of("store", engine):
            rows = mentions.rows.write(draft.table("mentions"))
        leaves, state = _start(draft, engine, job, rows, standing, request.model is None, timings)
    graph, edges = write_graph(request.graph, rows, draft.table)
    job = with_model(job, request.model) if request.model else with_default(job, Calibration(**state["calibration"]))
    job, learned = with_edge_weights(job), dict[str, Any]()

    def statistics() -> Statistics:
        return read_statistics(engine.read_parquet(draft.table("statistics")), state["statistics"])

    if answers and answers.learn:
        with timings.of("learn", engine):
            job, learned["lesson"] = answers.teach(engine, job, replace(mentions, rows=rows), statistics())
        learned |= {"untaught_model": request.model.as_json()} if request.model else {}

    def checkpoint(names: Sequence[str], history: Sequence[Round]) -> None:
        draft.checkpoint(names, state | {"history": history})

    with timings.of("rounds", engine):
        rounds = Rounds(engine, job, draft.hold, checkpoint, with_edges=edge_bags(job.layout, edges, rows))
        forest = rounds.resume(resumed[0], state["history"]) if resumed else rounds.first(leaves.pop())
        forest, cut = _cut(rounds, rounds.converge(forest, mentions.count), request.entities)
    with timings.of("rivals", engine):
        subtrees = stored_forest(job, forest, cut)
        last_round = rounds.history[-1]["number"]
        if len(spreading):
            opener = Reopener(engine, job, statistics(), Delta.none(engine, rows), rows, rounds.with_edges)
            subtrees, last_round = subtrees.cache(), last_round + 1
            forest = correct(opener, subtrees.select(*SUBTREES.names), standing, constraints, cut, last_round)[0]
            subtrees = stored_forest(job, forest, None, subtrees)
        subtrees = subtrees.write(draft.table("forest"), compress=False)
    del forest  # its pieces take three times the input's room, and the tables that follow need as much
    with timings.of("write", engine):
        written = write_tables(draft, engine, job, subtrees, cut, constraints, request.ids_from)
    if request.entities not in (None, entities := written["counts"]["entities"]) and mentions.count:
        log.warning("The tree cannot be cut into exactly %d entities; the nearest is %d.", request.entities, entities)
    pinned = with_revisions(request.settings, state["revisions"])
    training = request.model.training if request.model else None
    generation = request.ids_from.history["generation"] + 1 if request.ids_from else 0
    return written | {
        **graph,
        **learned,
        "version": __version__,
        "engine": engine.name,
        "seed": request.seed,
        "settings": deciding_settings(request.settings),
        "model": Model(job.weights, pinned, mentions.columns, training, job.network).as_json(),
        "default_model": request.model is None,
        "statistics": state["statistics"],
        "calibration": state["calibration"],
        "cut": cut,
        "history": {"generation": generation, "last_round": last_round, "drift": 0},
        "rounds": rounds.history,
        **timings.described(),
    }


def _check_ruled(mentions: Mentions, settings: Settings) -> None:
    names = [column.name for column in mentions.columns if column.name not in ("entity_id", *LINK_COLUMNS)]
    for column, rule in settings.features.rules():
        if column not in (*names, UNIQUE):
            raise InputError(
                f'The rule {column}={rule} (features.{rule}) names the column "{column}", which the input lacks. '
                f"A rule can be about {', '.join(names)}."
            )


def _start(
    draft: Draft, engine: Engine, job: Job, rows: Dataset, constraints: Constraints, calibrating: bool, timings: Timings
) -> tuple[list[Dataset], dict[str, Any]]:
    """The leaves, and what was measured of them. They are in a list so that the first round can take and free them."""
    with timings.of("count", engine):
        ties = find_ties(engine, constraints, rows, job.reader, warn=True)
        check_ties(engine, ties, constraints, rows, job.reader)
        prepared = prepare(rows, job.reader).cache()
        statistics = count_corpus(prepared, job.reader, job.mentions)
        described = write_statistics(engine, statistics, draft.table("statistics"))
    with timings.of("calibrate", engine):
        leaves, measured = constrained_leaves(engine, job, prepared, statistics, constraints, ties), None
        if calibrating:
            measured = asdict(calibrated(engine, job, statistics, leaves := leaves.cache()))
    return [leaves], {
        "statistics": described,
        "calibration": measured,
        "revisions": revisions(job.settings, statistics.vectors),
    }


def _cut(rounds: Rounds, forest: ShardedForest, entities: int | None) -> tuple[ShardedForest, int]:
    if entities is None:
        return forest, cut_at_threshold(rounds.job)
    forest = rounds.force_down_to(forest, entities)
    return forest, cut_at_count(forest.select("nodes"), rounds.history[-1]["entities"], entities)
