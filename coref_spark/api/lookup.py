"""The function that looks mentions up in a run. Like the command, it reads the run in this process."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.api.annotating import IdReader
from coref_spark.api.arguments import Columns, Config, Frame, Path, is_path, path_of, settings_of, whole_number
from coref_spark.api.frames import Frames, closing_engines, kind_of
from coref_spark.api.run import Run, run_of
from coref_spark.api.tables import paths_among, table_of
from coref_spark.errors import InputError
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.writing import check_destination, write_table
from coref_spark.views.answers import QUERY_COLUMNS, answers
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
    frames = Frames.like(mention, before=found._frames)
    if hasattr(mention, "to_dict") and hasattr(mention, "dtype"):  # a row of a pandas DataFrame
        mention = mention.to_dict()
    asked = {"name": mention} if isinstance(mention, str) else mention
    asked = asked if isinstance(asked, Mapping) else _table(asked)
    if kind_of(asked) == "spark":
        asked = frames.on_spark().from_frame(mention).collect()
    return frames.from_table(ask(found._stored(), asked, whole_number(top, "top"), out, columns, config, overwrite))


def _table(mention: Any) -> Any:
    if not is_path(mention) and kind_of(mention) is None:
        raise InputError(f"mention is of type {type(mention).__name__}. Give a name, a dict, a DataFrame or a Path.")
    return table_of(mention, "mention")


def ask(
    stored: StoredRun,
    asked: Mapping[str, Any] | pa.Table | str,
    top: int,
    out: Path | None,
    columns: Columns,
    config: Config,
    overwrite: bool,
) -> pa.Table:
    """The answers for one mention's cells, a table, or the path of one."""
    settings = settings_of(config, columns, stored.settings).input
    if file := None if out is None else path_of(out, "out"):
        check_destination(file, paths_among(asked))
        stored.run.check_outside(file)
    if isinstance(asked, str):
        found = answers(stored, read_queries(stored, asked, settings), top)
    elif isinstance(asked, pa.Table):
        found = answers(stored, read_queries(stored, stored.engine.distribute(asked), settings), top)
        found = _by_row(found, IdReader.of(stored, settings, "left").of_new_rows(asked))
    else:
        found = answers(stored, read_queries(stored, one_query(stored, asked), settings), top)
        found = found.drop_columns(list(QUERY_COLUMNS))
    if file:
        write_table(stored.engine.distribute(found), file, overwrite)
    return found


def _by_row(found: pa.Table, ids: pa.Array) -> pa.Table:
    """Add each query's position in its DataFrame, which may have no ids of its own."""
    found = found.add_column(0, "row", pc.index_in(found["mention_id"], ids).cast(pa.int64()))
    return found.sort_by([("row", "ascending"), ("rank", "ascending")])
