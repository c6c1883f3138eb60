"""CSV and TSV files, split between rows."""

import codecs
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values
from coref_spark.settings.input import InputSettings
from coref_spark.tables.decoding import find_encoding, text_blocks, whole_lines
from coref_spark.tables.files import File
from coref_spark.tables.formats import HEAD_ROWS, Chunk, Malformed, Split, Survey, splits_at
from coref_spark.tables.formats.csv_scanner import NO_DELIMITER, Records, scan
from coref_spark.tables.headers import NO_HEADER, headed, header_row, is_data
from coref_spark.tables.limits import check_unfinished_row, check_width
from coref_spark.tables.portable import TEXT

UNIT = "line"
DELIMITERS = ",\t;|"
HEAD_BYTES = 1 << 18
SPARE_COLUMNS = 1 << 14
"""A spreadsheet may save all its columns, empty or not."""


class _Dialect(NamedTuple):
    delimiter: int
    header_line: int
    headers: list[str]
    widths: list[int]
    """The least and the most cells in a row, which differ where rows or the header end in spare delimiters."""
    title_lines: int
    has_header: bool
    """If not, the `headers` are empty, and `header_line` is the one before the first row."""


class _Fit(NamedTuple):
    """How well a delimiter fits. The fields are compared in order."""

    has_expected_header: bool
    has_several_columns: bool
    even_rows: int
    width: int


def survey(file: File, expected: Collection[str], settings: InputSettings) -> Survey:
    encoding = find_encoding(file, settings)
    head = b"".join(islice(whole_lines(text_blocks(file, encoding, settings), file, 1, settings), 2))
    dialect = _dialect(head.removeprefix(codecs.BOM_UTF8), file, expected, settings)
    if dialect is None:
        return Survey(pa.schema([]), [], {})
    check_width(file.label, max(len(headed(dialect.headers, ())), len(dialect.headers) - SPARE_COLUMNS), settings)
    layout: dict[str, Any] = {"encoding": encoding, **dialect._asdict()}
    marks, used, offset = [(0, 1)], set(), 0
    last: list[str] = []
    for records, rows in _rows(file, Split(), layout, settings):
        used |= _unnamed_in_use(records, rows, dialect)
        last = records.row(rows[-1], dialect.widths[1]) if len(rows) else last
        offset += int(records.starts[-1])
        marks.append((offset, int(records.lines[-1])))
    is_spaced = len(dialect.headers) > 1 and all(header.startswith(" ") for header in dialect.headers[1:])
    columns = headed([header.lstrip(" ") if is_spaced else header for header in dialect.headers], used)
    notes = []
    if not dialect.has_header and settings.header_line is None:
        notes.append(NO_HEADER.format(f"line {dialect.header_line + 1}", dialect.header_line + 1))
    elif dialect.title_lines and not settings.header_line:
        notes.append(f"took line {dialect.header_line} as the header; set input.header_line if it is not")
    splits = splits_at(marks[:-1] or marks, encoding == "utf-8" and not file.is_gzip())
    schema = pa.schema([(name, TEXT) for name in columns.values()])
    return Survey(
        schema, splits, layout | {"columns": list(columns.items()), "is_spaced": is_spaced}, notes, last_row=last
    )


def read(file: File, split: Split, layout: dict[str, Any], settings: InputSettings) -> Iterator[Chunk]:
    least, most = layout["widths"]
    for records, rows in _rows(file, split, layout, settings):
        widths = np.diff(records.firsts)[rows]
        sound = ((widths == least) | (widths == most)) & _decodable(records, rows)
        malformed = [_malformed(records, row, least) for row in rows[~sound][: None if settings.rejects else 1]]
        rows, widths, columns = rows[sound], widths[sound], {}
        for number, name in layout["columns"]:
            places = records.firsts[rows] + np.minimum(number, widths - 1)
            empty = (number >= widths) | (values(pc.binary_length(records.cells.take(places))) == 0)
            cells = records.cells.take(pa.array(places, mask=empty)).view(TEXT)
            columns[name] = pc.utf8_ltrim(cells, " ") if layout["is_spaced"] else cells
        yield Chunk(pa.table(columns), records.lines[rows], malformed)


