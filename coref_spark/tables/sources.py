"""The plan for reading a source: its files with their formats and columns, and a task for each split of a file."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from importlib import import_module
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import msgpack

from coref_spark.engines.dataset import Engine, map_items
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values
from coref_spark.settings.input import InputSettings
from coref_spark.tables.decoding import is_guess
from coref_spark.tables.files import FORMATS, File, list_files
from coref_spark.tables.formats import SPLIT_BYTES, Chunk, Format, Split, Survey
from coref_spark.tables.headers import check_distinct, plain
from coref_spark.tables.limits import check_width
from coref_spark.tables.portable import TEXT, as_text
from coref_spark.tables.recasting import storable_type
from coref_spark.tables.totals import is_labelled_as_totals, line_of_totals, lines_of_subtotals, may_be_totals
from coref_spark.tables.writing import undefused
from coref_spark.uris import shown

log = logging.getLogger(__name__)
FILES_FOR_THE_DRIVER = 32
_SIGNATURES = {b"PAR1\x15": "parquet", b"PK\x03\x04": "workbook"}
_NO_TABLES = (b"%PDF", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"\xd0\xcf\x11\xe0")
"""How PDF, bzip2, xz, Zstandard and Excel's old format begin."""
_MARKS_AND_SPACES = b"\0\xff\xfe\xef\xbb\xbf \t\r\n"
_SURVEYS = pa.schema([("number", pa.int64()), ("survey", pa.large_binary())])
TOTALS = "totals"
"""In the layout of a file, the line of its totals."""
REJECTS = pa.schema([("file", TEXT), ("line", pa.int64()), ("cause", TEXT), ("text", TEXT)])
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_UNHEADED = re.compile(r"column \d+_*")


class Surveyed(NamedTuple):
    file: File
    format: str
    survey: Survey

    @property
    def headers(self) -> list[str]:
        """The file's own headers, and then the keys of its partition folders."""
        own = self.survey.schema.names
        return [*own, *(key for key in dict(self.file.partition) if key not in own)]


def reader(format: str) -> Format:
    """Imported on demand, so that a format's library is loaded only for its files."""
    return cast(Format, import_module(f"coref_spark.tables.formats.{format}"))


def survey_files(engine: Engine, source: str, expected: Collection[str], settings: InputSettings) -> list[Surveyed]:
    """The driver reads footers and small files. Any more would grow with the corpus, and goes to the workers."""

    def encoded(numbered: tuple[int, File]) -> list[pa.Table]:
        blob = msgpack.encode(_survey(numbered[1], expected, settings), enc_hook=lambda one: bytes(one.serialize()))
        return [pa.table([[numbered[0]], [blob]], schema=_SURVEYS)]

    files = list_files(source)
    scanned = sum(file.size for file in files if FORMATS.get(file.extension) != "parquet")
    if scanned <= SPLIT_BYTES and len(files) <= FILES_FOR_THE_DRIVER:
        found = [_survey(file, expected, settings) for file in files]
    else:
        surveys = map_items(engine, list(enumerate(files)), encoded, _SURVEYS).collect().sort_by("number")
        decoder = msgpack.Decoder(Surveyed, dec_hook=lambda _, schema: pa.ipc.read_schema(pa.py_buffer(schema)))
        found = [*map(decoder.decode, surveys["survey"].to_pylist())]
    for file, _, survey in found:
        for note in survey.notes:
            log.warning("%s: %s.", file.label, note)
    if not any(entry.survey.schema or (entry.format == "json_records" and entry.survey.splits) for entry in found):
        raise InputError(f"{shown(source)}: is empty. A table needs a header at least.")
    return found


def joint_columns(
    files: Sequence[Surveyed], names: Sequence[Sequence[str]]
) -> tuple[dict[str, list[pa.DataType]], list[list[str]]]:
    """The types that each column has in the files, and each file's `names` as the columns are spelled."""
    spellings: dict[str, str] = {}
    types: dict[str, list[pa.DataType]] = {}
    renamed = []
    for entry, own in zip(files, names, strict=True):
        alike = Counter(map(plain, own))
        renamed.append([name if alike[plain(name)] > 1 else spellings.setdefault(plain(name), name) for name in own])
        kinds = [*entry.survey.schema.types, *[TEXT] * len(entry.file.partition)]
        for name, kind in zip(renamed[-1], kinds, strict=False):
            types.setdefault(name, []).append(storable_type(kind))
    return types, renamed


def _survey(file: File, expected: Collection[str], settings: InputSettings) -> Surveyed:
    format = _format(file, settings)
    survey = reader(format).survey(file, expected, settings)
    if is_guess(survey.layout.get("encoding"), settings):
        note = "read as Windows-1252; if it is not, set input.encoding in a --config file"
        survey = survey._replace(notes=[note, *survey.notes])
    check_width(file.label, len(survey.schema), settings)
    check_distinct(survey.schema.names, file.label)
    return Surveyed(file, format, _without_totals(file, format, survey, settings))


