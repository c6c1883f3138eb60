"""The kinds of DataFrame, and results in the kind that the caller gave."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import pyarrow as pa

from coref_spark.engines import open_engine
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.settings import Settings
from coref_spark.settings.spark import SparkSettings
from coref_spark.tables.portable import MIXED, as_values
from coref_spark.tables.recasting import unmixed

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from coref_spark.engines.spark.engine import SparkEngine

Kind = Literal["pandas", "polars", "arrow", "spark"]
_CALL: ContextVar[ExitStack | None] = ContextVar("call", default=None)


@contextmanager
def closing_engines() -> Iterator[None]:
    """Decorates each function that may work on a user's session, so that it leaves nothing cached there."""
    with ExitStack() as call:
        call.callback(_CALL.reset, _CALL.set(call))
        yield


@dataclass(frozen=True)
class Frames:
    """The kind of DataFrame that a caller gets back, and the session, if any, that does the work."""

    kind: Kind = "pandas"
    session: SparkSession | None = None

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise InputError(f'frames is {self.kind!r}. Give "pandas", "polars", "arrow" or "spark".')
        if self.session is None and self.kind == "spark":
            raise InputError("Spark DataFrames need a session. Pass yours as spark=.")
        if self.session is not None and not hasattr(self.session, "createDataFrame"):
            raise InputError(f"spark is a {type(self.session).__name__}. Give a SparkSession.")

    @classmethod
    def like(cls, main: Any, *others: Any, spark: SparkSession | None = None, before: Frames | None = None) -> Frames:
        """Take the kind from `main`. If that is a path, take it from an earlier result or from the session."""
        sessions = [table.sparkSession for table in (main, *others) if kind_of(table) == "spark"]
        session = next(filter(None, [*sessions, spark, before.session if before else None]), None)
        return cls(kind_of(main) or (before.kind if before else "spark" if session else "pandas"), session)

    def engine(self, settings: SparkSettings | None = None) -> Engine:
        return self.on_spark(settings) if self.session else LocalEngine()

    def engine_at(self, master: str | None, settings: Settings) -> Engine:
        """As `engine`, or else Spark at `master`, in a session that ends with the call."""
        if master is None:
            return self.engine(settings.spark)
        if self.session:
            raise InputError("master would start a Spark session, and this call has one already. Leave out master.")
        call = _CALL.get()
        assert call is not None
        return call.enter_context(open_engine(master, settings))

    def reader(self) -> Engine:
        """The engine whose datasets `from_dataset` accepts."""
        return self.on_spark() if self.kind == "spark" else LocalEngine()

    def from_dataset(self, rows: Dataset) -> Any:
        rows = rows if self.kind == "pandas" else unmixed(rows)
        return self.on_spark().to_frame(rows) if self.kind == "spark" else self.from_table(rows.collect())

    def from_table(self, table: pa.Table) -> Any:
        match self.kind:
            case "spark":
                return self.from_dataset(self.reader().distribute(table, max(len(table), 1)))
            case "polars":
                import polars

                return polars.from_arrow(table)
        return _to_pandas(table) if self.kind == "pandas" else table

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


def kind_of(table: Any) -> Kind | None:
    """Imports no library: a caller who has one of its DataFrames has imported it already."""
    classes: list[tuple[Kind, str, str]] = [
        ("pandas", "pandas", "DataFrame"),
        ("polars", "polars", "DataFrame"),
        ("polars", "polars", "LazyFrame"),
        ("spark", "pyspark.sql", "DataFrame"),
        ("spark", "pyspark.sql.connect.dataframe", "DataFrame"),
    ]
    for kind, module, name in classes:
        if isinstance(table, getattr(sys.modules.get(module), name, ())):
            return kind
    is_column = isinstance(table, pa.ChunkedArray) or hasattr(table, "dtype")
    return "arrow" if hasattr(table, "__arrow_c_stream__") and not is_column else None
