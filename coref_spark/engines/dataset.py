"""The few operations that the pipeline asks of an engine.

Datasets are lazy: whatever is used twice is computed twice, unless it was cached or written. Rows have no order, and
no result may depend on how they are cut into batches. Functions are pickled on Spark, are never called on an empty
table, and are given tables with exactly the dataset's schema. Any text is a legal column name.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal, Protocol, Self, TypeVar

import numpy as np
import pyarrow as pa

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")
Transform = Callable[[pa.Table], pa.Table]
Paired = Callable[[T, pa.Table], pa.Table]
Tally = Callable[[pa.Table, np.ndarray], None]
Computed = Callable[[pa.Table], pa.Array | pa.ChunkedArray | np.ndarray]
"""Gives a cell for each row of a batch."""
How = Literal["left", "inner", "anti"]
TRAFFIC = ("shuffled_rows", "shuffled_bytes", "stored_bytes")


class Shared(Protocol[T_co]):
    """A value of bounded size that is sent to each worker once."""

    @property
    def value(self) -> T_co: ...


class Dataset(Protocol):
    @property
    def schema(self) -> pa.Schema: ...

    def map(self, function: Transform, schema: pa.Schema) -> Self:
        """Transform batches of rows. The function returns the columns of `schema`, in order."""

    def map_groups(self, key: str, function: Transform, schema: pa.Schema) -> Self:
        """As `map`, but rows that share the int64 `key` share a batch. A batch holds many groups, in no order."""

    def map_groups_with(
        self,
        key: str,
        partner: str,
        other: Self,
        prepare: Callable[[pa.Table], T],
        function: Paired[T],
        schema: pa.Schema,
    ) -> Self:
        """As `map_groups`, for rows whose `key` and `partner` each name a row of `other` by its unique int64 `id`.

        The function also takes what `prepare` made of a table that has those rows once each, and perhaps more. A row of
        `other` goes to a task once, however many name it there.
        """

    def select(self, *columns: str) -> Self: ...

    def union(self, *others: Self) -> Self:
        """The rows of all the datasets, which have the same schema."""

    def join(self, other: Self, on: str, how: How = "left") -> Self:
        """Append the other columns of the row of `other` with the same int64 `on`: unique there, and never null.

        Rows without a match get nulls (left), are dropped (inner), or are the only ones kept, unchanged (anti).
        """

    def sort(self, *keys: str) -> Self:
        """Rows in order of int64 `keys`, which `map`, `select`, `collect` and `stream` keep. Few share the first."""

    def sum(self, add: Tally, size: int, dtype: type[np.integer] = np.int64) -> np.ndarray:
        """Let `add` tally each batch into an array of zeros. Integers add up the same in any order."""

    def count(self) -> int: ...

    def collect(self, limit: int | None = None) -> pa.Table:
        """Bring rows to the driver: any `limit` of them, or all where their number is known to be bounded."""

    def stream(self) -> Iterator[pa.Table]:
        """Pass every row through the driver, a few batches at a time. No table is empty."""

    def cache(self) -> Self:
        """Compute the rows now, and keep them for as long as the result is referenced."""

    def mapped(self) -> Self:
        """As `cache`, but only where a later pass then pays for no more than the rows and columns that it uses."""

    def write(self, uri: str, compress: bool = True) -> Self:
        """Write a folder of Parquet files, one at least, in place of what is there, and return the rows as cached."""


class Engine(Protocol):
    @property
    def name(self) -> str:
        """Where the work runs, for people to read."""

    @property
    def traffic(self) -> Counter[str]:
        """So far: the `shuffled_rows` that moved between tasks, their `shuffled_bytes` as Arrow, and `stored_bytes`."""

    def distribute(self, table: pa.Table, rows_per_batch: int | None = None) -> Dataset:
        """A dataset of a table on the driver. Small batches spread rows that each stand for much work."""

    def read_parquet(self, uri: str) -> Dataset:
        """A folder that `Dataset.write` wrote, on either engine. Strings and binaries come back as large ones."""

    def read_catalog(self, name: str) -> Dataset:
        """A table or view of Spark's catalog. Strings and binaries come as large ones."""

    def share(self, value: T) -> Shared[T]: ...

    @property
    def can_cache(self) -> bool:
        """If not, cached rows are computed again at each use until `use_scratch` is called."""

    def use_scratch(self, uri: str) -> None:
        """Name a folder, reachable by every worker, where cached datasets may be kept."""


class Meter:
    """The time and an engine's traffic since it was made."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._started, self._before = engine, time.perf_counter(), Counter(engine.traffic)

    def read(self) -> dict[str, float]:
        traffic = {name: self._engine.traffic[name] - self._before[name] for name in TRAFFIC}
        return {**traffic, "seconds": round(time.perf_counter() - self._started, 3)}


def map_items(
    engine: Engine, items: Sequence[T], function: Callable[[T], Iterable[pa.Table]], schema: pa.Schema
) -> Dataset:
    """The rows that workers make of some values on the driver, such as files to read."""
    shared = engine.share(items)

    def made(numbers: pa.Table) -> pa.Table:
        return concatenated([rows for at in numbers[0].to_pylist() for rows in function(shared.value[at])], schema)

    return engine.distribute(pa.table({"number": np.arange(len(items))}), 1).map(made, schema)


def where(rows: Dataset, wanted: Computed) -> Dataset:
    return rows.map(lambda table: table.filter(wanted(table)), rows.schema)


def without(rows: Dataset, *names: str) -> Dataset:
    return rows.select(*(name for name in rows.schema.names if name not in names))


def with_column(rows: Dataset, name: str, kind: pa.DataType, cells: Computed) -> Dataset:
    """The rows with `cells` in the column `name`, which is added at the end if it is new."""
    schema = pa.schema({field.name: field.type for field in rows.schema} | {name: kind})
    return rows.map(lambda table: with_columns(table, schema, **{name: cells(table)}), schema)


def with_names(rows: Dataset, sources: Mapping[str, str]) -> Dataset:
    """These columns, each with the cells of its source. Only the sources are read."""
    schema = pa.schema([rows.schema.field(source).with_name(name) for name, source in sources.items()])
    taken, read = list(sources.values()), rows.select(*dict.fromkeys(sources.values()))
    return read.map(lambda table: table.select(taken).rename_columns(schema.names), schema)


def any_row(rows: Dataset) -> dict[str, Any] | None:
    """An example for a message."""
    return next(iter(rows.collect(1).to_pylist()), None)


def renamed(rows: Dataset, names: Sequence[str]) -> Dataset:
    schema = rows.schema.empty_table().rename_columns(names).schema
    return rows.map(partial(pa.Table.rename_columns, names=schema.names), schema)


def concatenated(tables: Sequence[pa.Table], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables(tables) if tables else schema.empty_table()


def first_rows(tables: Iterator[pa.Table], schema: pa.Schema, limit: int) -> pa.Table:
    taken: list[pa.Table] = []
    while sum(map(len, taken)) < limit and (table := next(tables, None)) is not None:
        taken.append(table)
    return concatenated(taken, schema).slice(0, limit)


def with_columns(table: pa.Table, schema: pa.Schema, /, **columns: np.ndarray | pa.Array | pa.ChunkedArray) -> pa.Table:
    return pa.table([columns[name] if name in columns else table[name] for name in schema.names], schema=schema)