def _rows(
    file: File, split: Split, layout: dict[str, Any], settings: InputSettings
) -> Iterator[tuple[Records, np.ndarray]]:
    """Blocks of records, each with the numbers of those that are neither blank nor in the head."""
    blocks = whole_lines(
        text_blocks(file, layout["encoding"], settings, split.start, split.stop), file, split.line, settings
    )
    text, line = next(blocks, b""), split.line
    if split.start == 0 and text.startswith(codecs.BOM_UTF8):
        text = b"   " + text[3:]  # keeps the offsets true
    while text:
        following = next(blocks, b"")
        records = scan(text, layout["delimiter"], layout["widths"][1], line, not following)
        yield records, np.flatnonzero(records.filled & (records.lines[:-1] > layout["header_line"]))
        text, line = text[records.starts[-1] :], int(records.lines[-1])
        # Only a quote can end a cell that is still open, so until one comes there is no use in scanning again.
        while text and following:
            check_unfinished_row(f"{file.label}, line {line}", len(text), settings)
            if b'"' in following:
                break
            text, following = text + following, next(blocks, b"")
        text += following


def _dialect(head: bytes, file: File, expected: Collection[str], settings: InputSettings) -> _Dialect | None:
    declared = re.match(rb'"?sep=([^\r\n])"?[,;\t]*[\r\n]', head, re.IGNORECASE)
    choices = settings.delimiter or (chr(declared[1][0]) if declared else DELIMITERS)
    first_line = settings.header_line or 1 + bool(declared)
    head = head if settings.header_line else head[: head.find(b"\n", HEAD_BYTES) + 1 or None]
    found = [_reading(head, ord(choice), first_line, expected, settings) for choice in choices]
    if not any(found):
        if head.strip() and (settings.header_line or b'"' in head):
            raise InputError(f"{file.label}, line {first_line}: no header. Close its quotes, or set input.header_line.")
        return None
    _, best = max(filter(None, found), key=lambda reading: reading[0])
    return best._replace(delimiter=NO_DELIMITER, widths=[1, 1]) if len(best.headers) == 1 < len(choices) else best


def _reading(
    head: bytes, delimiter: int, first_line: int, expected: Collection[str], settings: InputSettings
) -> tuple[_Fit, _Dialect] | None:
    """The dialect under one delimiter."""
    records = scan(head, delimiter, settings.max_columns, 1, last=len(head) < HEAD_BYTES)
    numbers = np.flatnonzero(records.filled & ~records.unclosed & (records.lines[:-1] >= first_line))[:HEAD_ROWS]
    rows = [records.row(number, settings.max_columns + SPARE_COLUMNS + 1) for number in numbers]
    if not any(cell.strip() for row in rows for cell in row):
        return None
    at, recognised = (0, True) if settings.header_line is not None else header_row(rows, expected)
    headers, body = rows[at], rows[at + 1 :]
    width = len(headers)
    named = max(headed(headers, ()), default=0) + 1
    usual = len(body[0]) if body and all(len(row) == len(body[0]) for row in body) else width
    spare = usual >= named and not any(cell.strip() for row in body for cell in row[width:])
    # One row with a cell too many is more likely a slip than a habit.
    other = usual if spare and (usual < width or len(body) > 1) else width
    fit = _Fit(recognised, width > 1, sum(len(row) in (width, other) for row in body), width)
    line, widths = int(records.lines[numbers[at]]), sorted([width, other])
    if settings.header_line == 0 or (not recognised and is_data(headers, body)):
        return fit, _Dialect(delimiter, line - 1, [""] * width, widths, at, has_header=False)
    return fit, _Dialect(delimiter, line, headers, widths, at, has_header=True)


def _unnamed_in_use(records: Records, rows: np.ndarray, dialect: _Dialect) -> set[int]:
    named, widths, used = headed(dialect.headers, ()), np.diff(records.firsts)[rows], set()
    for number in set(range(dialect.widths[1])) - set(named):
        holders = rows[(widths > number) & np.isin(widths, dialect.widths)]
        if pc.any(pc.match_substring_regex(records.cells.take(records.firsts[holders] + number), r"\S")).as_py():
            used.add(number)
    return used


def _decodable(records: Records, rows: np.ndarray) -> np.ndarray:
    try:
        records.cells.view(TEXT).validate(full=True)
    except pa.ArrowInvalid:
        return np.array([_is_utf8(records.source(row)) for row in rows], bool)
    return np.ones(len(rows), bool)


def _is_utf8(text: bytes) -> bool:
    return text.decode(errors="ignore").encode() == text


def _malformed(records: Records, row: int, width: int) -> Malformed:
    if records.unclosed[row]:
        cause, cure = "a quote is opened and not closed", 'Close it, and write a quote within a cell as ""'
    elif not _is_utf8(records.source(row)):
        cause, cure = "the text is not valid UTF-8", "Retype its stray character, or set input.encoding"
    else:
        cause = f"the row has {records.firsts[row + 1] - records.firsts[row]} cells where the header has {width}"
        cure = "Give it one cell for each column, and quote cells that hold the delimiter"
    return Malformed(int(records.lines[row]), cause, cure, records.source(row).decode(errors="backslashreplace"))
