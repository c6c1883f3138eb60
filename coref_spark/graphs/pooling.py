"""One row from several: how the attributes of merged nodes, and of parallel edges, are put together."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import nonempty
from coref_spark.graphs.graph import Dialect
from coref_spark.graphs.joins import internal
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.tables.headers import plain
from coref_spark.tables.portable import TEXT, as_text
from coref_spark.tables.recasting import is_text


def pooled(name: str, cells: pa.ChunkedArray, starts: np.ndarray, dialect: Dialect) -> pa.Array:
    """A cell for each run of `cells`: its first that is not empty. Several descriptions or lists are put together."""
    cells, separator = whole(cells), _separators(dialect).get(plain(name.removeprefix(internal(""))))
    if isinstance(cells.type, pa.ListType | pa.LargeListType) and is_text(cells.type.value_type):
        together = united(cells, starts)
    elif separator and is_text(cells.type):
        texts = nonempty(cells.cast(TEXT))
        pieces = as_lists(texts) if separator == "\n" else pc.split_pattern(texts, separator)
        together = pc.binary_join(united(pieces, starts), pa.scalar(separator, TEXT))
    else:
        return _firsts(cells, starts)
    several = np.add.reduceat(values(_is_filled(cells)), starts[:-1], dtype=np.int64) > 1
    return pc.if_else(several, together.cast(cells.type), _firsts(cells, starts))


def united(lists: pa.Array, starts: np.ndarray) -> pa.Array:
    """The distinct items of each run of lists, in the order in which they come."""
    items, runs = lists.flatten(), np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    owners = np.repeat(runs, values(pc.list_value_length(lists).fill_null(0)))
    kept = np.sort(np.unique(hash_pairs(owners, hash_strings(as_text(items))), return_index=True)[1])
    lengths = np.bincount(owners[kept], minlength=len(starts) - 1)
    return pa.ListArray.from_arrays(offsets(lengths).astype(np.int32), items.take(kept))


def as_lists(cells: pa.Array) -> pa.Array:
    """Each cell as a list of one item, or an empty list for a null."""
    return pa.ListArray.from_arrays(offsets(values(cells.is_valid())).astype(np.int32), cells.drop_null())


def text_of(name: str | None, table: pa.Table) -> pa.Array:
    """A column as text, which is empty where the cell is null or the table has no such column."""
    cells = as_text(whole(table[name])) if name in table.column_names else pa.nulls(len(table), TEXT)
    return cells.fill_null("")


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def _separators(dialect: Dialect) -> dict[str, str]:
    """What goes between the distinct values of an attribute, by its plain name."""
    separators = {"description": dialect.separator or "\n", "context": "\n"}
    if dialect.separator or dialect.is_extracted:
        separators |= dict.fromkeys(("sourceid", "filepath"), dialect.separator or ",") | {"keywords": ","}
    return separators


def _is_filled(cells: pa.Array) -> pa.Array:
    return (
        pc.not_equal(cells, "").fill_null(False) if is_text(cells.type) else pc.invert(cells.is_null(nan_is_null=True))
    )


def _firsts(cells: pa.Array, starts: np.ndarray) -> pa.Array:
    rows = np.minimum.reduceat(np.where(values(_is_filled(cells)), np.arange(len(cells)), len(cells)), starts[:-1])
    return cells.take(np.where(rows < len(cells), rows, starts[:-1]))
