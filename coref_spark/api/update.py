"""The function that makes a new run from a stored one."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from coref_spark.api import arguments, tables
from coref_spark.api.arguments import Columns, Config, Frame, Path, Rules, whole_number
from coref_spark.api.documents import documents_in
from coref_spark.api.frames import Frames, closing_engines, kind_of
from coref_spark.api.graphs import input_of, update_in
from coref_spark.api.run import Folder, Run, run_of
from coref_spark.api.tables import table_of
from coref_spark.columns.sides import Side
from coref_spark.linking.linkage import Linkage, side_of
from coref_spark.tables.portable import TEXT, spelled
from coref_spark.workflows import update as updating
from coref_spark.workflows.finishing import Timings

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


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
    rules: Rules = None,
    threshold: float | None = None,
    config: Config = None,
    seed: int = 0,
    overwrite: bool = False,
    spark: SparkSession | None = None,
    master: str | None = None,
) -> Run[Frame]:
    """A new run with mentions added, replaced or removed. `remove` is a table of `mention_id`, or a list of ids."""
    side = None if side is None else side_of(side)
    before = run._frames if isinstance(run, Run) else None
    frames, timings = Frames.like(mentions, remove, constraints, edges, spark=spark, before=before), Timings()
    earlier, seed, folder = run_of(run), whole_number(seed, "seed"), Folder(out, frames, master)
    earlier._stored().check_apart_from(folder.given)
    settings = arguments.settings_of(config, columns, earlier._stored().settings, kinds=kinds)
    settings = arguments.steered(settings, rules, threshold)
    engine = frames.engine_at(master, settings)
    stored = earlier._stored(engine)
    with timings.of("read", engine):
        table, pairs, links = input_of(mentions), table_of(constraints, "constraints"), table_of(edges, "edges")
        gone = table_of(_as_table(remove), "remove")
        said, removals = tables.constraints_in(engine, pairs), tables.removals_in(engine, gone, settings, stored)
        source, settings, documents = documents_in(engine, table, settings, folder.given, overwrite, stored, side)
        side = "left" if documents and Linkage.of(stored.run.manifest) else side
        read, graph, settings = update_in(engine, source, links, settings, stored, columns, side)
    model_file = None if save_model is None else arguments.path_of(save_model, "save_model")
    request = updating.Update(settings, read, removals, said, seed, graph, bool(learn), model_file, side, documents)
    updating.update(stored, request, folder.given, overwrite, tables.paths_among(table, gone, pairs, links), timings)
    return Run(folder, frames)


def _as_table(remove: Any) -> Any:
    """A list, an array or a Series of ids as a table. Paths and DataFrames stay as they are."""
    if isinstance(remove, pa.Array | pa.ChunkedArray):
        return pa.table({"mention_id": remove})
    if isinstance(remove, Iterable) and not isinstance(remove, str | bytes | dict) and kind_of(remove) is None:
        return pa.table({"mention_id": pa.array(map(spelled, remove), TEXT)})
    return remove
