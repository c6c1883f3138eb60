"""One sheet of an xlsx workbook. Cells are read as text, as from a CSV file."""

import io
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import chain, islice
from typing import Any

import numpy as np
import openpyxl
import pyarrow as pa
from openpyxl.utils.escape import unescape

from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings
from coref_spark.tables.files import File
from coref_spark.tables.formats import HEAD_ROWS, Part, Split, Survey
from coref_spark.tables.headers import headed, header_row
from coref_spark.tables.limits import check_unpacked
from coref_spark.tables.portable import TEXT, spelled

UNIT = "row"
PART_ROWS = 10_000
SHEET_ROWS = 1 << 20


def survey(file: File, expected: Collection[str], settings: InputSettings) -> Survey:
    with _opened(file, settings) as book:
        sheet = _sheet(book, file, expected, settings)
        if sheet is None:
            return Survey(pa.schema([]), [], {})
        rows = _rows(sheet, settings.header_line or 1)
        head = list(islice(rows, HEAD_ROWS))
        at = 0 if settings.header_line else header_row([cells for _, cells in head], expected)[0]
        line, headers = head[at]
        used = {number for _, cells in chain(head[at + 1 :], rows) for number, cell in enumerate(cells) if cell.strip()}
        notes = [f"took row {line} as the header; set input.header_line if it is not"] * (at > 0)
        if len(book.worksheets) > 1 and not settings.sheet:
            notes.append(f'read only the sheet "{sheet.title}"; set input.sheet for another')
    columns = headed(headers, used)
    schema = pa.schema([(name, TEXT) for name in columns.values()])
    layout = {"sheet": sheet.title, "columns": list(columns.items())}
    return Survey(schema, [Split(line=line + 1)], layout, notes, may_be_malformed=False)


def read(file: File, split: Split, layout: dict[str, Any], settings: InputSettings) -> Iterator[Part]:
    with _opened(file, settings) as book:
        rows = _rows(book[layout["sheet"]], split.line)
        while part := list(islice(rows, PART_ROWS)):
            columns = {
                name: pa.array([cells[number] or None if number < len(cells) else None for _, cells in part], TEXT)
                for number, name in layout["columns"]
            }
            yield Part(pa.table(columns), np.array([line for line, _ in part]))


@contextmanager
def _opened(file: File, settings: InputSettings) -> Iterator[Any]:
    content = io.BytesIO(b"".join(file.blocks(settings)))
    try:
        with zipfile.ZipFile(content) as archive:
            if "[Content_Types].xml" not in archive.namelist():
                raise InputError(f"{file.label}: a zip archive, but no xlsx workbook. Unpack it, or save it as CSV.")
            check_unpacked(file.label, file.size, sum(member.file_size for member in archive.infolist()), settings)
        with warnings.catch_warnings(action="ignore"):  # of styles and drawings, which are not read
            book = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)
        yield book
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise InputError(f"{file.label}: not a valid xlsx workbook ({error}). Save it again as xlsx or CSV.") from None


def _sheet(book: Any, file: File, expected: Collection[str], settings: InputSettings) -> Any:
    """The sheet that was asked for, or else the only one that looks like the table."""
    sheets = [sheet for sheet in book.worksheets if settings.sheet in (None, sheet.title)]
    heads = {
        sheet: [cells for _, cells in islice(_rows(sheet, settings.header_line or 1), HEAD_ROWS)] for sheet in sheets
    }
    filled = [sheet for sheet in sheets if heads[sheet]]
    likely = [sheet for sheet in filled if header_row(heads[sheet], expected)[1]] or filled
    likely = [sheet for sheet in likely if sheet.sheet_state == "visible"] or likely
    if len(likely) > 1 or not sheets:
        names = ", ".join(f'"{sheet.title}"' for sheet in likely or book.worksheets)
        raise InputError(f"{file.label}: has the sheets {names}. Choose one of them with input.sheet.")
    return likely[0] if likely else None


def _rows(sheet: Any, first: int) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, with their numbers."""
    sheet.reset_dimensions()  # some programs declare too few rows
    for number, row in enumerate(islice(sheet.iter_rows(values_only=True), SHEET_ROWS), 1):
        cells = [_text(value) for value in row]
        if number >= first and any(cell.strip() for cell in cells):
            yield number, cells


def _text(value: Any) -> str:
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, str) and "_x" in value:
        return str(unescape(value)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return spelled(value) or ""
