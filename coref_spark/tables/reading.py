"""Any table as a dataset. Workers read the files with the same code on every engine."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, Engine, concatenated
from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import plain, standard_names, unused
from coref_spark.tables.limits import check_cells, check_nesting, check_width
from coref_spark.tables.portable import TEXT, conformed, portable_type
from coref_spark.tables.provenance import LINE_BITS, Provenance, Traced, positions_of, without_positions
from coref_spark.tables.sources import Surveyed, joint_columns, reader, survey_files
from coref_spark.tables.tasks import task_table, tasks_in
from coref_spark.tables.writing import check_destination, write_table
from coref_spark.uris import shown

log = logging.getLogger(__name__)
CATALOG = "table:"
REJECTS = pa.schema([("file", TEXT), ("line", pa.int64()), ("cause", TEXT), ("text", TEXT)])


def read_table(
    engine: Engine, source: str, settings: InputSettings, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> Dataset:
    """The rows of `open_table`, cached, without positions. Only a command's main input may fill `settings.rejects`."""
    table = open_table(engine, source, replace(settings, rejects=None), required, optional)
    return table.rows.select(*table.names).cache()


def open_table(
    engine: Engine, source: str, settings: InputSettings, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> Traced:
    """The rows of a file, folder, glob or `table:NAME`, read lazily.

    Columns that are `required` or `optional` are found by `settings.columns` or under any spelling, and come as text
    under those names.
    """
    source = str(source)
    if source.startswith(CATALOG):
        return adopt(engine.read_catalog(source.removeprefix(CATALOG)), settings, required, optional, source)
    expected = {plain(header) for name in required or optional for header in (name, settings.columns.get(name, name))}
    files = survey_files(engine, source, expected, settings)
    names = [
        standard_names(entry.headers, required if entry.survey.schema else (), optional, settings, entry.file.label)
        for entry in files
    ]
    columns, names = joint_columns(files, names)
    check_width(shown(source), len(columns), settings)
    schema = _traced_schema(columns or pa.schema([(name, TEXT) for name in required]), [*required, *optional])
    provenance = Provenance(shown(source), [(entry.file.label, reader(entry.format).UNIT) for entry in files])
    tasks = engine.distribute(task_table(files, names), 1)
    if settings.rejects:
        _set_aside(tasks, files, settings.rejects, settings)
    return Traced(tasks.map(partial(_read, schema, settings), schema), provenance)


def adopt(
    rows: Dataset, settings: InputSettings, required: Sequence[str], optional: Sequence[str], origin: str
) -> Traced:
    """As `open_table`, for rows of any types that are already in a dataset."""
    check_width(origin, len(rows.schema), settings)
    check_nesting(origin, rows.schema, settings)
    names = standard_names(rows.schema.names, required, optional, settings, origin)
    columns = pa.schema(zip(names, map(portable_type, rows.schema.types), strict=True))
    schema = _traced_schema(columns, [*required, *optional])

    def conform(table: pa.Table) -> pa.Table:
        return _conformed(
            table.rename_columns(names), np.zeros(len(table), np.int64), schema, Provenance(origin), settings
        )

    return Traced(rows.map(conform, schema), Provenance(origin))


def _traced_schema(columns: pa.Schema, texts: Sequence[str]) -> pa.Schema:
    fields = [(field.name, TEXT if field.name in texts else field.type) for field in columns]
    return pa.schema([*fields, (unused("position", columns.names), pa.int64())])


def _read(schema: pa.Schema, settings: InputSettings, tasks: pa.Table) -> pa.Table:
    tables = []
    for task in tasks_in(tasks):
        provenance = Provenance(task.file.label, [(task.file.label, reader(task.format).UNIT)])
        for part in task.parts(settings):
            if part.malformed and not settings.rejects:
                first = part.malformed[0]
                raise InputError(
                    f"{provenance.describe(first.line)}: {first.cause}. {first.cure}. "
                    "Malformed mentions or documents can also be set aside, in a file named by input.rejects."
                )
            table = _conformed(task.named(part), part.lines, schema, provenance, settings)
            in_source = pc.add(positions_of(table), task.file_number << LINE_BITS)
            tables.append(without_positions(table).append_column(schema[-1], in_source))
    return concatenated(tables, schema)


def _conformed(
    table: pa.Table, lines: np.ndarray, schema: pa.Schema, provenance: Provenance, settings: InputSettings
) -> pa.Table:
    table = conformed(schema, pa.table([*table.columns, lines], [*table.column_names, schema[-1].name]))
    check_cells(table, lambda row: provenance.describe(int(lines[row])), settings)
    return table


def _set_aside(tasks: Dataset, files: Sequence[Surveyed], uri: str, settings: InputSettings) -> None:
    def malformed(tasks: pa.Table) -> pa.Table:
        rows = [
            {"file": task.file.label, "line": row.line, "cause": row.cause, "text": row.text}
            for task in tasks_in(tasks)
            if task.may_be_malformed
            for part in task.parts(settings)
            for row in part.malformed
        ]
        return pa.Table.from_pylist(rows, REJECTS)

    check_destination(uri, [entry.file.uri for entry in files])
    rejects = tasks.map(malformed, REJECTS).cache()
    write_table(rejects, uri)
    if count := rejects.count():
        log.warning("Malformed rows: %s. They were left out, and written to %s.", f"{count:,}", shown(uri))
