"""The cells of nodes and edges, which may be of any type, and the working columns beside them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.mention_ids import content_hashes
from coref_spark.engines.dataset import Computed, Dataset, with_columns
from coref_spark.kernels.buffers import places_in_runs, values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.tables.keyed import KEY, KeyOf, grouped
from coref_spark.tables.portable import TEXT, Cells, as_text
from coref_spark.tables.recasting import retyped


def internal(name: str) -> str:
    """The name of a working column, which no attribute of a user's has."""
    return f"\x1f{name}"


REPEAT = internal("repeat")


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


def united(lists: pa.Array, starts: np.ndarray) -> pa.Array:
    """The distinct items of each run of lists, in the order in which they come."""
    items, runs = lists.flatten(), np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    owners = runs[owners_of(lists)]
    kept = np.sort(np.unique(hash_pairs(owners, hash_strings(as_text(items))), return_index=True)[1])
    lengths = np.bincount(owners[kept], minlength=len(starts) - 1)
    return pa.ListArray.from_arrays(offsets(lengths).astype(np.int32), items.take(kept))


def owners_of(lists: pa.Array) -> np.ndarray:
    """For each item, the number of its list."""
    return np.repeat(np.arange(len(lists)), values(lengths_of(lists)))


def lengths_of(lists: Cells) -> Cells:
    return pc.list_value_length(lists).fill_null(0).cast(pa.int64())


def with_repeats(rows: Dataset, key_of: KeyOf, order: str) -> Dataset:
    """The rows with REPEAT, the number of rows of the same key that come before each in the column `order`."""

    def counted(table: pa.Table) -> pa.Table:
        table = table.take(np.lexsort((cell_hashes(table), values(table[order]), values(table[KEY]))))
        return with_columns(table, schema, **{REPEAT: places_in_runs(values(table[KEY]))})

    schema = rows.schema.append(pa.field(REPEAT, pa.int64()))
    return grouped(rows, key_of, counted, schema)


def singletons(cells: pa.Array) -> pa.Array:
    """Each cell as a list of one item, or an empty list for a null."""
    return pa.ListArray.from_arrays(offsets(values(cells.is_valid())).astype(np.int32), cells.drop_null())


def text_of(name: str | None, table: pa.Table) -> pa.Array:
    """A column as text, which is empty where the cell is null or the table has no such column."""
    cells = as_text(whole(table[name])) if name in table.column_names else pa.nulls(len(table), TEXT)
    return cells.fill_null("")


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))
