"""Any table as a dataset. Workers read the files with the same code on every engine."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, Engine, map_items, renamed, with_column, with_names, without
from coref_spark.kernels.buffers import values
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import before_export, check_distinct, mapped_parts, plain, standard_names
from coref_spark.tables.keyed import KEYS
from coref_spark.tables.limits import check_cells, check_nesting, check_width
from coref_spark.tables.portable import MIXED, TEXT, as_text, is_list, portable_type
from coref_spark.tables.provenance import (
    LINE,
    LINE_BITS,
    ORDER,
    OURS,
    SOURCE,
    UNSTEADY_ORDER,
    Provenance,
    Traced,
    given_copy,
    without_positions,
)
from coref_spark.tables.recasting import TypeChoice, is_restorable, recast, recast_table, retyped, storable_type
from coref_spark.tables.sources import REJECTS, Task, joint_columns, reader, survey_files
from coref_spark.tables.writing import check_destination, write_table
from coref_spark.uris import shown

log = logging.getLogger(__name__)
CATALOG = "table:"
Source = str | Dataset | Traced
"""A path, the rows of a DataFrame, or a table that is open already."""


def read_table(
    engine: Engine, source: str, settings: InputSettings, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> Dataset:
    """The rows of `open_table`, cached, without positions. Only a command's main input may fill `settings.rejects`."""
    table = open_table(engine, source, replace(settings, rejects=None), required, optional)
    return table.rows.select(*table.names).cache()


def open_table(
    engine: Engine,
    source: Source,
    settings: InputSettings,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    labels: bool = False,
    origin: str = "the DataFrame",
) -> Traced:
    """The rows of a file, folder, glob or `table:NAME`, read lazily, or of a dataset that messages call `origin`.

    Columns that are `required` or `optional` are found by `settings.columns` or under any spelling, and come as text
    under those names. `labels` says that `entity_id` will be read.
    """
    if isinstance(source, Traced):
        return source
    if not isinstance(source, str | os.PathLike):
        return adopt(source, settings, required, optional, origin, labels)
    if (source := str(source)).startswith(CATALOG):
        return adopt(engine.read_catalog(source.removeprefix(CATALOG)), settings, required, optional, source, labels)
    files = survey_files(engine, source, _expected(required or ("mention_id", "name"), settings), settings)
    names = [
        _names(entry.headers, required if entry.survey.schema else (), optional, settings, entry.file.label, labels)
        for entry in files
    ]
    kinds, names = joint_columns(files, names)
    check_width(shown(source), len(kinds), settings)
    tasks, headers = [], dict[str, str]()
    for number, (entry, own) in enumerate(zip(files, names, strict=True)):
        renaming = dict(zip(entry.headers, own, strict=True))
        tasks += [Task(number, entry, split, renaming) for split in entry.survey.splits]
        headers = dict(zip(own, entry.headers, strict=True)) | headers
    types = _joint_types(engine, tasks, kinds, settings)
    schema = _traced_schema(types or dict.fromkeys(required, TEXT), [*required, *optional])
    if settings.rejects:
        check_destination(settings.rejects, [entry.file.uri for entry in files])
        _set_aside(map_items(engine, tasks, lambda task: task.rejects(settings), REJECTS).cache(), settings.rejects)
    places = [(entry.file.label, reader(entry.format).UNIT) for entry in files]
    provenance = Provenance(shown(source), places, {name: headers[name] for name in types}, types)
    table = Traced(map_items(engine, tasks, partial(_read, types, schema, settings), schema), provenance)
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
    headers, wanted = [name for name in rows.schema.names if not name.startswith(OURS)], [*required, *optional]
    check_width(origin, len(headers), settings)
    check_nesting(origin, rows.schema, settings)
    names = dict(zip(headers, _names(headers, required, optional, settings, origin, labels), strict=True))
    provenance = Provenance(origin, headers={name: header for header, name in names.items()})
    rows = renamed(rows, [names.get(name, name) for name in rows.schema.names])
    return _with_joined_ids(traced(rows, provenance, settings, wanted), wanted, settings)


