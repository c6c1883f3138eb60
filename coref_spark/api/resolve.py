"""The function that finds the entities in a table of mentions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pyarrow as pa

from coref_spark.api import arguments, tables
from coref_spark.api.arguments import Columns, Config, Frame, Path, Rules, whole_number
from coref_spark.api.documents import documents_in
from coref_spark.api.frames import Frames, closing_engines
from coref_spark.api.graphs import as_mentions, input_in, input_of
from coref_spark.api.run import Folder, InputOrder, Run, run_of
from coref_spark.api.tables import table_of
from coref_spark.columns.column import Column
from coref_spark.columns.mentions import ids_in_order
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.workflows import resolve as resolving
from coref_spark.workflows.finishing import Timings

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
    rules: Rules = None,
    threshold: float | None = None,
    config: Config = None,
    seed: int = 0,
    overwrite: bool = False,
    spark: SparkSession | None = None,
    master: str | None = None,
) -> Run[Frame]:
    """Find the entities in a table, a graph or a folder of documents. Without `out`, the run is temporary."""
    model = arguments.model_of(model)
    known = model.columns if model else ()
    settings = arguments.settings_of(config, columns, model.settings if model else Settings(), kinds=kinds)
    settings = arguments.steered(settings, rules, threshold)
    seed = whole_number(seed, "seed")
    entities = None if entities is None else whole_number(entities, "entities")
    frames = Frames.like(mentions, constraints, edges, spark=spark)
    before = None if ids_from is None else run_of(ids_from)
    folder, engine, timings = Folder(out, frames, master), frames.engine_at(master, settings), Timings()
    earlier = before._stored(engine) if before else None
    with timings.of("read", engine):
        table, pairs, links = input_of(mentions), table_of(constraints, "constraints"), table_of(edges, "edges")
        said = tables.constraints_in(engine, pairs)
        source, settings, documents = documents_in(engine, table, settings, folder.given, overwrite)
        read, graph, settings = input_in(engine, source, links, settings, known, columns)
    request = resolving.Request(settings, model, seed, entities, said, earlier, graph, documents=documents)
    resolving.resolve(engine, read, request, folder.given, overwrite, tables.paths_among(table, pairs, links), timings)
    if graph and isinstance(table, pa.Table):
        table = as_mentions(table, settings.input, graph.dialect)
    return Run(folder, frames, _order_of(table, mentions, frames, settings, known))


def _order_of(
    table: Any, given: Any, frames: Frames, settings: Settings, known: tuple[Column, ...]
) -> InputOrder | None:
    if not isinstance(table, pa.Table):
        return None
    ids = ids_in_order(LocalEngine().distribute(table), settings.input, known)
    return InputOrder(ids, given.index if frames.kind == "pandas" else None)
