"""The function that makes a new run from a stored one."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pyarrow as pa

from coref_spark.api import arguments
from coref_spark.api.arguments import Columns, Config, Frame, Path, Rules, Session, settings_of, whole_number
from coref_spark.api.frames import Frames, closing_engines, library_of
from coref_spark.api.inputs import Inputs
from coref_spark.api.run import Folder, Run, run_of
from coref_spark.columns.sides import Side
from coref_spark.linking.linkage import Linkage, side_of
from coref_spark.tables.portable import TEXT, spelled
from coref_spark.workflows import update as updating
from coref_spark.workflows.finishing import Timings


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
    spark: Session = None,
    master: str | None = None,
) -> Run[Frame]:
    """A new run with mentions added, replaced or removed. `remove` is a table of `mention_id`, or a list of ids."""
    side = None if side is None else side_of(side)
    before = run._frames if isinstance(run, Run) else None
    frames, timings = Frames.like(mentions, remove, constraints, edges, spark=spark, before=before), Timings()
    earlier, seed, folder = run_of(run)._stored(), whole_number(seed, "seed"), Folder(out, frames, master)
    earlier.check_apart_from(folder.given)
    settings = settings_of(config, columns, earlier.settings, kinds, rules, threshold)
    stored = replace(earlier, engine=frames.engine(settings, master))
    inputs, file = Inputs(stored.engine, settings, columns), arguments.optional_path(save_model, "save_model")
    with timings.of("read", stored.engine):
        table, edges = inputs.opened(mentions, "mentions"), inputs.opened(edges, "edges")
        said, gone = inputs.constraints(constraints), inputs.removals(_as_table(remove), stored)
        if side == "right":
            inputs.check_right(table)
        table = inputs.extracted(table, folder.given, overwrite, stored)
        side = "left" if inputs.documents and Linkage.of(stored.run.manifest) else side
        read = inputs.batch(table, edges, stored, side)
    request = updating.Update(
        inputs.settings, read, gone, said, seed, inputs.graph, learn, file, side, inputs.documents
    )
    updating.update(stored, request, folder.given, overwrite, inputs.paths, timings)
    return Run(folder, frames)


def _as_table(remove: Any) -> Any:
    """A list, an array or a Series of ids as a table. Paths and DataFrames stay as they are."""
    if isinstance(remove, pa.Array | pa.ChunkedArray):
        return pa.table({"mention_id": remove})
    if isinstance(remove, Iterable) and not isinstance(remove, str | bytes | dict) and library_of(remove) is None:
        return pa.table({"mention_id": pa.array(map(spelled, remove), TEXT)})
    return remove
