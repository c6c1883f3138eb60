"""The evidence in a column's cells, by its kind."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.errors import InputError
from coref_spark.evidence.columns import Column
from coref_spark.evidence.dates import parse_dates
from coref_spark.evidence.lists import split_lists, split_vectors, without_nulls
from coref_spark.evidence.numbers import finite, parse_numbers
from coref_spark.kernels.buffers import packed, values, whole
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import TEXT, Cells, as_text, is_list, relisted

FILLER_BYTES = 8
_FILLER = " \t\r\n\u00a0\u200b\u3000-–—_.?*"
_NEVER_NAMES = {"n/a", "#n/a", "<na>", "(null)", "\\n", "(blank)", "not available", "not applicable"}


def evidence(cells: Cells, column: Column, settings: InputSettings) -> pa.Array:
    """Null where there is none; else lists of text, float64 numbers or days, float32 vectors, or text."""
    cells = whole(cells)
    match column.kind:
        case "mention_id":
            return as_text(cells)
        case "name":
            return _without(as_text(cells), [word for word in settings.placeholders if word.lower() in _NEVER_NAMES])
        case "list":
            lists = cells if is_list(cells.type) else split_lists(trimmed(cells, settings), settings.list_separator)
            return without_nulls(lists, trimmed(lists.flatten(), settings))
        case "number":
            if cells.type in (pa.int64(), pa.float64()):
                return finite(cells.cast(pa.float64(), safe=False))
            return parse_numbers(trimmed(cells, settings), "," if column.notation == "," else ".")
        case "date":
            if cells.type == pa.date32():
                return cells.cast(pa.int32()).cast(pa.float64())
            return parse_dates(trimmed(cells, settings), "mdy" if column.notation == "mdy" else "dmy")
        case "vector":
            return _of_length(vectors(cells, settings), column)
        case "category" | "doc_id" | "entity_type" | "entity_id":
            return trimmed(cells, settings)
        case "ignored":
            return pa.nulls(len(cells), TEXT)
    return _without(_prose(cells), list(settings.placeholders))


def trimmed(cells: pa.Array, settings: InputSettings) -> pa.Array:
    """Text without the spaces around it, and null for a placeholder."""
    return _without(pc.utf8_trim_whitespace(_prose(cells)), list(settings.placeholders))


def vectors(cells: pa.Array, settings: InputSettings) -> pa.Array:
    """Null for a vector that is empty or has a gap."""
    numeric = is_list(cells.type) and cells.type.value_type not in (TEXT, pa.string())
    lists = cells if numeric else split_vectors(trimmed(cells, settings))
    items = lists.flatten().cast(pa.float32(), safe=False)
    lists = relisted(lists, items)
    sound = values(pc.list_value_length(lists).fill_null(0)) > 0
    gaps = np.flatnonzero(~np.isfinite(values(items)))
    sound[np.searchsorted(values(lists.offsets), gaps, "right") - 1] = False
    return lists if sound.all() else lists.take(pa.array(np.arange(len(lists)), mask=~sound))


def _of_length(lists: pa.Array, column: Column) -> pa.Array:
    lengths = set(pc.list_value_length(lists).drop_null().unique().to_pylist())
    if column.centre and (others := lengths - {len(column.centre)}):
        raise InputError(
            f'Column "{column.name}" has vectors of {len(column.centre)} and of {min(others)} numbers. '
            'Give them all one length, or set its kind to "ignored" under [input.kinds].'
        )
    return lists


def _prose(cells: pa.Array) -> pa.Array:
    if not is_list(cells.type):
        return as_text(cells)
    return pc.binary_join(without_nulls(cells, as_text(cells.flatten())), pa.scalar("; ", TEXT))


def _ends_in_digit(texts: pa.Array) -> np.ndarray:
    starts, data = packed(texts)
    found = np.diff(starts) > 0
    last = data[starts[1:][found] - 1]
    found[found] = (last >= ord("0")) & (last <= ord("9"))
    return found


def _without(texts: pa.Array, placeholders: list[str]) -> pa.Array:
    """Only short cells are looked at, and the text itself is not copied unless one of them is a placeholder."""
    words = ["", *(word.lower().strip(_FILLER) for word in placeholders)]
    longest = max(len(word.encode()) for word in words) + FILLER_BYTES
    short = values(pc.less_equal(pc.binary_length(texts), longest).fill_null(False))
    if not any(word[-1:].isdigit() for word in words):
        short &= ~_ends_in_digit(texts)  # which spares a column of ids the work below
    empty = values(pc.utf8_is_space(texts).fill_null(False))
    if short.any():
        encoded = (texts if short.all() else texts.filter(short)).dictionary_encode()
        found = pc.is_in(pc.utf8_lower(pc.utf8_trim(encoded.dictionary, _FILLER)), pa.array(words, TEXT))
        empty[short] |= values(found)[values(encoded.indices)]
    return pc.if_else(empty, pa.scalar(None, TEXT), texts) if empty.any() else texts
