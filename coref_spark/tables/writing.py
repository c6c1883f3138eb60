"""A dataset as one file, for people and their spreadsheets."""

import hashlib
import json
import math
import re
import uuid
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv, fs

from coref_spark.engines.dataset import Dataset
from coref_spark.errors import CorefError, InputError
from coref_spark.store import check_outside_runs
from coref_spark.tables.portable import TEXT, as_text, spelled
from coref_spark.uris import locate, shown

SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL = 1 << 20, 1 << 14, 32_767
SHEET_DIGITS, SHEET_FIRST_YEAR = 15, 1900
STEP_ROWS = 4096
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?[\d.,]+([eE][+-]?\d+)?$"
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_table(rows: Dataset, uri: str, overwrite: bool = True) -> None:
    """Write a .csv, .xlsx, .jsonl or .parquet file a batch at a time. It replaces an old one only when whole.

    Without `overwrite`, an old one is refused unless it is this very table, as it would be written.
    """
    uri = str(uri)
    check_destination(uri)
    system, path = locate(uri)
    folder, _, name = path.rpartition("/")
    draft = f"{folder}/.{uuid.uuid4().hex}.partial"
    try:
        if folder and system.get_file_info(folder).type != fs.FileType.Directory:
            system.create_dir(folder)
        with system.open_output_stream(draft, compression=None) as sink:
            _WRITERS[_extension(name)](rows, sink, shown(uri))
        if overwrite or not system.get_file_info(path).is_file:
            system.move(draft, path)
        elif _digest(system, path, _extension(name)) != _digest(system, draft, _extension(name)):
            raise InputError(
                f"{shown(uri)} exists, and does not hold these rows. "
                "Add --overwrite to replace it, or choose another --out."
            )
    except OSError as error:
        raise CorefError(
            f"{shown(uri)}: could not be written ({error}). Check its folder's permissions and space."
        ) from None
    finally:
        with suppress(OSError):
            system.delete_file(draft)


def check_destination(uri: str, inputs: Sequence[str] = ()) -> None:
    """Refuse, before any work is done, a place where `write_table` cannot or must not write."""
    try:
        system, path = locate(uri)
        found = system.get_file_info(path)
        check_outside_runs(uri)
    except OSError as error:
        raise InputError(f"{shown(uri)}: cannot be reached ({error}). Check the path or URI.") from None
    if _extension(path) not in _WRITERS:
        raise InputError(f"{shown(uri)}: the format is not clear. End the name with .csv, .xlsx, .jsonl or .parquet.")
    if found.type == fs.FileType.Directory:
        raise InputError(f"{shown(uri)}: is a folder. Name a file.")
    if found.is_file and any(locate(other)[1] == path for other in inputs):
        raise InputError(f"{shown(uri)}: is also read as input. Name a file elsewhere.")


def _extension(path: str) -> str:
    return path.rpartition(".")[2].lower()


def _digest(system: fs.FileSystem, path: str, extension: str) -> object:
    with system.open_input_file(path) as file:
        if extension == "xlsx":
            with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as book:
                # Only the properties tell when it was saved.
                return {part.filename: part.CRC for part in book.infolist() if part.filename != "docProps/core.xml"}
        digest = hashlib.sha256()
        while block := file.read(1 << 22):
            digest.update(block)
        return digest.digest()


def _write_parquet(rows: Dataset, sink: pa.NativeFile, uri: str) -> None:
    with pq.ParquetWriter(sink, rows.schema) as writer:
        for table in rows.stream():
            writer.write_table(table)


def _write_csv(rows: Dataset, sink: pa.NativeFile, uri: str) -> None:
    def cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
        if pa.types.is_floating(column.type):
            return pc.if_else(pc.is_nan(column), None, column)
        return column if pa.types.is_integer(column.type) else _defused(as_text(column))

    names = _defused(pa.array(rows.schema.names, TEXT)).to_pylist()
    schema = pa.schema(zip(names, [cells(column).type for column in rows.schema.empty_table()], strict=True))
    with csv.CSVWriter(sink, schema) as writer:
        for table in rows.stream():
            writer.write_table(pa.table([cells(column) for column in table.columns], schema=schema))


def _defused(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. A number is harmless."""
    risky = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER))
    if not pc.any(risky).as_py():
        return texts
    return pc.if_else(risky, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def _write_json_lines(rows: Dataset, sink: pa.NativeFile, uri: str) -> None:
    names, encode = rows.schema.names, json.JSONEncoder(ensure_ascii=False, default=str).encode
    for step in _steps(rows):
        lines = [encode(dict(zip(names, map(_finite, row), strict=True))) + "\n" for row in step]
        sink.write("".join(lines).encode())


def _finite(value: Any) -> Any:
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _steps(rows: Dataset) -> Iterator[Iterator[tuple[Any, ...]]]:
    for table in rows.stream():
        for batch in table.to_batches(STEP_ROWS):
            yield zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _write_workbook(rows: Dataset, sink: pa.NativeFile, uri: str) -> None:
    from openpyxl import Workbook  # slow to import, and rarely needed

    names = rows.schema.names
    if (count := rows.count()) >= SHEET_ROWS or len(names) > SHEET_COLUMNS:
        raise InputError(
            f"{uri}: a sheet holds {SHEET_ROWS - 1:,} rows of {SHEET_COLUMNS:,} columns, and this table has "
            f"{count:,} of {len(names):,}. Write .csv or .parquet instead."
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"
    try:
        sheet.append([_cell(sheet, name, uri, 1, name) for name in names])
        for number, row in enumerate((row for step in _steps(rows) for row in step), 2):
            sheet.append([_cell(sheet, value, uri, number, name) for name, value in zip(names, row, strict=True)])
    finally:
        book.save(sink)  # also after a failure, since only saving removes openpyxl's own temporary file


def _cell(sheet: Any, value: Any, uri: str, row: int, column: str) -> Any:
    from openpyxl.cell import WriteOnlyCell

    value = _finite(value)
    if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**SHEET_DIGITS):
        return value
    if type(value) is date and value.year >= SHEET_FIRST_YEAR:
        return value
    text = _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", spelled(value) or "")
    if len(text.encode("utf-16-le")) > 2 * SHEET_CELL:
        raise InputError(
            f'{uri}, row {row}: the cell in column "{column}" is longer than the {SHEET_CELL:,} characters that xlsx '
            "holds. Write .csv, .jsonl or .parquet instead."
        )
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # else a leading = makes a formula, and #N/A an error
    return cell


_WRITERS: dict[str, Callable[[Dataset, pa.NativeFile, str], None]] = {
    "csv": _write_csv,
    "xlsx": _write_workbook,
    "jsonl": _write_json_lines,
    "parquet": _write_parquet,
}
