"""Columns of any Arrow type as the few types that survive Parquet and Spark."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from coref_spark.kernels.buffers import whole

Cells: TypeAlias = pa.Array | pa.ChunkedArray
TEXT = pa.large_string()
TEXTS = pa.list_(TEXT)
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
    found = {portable_type(kind) for kind in seen}
    if found == {pa.int64(), pa.float64()}:
        return pa.float64()
    return found.pop() if len(found) == 1 else TEXT


def conformed(schema: pa.Schema, table: pa.Table) -> pa.Table:
    """The columns of `schema`, of its portable types. One that the table lacks is empty."""
    present = set(table.column_names)
    columns = [
        converted(table[field.name], field.type) if field.name in present else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def converted(cells: Cells, kind: pa.DataType) -> Cells:
    """`cells` as the portable type `kind`."""
    if cells.type == kind:
        return cells
    if cells.null_count == len(cells):
        return pa.nulls(len(cells), kind)
    if kind == TEXT:
        return as_text(cells)
    if types.is_dictionary(cells.type):
        return converted(cells.cast(cells.type.value_type), kind)
    if is_list(kind):
        lists = whole(cells)
        return relisted(lists, converted(lists.flatten(), kind.value_type))
    if cells.type == pa.float32():
        cells = cells.cast(TEXT)  # so that 0.1 does not become 0.10000000149
    return cells.cast(kind, safe=False)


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
    if types.is_floating(kind):
        return _decimals(cells if kind == pa.float32() else cells.cast(pa.float64()))
    if types.is_timestamp(kind):
        return pc.replace_substring_regex(cells.cast(TEXT), r"( 00:00:00)?\.0+$| 00:00:00$", "")
    if is_list(kind) and (text := _plain_lists(whole(cells))) is not None:
        return text
    if not types.is_nested(kind) and not isinstance(kind, pa.BaseExtensionType):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return cells.cast(TEXT)
    return pa.array([spelled(value) for value in cells.to_pylist()], TEXT)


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
