"""One sheet of an xlsx workbook. Cells are read as its user sees them, each in its own type."""

import io
import zipfile
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from functools import cache, partial
from itertools import islice, product
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings
from coref_spark.tables.files import File
from coref_spark.tables.formats import HEAD_ROWS, Chunk, Split, Survey
from coref_spark.tables.formats.sheet_parts import SheetParts
from coref_spark.tables.headers import NO_HEADER, headed, header_row, is_data
from coref_spark.tables.limits import check_unpacked
from coref_spark.tables.portable import EXACT_FLOATS, TEXT, of_values, spelled

UNIT = "row"
Row = tuple[int, list[Any]]
"""The number of a row, and its cells. An empty one is None."""


def survey(file: File, expected: Collection[str], settings: InputSettings) -> Survey:
    with _opened(file, settings) as (book, archive):
        sheet = _sheet(book, file, expected, settings)
        if sheet is None:
            return Survey(pa.schema([]), [], {})
        parts, head = SheetParts(archive, sheet.name), _head(sheet, settings)
        texts = [cells for _, cells in head]
        at, is_recognised = (0, True) if settings.header_line is not None else header_row(texts, expected)
        has_header = settings.header_line != 0 and (is_recognised or not is_data(texts[at], texts[at + 1 :]))
        line = head[at][0] + has_header
        rows, cells = _body(sheet, parts, line), parts.uncalculated()
    notes = [f"took row {line - 1} as the header; set input.header_line if it is not"] * (at > 0 and has_header)
    notes += [NO_HEADER.format(f"row {line}", line)] * (not has_header and settings.header_line is None)
    if len(book.sheet_names) > 1 and not settings.sheet:
        notes.append(f'read only the sheet "{sheet.name}"; set input.sheet for another')
    if cells:
        notes.append(
            f"formulas with no saved result, which read as empty or 0: {len(cells):,}, the first in {cells[0]}; "
            "open the workbook in a spreadsheet program, recalculate it and save it"
        )
    used = {number for _, row in rows for number, cell in enumerate(row) if _is_filled(cell)}
    columns = list(headed(texts[at] * has_header, used).items())
    last = [spelled(cell) or "" for _, row in rows[-1:] for cell in row]
    layout = {"sheet": sheet.name, "columns": columns}
    return Survey(_chunk(rows, columns).table.schema, [Split(line=line)], layout, notes, False, last)


def read(file: File, split: Split, layout: dict[str, Any], settings: InputSettings) -> Iterator[Chunk]:
    with _opened(file, settings) as (book, archive):
        rows = _body(_loaded(book, layout["sheet"]), SheetParts(archive, layout["sheet"]), split.line)
    yield _chunk(rows, layout["columns"])


def _chunk(rows: list[Row], columns: Sequence[tuple[int, str]]) -> Chunk:
    cells = {name: _column([row[at] for _, row in rows]) for at, name in columns}
    return Chunk(pa.table(cells), np.array([line for line, _ in rows], np.int64))


def _column(cells: list[Any]) -> pa.Array:
    """A sheet has one type for all numbers, and one for dates with and without a time."""
    kinds = set(map(type, cells))
    if float in kinds:
        cells = [
            int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < EXACT_FLOATS else cell
            for cell in cells
        ]
    if kinds - {type(None)} == {date, datetime}:
        cells = [datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells]
    return of_values(cells) if kinds - {type(None)} else pa.nulls(len(cells), TEXT)


@contextmanager
def _opened(file: File, settings: InputSettings) -> Iterator[tuple[CalamineWorkbook, zipfile.ZipFile]]:
    content = b"".join(file.blocks(settings))
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if "[Content_Types].xml" not in archive.namelist():
                raise InputError(f"{file.label}: a zip archive, but no xlsx workbook. Unpack it, or save it as CSV.")
            check_unpacked(file.label, file.size, sum(member.file_size for member in archive.infolist()), settings)
            yield CalamineWorkbook.from_filelike(io.BytesIO(content)), archive
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zipfile has no one error for a damaged file
        raise InputError(f"{file.label}: not a valid xlsx workbook ({error}). Save it again as xlsx or CSV.") from None


def _loaded(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=True)


def _sheet(
    book: CalamineWorkbook, file: File, expected: Collection[str], settings: InputSettings
) -> CalamineSheet | None:
    """The sheet that was asked for, or else the only one that looks like the table."""
    shown = {sheet.name: sheet.visible for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet}
    names, load = [name for name in shown if settings.sheet in (None, name)], cache(partial(_loaded, book))
    heads = {name: [cells for _, cells in _head(load(name), settings)] for name in names}
    filled = [name for name in names if heads[name]]
    likely = [name for name in filled if header_row(heads[name], expected)[1]] or filled
    likely = [name for name in likely if shown[name] == SheetVisibleEnum.Visible] or likely
    if len(likely) > 1 or not names:
        listed = ", ".join(f'"{name}"' for name in likely or shown)
        raise InputError(f"{file.label}: has the sheets {listed}. Choose one of them with input.sheet.")
    return load(likely[0]) if likely else None


def _head(sheet: CalamineSheet, settings: InputSettings) -> list[tuple[int, list[str]]]:
    """The first rows that are not blank, as text."""
    rows = islice(_rows(sheet, settings.header_line or 1), HEAD_ROWS)
    return [(line, [spelled(cell) or "" for cell in cells]) for line, cells in rows]


def _body(sheet: CalamineSheet, parts: SheetParts, first: int) -> list[Row]:
    """A merged cell stands in every row and column that it covers, but a banner across the table only in the first."""
    rows, margin = dict(_rows(sheet, first)), sheet.start[1] if sheet.start else 0
    for (row, column), text in parts.shown_as_text():
        if row + 1 >= first and 0 <= column - margin < sheet.width:
            rows.setdefault(row + 1, [None] * sheet.width)[column - margin] = text
    lines = sorted(rows)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        columns = range(left - margin, min(right + 1 - margin, sheet.width))
        if top + 1 in rows and columns and columns[0] >= 0:
            covered = lines[bisect_left(lines, top + 1) : bisect_left(lines, bottom + 2)]
            for line, column in product(covered, columns[:1] if len(columns) == sheet.width else columns):
                rows[line][column] = rows[top + 1][columns[0]]
    return [(line, rows[line]) for line in lines]


def _rows(sheet: CalamineSheet, first: int) -> Iterator[Row]:
    """The rows that are not blank. They start at the first column that is in use."""
    for number, row in enumerate(sheet.iter_rows() if sheet.start else (), 1):
        if number >= first and row.count("") < len(row):
            cells = [None if cell == "" else cell for cell in row]
            if any(map(_is_filled, cells)):
                yield number, cells


def _is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None
