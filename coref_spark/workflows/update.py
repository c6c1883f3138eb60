"""An update: a new run from a stored one, sampled only where the changes reach."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from coref_spark import __version__
from coref_spark.columns.column import Mentions
from coref_spark.columns.given import read_given, table_name, write_given
from coref_spark.columns.mentions import understand_again
from coref_spark.columns.notation import check_comparable
from coref_spark.columns.sides import SIDES, Side
from coref_spark.constraints.amending import affected_keys, amend
from coref_spark.constraints.pairs import CONSTRAINTS, Constraints
from coref_spark.engines.dataset import Dataset
from coref_spark.errors import InputError
from coref_spark.graphs.bags import edge_bags, with_edges
from coref_spark.graphs.graph import COMPANIONS, Graph
from coref_spark.graphs.storing import amended, ends_of_changes, write_graph
from coref_spark.identity.ids import CHANGES, count_changes
from coref_spark.identity.lineage import FORMER, MOVES
from coref_spark.linking.batches import compositions, ids_to_remove, qualified_pairs, understand_tables_again
from coref_spark.linking.linkage import Linkage
from coref_spark.migration import for_refresh, forest_of
from coref_spark.rounds.forest import ShardedForest
from coref_spark.rounds.loop import Round
from coref_spark.rounds.stored import StoredRun, write_statistics
from coref_spark.rounds.withholding import restore
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.settings.input import InputSettings
from coref_spark.store import Draft, RunFolder, check_outside_runs, open_draft, open_run
from coref_spark.store.folder import Location
from coref_spark.store.run import CHANGE_TABLES, SOURCES
from coref_spark.updating.corrections import correct
from coref_spark.updating.delta import Delta, compare
from coref_spark.updating.patching import check_columns_of
from coref_spark.updating.refreshes import entities_left, reason_to_refresh
from coref_spark.updating.removals import Removals, read_removals
from coref_spark.updating.reopening import Reopener
from coref_spark.updating.repair import recounted, repair
from coref_spark.updating.thresholds import fallen, hopeful, rescored
from coref_spark.uris import shown
from coref_spark.workflows.answers import Answers
from coref_spark.workflows.documents import Documents, with_former_mentions, write_documents
from coref_spark.workflows.finishing import Timings, stored_forest, write_tables
from coref_spark.workflows.resolve import Request, build, deciding_settings, with_ruled_columns

log = logging.getLogger(__name__)
Manifest = dict[str, Any]


@dataclass(frozen=True)
class Update:
    """All that decides the result, beside the stored run. `settings` start from `StoredRun.settings`."""

    settings: Settings
    mentions: Mentions | None = None
    """Read with the run's columns as `known`."""
    removals: Removals | None = None
    constraints: Constraints = field(default_factory=Constraints)
    seed: int = 0
    graph: Graph | None = None
    """The edges that come with the batch."""
    learn: bool = False
    model_file: str | None = None
    """Where to write the new run's model too. It decides nothing."""
    side: Side | None = None
    """After `link`: the table that the mentions and the removals are of."""
    documents: Documents | None = None

    def fingerprint(self, stored: StoredRun) -> dict[str, Any]:
        return {
            "run": stored.digest,
            "version": __version__,
            "input": self.mentions and self.mentions.digest,
            "labels, headers or order": self.mentions and self.mentions.given_digests(),
            "remove": self.removals and self.removals.digest,
            "constraints": self.constraints.digest(),
            "settings": deciding_settings(self.settings),
            "seed": self.seed,
            **({"graph": self.graph.digest()} if self.graph else {}),
            **({"documents": self.documents.digest()} if self.documents else {}),
            **({"learn": True} if self.learn else {}),
        }


def update(
    stored: StoredRun,
    request: Update,
    out: str,
    overwrite: bool = False,
    inputs: Sequence[str] = (),
    timings: Timings | None = None,
) -> RunFolder:
    """Write the updated run to `out`, on the engine that `stored` was opened with. `inputs` must lie outside it."""
    stored.check_apart_from(out)
    has_edges = request.graph is not None or "edges" in stored.run.tables
    settings = with_edges(stored.model.tuned(request.settings), has_edges)
    settings = replace(settings, input=replace(settings.input, columns=_mapping(stored, settings.input)))
    settings = with_ruled_columns(settings, stored.run.manifest.get("input", {}))
    request = replace(_with_full_ids(stored, request), settings=settings)
    if request.model_file:
        check_outside_runs(request.model_file)
    with open_draft(out, request.fingerprint(stored), overwrite, inputs) as draft:
        if not draft.finished:
            stored.engine.use_scratch(draft.scratch)
            draft.finish(_updated(draft, stored, request, timings or Timings()), stored.engine)
    if request.model_file:
        _save(StoredRun.open(stored.engine, open_run(out)).model, request.model_file, overwrite)
    return open_run(out)


def _mapping(stored: StoredRun, settings: InputSettings) -> dict[str, str]:
    """The run's own headers hold for later batches, as they do for its exports, whatever this batch has."""
    return {} if Linkage.of(stored.run.manifest) else settings.columns | stored.settings.input.columns


