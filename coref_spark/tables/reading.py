"""Any table as a dataset. Workers read the files with the same code on every engine."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, Engine, concatenated, renamed
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values
from coref_spark.settings.input import InputSettings
from coref_spark.tables.formats import Part
from coref_spark.tables.headers import before_export, check_distinct, mapped_parts, plain, standard_names, unused
from coref_spark.tables.limits import check_cells, check_nesting, check_width
from coref_spark.tables.portable import MIXED, TEXT, as_text, is_list, portable_type
from coref_spark.tables.provenance import (
    LINE_BITS,
    ORDER,
    OURS,
    SOURCE,
    UNSTEADY_ORDER,
    Provenance,
    Traced,
    given_copy,
    positions_of,
    without_positions,
)
from coref_spark.tables.recasting import TypeChoice, is_restorable, recast, recast_table, retyped, storable_type
from coref_spark.tables.sources import Surveyed, joint_columns, reader, survey_files
from coref_spark.tables.tasks import Task, task_table, tasks_in
from coref_spark.tables.totals import lines_of_subtotals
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
    engine: Engine,
    source: str,
    settings: InputSettings,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    labels: bool = False,
) -> Traced:
    """The rows of a file, folder, glob or `table:NAME`, read lazily.

    Columns that are `required` or `optional` are found by `settings.columns` or under any spelling, and come as text
    under those names. `labels` says that `entity_id` will be read.
    """
    source = str(source)
    if source.startswith(CATALOG):
        return adopt(engine.read_catalog(source.removeprefix(CATALOG)), settings, required, optional, source, labels)
    files = survey_files(engine, source, _expected(required or ("mention_id", "name"), settings), settings)
    names = [
        _names(entry.headers, required if entry.survey.schema else (), optional, settings, entry.file.label, labels)
        for entry in files
    ]
    kinds, names = joint_columns(files, names)
    check_width(shown(source), len(kinds), settings)
    tasks, choice = engine.distribute(task_table(files, names), 1), TypeChoice(kinds, MIXED)
    types = choice.chosen(tasks.sum(partial(_try_types, choice, settings), len(choice.trials)) if choice.trials else ())
    headers: dict[str, str] = {}
    for entry, own in zip(files, names, strict=True):
        headers = dict(zip(own, entry.headers, strict=True)) | headers
    places = [(entry.file.label, reader(entry.format).UNIT) for entry in files]
    provenance = Provenance(shown(source), places, {name: headers[name] for name in types}, types)
    schema = _traced_schema(types or dict.fromkeys(required, TEXT), [*required, *optional])
    if settings.rejects:
        _set_aside(tasks, files, settings.rejects, settings)
    table = Traced(tasks.map(partial(_read, types, schema, settings), schema), provenance)
    return _with_joined_ids(table, [*required, *optional], settings)


def adopt(
    rows: Dataset,
    settings: InputSettings,
    required: Sequence[str],
    optional: Sequence[str],
    origin: str,
    labels: bool = False,
) -> Traced:
    """As `open_table`, for rows of any types that are already in a dataset. They may be `numbered`."""
    headers = [name for name in rows.schema.names if not name.startswith(OURS)]
    check_width(origin, len(headers), settings)
    check_nesting(origin, rows.schema, settings)
    names = dict(zip(headers, _names(headers, required, optional, settings, origin, labels), strict=True))
    provenance = Provenance(origin, headers={name: header for header, name in names.items()})
    table = traced(
        renamed(rows, [names.get(name, name) for name in rows.schema.names]),
        provenance,
        settings,
        [*required, *optional],
    )
    return _with_joined_ids(table, [*required, *optional], settings)


def traced(rows: Dataset, provenance: Provenance, settings: InputSettings, texts: Sequence[str]) -> Traced:
    """Rows of any types that have their names already. A column SOURCE has the number of each one's file."""
    types = {field.name: storable_type(field.type) for field in rows.schema if not field.name.startswith(OURS)}
    schema = _traced_schema(types, texts, [name for name in rows.schema.names if name in (ORDER, UNSTEADY_ORDER)])

    def conform(table: pa.Table) -> pa.Table:
        files = values(table[SOURCE]) if SOURCE in table.column_names else np.zeros(len(table), np.int64)
        return _conformed(table, files << LINE_BITS, types, schema, provenance, settings)

    return Traced(rows.map(conform, schema), replace(provenance, types=types))


def as_given(table: Traced) -> Dataset:
    """The cells of an open table in their own types and under their own headers, with their order, for `adopt`."""
    was, names = table.provenance, table.rows.schema.names
    sources = {header: given_copy(name) if given_copy(name) in names else name for name, header in was.headers.items()}
    orders = {UNSTEADY_ORDER if table.order == UNSTEADY_ORDER else ORDER: table.order}
    types = {header: was.types[name] for name, header in was.headers.items()} | dict.fromkeys(orders, pa.int64())
    return retyped(table.arranged(sources | orders).rows, pa.schema(types))


