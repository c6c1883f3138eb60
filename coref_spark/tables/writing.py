"""A dataset as one file, for people and their spreadsheets."""

import hashlib
import io
import json
import math
import traceback
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv, fs

from coref_spark.engines.dataset import Dataset
from coref_spark.errors import CorefError, InputError
from coref_spark.store import check_outside_runs
from coref_spark.store.folder import Location
from coref_spark.tables.portable import TEXT, as_text, as_values, spelled
from coref_spark.tables.recasting import unmixed
from coref_spark.uris import locate, shown

SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL = 1 << 20, 1 << 14, 32_767
SHEET_DIGITS, SHEET_FIRST_YEAR = 15, 1900
BATCH_ROWS = 4096
_SHEET_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}
_FORMULA = r"^'*(\s*[=+\-@]|[\t\r])"
"""A cell that has an apostrophe there already gets one more, so that reading takes off exactly what writing put on."""
_NUMBER = r"^[+-]?[\d.,]+([eE][+-]?\d+)?$"
_SAVED = datetime(1980, 1, 1)
"""The date in every workbook, so that the same rows give the same bytes."""


def write_table(rows: Dataset, uri: str, overwrite: bool = True) -> None:
    """Write a .csv, .xlsx, .jsonl or .parquet file a batch at a time. It replaces an old one only when whole.

    Without `overwrite`, an old one is refused unless it is this very table, as it would be written.
    """
    uri = str(uri)
    check_destination(uri)
    write_file(uri, lambda sink: _WRITERS[_extension(locate(uri)[1])](rows, sink, shown(uri)), overwrite)


def write_file(uri: str, write: Callable[[pa.NativeFile], None], overwrite: bool) -> None:
    """As `write_table`, for a file of any format."""
    target = Location.at(uri)
    try:
        if overwrite or not target.is_file():
            with target.replacing() as sink:
                return write(sink)
        with TemporaryFile() as new, target.system.open_input_file(target.path) as old:
            write(new)
            new.seek(0)
            if hashlib.file_digest(new, "sha256").digest() != hashlib.file_digest(old, "sha256").digest():
                raise InputError(
                    f"{target} exists, and does not hold these rows. "
                    "Add --overwrite to replace it, or choose another --out."
                )
    except OSError as error:
        raise CorefError(
            f"{target}: could not be written ({error}). Check its folder's permissions and space."
        ) from None


def check_destination(uri: str, inputs: Sequence[str] = ()) -> None:
    """Refuse, before any work is done, a location where `write_table` cannot or must not write."""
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


def _write_parquet(rows: Dataset, sink: IO[bytes], uri: str) -> None:
    rows = unmixed(rows)
    with pq.ParquetWriter(sink, rows.schema) as writer:
        for table in rows.stream():
            writer.write_table(table)


def _write_csv(rows: Dataset, sink: IO[bytes], uri: str) -> None:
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
    risky = _is_risky(texts)
    if not pc.any(risky).as_py():
        return texts
    return pc.if_else(risky, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def undefused(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Remove the apostrophe that `_defused` puts before a cell that looks like a formula."""
    quoted = pc.starts_with(texts, "'")
    if not pc.any(quoted).as_py():
        return texts
    bare = pc.utf8_slice_codeunits(texts, 1)
    return pc.if_else(pc.and_(quoted, _is_risky(bare)), bare, texts)


def _is_risky(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER))


def _write_json_lines(rows: Dataset, sink: IO[bytes], uri: str) -> None:
    names, encode = rows.schema.names, json.JSONEncoder(ensure_ascii=False, default=spelled).encode
    for batch in _row_batches(rows):
        lines = [encode(dict(zip(names, map(_finite, row), strict=True))) + "\n" for row in batch]
        sink.write("".join(lines).encode())


def _finite(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _row_batches(rows: Dataset) -> Iterator[Iterator[tuple[Any, ...]]]:
    for table in rows.stream():
        for batch in table.to_batches(BATCH_ROWS):
            yield zip(*map(as_values, batch.columns), strict=True)


def _write_workbook(rows: Dataset, sink: IO[bytes], uri: str) -> None:
    from xlsxwriter import Workbook  # slow to import, and rarely needed
    from xlsxwriter.exceptions import FileCreateError

    names = rows.schema.names
    if (count := rows.count()) >= SHEET_ROWS or len(names) > SHEET_COLUMNS:
        raise InputError(
            f"{uri}: a sheet holds {SHEET_ROWS - 1:,} rows of {SHEET_COLUMNS:,} columns, and this table has "
            f"{count:,} of {len(names):,}. Write .csv or .parquet instead."
        )
    packed = io.BytesIO()
    with TemporaryDirectory(prefix="coref-spark-", ignore_cleanup_errors=True) as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = Workbook(packed, options)
        book.set_properties({"created": _SAVED})
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        formats = {kind: book.add_format({"num_format": code}) for kind, code in _SHEET_FORMATS.items()}
        for number, row in enumerate(chain([names], chain.from_iterable(_row_batches(rows)))):
            for at, value in enumerate(map(_cell, row)):
                if isinstance(value, float):
                    sheet.write_number(number, at, _ExactFloat(value))
                elif not isinstance(value, str):
                    sheet.write(number, at, value, formats.get(type(value)))
                elif len(value.encode("utf-16-le")) <= 2 * SHEET_CELL:
                    sheet.write_string(number, at, value)  # `write` would make a formula or a link of it
                else:
                    raise InputError(
                        f'{uri}, row {number + 1}: the cell in column "{names[at]}" is longer than the {SHEET_CELL:,} '
                        "characters that xlsx holds. Write .csv, .jsonl or .parquet instead."
                    )
        try:
            book.close()
        except FileCreateError as error:
            # This closes the library's ZipFile, which would print a traceback if it outlived `packed`.
            traceback.clear_frames(error.args[0].__traceback__)
            raise error.args[0] from None
    sink.write(packed.getvalue())


class _ExactFloat(float):
    """XlsxWriter formats a number to 16 digits, and a float may need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0").upper()


def _cell(value: Any) -> Any:
    """A number, date or time that a sheet holds exactly, or else text."""
    value = _finite(value)
    if isinstance(value, Decimal) and len(value.as_tuple().digits) <= SHEET_DIGITS:
        return float(value)
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**SHEET_DIGITS):
        return value
    is_exact = not getattr(value, "tzinfo", None) and getattr(value, "microsecond", 0) % 1000 == 0
    if isinstance(value, datetime) and is_exact and not getattr(value, "nanosecond", 0):
        value = datetime.combine(value.date(), value.time())  # pandas has a class of its own
    is_held = type(value) in _SHEET_FORMATS and is_exact and getattr(value, "year", 2000) > SHEET_FIRST_YEAR
    return value if is_held else spelled(value)


_WRITERS: dict[str, Callable[[Dataset, IO[bytes], str], None]] = {
    "csv": _write_csv,
    "xlsx": _write_workbook,
    "jsonl": _write_json_lines,
    "parquet": _write_parquet,
}
