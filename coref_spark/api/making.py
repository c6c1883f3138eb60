"""The functions that make a run or a model. Each does what the command of its name does."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from coref_spark.api import arguments, tables
from coref_spark.api.arguments import Columns, Config, Frame, Path, whole_number
from coref_spark.api.folders import Folder
from coref_spark.api.frames import Frames, closing_engines, kind_of
from coref_spark.api.graphs import as_mentions, input_in, input_of, update_in
from coref_spark.api.run import InputOrder, Run, run_of
from coref_spark.api.tables import source_of, table_of
from coref_spark.api.two_tables import Matches, check_one_table, two_tables
from coref_spark.columns.column import Column
from coref_spark.columns.mentions import ids_in_order
from coref_spark.columns.sides import Side
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.linking.linkage import side_of
from coref_spark.metrics import Labelling
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.tables.portable import TEXT, spelled
from coref_spark.workflows import resolve as resolving
from coref_spark.workflows import update as updating
from coref_spark.workflows.finishing import Timings
from coref_spark.workflows.link import train_to_link
from coref_spark.workflows.train import train_model, train_to_file

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


@closing_engines()
def resolve(
    mentions: Path | Frame,
    *,
    out: Path | None = None,
    model: Model | Path | None = None,
    constraints: Any = None,
    edges: Any = None,
    entities: int | None = None,
    ids_from: Run[Any] | Path | None = None,
    columns: Columns = None,
    kinds: Columns = None,
    config: Config = None,
    seed: int = 0,
    overwrite: bool = False,
    spark: SparkSession | None = None,
) -> Run[Frame]:
    """Find the entities in a table of mentions, or in a graph. Without `out`, the run is kept in a temporary folder."""
    model = arguments.model_of(model)
    known = model.columns if model else ()
    settings = arguments.settings_of(config, columns, model.settings if model else Settings(), kinds=kinds)
    seed = whole_number(seed, "seed")
    entities = None if entities is None else whole_number(entities, "entities")
    frames = Frames.like(mentions, constraints, edges, spark=spark)
    folder, engine, timings = Folder(out, frames), frames.engine(settings.spark), Timings()
    earlier = None if ids_from is None else run_of(ids_from)._stored(engine)
    with timings.of("read", engine):
        table, pairs, links = input_of(mentions), table_of(constraints, "constraints"), table_of(edges, "edges")
        rules = tables.constraints_in(engine, pairs)
        read, graph, settings = input_in(engine, table, links, settings, known, columns)
    request = resolving.Request(settings, model, seed, entities, rules, earlier, graph)
    resolving.resolve(engine, read, request, folder.uri, overwrite, tables.paths_among(table, pairs, links), timings)
    if graph and isinstance(table, pa.Table):
        table = as_mentions(table, settings.input, graph.dialect)
    return Run(folder, frames, _order_of(table, mentions, frames, settings, known))


@closing_engines()
def train(
    mentions: Any,
    right: Any = None,
    *,
    out: Path | None = None,
    labels: Labelling = "partial",
    constraints: Any = None,
    one_to_one: bool = False,
    reference: bool = False,
    match: Matches = None,
    columns: Columns = None,
    left_columns: Columns = None,
    right_columns: Columns = None,
    kinds: Columns = None,
    config: Config = None,
    seed: int = 0,
    overwrite: bool = False,
    spark: SparkSession | None = None,
) -> Model:
    """Learn a model from the mentions' `entity_id`, or from pairs. With `out`, it is written to that file too.

    With `right` it learns to link two tables, and takes the keywords of `link` that describe them.
    """
    settings = arguments.settings_of(config, columns, kinds=kinds)
    out = None if out is None else arguments.path_of(out, "out")
    labels, seed = arguments.labelling(labels), whole_number(seed, "seed")
    engine = Frames.like(mentions, right, constraints, spark=spark).engine(settings.spark)
    table, other, given = table_of(mentions, "mentions"), table_of(right, "right"), table_of(constraints, "constraints")
    if out is not None:
        tables.check_model_location(out, table, other, given)
    pairs = tables.constraints_in(engine, given)
    if other is not None:
        sources = source_of(engine, table, "mentions"), source_of(engine, other, "right")
        both = two_tables(sources, one_to_one, reference, match, (left_columns, right_columns))
        return train_to_link(engine, both, settings, labels, seed, out, overwrite, pairs)
    check_one_table(one_to_one, reference, match, left_columns, right_columns)
    read = tables.mentions_in(engine, table, settings, labels=True)
    if out is None:
        return train_model(engine, read, settings, labels, seed, pairs)
    return train_to_file(engine, read, settings, labels, seed, out, overwrite, pairs)


@closing_engines()
def update(
    run: Run[Any] | Path,
    mentions: Path | Frame | None = None,
    *,
    out: Path | None = None,
    remove: Any = None,
    constraints: Any = None,
    edges: Any = None,
    side: Side | None = None,
    learn: bool = False,
    save_model: Path | None = None,
    columns: Columns = None,
    kinds: Columns = None,
    config: Config = None,
    seed: int = 0,
    overwrite: bool = False,
    spark: SparkSession | None = None,
) -> Run[Frame]:
    """A new run with mentions added, replaced or removed. `remove` is a table of `mention_id`, or a list of ids."""
    side = None if side is None else side_of(side)
    before = run._frames if isinstance(run, Run) else None
    frames, timings = Frames.like(mentions, remove, constraints, edges, spark=spark, before=before), Timings()
    earlier, seed, folder = run_of(run), whole_number(seed, "seed"), Folder(out, frames)
    settings = arguments.settings_of(config, columns, earlier._stored().settings, kinds=kinds)
    engine = frames.engine(settings.spark)
    stored = earlier._stored(engine)
    with timings.of("read", engine):
        table, pairs, links = input_of(mentions), table_of(constraints, "constraints"), table_of(edges, "edges")
        gone = table_of(_as_table(remove), "remove")
        rules, removals = tables.constraints_in(engine, pairs), tables.removals_in(engine, gone, settings, stored)
        read, graph, settings = update_in(engine, table, links, settings, stored, columns, side)
    model_file = None if save_model is None else arguments.path_of(save_model, "save_model")
    request = updating.Update(settings, read, removals, rules, seed, graph, bool(learn), model_file, side)
    updating.update(stored, request, folder.uri, overwrite, tables.paths_among(table, gone, pairs, links), timings)
    return Run(folder, frames)


def _as_table(remove: Any) -> Any:
    """A list, an array or a Series of ids as a table. Paths and DataFrames stay as they are."""
    if isinstance(remove, pa.Array | pa.ChunkedArray):
        return pa.table({"mention_id": remove})
    if isinstance(remove, Iterable) and not isinstance(remove, str | bytes | dict) and kind_of(remove) is None:
        return pa.table({"mention_id": pa.array(map(spelled, remove), TEXT)})
    return remove


def _order_of(
    table: Any, given: Any, frames: Frames, settings: Settings, known: tuple[Column, ...]
) -> InputOrder | None:
    if not isinstance(table, pa.Table):
        return None
    ids = ids_in_order(LocalEngine().distribute(table), settings.input, known)
    return InputOrder(ids, given.index if frames.kind == "pandas" else None)
