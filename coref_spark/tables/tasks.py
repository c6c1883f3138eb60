"""The splits of a source's files, as the rows of a dataset from which workers read them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
from msgspec import json

from coref_spark.settings.input import InputSettings
from coref_spark.tables.files import File
from coref_spark.tables.formats import Part, Split
from coref_spark.tables.portable import TEXT
from coref_spark.tables.sources import TOTALS, Surveyed, reader

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Task(NamedTuple):
    file_number: int
    file: File
    format: str
    split: Split
    layout: dict[str, Any]
    may_be_malformed: bool
    names: dict[str, str]
    """The column that each of the file's headers becomes."""

    def parts(self, settings: InputSettings) -> Iterator[Part]:
        for part in reader(self.format).read(self.file, self.split, self.layout, settings):
            ends_with_totals = len(part.lines) and part.lines[-1] == self.layout.get(TOTALS)
            yield part._replace(table=part.table[:-1], lines=part.lines[:-1]) if ends_with_totals else part

    def named(self, part: Part) -> pa.Table:
        """The rows under their columns' names, with the columns of the partition folders."""
        columns = {
            key: pa.repeat(pa.scalar(None if value == _HIVE_NULL else value, TEXT), len(part.lines))
            for key, value in self.file.partition
        }
        columns |= zip(part.table.column_names, part.table.columns, strict=True)
        return pa.table({self.names[header]: cells for header, cells in columns.items() if header in self.names})


def task_table(files: Sequence[Surveyed], names: Sequence[Sequence[str]]) -> pa.Table:
    tasks = []
    for number, (entry, own) in enumerate(zip(files, names, strict=True)):
        survey, renaming = entry.survey, dict(zip(entry.headers, own, strict=True))
        for split in survey.splits:
            task = Task(number, entry.file, entry.format, split, survey.layout, survey.may_be_malformed, renaming)
            tasks.append(json.encode(task))
    return pa.table({"task": pa.array(tasks, TEXT)})


def tasks_in(table: pa.Table) -> Iterator[Task]:
    return (json.decode(text, type=Task) for text in table["task"].to_pylist())