def _names(
    headers: Sequence[str],
    required: Sequence[str],
    optional: Sequence[str],
    settings: InputSettings,
    origin: str,
    labels: bool,
) -> list[str]:
    check_distinct(headers, origin)
    headers = before_export(headers, settings, labels or "entity_id" in required)
    return standard_names(headers, required, optional, settings, origin)


def _expected(names: Sequence[str], settings: InputSettings) -> set[str]:
    """Headers by which to tell the row that holds them from a title."""
    mapped = [settings.columns[name] for name in names if name in settings.columns]
    return {plain(header) for header in (*names, *mapped, *(part for header in mapped for part in header.split("+")))}


def _with_joined_ids(table: Traced, wanted: Sequence[str], settings: InputSettings) -> Traced:
    """Compose ids such as `mention_id=source+row`. A label's parts are dropped, lest they count as evidence."""
    for name in ("mention_id", "entity_id"):
        parts = mapped_parts(name, table.names, settings, table.provenance.origin)
        if parts and name in wanted and name not in table.names:
            table = table.keeping(parts * (name == "entity_id"))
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


def _traced_schema(types: Mapping[str, pa.DataType], texts: Sequence[str], orders: Sequence[str] = ()) -> pa.Schema:
    """The portable columns, a copy of each that its portable type would change, and the positions."""
    columns, copies = {}, {}
    for name, kind in types.items():
        columns[name] = TEXT if name in texts and not (name == "aliases" and is_list(kind)) else portable_type(kind)
        if not is_restorable(kind) or columns[name] != portable_type(kind):
            copies[given_copy(name)] = kind
    return pa.schema(columns | copies | dict.fromkeys([*orders, unused("position", types)], pa.int64()))


def _parts(task: Task, settings: InputSettings) -> Iterator[Part]:
    """The rows that are data, under their columns' names."""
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
            if line := min(lines_of_subtotals(part), default=0):
                place = provenance.describe(line)
                log.warning("%s looks like a subtotal, but is read as a row. If it is one, delete all such.", place)
        if task.format == "delimited":
            part = part._replace(table=pa.table([*map(undefused, part.table.columns)], part.table.column_names))
        yield part._replace(table=task.named(part))


def _try_types(choice: TypeChoice, settings: InputSettings, tasks: pa.Table, misfits: np.ndarray) -> None:
    for task in tasks_in(tasks):
        for part in _parts(task, settings):
            choice.tally(part.table, misfits)


def _read(types: Mapping[str, pa.DataType], schema: pa.Schema, settings: InputSettings, tasks: pa.Table) -> pa.Table:
    tables = []
    for task in tasks_in(tasks):
        provenance = Provenance(task.file.label, [(task.file.label, reader(task.format).UNIT)])
        for part in _parts(task, settings):
            table = _conformed(part.table, part.lines, types, schema, provenance, settings)
            in_source = pc.add(positions_of(table), task.file_number << LINE_BITS)
            tables.append(table.set_column(len(schema) - 1, schema[-1], in_source))
    return concatenated(tables, schema)


def _without_header_lines(part: Part, provenance: Provenance) -> Part:
    """Files that were joined end to end, or pasted into one sheet, bring their headers along."""
    rows = np.arange(len(part.lines))
    for header, cells in zip(part.table.column_names, part.table.columns, strict=True):
        if len(rows) and not _UNHEADED.fullmatch(header):
            texts = pc.utf8_trim(as_text(cells if len(rows) == len(cells) else cells.take(rows)), ' "\ufeff')
            rows = rows[values(pc.equal(texts, header.strip()).fill_null(False))]
    if not len(rows) or all(map(_UNHEADED.fullmatch, part.table.column_names)):
        return part
    log.warning("%s repeats the headers, and is no row.", provenance.describe(int(part.lines[rows[0]])))
    kept = np.delete(np.arange(len(part.lines)), rows)
    return part._replace(table=part.table.take(kept), lines=part.lines[kept])


def _conformed(
    table: pa.Table,
    lines: np.ndarray,
    types: Mapping[str, pa.DataType],
    schema: pa.Schema,
    provenance: Provenance,
    settings: InputSettings,
) -> pa.Table:
    columns = dict(zip(table.column_names, table.columns, strict=True))
    for name in columns.keys() & types.keys():
        columns[name] = columns[given_copy(name)] = recast(columns[name], types[name])
    table = recast_table(schema, pa.table(columns | {schema[-1].name: lines}))
    check_cells(without_positions(table), lambda row: provenance.describe(int(lines[row])), settings)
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
