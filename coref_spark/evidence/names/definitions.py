"""The other name that a mention's context defines for it, as in "Wolfram syndrome (WFS)"."""

import numpy as np
import pyarrow as pa

from coref_spark.kernels.buffers import Packed, binaries, packed
from coref_spark.kernels.compiler import inline, inner, kernel

_SPACE, _OPEN, _CLOSE, _COMMA, _SEMICOLON, _A, _Z = b" (),;AZ"
_LONGEST, _LONGEST_SHORT_FORM, _SEARCHED = 80, 12, 4000
"""These lengths are in bytes."""


def defined_names(names: pa.Array, contexts: pa.Array) -> pa.Array:
    """For each row, that name as bytes, which are empty if there is none."""
    return binaries(Packed(*_defined(packed(names), packed(contexts))))


@kernel
def _defined(names: Packed, contexts: Packed) -> tuple[np.ndarray, np.ndarray]:
    starts = np.zeros(len(names.starts), np.int64)
    found = np.empty(min(len(contexts.data), _LONGEST * len(starts)), np.uint8)
    for row in range(len(starts) - 1):
        text = contexts.data[contexts.starts[row] : contexts.starts[row + 1]][:_SEARCHED]
        first, end = _definition(names.data[names.starts[row] : names.starts[row + 1]], text)
        for at in range(first, end):
            found[starts[row] + at - first] = text[at]
        starts[row + 1] = starts[row] + end - first
    return starts, found


@inner
def _definition(name: np.ndarray, text: np.ndarray) -> tuple[int, int]:
    """Where it starts and ends: in a bracket after the name, or before a bracket that holds the name."""
    for at in range(len(text) if 0 < len(name) <= _LONGEST else 0):
        if text[at] != _OPEN:
            continue
        before, first, end = at, at + 1, at + 1
        while end < min(len(text), at + _LONGEST) and text[end] not in (_CLOSE, _COMMA, _SEMICOLON):
            end += 1
        while before > 0 and text[before - 1] == _SPACE:
            before -= 1
        while first < end and text[first] == _SPACE:
            first += 1
        while end > first and text[end - 1] == _SPACE:
            end -= 1
        inside, window = text[first:end], max(before - _LONGEST, 0)
        if _ends_with(text[:before], name) and max(_long_form(inside, name), _long_form(name, inside)) >= 0:
            return first, end
        if len(inside) == len(name) and _ends_with(inside, name):
            start = _long_form(name, text[window:before])
            return (window + start, before) if start >= 0 else (0, 0)
    return 0, 0


@inline
def _ends_with(text: np.ndarray, name: np.ndarray) -> bool:
    same = len(text) >= len(name)
    for at in range(len(name) if same else 0):
        same &= text[len(text) - len(name) + at] | 32 == name[at] | 32
    return same


@inner
def _long_form(short: np.ndarray, text: np.ndarray) -> int:
    """Where the end of `text` that `short` abbreviates starts, or -1.

    As in Schwartz and Hearst (2003), the letters are matched from the last, and the first must open a word.
    """
    at, has_capital = len(text), False
    for index in range(len(short) - 1 if 2 <= len(short) <= _LONGEST_SHORT_FORM else -1, -1, -1):
        has_capital |= _A <= short[index] <= _Z
        if _is_letter(short[index]):
            at -= 1
            while at >= 0 and (text[at] | 32 != short[index] | 32 or (not index and at and _is_letter(text[at - 1]))):
                at -= 1
    return at if has_capital and 0 <= at < len(text) - len(short) else -1


@inline
def _is_letter(byte: int) -> bool:
    return _A <= byte & ~32 <= _Z
