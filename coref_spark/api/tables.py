"""The arguments that are tables. Each goes through `table_of`, and is then read by the function for its role."""

import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pyarrow as pa

from coref_spark.api.arguments import Columns, is_path
from coref_spark.api.frames import kind_of
from coref_spark.columns.column import Column, Mentions
from coref_spark.columns.mentions import read_mentions, understand, understood
from coref_spark.constraints.pairs import Constraints, read_constraints, understand_constraints
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.linking.ids import id_headers
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings import Settings
from coref_spark.settings.loading import nearest
from coref_spark.store import check_outside_runs
from coref_spark.store.folder import Location
from coref_spark.tables.portable import TEXT, converted, mixed, portable_type, spelled
from coref_spark.tables.provenance import UNSTEADY_ORDER, Traced, numbered
from coref_spark.updating.removals import Removals, read_removals
from coref_spark.uris import contains, shown

log = logging.getLogger(__name__)
_POLARS_ONLY = ("Object", "Int128", "UInt128")


def table_of(table: Any, argument: str) -> Any:
    """Return None, a path as text, a Spark DataFrame as it is, or any other DataFrame as an Arrow table."""
    if table is None or is_path(table):
        return table if table is None else os.fspath(table)
    match kind_of(table):
        case "spark" if table.isStreaming:
            raise InputError(f"{argument} is a streaming DataFrame. Call update on each batch, in foreachBatch.")
        case "spark":
            return table
        case "pandas":
            return _from_pandas(table)
        case "polars":
            return _from_polars(table)
        case "arrow":
            return _from_arrow(table)
    raise InputError(
        f"{argument} is of type {type(table).__name__}. Give a path, or a pandas, Polars, Arrow or Spark DataFrame."
    )


def _from_pandas(frame: Any) -> pa.Table:
    """An index with a name is a column too."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [*((name, frame.index.get_level_values(name).to_series()) for name in levels), *frame.items()]
    return pa.table([_from_series(cells) for _, cells in columns], [str(name) for name, _ in columns])


def _from_polars(frame: Any) -> pa.Table:
    columns = frame.lazy().collect().get_columns()
    arrays = [_spelled(cells) if str(cells.dtype) in _POLARS_ONLY else cells.to_arrow() for cells in columns]
    return pa.table(arrays, [cells.name for cells in columns])


def _from_arrow(source: Any) -> pa.Table:
    """Views of strings, which Polars exports, are converted at once: older releases of Arrow cannot even size them."""
    table = source if isinstance(source, pa.Table) else pa.RecordBatchReader.from_stream(source).read_all()
    columns = [
        converted(cells, portable_type(cells.type)) if "_view" in str(cells.type) else cells for cells in table.columns
    ]
    return pa.table(columns, table.column_names)


def _from_series(cells: Any) -> pa.Array | pa.ChunkedArray:
    """A column that Arrow would misread is kept cell by cell."""
    from pandas.api.types import infer_dtype

    # Arrow would take a period for its ordinal, and the 1990 in a column of dates for a count of days.
    if infer_dtype(getattr(cells.dtype, "categories", cells)) not in ("period", "interval", "mixed-integer"):
        with suppress(pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError, UnicodeError):
            return pa.array(cells, from_pandas=True)
    found = [None if missing else cell for cell, missing in zip(cells, cells.isna(), strict=True)]
    return mixed(found, _spelled(found))


def _spelled(cells: Iterable[Any]) -> pa.Array:
    texts = map(spelled, cells)
    return pa.array([text and text.encode(errors="backslashreplace").decode() for text in texts], TEXT)


def as_dataset(engine: Any, table: Any) -> Dataset:
    """With the order of its rows written down."""
    if isinstance(table, pa.Table):
        return engine.distribute(numbered(table))
    from pyspark.sql.functions import monotonically_increasing_id

    return engine.from_frame(table.select("*", monotonically_increasing_id().alias(UNSTEADY_ORDER)))


def source_of(engine: Engine, table: Any, argument: str) -> str | Dataset:
    if table is None:
        raise InputError(f"{argument} is None. Give a path or a DataFrame.")
    return table if isinstance(table, str) else as_dataset(engine, table)


def paths_among(*tables: Any) -> list[str]:
    return [table for table in tables if isinstance(table, str)]


def check_model_location(out: str, *tables: Any) -> None:
    """Refuse to write a model into a run or over its input, even with --overwrite."""
    check_outside_runs(out)
    for source in paths_among(*tables):
        if contains(out, source) and contains(source, out):
            raise InputError(f"--out {shown(out)} is also read as input. Give the model a file of its own.")


def mentions_in(
    engine: Engine,
    table: Any,
    settings: Settings,
    known: tuple[Column, ...] = (),
    columns: Columns = None,
    labels: bool = False,
) -> Mentions:
    """A table may lack a header that a run or a model remembers, but none of the `columns` that were given with it."""
    if isinstance(table, Traced):
        return understood(table, settings.input, known, labels)
    if isinstance(source := source_of(engine, table, "mentions"), str):
        origin, read = shown(source), read_mentions(engine, source, settings.input, known, labels)
    else:
        origin = "the DataFrame"
        read = understand(source, settings.input, known, origin, labels)
    for name, header in (columns or {}).items():
        if read.count and name not in (*read.rows.schema.names, "entity_id"):
            raise InputError(
                f'{origin}: no column "{header}", which --column {name}={header} names. '
                f'The nearest is "{nearest(header, read.rows.schema.names)}".'
            )
    return read


def batch_in(
    engine: Engine, table: Any, settings: Settings, known: tuple[Column, ...], columns: Columns
) -> Mentions | None:
    """The mentions of an update. An empty file is allowed: many tools write no header when there are no rows."""
    if is_empty_file(table):
        log.warning("%s is an empty file, so no mention is added.", shown(table))
        return None
    return None if is_nothing(table) else mentions_in(engine, table, settings, known, columns)


def is_empty_file(table: Any) -> bool:
    with suppress(OSError):  # reading says what is wrong with the path
        return isinstance(table, str) and Location.at(table).size() == 0
    return False


def constraints_in(engine: Engine, table: Any) -> Constraints:
    if isinstance(table, str):
        return read_constraints(engine, table)
    return Constraints() if is_nothing(table) else understand_constraints(as_dataset(engine, table))


def removals_in(engine: Engine, table: Any, settings: Settings, stored: StoredRun) -> Removals | None:
    linkage = Linkage.of(stored.run.manifest)
    source = None if is_nothing(table) else source_of(engine, table, "remove")
    return read_removals(engine, source, settings.input, [*id_headers(linkage).values()] if linkage else ())


def is_nothing(table: Any) -> bool:
    """A DataFrame that was built from an empty list has no columns either."""
    return table is None or (isinstance(table, pa.Table) and not table.num_columns)
