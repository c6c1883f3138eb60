"""DataFrames of any library: arguments as Arrow or Spark tables, and results in the caller's library."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import pyarrow as pa

from coref_spark.api.arguments import Session, is_path
from coref_spark.engines import open_engine
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.settings import Settings
from coref_spark.settings.spark import SparkSettings
from coref_spark.tables.portable import MIXED, TEXT, as_values, mixed, portable_type, spelled
from coref_spark.tables.provenance import UNSTEADY_ORDER, numbered
from coref_spark.tables.recasting import recast, unmixed

if TYPE_CHECKING:
    from coref_spark.engines.spark.engine import SparkEngine

Library = Literal["pandas", "polars", "arrow", "spark"]
_POLARS_ONLY = ("Object", "Int128", "UInt128")
_CALL: ContextVar[ExitStack | None] = ContextVar("call", default=None)


@contextmanager
def closing_engines() -> Iterator[None]:
    """Decorates each function that may work on a user's session, so that it leaves nothing cached there."""
    with ExitStack() as call:
        call.callback(_CALL.reset, _CALL.set(call))
        yield


@dataclass(frozen=True)
class Frames:
    """The library whose DataFrames a caller gets back, and the session, if any, that does the work."""

    library: Library = "pandas"
    session: Session = None

    def __post_init__(self) -> None:
        if self.library not in get_args(Library):
            raise InputError(f'frames is {self.library!r}. Give "pandas", "polars", "arrow" or "spark".')
        if self.session is None and self.library == "spark":
            raise InputError("Spark DataFrames need a session. Pass yours as spark=.")
        if self.session is not None and not hasattr(self.session, "createDataFrame"):
            raise InputError(f"spark is a {type(self.session).__name__}. Give a SparkSession.")

    @classmethod
    def like(cls, main: Any, *others: Any, spark: Session = None, before: Frames | None = None) -> Frames:
        """Take the library from `main`. If that is a path, take it from an earlier result or from the session."""
        sessions = [table.sparkSession for table in (main, *others) if library_of(table) == "spark"]
        session = next(filter(None, [*sessions, spark, before.session if before else None]), None)
        return cls(library_of(main) or (before.library if before else "spark" if session else "pandas"), session)

    def engine(self, settings: Settings, master: str | None = None) -> Engine:
        """The caller's session, or this process, or Spark at `master` in a session that ends with the call."""
        if master is None:
            return self.on_spark(settings.spark) if self.session else LocalEngine()
        if self.session:
            raise InputError("master would start a Spark session, and this call has one already. Leave out master.")
        call = _CALL.get()
        assert call is not None
        return call.enter_context(open_engine(master, settings))

    def reader(self) -> Engine:
        """The engine whose datasets `from_dataset` accepts."""
        return self.on_spark() if self.library == "spark" else LocalEngine()

    def from_dataset(self, rows: Dataset) -> Any:
        rows = rows if self.library == "pandas" else unmixed(rows)
        return self.on_spark().to_frame(rows) if self.library == "spark" else self.from_table(rows.collect())

    def from_table(self, table: pa.Table) -> Any:
        match self.library:
            case "spark":
                return self.from_dataset(self.reader().distribute(table, max(len(table), 1)))
            case "polars":
                import polars

                return polars.from_arrow(table)
        return _to_pandas(table) if self.library == "pandas" else table

    def on_spark(self, settings: SparkSettings | None = None) -> SparkEngine:
        from coref_spark.engines.spark.engine import SparkEngine

        assert self.session is not None
        engine = SparkEngine(self.session, settings)
        if call := _CALL.get():
            call.callback(engine.close)
        return engine


def _to_pandas(table: pa.Table) -> Any:
    """Whole numbers with gaps get a nullable type, since floats would round the long ones."""
    frame = table.to_pandas(integer_object_nulls=True)
    for name in (field.name for field in table.schema if field.type in (MIXED, pa.list_(MIXED))):
        frame[name] = np.fromiter(as_values(table[name]), object, len(table))
    gapped = [field for field in table.schema if pa.types.is_integer(field.type) and table[field.name].null_count]
    return frame.astype({field.name: str(field.type).replace("int", "Int").replace("uI", "UI") for field in gapped})


def library_of(table: Any) -> Library | None:
    """Imports no library: a caller who has one of its DataFrames has imported it already."""
    classes: list[tuple[Library, str, str]] = [
        ("pandas", "pandas", "DataFrame"),
        ("polars", "polars", "DataFrame"),
        ("polars", "polars", "LazyFrame"),
        ("spark", "pyspark.sql", "DataFrame"),
        ("spark", "pyspark.sql.connect.dataframe", "DataFrame"),
    ]
    for library, module, name in classes:
        if isinstance(table, getattr(sys.modules.get(module), name, ())):
            return library
    is_column = isinstance(table, pa.ChunkedArray) or hasattr(table, "dtype")
    return "arrow" if hasattr(table, "__arrow_c_stream__") and not is_column else None


def table_of(table: Any, argument: str) -> Any:
    """Return None, a path as text, a Spark DataFrame as it is, or any other DataFrame as an Arrow table."""
    if table is None or is_path(table):
        return table if table is None else os.fspath(table)
    match library_of(table):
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
    """Views of strings, which Polars exports, are recast at once: older releases of Arrow cannot even size them."""
    table = source if isinstance(source, pa.Table) else pa.RecordBatchReader.from_stream(source).read_all()
    columns = [
        recast(cells, portable_type(cells.type)) if "_view" in str(cells.type) else cells for cells in table.columns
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
