"""Removing from cells what is not evidence: placeholders, spacing, case, accents and punctuation."""

import html
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from coref_spark.kernels.buffers import packed, values
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import TEXT, as_text, is_list, relisted

FILLER_BYTES = 8
SPACE = pa.scalar(" ", TEXT)
HTML_ENTITY = r"&#?\w+;"
_FILLER = " \t\r\n\u00a0\u200b\u3000-–—_.?*"
_DECOMPOSED = r"[\x{300}-\x{36f}\x{653}-\x{655}\x{1100}-\x{11ff}\x{3099}\x{309a}]"
"""The combining accents of Latin, Greek, Cyrillic, Arabic and kana, and the parts of Korean syllables."""
_DECOMPOSED_LEADS = b"\xcc\xcd\xd9\xe1\xe3"
"""The bytes that those begin with in UTF-8."""
_BLANK = ord(" ")


def trimmed(cells: pa.Array, settings: InputSettings) -> pa.Array:
    """Text without the spaces around it, and null for a placeholder."""
    return without_placeholders(pc.utf8_trim_whitespace(prose(cells)), settings.placeholders)


def folded(cells: pa.Array, settings: InputSettings) -> pa.Array:
    """As `trimmed`, in lower case and one Unicode form, with one plain space between words."""
    texts = prose(cells)
    texts = _where(texts, _matching(texts, b"&", HTML_ENTITY), html.unescape)
    # Arrow's ascii_lower garbles an array whose first offset is not 0.
    texts = pc.utf8_lower(_where(texts, pc.invert(pc.string_is_ascii(texts)), _fold))
    data = packed(texts).data
    if ((data[1:] <= _BLANK) & (data[:-1] <= _BLANK)).any() or (data < _BLANK).any():
        texts = pc.replace_substring_regex(texts, r"\s\s+|[\t\n\r\f]", " ")
    return trimmed(texts, settings)


def precomposed(texts: pa.Array) -> pa.Array:
    """Accented letters as single characters, for text whose case must stay. Arrow's own NFC does not compose."""
    return _where(texts, _matching(texts, _DECOMPOSED_LEADS, _DECOMPOSED), partial(unicodedata.normalize, "NFC"))


def _matching(texts: pa.Array, marks: bytes, pattern: str) -> pa.Array:
    """Which texts match. Only those that hold one of the `marks` can, and those are far quicker to find."""
    starts, data = packed(texts)
    places = np.concatenate([np.flatnonzero(data == mark) for mark in marks])
    rows = np.flatnonzero(np.bincount(np.searchsorted(starts, places, "right") - 1))
    found = np.zeros(len(texts), bool)
    found[rows] = values(pc.match_substring_regex(texts.take(rows), pattern))
    return pa.array(found)


def ascii_words(texts: pa.Array) -> pa.Array:
    """Words of lower-case ASCII letters and digits, with one space between them. Null where there is none."""
    texts = pc.utf8_lower(_where(texts, pc.invert(pc.string_is_ascii(texts)), _transliterate))
    spaced = pc.replace_substring_regex(pc.replace_substring_regex(texts, "['`]", ""), "[^a-z0-9]+", " ")
    return nonempty(pc.ascii_trim(spaced, " "))


def spelling(texts: pa.Array) -> pa.Array:
    """The letters and digits of `ascii_words`, run together."""
    return unspaced(ascii_words(texts))


def unspaced(texts: pa.Array) -> pa.Array:
    return pc.replace_substring(texts, " ", "")


def nonempty(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(texts, ""), pa.scalar(None, TEXT), texts)


def part(texts: pa.Array, pattern: str) -> pa.Array:
    """What the group named `part` matches, or null."""
    return pc.struct_field(pc.extract_regex(texts, pattern), "part")


def replaced(texts: pa.Array, by: dict[str, str]) -> pa.Array:
    """Each text that is a key of `by` is replaced by its value."""
    found = pc.index_in(texts, pa.array(list(by), TEXT))
    return pc.coalesce(pa.array(list(by.values()), TEXT).take(found), texts)


def prose(cells: pa.Array) -> pa.Array:
    """Cells of any type as text."""
    if not is_list(cells.type):
        return as_text(cells)
    return pc.binary_join(without_nulls(cells, as_text(cells.flatten())), pa.scalar("; ", TEXT))


def without_nulls(lists: pa.Array, items: pa.Array) -> pa.Array:
    """`lists` with their items replaced by those of `items` that are not null. A list left empty is null."""
    kept = np.concatenate([[0], np.cumsum(values(items.is_valid()))])
    offsets = kept[values(relisted(lists, items).offsets)].astype(np.int32)
    return pa.ListArray.from_arrays(offsets, items.drop_null(), mask=pa.array(np.diff(offsets) == 0))


def without_placeholders(texts: pa.Array, placeholders: Sequence[str]) -> pa.Array:
    """The texts with null for each placeholder. Only short cells are examined, and nothing is copied needlessly."""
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


def _ends_in_digit(texts: pa.Array) -> np.ndarray:
    starts, data = packed(texts)
    found = np.diff(starts) > 0
    last = data[starts[1:][found] - 1]
    found[found] = (last >= ord("0")) & (last <= ord("9"))
    return found


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).replace("\u200b", "")


def _transliterate(text: str) -> str:
    return anyascii(_fold(text))


def _where(texts: pa.Array, chosen: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """`change` is called once for each distinct text that is `chosen`."""
    chosen = chosen.fill_null(False)
    if not chosen.true_count:
        return texts
    encoded = texts.filter(chosen).dictionary_encode()
    changed = pa.array(map(change, encoded.dictionary.to_pylist()), TEXT)
    return pc.replace_with_mask(texts, chosen, changed.take(encoded.indices))