def _with_full_ids(stored: StoredRun, request: Update) -> Update:
    """Where two linked tables share ids, those of the run start with their side."""
    linkage = Linkage.needed(stored.run, "--side") if request.side else Linkage.of(stored.run.manifest)
    if not linkage:
        return request
    if (removals := request.removals) and removals.rows:
        ids = ids_to_remove(stored, linkage, removals.rows, removals.header, request.side)
        request = replace(request, removals=read_removals(stored.engine, ids, InputSettings()))
    return replace(request, constraints=qualified_pairs(linkage, request.constraints))


def _save(model: Model, file: str, overwrite: bool) -> None:
    if Location.at(file).exists() and not overwrite:
        with suppress(InputError):
            if Model.load(file).as_json() == model.as_json():
                return
        raise InputError(
            f"The run is written, but {shown(file)} exists, and is not its model. "
            "Repeat the command with --overwrite to replace it, or with another --save-model."
        )
    model.save(file)


def _updated(draft: Draft, stored: StoredRun, request: Update, timings: Timings) -> Manifest:
    with timings.of("compare", stored.engine):
        request = replace(request, removals=with_former_mentions(stored, request.documents, request.removals))
        delta = _compared(stored, request)
        before = Constraints.stored(stored.table("constraints"))
        removed = request.removals.keys if request.removals else None
        constraints = amend(stored.engine, before, request.constraints, delta.live, removed)
        if len((answers := Answers.of(stored, before, constraints, request.learn)).table):
            stored.engine.distribute(answers.table).write(draft.table("answers"))
        earlier = Graph.stored(stored.engine, stored.run)
        if graph := amended(earlier, request.graph, delta.rows, removed):
            request, rewired = replace(request, graph=graph), ends_of_changes(earlier, graph)
            delta = replace(delta, rewired=rewired) if rewired.count() else delta
    log.info("Mentions: %s.", ", ".join(f"{count:,} {what}" for what, count in delta.counts.items()))
    rise = request.settings.model.least_odds - stored.settings.model.least_odds
    entities = entities_left(stored, delta, rise)
    reason = reason_to_refresh(stored, request.settings, request.mentions, delta)
    if entities and (delta.size or delta.rewired):
        log.warning("The update keeps to --entities %d, until an update brings new rows.", entities)
        reason = "the number of entities is given"
    reason = "an answer that the model learned from has ended" if answers.is_stale else reason
    if reason := "the model learns from the answers" if request.learn else reason:
        log.info("Counting and resolving all mentions anew, since %s.", reason)
        request = replace(request, settings=for_refresh(stored, request.settings))
        with timings.of("read", stored.engine):
            mentions = _understood_again(stored, request, delta)
        delta = replace(delta, given=mentions.given)
        manifest = _refreshed(draft, stored, request, mentions, (constraints, answers), entities, timings)
    elif delta.size or delta.rewired or rise or len(affected_keys(before, constraints)):
        manifest = _repaired(draft, stored, request, delta, (before, constraints), timings)
        entities = entities and manifest["counts"]["entities"]
    else:
        manifest = _unchanged(draft, stored, delta) | write_graph(graph, delta.rows, draft.table)[0]
    made = {"version": __version__, "engine": stored.engine.name, "seed": request.seed, **timings.described()}
    done = {"settings": deciding_settings(request.settings), "update": delta.counts | {"refreshed": bool(reason)}}
    described = stored.run.manifest.get("input", {}) | write_given(delta.given, draft.table)
    manifest |= write_documents(draft, stored.engine, request.documents, stored)
    return manifest | made | done | {"input": described, "entities": entities}


def _compared(stored: StoredRun, request: Update) -> Delta:
    given, linkage, batch = read_given(stored.engine, stored.run), Linkage.of(stored.run.manifest), request.mentions
    composed = [column for column in stored.model.columns if column.parts]
    if batch and batch.count:
        check_columns_of(batch, given, stored.table("mentions"))
        check_comparable(batch, stored.model.columns)
        composed += [one for one in batch.columns if one.parts and one.name in request.settings.input.columns]
    by_table = {str(side): [*compositions(linkage, side), *composed] for side in SIDES} if linkage else {"": composed}
    return compare(stored, given, batch, request.removals, by_table, request.settings.input)


def _understood_again(stored: StoredRun, request: Update, delta: Delta) -> Mentions:
    """The default model adapts to all the rows, as it would in a first run; a trained one keeps its columns."""
    before, settings = stored.model.columns, request.settings.input
    known = () if stored.run.manifest["default_model"] else before
    if linkage := Linkage.of(stored.run.manifest):
        return understand_tables_again(linkage, delta.given, delta.rows, settings, known)
    return understand_again(delta.given[""], delta.rows, settings, before, known)


