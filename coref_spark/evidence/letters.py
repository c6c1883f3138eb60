"""Characters of every script as lower-case ASCII, read straight from UTF-8."""

import unicodedata

import numpy as np
from anyascii import anyascii

from coref_spark.kernels.compiler import inline, int64, kernel

LETTER, UPPER, UNSPACED, SILENT, DIGIT, CASED = 1, 2, 4, 8, 16, 32
"""The low byte of a table entry; the bytes above it spell the character. A separator's entry is 0."""

_UNSPACED = ((0x0E00, 0x0F00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x3040, 0xA000), (0xAC00, 0xD7B0), (0xF900, 0xFB00))
_UNKNOWN = -1
_TABLE = np.full(0x10000, _UNKNOWN)
_SILENT = "'’ʼ\u00ad\u200c\u200d"


def letter_table(text: np.ndarray) -> np.ndarray:
    """An entry for each character of the basic plane. Entries are filled in as texts first bring their characters."""
    for code in np.flatnonzero(_unknown_characters(text, _TABLE)).tolist():
        unspaced = any(first <= code < end for first, end in _UNSPACED)
        entry = _entry(chr(code))
        _TABLE[code] = entry | UNSPACED if unspaced and entry & LETTER else entry
    return _TABLE


@kernel
def _unknown_characters(text: np.ndarray, table: np.ndarray) -> np.ndarray:
    unknown = np.zeros(len(table), np.bool_)
    for code in range(128):
        unknown[code] = table[code] == _UNKNOWN
    for start in range(0, len(text), 32):
        seen, block = np.uint8(0), text[start : start + 32]
        for at in range(len(block)):
            seen |= block[at]
        for at in range(start, start + len(block) if seen >= 0x80 else start):
            code = decode(text, at, len(text))[0]
            if code < len(table) and table[code] == _UNKNOWN:
                unknown[code] = True
    return unknown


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
    lead = int64(text[at])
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
