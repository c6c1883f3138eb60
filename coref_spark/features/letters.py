"""Characters of every script as lower-case ASCII, read straight from UTF-8."""

import unicodedata
from functools import cache

import numpy as np
from anyascii import anyascii

from coref_spark.kernels.compiler import inline

LETTER, UPPER, UNSPACED, SILENT, DIGIT, CASED = 1, 2, 4, 8, 16, 32
"""The low byte of a table entry; the bytes above it spell the character. A separator's entry is 0."""

_UNSPACED = ((0x0E00, 0x0F00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x3040, 0xA000), (0xAC00, 0xD7B0), (0xF900, 0xFB00))
_SILENT = "'’ʼ\u00ad\u200c\u200d"


def letter_table(text: np.ndarray, spell_unspaced: bool = False) -> np.ndarray:
    """An entry for each character of the basic plane. Only the ranges that the bytes of `text` reach are filled."""
    highest = int(text.max(initial=0))
    return _table(0x80 if highest < 0x80 else 0x800 if highest < 0xE0 else 0x10000, spell_unspaced and highest > 0xE2)


@cache
def _table(end: int, spell_unspaced: bool) -> np.ndarray:
    table = np.zeros(0x10000, np.int64)
    for first, last in ((0, 0x3100), (0xA000, 0xAC00), (0xFB00, 0x10000)):
        table[first : min(last, end)] = [_entry(chr(code)) for code in range(first, min(last, end))]
    for first, last in _UNSPACED:
        if spell_unspaced and last > 0x3040:
            table[first:last] = [_entry(chr(code)) for code in range(first, last)]
            table[first:last] |= UNSPACED * (table[first:last] > 0)
        elif first >= 0x3100 or last > 0x3100:
            table[first:last] = LETTER | UNSPACED
        else:
            table[first:last] |= UNSPACED * (table[first:last] > 0)
    return table


def _entry(character: str) -> int:
    category = unicodedata.category(character)
    if character in _SILENT:
        return SILENT
    if category[0] not in "LMN":
        return 0
    spelling = "".join(filter(str.isalnum, anyascii(character))).lower()[:7]
    if not spelling:
        return SILENT
    flags = LETTER | UPPER * character.isupper() | DIGIT * spelling.isdigit() | CASED * (category in ("Lu", "Ll"))
    return flags | int.from_bytes(spelling.encode(), "little") << 8


@inline
def decode(text: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """The character at `at`, and where the next starts. One cut short is a space."""
    lead = np.int64(text[at])
    if lead < 0xC0:
        return (lead if lead < 0x80 else 32), at + 1
    extra = 1 + (lead >= 0xE0) + (lead >= 0xF0)
    if at + extra >= end:
        return 32, end
    code = lead & (0x3F >> extra)
    for following in range(1, extra + 1):
        code = code << 6 | text[at + following] & 0x3F
    return code, at + extra + 1


@inline
def look_up(table: np.ndarray, code: int) -> int:
    """Beyond the basic plane, ideographs are unspaced letters and the rest, mostly emoji, separate words."""
    if code < 0x10000:
        return table[code]
    return LETTER | UNSPACED if code >= 0x20000 else 0
