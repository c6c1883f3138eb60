"""The split of a file that one task reads, and the rows of it that are data."""

import logging
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values
from coref_spark.settings.input import InputSettings
from coref_spark.tables.formats import Part, Split
from coref_spark.tables.portable import TEXT, as_text
from coref_spark.tables.sources import TOTALS, Surveyed, reader
from coref_spark.tables.totals import lines_of_subtotals
from coref_spark.tables.writing import undefused

log = logging.getLogger(__name__)

REJECTS = pa.schema([("file", TEXT), ("line", pa.int64()), ("cause", TEXT), ("text", TEXT)])
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_UNHEADED = re.compile(r"column \d+_*")


class Task(NamedTuple):
    file_number: int
    source: Surveyed
    split: Split
    names: dict[str, str]
    """The column that each of the file's headers becomes."""

    def place(self, line: int) -> str:
        return f"{self.source.file.label}, {reader(self.source.format).UNIT} {line}"

    def rows(self, settings: InputSettings) -> Iterator[Part]:
        """Under their columns' names, with the columns of the partition folders."""
        for part in self._parts(settings):
            if part.malformed and not settings.rejects:
                first = part.malformed[0]
                raise InputError(
                    f"{self.place(first.line)}: {first.cause}. {first.cure}. "
                    "Malformed mentions or documents can also be set aside, in a file named by input.rejects."
                )
            if len(part.lines) and part.lines[-1] == self.source.survey.layout.get(TOTALS):
                part = Part(part.table[:-1], part.lines[:-1])
            if self.source.format in ("delimited", "workbook"):
                part = self._without_header_lines(part)
                if line := min(lines_of_subtotals(part), default=0):
                    place = self.place(line)
                    log.warning("%s looks like a subtotal, but is read as a row. If it is one, delete all such.", place)
            columns = {
                key: pa.repeat(pa.scalar(None if value == _HIVE_NULL else value, TEXT), len(part.lines))
                for key, value in self.source.file.partition
            }
            own = map(undefused, part.table.columns) if self.source.format == "delimited" else part.table.columns
            columns |= zip(part.table.column_names, own, strict=True)
            named = {self.names[header]: cells for header, cells in columns.items() if header in self.names}
            yield Part(pa.table(named), part.lines)

    def rejects(self, settings: InputSettings) -> Iterator[pa.Table]:
        for part in self._parts(settings) if self.source.survey.may_be_malformed else ():
            rows = [{"file": self.source.file.label, **row._asdict()} for row in part.malformed]
            yield pa.Table.from_pylist(rows, REJECTS)

    def _parts(self, settings: InputSettings) -> Iterator[Part]:
        return reader(self.source.format).read(self.source.file, self.split, self.source.survey.layout, settings)

    def _without_header_lines(self, part: Part) -> Part:
        """Files that were joined end to end, or pasted into one sheet, bring their headers along."""
        rows = np.arange(len(part.lines))
        for header, cells in zip(part.table.column_names, part.table.columns, strict=True):
            if len(rows) and not _UNHEADED.fullmatch(header):
                texts = pc.utf8_trim(as_text(cells if len(rows) == len(cells) else cells.take(rows)), ' "\ufeff')
                rows = rows[values(pc.equal(texts, header.strip()).fill_null(False))]
        if not len(rows) or all(map(_UNHEADED.fullmatch, part.table.column_names)):
            return part
        log.warning("%s repeats the headers, and is no row.", self.place(part.lines[rows[0]]))
        kept = np.delete(np.arange(len(part.lines)), rows)
        return Part(part.table.take(kept), part.lines[kept])
