"""Any table as a dataset. Workers read the files with the same code on every engine."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, Engine, concatenated
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values
from coref_spark.settings.input import InputSettings
from coref_spark.tables.formats import Part
from coref_spark.tables.headers import mapped_parts, plain, standard_names, unused
from coref_spark.tables.limits import check_cells, check_nesting, check_width
from coref_spark.tables.portable import TEXT, as_text, conformed, is_list, portable_type
from coref_spark.tables.provenance import LINE_BITS, Provenance, Traced, positions_of, without_positions
from coref_spark.tables.sources import Surveyed, joint_columns, reader, survey_files
from coref_spark.tables.tasks import task_table, tasks_in
from coref_spark.tables.writing import check_destination, undefused, write_table
from coref_spark.uris import shown

log = logging.getLogger(__name__)
_UNHEADED = re.compile(r"column \d+_*")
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
    files = survey_files(engine, source, _expected(required or ("mention_id", "name"), settings), settings)
    names = [
        standard_names(entry.headers, required if entry.survey.schema else (), optional, settings, entry.file.label)
        for entry in files
    ]
    columns, names = joint_columns(files, names)
    check_width(shown(source), len(columns), settings)
    schema = _traced_schema(columns or pa.schema([(name, TEXT) for name in required]), [*required, *optional])
    headers = dict(
        pair for entry, own in zip(files, names, strict=True) for pair in zip(own, entry.headers, strict=True)
    )
    provenance = Provenance(shown(source), [(entry.file.label, reader(entry.format).UNIT) for entry in files], headers)
    tasks = engine.distribute(task_table(files, names), 1)
    if settings.rejects:
        _set_aside(tasks, files, settings.rejects, settings)
    table = Traced(tasks.map(partial(_read, schema, settings), schema), provenance)
    return _with_joined_ids(table, [*required, *optional], settings)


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

    provenance = Provenance(origin, headers=dict(zip(names, rows.schema.names, strict=True)))
    return _with_joined_ids(Traced(rows.map(conform, schema), provenance), [*required, *optional], settings)


def _expected(names: Sequence[str], settings: InputSettings) -> set[str]:
    """Headers by which to tell the row that holds them from a title."""
    mapped = [settings.columns[name] for name in names if name in settings.columns]
    return {plain(header) for header in (*names, *mapped, *(part for header in mapped for part in header.split("+")))}


def _with_joined_ids(table: Traced, wanted: Sequence[str], settings: InputSettings) -> Traced:
    """Compose ids such as `mention_id=source+row`. A label's parts are dropped, lest they count as evidence."""
    for name in ("mention_id", "entity_id"):
        parts = mapped_parts(name, table.names, settings, table.provenance.origin)
        if parts and name in wanted and name not in table.names:
            kept = [field for field in table.rows.schema if name == "mention_id" or field.name not in parts]
            schema = pa.schema([(name, TEXT), *kept])
            table = Traced(table.rows.map(partial(_joined_id, parts, schema), schema), table.provenance)
    return table


def _joined_id(parts: Sequence[str], schema: pa.Schema, table: pa.Table) -> pa.Table:
    """An id is null if any of its parts is empty."""
    cells = [as_text(table[name]) for name in parts]
    ids = pc.binary_join_element_wise(
        *(pc.if_else(pc.equal(part, ""), None, part) for part in cells), pa.scalar("+", TEXT)
    )
    return pa.table([ids, *table.select(schema.names[1:]).columns], schema=schema)


def _traced_schema(columns: pa.Schema, texts: Sequence[str]) -> pa.Schema:
    lists = [field.name for field in columns if field.name == "aliases" and is_list(field.type)]
    fields = [
        (field.name, TEXT if field.name in texts and field.name not in lists else field.type) for field in columns
    ]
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
            if task.format in ("delimited", "workbook"):
                part = _without_header_lines(part, provenance)
            if task.format == "delimited":
                part = part._replace(table=pa.table([*map(undefused, part.table.columns)], part.table.column_names))
            table = _conformed(task.named(part), part.lines, schema, provenance, settings)
            in_source = pc.add(positions_of(table), task.file_number << LINE_BITS)
            tables.append(without_positions(table).append_column(schema[-1], in_source))
    return concatenated(tables, schema)


def _without_header_lines(part: Part, provenance: Provenance) -> Part:
    """Files that were joined end to end, or pasted into one sheet, bring their headers along."""
    rows = np.arange(len(part.lines))
    for header, cells in zip(part.table.column_names, part.table.columns, strict=True):
        if len(rows) and not _UNHEADED.fullmatch(header):
            texts = pc.utf8_trim(as_text(cells if len(rows) == len(cells) else cells.take(rows)), ' "\ufeff')
            rows = rows[values(pc.equal(texts, header).fill_null(False))]
    if not len(rows) or all(map(_UNHEADED.fullmatch, part.table.column_names)):
        return part
    log.warning("%s repeats the headers, and is no row.", provenance.describe(int(part.lines[rows[0]])))
    kept = np.delete(np.arange(len(part.lines)), rows)
    return part._replace(table=part.table.take(kept), lines=part.lines[kept])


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
