"""Lists, whether typed as such or written in a cell."""

import json
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import HTML_ENTITY, folded, trimmed, without_nulls
from coref_spark.columns.column import Column
from coref_spark.columns.kind import Kind
from coref_spark.columns.samples import HALF, Sample
from coref_spark.kernels.buffers import values
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import TEXTS, is_list, spelled

SEPARATED_SHARE, ITEM_WORDS = 0.01, 5.0
"""Few cells need to hold a separator for texts to be lists, if their items are short."""
URL = r"^([a-z]+://|www\.)\S+$"
BRACKETED = r"""(?s)^\[\s*(["'\d{.-].*|null.*|None.*)?\]$"""
_ITEM = re.compile(r"""(?s)"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'|([^\s,'"][^,]*)""")
# Quoted items with no escape or inner quote, as most are, can be cut apart without a parser.
_SIMPLE = r"""^\[("[^"\\]*"(, ?"[^"\\]*")*|'[^'"\\]*'(,?\s+'[^'"\\]*')*)\]$"""


def _recognises(sample: Sample) -> bool:
    if sample.share(BRACKETED) >= HALF:
        return True
    cells = pc.replace_substring_regex(sample.cells, HTML_ENTITY, "")
    separators = values(pc.count_substring(cells, sample.settings.list_separator))
    if (separators > 0).mean() < SEPARATED_SHARE or sample.share(URL) >= HALF:
        return False
    return bool(values(pc.count_substring_regex(cells, r"[\pL\pN\pM]+")).sum() <= ITEM_WORDS * (separators + 1).sum())


def _prepares(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    lists = as_lists(cells, settings.list_separator, settings)
    return without_nulls(lists, folded(lists.flatten(), settings))


def as_lists(cells: pa.Array, separator: str, settings: InputSettings) -> pa.Array:
    return cells if is_list(cells.type) else split_lists(trimmed(cells, settings), separator)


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


def _items(text: str) -> list[str | None]:
    with suppress(ValueError, RecursionError):
        items = [spelled(item) for item in json.loads(text)]
        return [item and item.encode(errors="replace").decode() for item in items]
    return [re.sub(r"""\\(["'\\])""", r"\1", "".join(groups)) for groups in _ITEM.findall(text[1:-1])]


LIST = Kind("list", _prepares, _recognises, bag="list")
