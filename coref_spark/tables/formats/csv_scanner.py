"""CSV text as cells.

Arrow's reader cannot say on which line a row starts, and lets an unclosed quote swallow the rows after it in silence.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.kernels.compiler import inner, kernel

QUOTE, SPACE, TAB, CR, LF = b'" \t\r\n'
NO_DELIMITER = -1
_OPEN, _STRAY = -1, -2


class Records(NamedTuple):
    """Record `i` is `text[starts[i] : starts[i + 1]]`, and holds `cells[firsts[i] : firsts[i + 1]]`."""

    text: bytes
    cells: pa.Array
    """The bytes of each cell, without quotes."""
    firsts: np.ndarray
    starts: np.ndarray
    lines: np.ndarray
    """The line on which each record starts."""
    filled: np.ndarray
    """Whether each record holds more than delimiters and spaces."""
    unclosed: np.ndarray
    """Whether each record has an unclosed quote. Such a record ends with its first line, and has no cells."""

    def row(self, number: int, limit: int) -> list[str]:
        cells = self.cells[self.firsts[number] : self.firsts[number + 1]][:limit]
        return [cell.decode(errors="replace") for cell in cells.to_pylist()]

    def source(self, number: int) -> bytes:
        return self.text[self.starts[number] : self.starts[number + 1]].rstrip(b"\r\n")


def scan(text: bytes, delimiter: int, width: int, line: int, last: bool) -> Records:
    """The records in whole lines of text. Unless they are the `last`, a record whose quote is still open is left."""
    data, ends, records = _scan(np.frombuffer(text, np.uint8), delimiter, width, last)
    cells = pa.Array.from_buffers(pa.large_binary(), len(ends) - 1, [None, pa.py_buffer(ends), pa.py_buffer(data)])
    firsts, starts, lines, filled, unclosed = records.T
    return Records(text, cells, firsts, starts, lines + line, filled[1:] > 0, unclosed[1:] > 0)


@kernel
def _scan(text: np.ndarray, delimiter: int, width: int, last: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    breaks = delimiters = 0
    for byte in text:
        breaks += (byte == LF) | (byte == CR)
        delimiters += byte == delimiter
    data, ends = np.empty(len(text), np.uint8), np.zeros(breaks + delimiters + 2, np.int64)
    records = np.zeros((breaks + 2, 5), np.int64)
    count = at = cells = line = 0
    while at < len(text):
        stop, found = _record(text, at, delimiter, width, data, ends[cells:])
        if stop == _OPEN and not last:
            break
        unclosed = stop < 0
        if unclosed:
            stop, found = _line_end(text, at), 0
        stop += 2 if stop + 1 < len(text) and text[stop] == CR and text[stop + 1] == LF else 1
        stop = min(stop, len(text))
        filled = unclosed or _has_content(data[ends[cells] : ends[cells + found]])
        line += _line_count(text[at:stop])
        count, at, cells = count + 1, stop, cells + found
        records[count, 0], records[count, 1], records[count, 2] = cells, at, line
        records[count, 3], records[count, 4] = filled, unclosed
    return data, ends[: cells + 1], records[: count + 1]


@inner
def _record(
    text: np.ndarray, at: int, delimiter: int, width: int, data: np.ndarray, ends: np.ndarray
) -> tuple[int, int]:
    """Append the cells of the record at `at`. Gives where it stops, and how many they are."""
    size, cells, start = ends[0], 0, at
    while True:
        opening = _after_spaces(text, at, delimiter)
        closing = _STRAY
        if opening < len(text) and text[opening] == QUOTE:
            # Following a row that is already too wide over more lines would make the scan quadratic.
            if cells == width and _line_count(text[start:at]):
                return _STRAY, 0
            closing = _closing_quote(text, opening + 1)
            if closing == _OPEN:
                return _OPEN, 0
        if closing >= 0 and _ends_cell(text, _after_spaces(text, closing + 1, delimiter), delimiter):
            at = opening + 1
            while at < closing:
                data[size] = text[at]
                size, at = size + 1, at + 1 + (text[at] == QUOTE)
            at = _after_spaces(text, closing + 1, delimiter)
        elif closing >= 0 and delimiter != TAB and _line_count(text[opening:closing]):
            return _STRAY, 0
        else:  # any quotes are part of the text, as in: "Bob" Smith
            while not _ends_cell(text, at, delimiter):
                data[size] = text[at]
                size, at = size + 1, at + 1
        cells += 1
        ends[cells] = size
        if at == len(text) or text[at] != delimiter:
            return at, cells
        at += 1


@inner
def _closing_quote(text: np.ndarray, at: int) -> int:
    while at < len(text):
        if text[at] == QUOTE:
            if at + 1 == len(text) or text[at + 1] != QUOTE:
                return at
            at += 1
        at += 1
    return _OPEN


@inner
def _ends_cell(text: np.ndarray, at: int, delimiter: int) -> bool:
    return at == len(text) or text[at] == delimiter or text[at] == LF or text[at] == CR


@inner
def _after_spaces(text: np.ndarray, at: int, delimiter: int) -> int:
    while at < len(text) and text[at] == SPACE and delimiter != SPACE:
        at += 1
    return at


@inner
def _line_end(text: np.ndarray, at: int) -> int:
    while not _ends_cell(text, at, NO_DELIMITER):
        at += 1
    return at


@inner
def _line_count(text: np.ndarray) -> int:
    count = 0
    for at in range(len(text)):
        if text[at] <= CR:
            count += text[at] == CR or (text[at] == LF and (at == 0 or text[at - 1] != CR))
    return count


@inner
def _has_content(data: np.ndarray) -> bool:
    at = 0
    while at < len(data) and data[at] <= SPACE:
        at += 1
    return at < len(data)
