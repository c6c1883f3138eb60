"""Lists and vectors, whether typed as such or written in a cell."""

import json
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.evidence.numbers import read_with
from coref_spark.kernels.buffers import values
from coref_spark.tables.portable import TEXTS, relisted, spelled

BRACKETED = r"""(?s)^\[\s*(["'\d{.-].*|null.*|None.*)?\]$"""
_ITEM = re.compile(r"""(?s)"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'|([^\s,'"][^,]*)""")
# Quoted items with no escape or inner quote, as most are, can be cut apart without a parser.
_SIMPLE = r"""^\[("[^"\\]*"(, ?"[^"\\]*")*|'[^'"\\]*'(,?\s+'[^'"\\]*')*)\]$"""


def split_lists(texts: pa.Array, separator: str) -> pa.Array:
    """Trimmed texts as lists: JSON, the way that Python prints one, or items between separators."""
    bracketed = pc.match_substring_regex(texts, BRACKETED).fill_null(False)
    lists = pc.split_pattern(texts, separator).cast(TEXTS)
    if not pc.any(bracketed).as_py():
        return lists
    simple = pc.match_substring_regex(texts, _SIMPLE).fill_null(False)
    inner = pc.utf8_slice_codeunits(pc.if_else(simple, texts, None), 2, -2)
    double = pc.starts_with(texts, '["')
    cut = pc.if_else(double, pc.split_pattern_regex(inner, '", ?"'), pc.split_pattern_regex(inner, r"',?\s+'"))
    lists = pc.if_else(simple, cut.cast(TEXTS), lists)
    hard = values(pc.and_not(bracketed, simple))
    parsed = pa.array([_items(text) for text in texts.filter(hard).to_pylist()], TEXTS)
    sources = np.arange(len(lists))
    sources[hard] = len(lists) + np.arange(len(parsed))
    return pa.concat_arrays([lists, parsed]).take(sources)


def split_vectors(texts: pa.Array) -> pa.Array:
    """Lists of floats, with a null for each item that is not a number."""
    pieces = pc.split_pattern_regex(pc.utf8_trim(texts, "[](){} \t\r\n"), r"\s*[,;|]\s*|\s+")
    try:
        return relisted(pieces, pieces.flatten().cast(pa.float64()))
    except pa.ArrowInvalid:
        return relisted(pieces, read_with(pieces.flatten(), "."))


def without_nulls(lists: pa.Array, items: pa.Array) -> pa.Array:
    """`lists` with their items replaced by those of `items` that are not null. A list left empty is null."""
    kept = np.concatenate([[0], np.cumsum(values(items.is_valid()))])
    offsets = kept[values(relisted(lists, items).offsets)].astype(np.int32)
    return pa.ListArray.from_arrays(offsets, items.drop_null(), mask=pa.array(np.diff(offsets) == 0))


def _items(text: str) -> list[str | None]:
    with suppress(ValueError, RecursionError):
        items = [spelled(item) for item in json.loads(text)]
        return [item and item.encode(errors="replace").decode() for item in items]
    return [re.sub(r"""\\(["'\\])""", r"\1", "".join(groups)) for groups in _ITEM.findall(text[1:-1])]
