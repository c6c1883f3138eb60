"""Columns of any Arrow type as the few types that survive Parquet and Spark."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, time
from itertools import accumulate
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from coref_spark.kernels.buffers import whole

Cells: TypeAlias = pa.Array | pa.ChunkedArray
TEXT = pa.large_string()
TEXTS = pa.list_(TEXT)
MIXED = pa.struct([("mixed_text", TEXT), ("mixed_type", TEXT)])
"""A column whose cells differ in type, as in JSON or a sheet: each as text, with its key in `_PARSERS`."""
_PARSERS: dict[str, Callable[[str], Any]] = {
    "str": str,
    "json": json.loads,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
}
EXACT_FLOATS = 2.0**53
"""Below this, a float holds every whole number."""


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def portable_type(kind: pa.DataType) -> pa.DataType:
    """Whatever has no exact counterpart, such as a decimal, a timestamp or a struct, is kept as text."""
    if types.is_dictionary(kind):
        return portable_type(kind.value_type)
    if types.is_integer(kind) and kind != pa.uint64():
        return pa.int64()
    if types.is_floating(kind):
        return pa.float64()
    if types.is_date(kind):
        return pa.date32()
    if is_list(kind):
        if kind.value_type in (pa.float16(), pa.float32()):
            return pa.list_(pa.float32())
        item = portable_type(kind.value_type)
        return pa.list_(item) if item in (pa.int64(), pa.float64()) else TEXTS
    return kind if types.is_boolean(kind) else TEXT


def common_type(kinds: Iterable[pa.DataType]) -> pa.DataType:
    """A type that holds values of all these. The null type, and a list of it, stand for no value seen yet."""
    seen = {kind for kind in kinds if not types.is_null(kind)}
    if seen and all(map(is_list, seen)):
        return pa.list_(common_type(kind.value_type for kind in seen))
    if len(seen) <= 1:
        return seen.pop() if seen else pa.null()
    if seen == {pa.string(), TEXT}:
        return TEXT
    found = {portable_type(kind) for kind in seen}
    if found == {pa.int64(), pa.float64()}:
        return pa.float64()
    return found.pop() if len(found) == 1 and TEXT not in found else MIXED


def relisted(lists: pa.Array, items: pa.Array) -> pa.Array:
    """Lists of the same lengths as `lists`, of other items."""
    ends = pc.cumulative_sum(pc.list_value_length(lists).fill_null(0).cast(pa.int32()))
    return pa.ListArray.from_arrays(pa.concat_arrays([pa.array([0], pa.int32()), ends]), items, mask=lists.is_null())


def as_text(cells: Cells) -> Cells:
    """Values as a CSV file would spell them, with lists and structs as JSON."""
    kind = cells.type
    if types.is_dictionary(kind):  # Arrow cannot decode one of string views, as Polars makes them
        if isinstance(cells, pa.ChunkedArray):
            return pa.chunked_array(map(as_text, cells.chunks), TEXT)
        return as_text(cells.dictionary).take(cells.indices)
    if kind == MIXED:
        return pc.struct_field(cells, 0)
    if types.is_floating(kind):
        return _decimals(cells if kind == pa.float32() else cells.cast(pa.float64()))
    if types.is_timestamp(kind):
        return pc.replace_substring_regex(cells.cast(TEXT), r"( 00:00:00)?\.0+$| 00:00:00$", "")
    if is_list(kind) and (text := _plain_lists(whole(cells))) is not None:
        return text
    if not types.is_nested(kind) and not isinstance(kind, pa.BaseExtensionType):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return cells.cast(TEXT)
    return pa.array([spelled(value) for value in as_values(cells)], TEXT)


def of_values(cells: list[Any]) -> pa.Array:
    """Python values of one plain type keep it, as do lists of them. Objects and mixtures are MIXED."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {list}:
        ends = pa.array([0, *accumulate(len(cell or ()) for cell in cells)], pa.int32())
        items = [item for cell in cells for item in cell or ()]
        found = mixed(items) if list in map(type, items) else of_values(items)
        return pa.ListArray.from_arrays(ends, found, mask=pa.array([cell is None for cell in cells]))
    if kinds <= {int, float} or (len(kinds) == 1 and kinds <= {bool, str, date, datetime, time}):
        with suppress(OverflowError, pa.ArrowInvalid):
            return pa.array(cells, TEXT if kinds == {str} else None)
    return mixed(cells)


def mixed(cells: list[Any], texts: pa.Array | None = None) -> pa.Array:
    """Python values of any types as a MIXED column."""
    texts = pa.array(map(spelled, cells), TEXT) if texts is None else texts
    names = ["json" if isinstance(cell, int | float | list | dict) else type(cell).__name__ for cell in cells]
    parsers = pa.array([name if name in _PARSERS else "str" for name in names], TEXT)
    return pa.StructArray.from_arrays([texts, parsers], fields=list(MIXED), mask=texts.is_null())


def as_values(cells: Cells) -> list[Any]:
    """Python values, each of the type that it was given in."""
    found = cells.to_pylist()
    if cells.type == MIXED:
        return [*map(_unmixed, found)]
    if cells.type == pa.list_(MIXED):
        return [items and [*map(_unmixed, items)] for items in found]
    return list(found)


def _unmixed(cell: dict[str, str] | None) -> Any:
    with suppress(ValueError):  # JSON has no infinity
        return cell and _PARSERS[cell["mixed_type"]](cell["mixed_text"])
    return cell and cell["mixed_text"]


def spelled(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float) and value.is_integer() and abs(value) < EXACT_FLOATS:
        return str(int(value))
    if isinstance(value, list | dict | tuple | bool):
        return json.dumps(value, ensure_ascii=False, default=spelled)
    return str(value)


def _plain_lists(lists: pa.Array) -> pa.Array | None:
    """JSON without a loop in Python, for lists of numbers, or of text that has no control character."""
    items = lists.flatten()
    if items.type in (TEXT, pa.string()):
        if pc.any(pc.match_substring_regex(items, r"[\x00-\x1f]")).as_py():
            return None
        items = _between('"', pc.replace_substring(pc.replace_substring(items, "\\", "\\\\"), '"', '\\"'), '"')
    elif not (types.is_integer(items.type) or types.is_floating(items.type)):
        return None
    return _between("[", pc.binary_join(relisted(lists, as_text(items).fill_null("null")), pa.scalar(", ", TEXT)), "]")


def _between(opening: str, texts: pa.Array, closing: str) -> pa.Array:
    return pc.binary_join_element_wise(pa.scalar(opening, TEXT), pa.scalar(closing, TEXT), texts.cast(TEXT))


def _decimals(numbers: Cells) -> Cells:
    """pandas holds whole numbers with gaps as floats, which Arrow would spell as 1.2345e+10."""
    exact = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), EXACT_FLOATS))
    wholes = pc.if_else(exact, numbers, None).cast(pa.int64()).cast(TEXT)
    return pc.coalesce(wholes, pc.if_else(pc.is_nan(numbers), None, numbers).cast(TEXT))