def _without_totals(file: File, format: str, survey: Survey, settings: InputSettings) -> Survey:
    """The file is read for this only if its last row looks like totals."""
    row, survey = survey.last_row, survey._replace(last_row=())
    if not may_be_totals(row):
        return survey
    chunks = (chunk for split in survey.splits for chunk in reader(format).read(file, split, survey.layout, settings))
    is_labelled = is_labelled_as_totals(row)
    line = line_of_totals(chunks, may_count=is_labelled and not all(cell.strip() for cell in row))
    if line and is_labelled:
        note = f"{reader(format).UNIT} {line} holds the totals of those above, and is left out"
        return survey._replace(layout=survey.layout | {TOTALS: line}, notes=[*survey.notes, note])
    doubt = "adds up no column" if is_labelled else 'has no label such as "Total"'
    note = f"the last row may be one of totals, but {doubt} and is read as a mention; if it is none, delete it"
    return survey._replace(notes=[*survey.notes, note]) if line or is_labelled else survey


def _format(file: File, settings: InputSettings) -> str:
    """The extension of a text format is believed only if the content does not show another."""
    named, head = FORMATS.get(file.extension), file.head(settings)
    if named not in (None, "delimited", "json_records"):
        return cast(str, named)
    for signature, format in _SIGNATURES.items():
        if head.startswith(signature):
            return format
    if head.startswith(_NO_TABLES):
        raise InputError(f"{file.label}: not a table that can be read. Save it as Parquet, CSV, JSON Lines or xlsx.")
    looks_like_json = head.translate(None, _MARKS_AND_SPACES).startswith((b'{"', b"[{"))
    return named or ("json_records" if looks_like_json else "delimited")


class Task(NamedTuple):
    file_number: int
    source: Surveyed
    split: Split
    names: dict[str, str]
    """The column that each of the file's headers becomes."""

    def place(self, line: int) -> str:
        return f"{self.source.file.label}, {reader(self.source.format).UNIT} {line}"

    def rows(self, settings: InputSettings) -> Iterator[Chunk]:
        """Under their columns' names, with the columns of the partition folders."""
        for chunk in self._chunks(settings):
            if chunk.malformed and not settings.rejects:
                first = chunk.malformed[0]
                raise InputError(
                    f"{self.place(first.line)}: {first.cause}. {first.cure}. "
                    "Malformed mentions or documents can also be set aside, in a file named by input.rejects."
                )
            if len(chunk.lines) and chunk.lines[-1] == self.source.survey.layout.get(TOTALS):
                chunk = Chunk(chunk.table[:-1], chunk.lines[:-1])
            if self.source.format in ("delimited", "workbook"):
                chunk = self._without_header_lines(chunk)
                if line := min(lines_of_subtotals(chunk), default=0):
                    place = self.place(line)
                    log.warning("%s looks like a subtotal, but is read as a row. If it is one, delete all such.", place)
            columns = {
                key: pa.repeat(pa.scalar(None if value == _HIVE_NULL else value, TEXT), len(chunk.lines))
                for key, value in self.source.file.partition
            }
            own = map(undefused, chunk.table.columns) if self.source.format == "delimited" else chunk.table.columns
            columns |= zip(chunk.table.column_names, own, strict=True)
            named = {self.names[header]: cells for header, cells in columns.items() if header in self.names}
            yield Chunk(pa.table(named), chunk.lines)

    def rejects(self, settings: InputSettings) -> Iterator[pa.Table]:
        for chunk in self._chunks(settings) if self.source.survey.may_be_malformed else ():
            rows = [{"file": self.source.file.label, **row._asdict()} for row in chunk.malformed]
            yield pa.Table.from_pylist(rows, REJECTS)

    def _chunks(self, settings: InputSettings) -> Iterator[Chunk]:
        return reader(self.source.format).read(self.source.file, self.split, self.source.survey.layout, settings)

    def _without_header_lines(self, chunk: Chunk) -> Chunk:
        """Files that were joined end to end, or pasted into one sheet, bring their headers along."""
        rows = np.arange(len(chunk.lines))
        for header, cells in zip(chunk.table.column_names, chunk.table.columns, strict=True):
            if len(rows) and not _UNHEADED.fullmatch(header):
                texts = pc.utf8_trim(as_text(cells if len(rows) == len(cells) else cells.take(rows)), ' "\ufeff')
                rows = rows[values(pc.equal(texts, header.strip()).fill_null(False))]
        if not len(rows) or all(map(_UNHEADED.fullmatch, chunk.table.column_names)):
            return chunk
        log.warning("%s repeats the headers, and is no row.", self.place(chunk.lines[rows[0]]))
        kept = np.delete(np.arange(len(chunk.lines)), rows)
        return Chunk(chunk.table.take(kept), chunk.lines[kept])