def traced(rows: Dataset, provenance: Provenance, settings: InputSettings, texts: Sequence[str]) -> Traced:
    """Rows of any types that have their names already. A column SOURCE has the number of each one's file."""
    types = {field.name: storable_type(field.type) for field in rows.schema if not field.name.startswith(OURS)}
    schema = _traced_schema(types, texts, [name for name in rows.schema.names if name in (ORDER, UNSTEADY_ORDER)])

    def conform(table: pa.Table) -> pa.Table:
        files = values(table[SOURCE]) if SOURCE in table.column_names else np.zeros(len(table), np.int64)
        table = _conformed(table, files << LINE_BITS, types, schema)
        check_cells(without_positions(table), lambda _: provenance.origin, settings)
        return table

    return Traced(rows.map(conform, schema), replace(provenance, types=types))


def as_given(table: Traced) -> Dataset:
    """The cells of an open table in their own types and under their own headers, with their order, for `adopt`."""
    was, names = table.provenance, table.rows.schema.names
    sources = {header: given_copy(name) if given_copy(name) in names else name for name, header in was.headers.items()}
    orders = {UNSTEADY_ORDER if table.order == UNSTEADY_ORDER else ORDER: table.order}
    types = {header: was.types[name] for name, header in was.headers.items()} | dict.fromkeys(orders, pa.int64())
    return retyped(with_names(table.rows, sources | orders), pa.schema(types))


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
            table = table.keeping(dropped := parts * (name == "entity_id"))
            rows = with_column(table.rows, name, TEXT, partial(_joined_id, parts))
            table = replace(table, rows=without(rows.select(name, *table.rows.schema.names), *dropped))
    return table


def _joined_id(parts: Sequence[str], table: pa.Table) -> pa.ChunkedArray:
    """An id is null if any of its parts is empty."""
    cells = [pc.if_else(pc.equal(texts, ""), None, texts) for texts in map(as_text, table.select(parts).columns)]
    return pc.binary_join_element_wise(*cells, pa.scalar("+", TEXT))


def _joint_types(
    engine: Engine, tasks: Sequence[Task], kinds: Mapping[str, Sequence[pa.DataType]], settings: InputSettings
) -> dict[str, pa.DataType]:
    """The files are read for this only if they give a column two types."""

    def misfits(task: Task) -> Iterator[pa.Table]:
        return (choice.misfits(chunk.table) for chunk in task.rows(settings))

    choice = TypeChoice(kinds, MIXED)
    return choice.chosen([map_items(engine, tasks, misfits, KEYS)] if choice.trials else [])


def _read(
    types: Mapping[str, pa.DataType], schema: pa.Schema, settings: InputSettings, task: Task
) -> Iterator[pa.Table]:
    for table, lines, _ in task.rows(settings):
        table = _conformed(table, lines + (task.file_number << LINE_BITS), types, schema)
        check_cells(without_positions(table), lambda row: task.place(lines[row]), settings)  # noqa: B023
        yield table


def _traced_schema(types: Mapping[str, pa.DataType], texts: Sequence[str], orders: Sequence[str] = ()) -> pa.Schema:
    """The portable columns, a copy of each that its portable type would change, and the positions."""
    columns, copies = {}, {}
    for name, kind in types.items():
        columns[name] = TEXT if name in texts and not (name == "aliases" and is_list(kind)) else portable_type(kind)
        if not is_restorable(kind) or columns[name] != portable_type(kind):
            copies[given_copy(name)] = kind
    return pa.schema(columns | copies | dict.fromkeys([*orders, LINE], pa.int64()))


def _conformed(table: pa.Table, positions: np.ndarray, types: Mapping[str, pa.DataType], schema: pa.Schema) -> pa.Table:
    columns = dict(zip(table.column_names, table.columns, strict=True))
    for name in columns.keys() & types.keys():
        columns[name] = columns[given_copy(name)] = recast(columns[name], types[name])
    return recast_table(schema, pa.table(columns | {LINE: positions}))


def _set_aside(rejects: Dataset, uri: str) -> None:
    write_table(rejects, uri)
    if count := rejects.count():
        log.warning("Malformed rows: %s. They were left out, and written to %s.", f"{count:,}", shown(uri))
