"""Joins and groups by text, on engines that know only integer keys."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.mention_ids import content_hashes
from coref_spark.engines.dataset import Dataset, Transform, renamed, with_columns
from coref_spark.kernels.buffers import places_in_runs, values
from coref_spark.tables.keyed import KeyOf, hashed
from coref_spark.tables.portable import as_text
from coref_spark.tables.recasting import retyped

Computed = Callable[[pa.Table], pa.Array | pa.ChunkedArray | np.ndarray]


def internal(name: str) -> str:
    """The name of a working column, which no attribute of a user's has."""
    return f"\x1f{name}"


KEY, REPEAT = internal("key"), internal("repeat")


def with_column(rows: Dataset, name: str, kind: pa.DataType, cells: Computed) -> Dataset:
    """The rows with `cells` in the column `name`, which is added at the end if it is new."""
    names = list(dict.fromkeys([*rows.schema.names, name]))
    schema = pa.schema([(each, kind) if each == name else rows.schema.field(each) for each in names])
    return rows.map(partial(_with_cells, schema, name, cells), schema)


def looked_up(rows: Dataset, column: str, other: Dataset, on: str, taken: dict[str, str]) -> Dataset:
    """`rows`, with columns of the one row of `other` whose `on` equals their `column`, or with nulls.

    `taken` gives the name that each of those columns is to have, and the name that it has in `other`.
    """
    wanted = with_column(other.select(*dict.fromkeys([on, *taken.values()])), KEY, pa.int64(), hashed(on))
    right = renamed(wanted.select(KEY, *taken.values()), [KEY, *taken]).cache()
    joined = with_column(rows, KEY, pa.int64(), hashed(column)).join(right, KEY)
    return joined.select(*rows.schema.names, *taken)


def grouped(rows: Dataset, key_of: KeyOf, function: Transform, schema: pa.Schema) -> Dataset:
    """As `map_groups`. The function finds each row's key in the column KEY."""
    return with_column(rows, KEY, pa.int64(), key_of).map_groups(KEY, function, schema)


def where(rows: Dataset, wanted: Computed) -> Dataset:
    return rows.map(lambda table: table.filter(wanted(table)), rows.schema)


def without(rows: Dataset, *names: str) -> Dataset:
    return rows.select(*(name for name in rows.schema.names if name not in names))


def decoded(rows: Dataset) -> Dataset:
    """With the values of categorical columns, since no format of graphs has those."""
    kinds = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in rows.schema.types]
    return retyped(rows, pa.schema(zip(rows.schema.names, kinds, strict=True)))


def first_of(*names: str) -> Computed:
    """In each row, the first of these cells that is not null."""
    return lambda table: pc.coalesce(*(table[name] for name in names))


def cell_hashes(table: pa.Table) -> np.ndarray:
    """As `content_hashes`, for cells of any type. It is 0 for a row of empty cells."""
    texts = pa.table([as_text(cells) for cells in table.columns], table.column_names) if table.columns else table
    return content_hashes(texts, labels=True)


def with_repeats(rows: Dataset, key_of: KeyOf, order: str) -> Dataset:
    """The rows with REPEAT, the number of rows of the same key that come before each in the column `order`."""
    schema = rows.schema.append(pa.field(REPEAT, pa.int64()))
    return grouped(rows, key_of, partial(_repeats, schema, order), schema)


def _repeats(schema: pa.Schema, order: str, table: pa.Table) -> pa.Table:
    table = table.take(np.lexsort((cell_hashes(table), values(table[order]), values(table[KEY]))))
    return with_columns(table, schema, **{REPEAT: places_in_runs(values(table[KEY]))})


def _with_cells(schema: pa.Schema, name: str, cells: Computed, table: pa.Table) -> pa.Table:
    return pa.table([cells(table) if each == name else table[each] for each in schema.names], schema=schema)
