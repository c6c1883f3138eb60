"""One sheet of an xlsx workbook. Cells are read as text, as from a CSV file."""

import io
import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
from lxml import etree
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings
from coref_spark.tables.files import File
from coref_spark.tables.formats import HEAD_ROWS, Part, Split, Survey
from coref_spark.tables.headers import headed, header_row
from coref_spark.tables.limits import check_unpacked
from coref_spark.tables.portable import TEXT, spelled

UNIT = "row"
PART_ROWS = 10_000
_FORMULA = re.compile(rb"<c ([^<>]*)>\s*<f\b[^<>]*(?:/>|>[^<]*</f>)\s*(?:(<v\b)[^<>]*>([^<]*))?")
"""A cell's attributes, whether it has a value, and that value."""


def survey(file: File, expected: Collection[str], settings: InputSettings) -> Survey:
    with _opened(file, settings) as (book, archive):
        sheet = _sheet(book, file, expected, settings)
        if sheet is None:
            return Survey(pa.schema([]), [], {})
        rows = _rows(sheet, settings.header_line or 1)
        head = list(islice(rows, HEAD_ROWS))
        at = 0 if settings.header_line else header_row([cells for _, cells in head], expected)[0]
        line, headers = head[at]
        used = {number for _, cells in chain(head[at + 1 :], rows) for number, cell in enumerate(cells) if cell.strip()}
        notes = [f"took row {line} as the header; set input.header_line if it is not"] * (at > 0)
        if len(book.sheet_names) > 1 and not settings.sheet:
            notes.append(f'read only the sheet "{sheet.name}"; set input.sheet for another')
        if cells := _uncalculated(archive, sheet.name):
            notes.append(
                f"formulas with no saved result, which read as empty or 0: {len(cells):,}, the first in {cells[0]}; "
                "open the workbook in a spreadsheet program, recalculate it and save it"
            )
    columns = headed(headers, used)
    schema = pa.schema([(name, TEXT) for name in columns.values()])
    layout = {"sheet": sheet.name, "columns": list(columns.items())}
    return Survey(schema, [Split(line=line + 1)], layout, notes, may_be_malformed=False)


def read(file: File, split: Split, layout: dict[str, Any], settings: InputSettings) -> Iterator[Part]:
    with _opened(file, settings) as (book, _):
        rows = _rows(book.get_sheet_by_name(layout["sheet"]), split.line)
    while part := list(islice(rows, PART_ROWS)):
        columns = {name: pa.array([cells[at] or None for _, cells in part], TEXT) for at, name in layout["columns"]}
        yield Part(pa.table(columns), np.array([line for line, _ in part]))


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


def _sheet(
    book: CalamineWorkbook, file: File, expected: Collection[str], settings: InputSettings
) -> CalamineSheet | None:
    """The sheet that was asked for, or else the only one that looks like the table."""
    shown = {sheet.name: sheet.visible for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet}
    names, load = [name for name in shown if settings.sheet in (None, name)], cache(book.get_sheet_by_name)
    first = settings.header_line or 1
    heads = {name: [cells for _, cells in islice(_rows(load(name), first), HEAD_ROWS)] for name in names}
    filled = [name for name in names if heads[name]]
    likely = [name for name in filled if header_row(heads[name], expected)[1]] or filled
    likely = [name for name in likely if shown[name] == SheetVisibleEnum.Visible] or likely
    if len(likely) > 1 or not names:
        listed = ", ".join(f'"{name}"' for name in likely or shown)
        raise InputError(f"{file.label}: has the sheets {listed}. Choose one of them with input.sheet.")
    return load(likely[0]) if likely else None


def _rows(sheet: CalamineSheet, first: int) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, with their numbers."""
    for number, row in enumerate(sheet.iter_rows() if sheet.start else (), 1):
        if number >= first and row.count("") < len(row):
            cells = [spelled(value) or "" for value in row]
            if any(cell.strip() for cell in cells):
                yield number, cells


def _uncalculated(archive: zipfile.ZipFile, sheet: str) -> list[str]:
    """The cells of formulas that a script wrote: with no value, or with a 0 that stands in until the book is opened.

    calamine does not tell them from other cells.
    """
    if "xl/workbook.xml" not in archive.namelist():
        return []
    parser = etree.XMLParser(resolve_entities=False)
    book, links = (
        etree.XML(archive.read(f"xl/{part}"), parser) for part in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    link = book.xpath("string(//*[@name=$name]/@*[local-name()='id'])", name=sheet)
    part = links.xpath("string(*[@Id=$link]/@Target)", link=link).removeprefix("/").removeprefix("xl/")
    stand_in = b"0" if book.xpath("//@fullCalcOnLoad[.='1' or .='true']") else None
    return [
        b"".join(re.findall(rb'\br="(\w+)"', cell[1])).decode()
        for cell in _FORMULA.finditer(archive.read(f"xl/{part}"))
        if not cell[2] or cell[3] == stand_in or (not cell[3] and b't="str"' not in cell[1])
    ]
