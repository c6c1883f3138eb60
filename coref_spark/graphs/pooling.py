"""One row from several: how the attributes of merged nodes, and of parallel edges, are put together."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.evidence.kinds.number import parse_numbers
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.tables.headers import plain
from coref_spark.tables.portable import TEXT, as_text, converted, is_list

SUMMED = ("weight", "frequency")
JOINED = {"description": "\n", "context": "\n", "sourceid": ",", "filepath": ",", "keywords": ",", "aliases": "|"}
"""What goes between the distinct values of an attribute, by its plain name."""
_SEPARATED = ("description", "sourceid", "filepath")
"""The attributes for which an input may have a separator of its own."""


def pooled(name: str, cells: pa.ChunkedArray, starts: np.ndarray, separator: str) -> pa.Array:
    """A cell for each run of `cells`. Where no rule applies, it is the run's first that is not empty."""
    cells, header = whole(cells), plain(name)
    if header in SUMMED and (sums := _sums(cells, starts)) is not None:
        return sums
    if is_list(cells.type) and not pa.types.is_floating(cells.type.value_type):
        return united(cells, starts)
    if header in JOINED and cells.type == TEXT:
        return joined(cells, starts, separator if separator and header in _SEPARATED else JOINED[header])
    return _firsts(cells, starts)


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


def _is_filled(cells: pa.Array) -> pa.Array:
    return pc.not_equal(cells, "").fill_null(False) if cells.type == TEXT else cells.is_valid()


def _firsts(cells: pa.Array, starts: np.ndarray) -> pa.Array:
    rows = np.minimum.reduceat(np.where(values(_is_filled(cells)), np.arange(len(cells)), len(cells)), starts[:-1])
    return cells.take(np.where(rows < len(cells), rows, starts[:-1]))


def _sums(cells: pa.Array, starts: np.ndarray) -> pa.Array | None:
    """The sum of each run's numbers, or None unless the cells are int64, float64 or text."""
    if cells.type not in (pa.int64(), pa.float64(), TEXT):
        return None
    numbers = parse_numbers(cells, ".") if cells.type == TEXT else cells
    sums = np.add.reduceat(values(numbers.fill_null(0)), starts[:-1])
    counted = np.add.reduceat(values(numbers.is_valid()), starts[:-1], dtype=np.int64) > 0
    return pc.if_else(counted, converted(pa.array(sums), cells.type), _firsts(cells, starts))


def joined(cells: pa.Array, starts: np.ndarray, separator: str) -> pa.Array:
    """Each run's distinct values as one text. Cells are split first, unless `separator` is a newline."""
    filled = pc.if_else(_is_filled(cells), cells, None)
    pieces = as_lists(filled) if separator == "\n" else pc.split_pattern(filled, separator)
    texts = pc.binary_join(united(pieces, starts), pa.scalar(separator, TEXT))
    several = np.add.reduceat(values(filled.is_valid()), starts[:-1], dtype=np.int64) > 1
    return pc.if_else(several, texts, _firsts(cells, starts))
