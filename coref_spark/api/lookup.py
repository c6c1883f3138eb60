"""The function that looks mentions up in a run. Like the command, it reads the run in this process."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.api.annotating import IdReader
from coref_spark.api.arguments import Columns, Config, Frame, Path, is_path, optional_path, settings_of, whole_number
from coref_spark.api.frames import Frames, closing_engines, library_of, table_of
from coref_spark.api.run import Run, run_of
from coref_spark.errors import InputError
from coref_spark.tables.writing import check_destination, write_table
from coref_spark.views.lookup import QUERY_COLUMNS, answers
from coref_spark.views.scanning import ordered
from coref_spark.workflows.queries import one_query, read_queries


@closing_engines()
def lookup(
    run: Run[Frame] | Path,
    mention: Any,
    *,
    top: int = 5,
    out: Path | None = None,
    columns: Columns = None,
    config: Config = None,
    overwrite: bool = False,
) -> Frame:
    """The entities that a new mention would most likely join, or each of many.

    `mention` is a name, a row such as `{"name": ...}`, a DataFrame, or the `pathlib.Path` of a table.
    """
    found = run_of(run)
    frames, stored, top = Frames.like(mention, before=found._frames), found._stored(), whole_number(top, "top")
    asked, settings = _asked(mention, frames), settings_of(config, columns, stored.settings).input
    if file := optional_path(out, "out"):
        check_destination(file, [asked] if isinstance(asked, str) else [])
        stored.run.check_outside(file)
    if isinstance(asked, str):
        table = answers(stored, read_queries(stored, asked, settings), top)
    elif isinstance(asked, Mapping):
        table = answers(stored, read_queries(stored, one_query(stored, asked), settings), top)
        table = table.drop_columns(list(QUERY_COLUMNS))
    else:  # a DataFrame may have no ids of its own, so each query's position is added
        table = answers(stored, read_queries(stored, stored.engine.distribute(asked), settings), top)
        rows = pc.index_in(table["mention_id"], IdReader.of(stored, settings, "left").of_new_rows(asked))
        table = ordered(table.add_column(0, "row", rows.cast(pa.int64())), "row", "rank")
    if file:
        write_table(stored.engine.distribute(table), file, overwrite)
    return frames.from_table(table)


def _asked(mention: Any, frames: Frames) -> Any:
    """One mention's cells, an Arrow table, or the path of a table."""
    if isinstance(mention, str | Mapping):
        return {"name": mention} if isinstance(mention, str) else mention
    if hasattr(mention, "to_dict") and hasattr(mention, "dtype"):  # a row of a pandas DataFrame
        return mention.to_dict()
    if not is_path(mention) and library_of(mention) is None:
        raise InputError(f"mention is of type {type(mention).__name__}. Give a name, a dict, a DataFrame or a Path.")
    table = table_of(mention, "mention")
    return frames.on_spark().from_frame(table).collect() if library_of(table) == "spark" else table