def _refreshed(
    draft: Draft,
    stored: StoredRun,
    request: Update,
    mentions: Mentions,
    said: tuple[Constraints, Answers],
    entities: int | None,
    timings: Timings,
) -> Manifest:
    """A run that has learned from answers does so again, from those in force and from the model as it was before."""
    (constraints, answers), manifest = said, stored.run.manifest
    model = None if manifest["default_model"] else stored.model
    model = Model.from_json(manifest["untaught_model"], stored.run.uri) if "untaught_model" in manifest else model
    whole = Request(request.settings, model, request.seed, entities, ids_from=stored, graph=request.graph)
    return build(draft, stored.engine, mentions, whole, constraints, timings, answers)


def _repaired(
    draft: Draft,
    stored: StoredRun,
    request: Update,
    delta: Delta,
    constraints: tuple[Constraints, Constraints],
    timings: Timings,
) -> Manifest:
    engine, job = stored.engine, replace(stored.job(), settings=request.settings, seed=request.seed)
    before, after = constraints
    with timings.of("count", stored.engine):
        rows = _write_mentions(draft, stored, delta)
        graph, edges = write_graph(request.graph, rows, draft.table)
        left = rows if delta.counts["removed"] else None
        statistics = recounted(stored.statistics(), job.reader, delta.arriving, left)
        write_statistics(engine, statistics, draft.table("statistics"))
    with timings.of("rounds", stored.engine):
        opener = Reopener(engine, job, statistics, delta, rows, edge_bags(job.layout, edges, rows))
        number, cut = stored.history["last_round"] + 1, stored.run.manifest["cut"]
        rise, earlier = job.settings.model.least_odds - stored.settings.model.least_odds, stored.rivalled()
        if is_correction := not (delta.size or delta.rewired or rise):
            forest, rounds = correct(opener, forest_of(stored), before, after, cut, number)
        else:
            earlier = earlier.map(partial(restore, stored.job()), earlier.schema).mapped()
            forest, rounds = _sampled_again(opener, forest_of(stored, earlier), earlier, constraints, rise, number)
    with timings.of("rivals", stored.engine):
        subtrees = stored_forest(job, forest, None if is_correction else cut, earlier)
        subtrees = subtrees.write(draft.table("forest"), compress=False)
    del forest, earlier  # their room is needed for the tables that follow
    with timings.of("write", stored.engine):
        written = write_tables(draft, engine, job, subtrees, cut, after, stored)
    history = {
        "generation": stored.history["generation"] + 1,
        "last_round": number + len(rounds),
        "drift": stored.history["drift"] + delta.size,
        "lowered": max(stored.history.get("lowered", 0) - rise, 0),
    }
    model = replace(stored.model, settings=replace(stored.model.settings, model=job.settings.model))
    return replace(stored, model=model).inheritance() | written | graph | {"rounds": rounds, "history": history}


def _sampled_again(
    opener: Reopener,
    forest: Dataset,
    rivalled: Dataset,
    constraints: tuple[Constraints, Constraints],
    rise: float,
    number: int,
) -> tuple[ShardedForest, list[Round]]:
    """`rise` is that of the threshold, in log odds."""
    before, after = constraints
    reached = opener.reached(before, after, ties := opener.ties(after))
    forest = rescored(forest, rise) if rise else forest
    settled, loose = opener.reopen(forest, *reached, *([fallen(forest, rise)] if rise > 0 else []))
    leaves = opener.leaves(loose, after, ties)
    if rise < 0:
        settled, searching = hopeful(settled, rivalled, opener.job.settings.model.least_odds)
        leaves = leaves.union(searching)
    return repair(opener.engine, opener.job, leaves, loose, settled, number, opener.with_edges)


def _unchanged(draft: Draft, stored: StoredRun, delta: Delta) -> Manifest:
    remade = set() if stored.run.is_current else {"forest"}
    own = ["mentions", *map(table_name, delta.given)]
    _write_mentions(draft, stored, delta)
    for name in stored.run.tables.keys() - {*CHANGE_TABLES, "answers", "edges", SOURCES, *COMPANIONS, *remade, *own}:
        draft.hand_on(stored.run, name)
    for name, schema in (("moves", MOVES), ("withdrawn", CONSTRAINTS), ("former_entities", FORMER)):
        stored.engine.distribute(schema.empty_table()).write(draft.table(name))
    if remade:
        forest_of(stored).write(draft.table("forest"), compress=False)
    changes = stored.engine.distribute(CHANGES.empty_table()).write(draft.table("changes"))
    kept = {"estimates": stored.run.manifest.get("estimates"), "warnings": stored.run.manifest.get("warnings", [])}
    return stored.inheritance() | kept | {"rounds": [], "changes": count_changes(changes)}


def _write_mentions(draft: Draft, stored: StoredRun, delta: Delta) -> Dataset:
    if delta.only_adds and not delta.relabelled and delta.stored.schema == stored.table("mentions").schema:
        if delta.size:
            delta.arriving.write(draft.table("mentions"))
        draft.hand_on(stored.run, "mentions")
    else:
        delta.rows.write(draft.table("mentions"))
    return stored.engine.read_parquet(draft.table("mentions"))
