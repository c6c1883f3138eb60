"""Any table as a dataset. Workers read the files with the same code on every engine."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.dataset import Dataset, Engine, concatenated
from coref_spark.errors import InputError
from coref_spark.reading.files import File
from coref_spark.reading.formats import Part, Split
from coref_spark.reading.headers import plain, standard_names, unused
from coref_spark.reading.limits import check_cells, check_nesting, check_width
from coref_spark.reading.places import LINE_BITS, Placed, Places
from coref_spark.reading.portable import TEXT, converted, portable_type
from coref_spark.reading.sources import Surveyed, joint_columns, reader, survey_files
from coref_spark.settings.input import InputSettings
from coref_spark.uris import shown
from coref_spark.writing import check_destination, write_table

log = logging.getLogger(__name__)
CATALOG = "table:"
REJECTS = pa.schema([("file", TEXT), ("line", pa.int64()), ("cause", TEXT), ("text", TEXT)])
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def read_table(
    engine: Engine,
    source: str,
    settings: InputSettings,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    use_rejects: bool = False,
) -> Dataset:
    """The cached rows of a file, folder, glob or `table:NAME`.

    Columns that are `required` or `optional` are found by `settings.columns` or under any spelling, and come as text
    under those names. `use_rejects` is for a command's main input, the only one that may fill `settings.rejects`.
    """
    table = open_table(engine, source, settings if use_rejects else replace(settings, rejects=None), required, optional)
    return table.rows.select(*table.names).cache()


def open_table(
    engine: Engine, source: str, settings: InputSettings, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> Placed:
    """As `read_table`, but lazy, and with the place of each row."""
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
    schema = _placed_schema(columns or pa.schema([(name, TEXT) for name in required]), [*required, *optional])
    places = Places(shown(source), [(entry.file.label, reader(entry.format).UNIT) for entry in files])
    tasks = engine.distribute(_tasks(files, names), 1)
    if settings.rejects:
        _set_aside(tasks, files, settings.rejects, settings)
    return Placed(tasks.map(partial(_read, schema, settings), schema), places)


def adopt(
    rows: Dataset, settings: InputSettings, required: Sequence[str], optional: Sequence[str], origin: str
) -> Placed:
    """As `open_table`, for rows of any types that are already in a dataset."""
    check_width(origin, len(rows.schema), settings)
    check_nesting(origin, rows.schema, settings)
    names = standard_names(rows.schema.names, required, optional, settings, origin)
    columns = pa.schema(zip(names, map(portable_type, rows.schema.types), strict=True))
    schema = _placed_schema(columns, [*required, *optional])

    def conform(table: pa.Table) -> pa.Table:
        return _conformed(table.rename_columns(names), np.zeros(len(table), np.int64), schema, Places(origin), settings)

    return Placed(rows.map(conform, schema), Places(origin))


def _placed_schema(columns: pa.Schema, texts: Sequence[str]) -> pa.Schema:
    fields = [(field.name, TEXT if field.name in texts else field.type) for field in columns]
    return pa.schema([*fields, (unused("place", columns.names), pa.int64())])


def _tasks(files: Sequence[Surveyed], names: Sequence[Sequence[str]]) -> pa.Table:
    tasks = [
        json.dumps(
            [number, entry.file, entry.format, split, entry.survey.layout, dict(zip(entry.headers, own, strict=True))]
        )
        for number, (entry, own) in enumerate(zip(files, names, strict=True))
        for split in entry.survey.splits
    ]
    return pa.table({"task": pa.array(tasks, TEXT)})


def _read(schema: pa.Schema, settings: InputSettings, tasks: pa.Table) -> pa.Table:
    tables = []
    for number, fields, format, split, layout, names in map(json.loads, tasks["task"].to_pylist()):
        file = File(*fields)
        places = Places(file.label, [(file.label, reader(format).UNIT)])
        for part in reader(format).read(file, Split(*split), layout, settings):
            if part.malformed and not settings.rejects:
                line, cause, cure, _ = part.malformed[0]
                raise InputError(
                    f"{places.describe(line)}: {cause}. {cure}. "
                    "Malformed mentions or documents can also be set aside, in a file named by input.rejects."
                )
            table = _conformed(_named(part, file, names), part.lines, schema, places, settings)
            tables.append(table.set_column(len(schema) - 1, schema[-1], pc.add(table[-1], number << LINE_BITS)))
    return concatenated(tables, schema)


def _named(part: Part, file: File, names: dict[str, str]) -> pa.Table:
    columns = {
        key: pa.repeat(pa.scalar(None if value == _HIVE_NULL else value, TEXT), len(part.lines))
        for key, value in file.partition
    }
    columns |= zip(part.table.column_names, part.table.columns, strict=True)
    return pa.table({names[header]: cells for header, cells in columns.items() if header in names})


def _conformed(
    table: pa.Table, lines: np.ndarray, schema: pa.Schema, places: Places, settings: InputSettings
) -> pa.Table:
    present = set(table.column_names)
    columns = [
        converted(table[field.name], field.type) if field.name in present else pa.nulls(len(lines), field.type)
        for field in list(schema)[:-1]
    ]
    table = pa.table([*columns, pa.array(lines, pa.int64())], schema=schema)
    check_cells(table, lambda row: places.describe(int(lines[row])), settings)
    return table


def _set_aside(tasks: Dataset, files: Sequence[Surveyed], uri: str, settings: InputSettings) -> None:
    def malformed(tasks: pa.Table) -> pa.Table:
        rows = [
            {"file": File(*fields).label, "line": row.line, "cause": row.cause, "text": row.text}
            for _, fields, format, split, layout, _ in map(json.loads, tasks["task"].to_pylist())
            if reader(format).UNIT == "line"
            for part in reader(format).read(File(*fields), Split(*split), layout, settings)
            for row in part.malformed
        ]
        return pa.Table.from_pylist(rows, REJECTS)

    check_destination(uri, [entry.file.uri for entry in files])
    rejects = tasks.map(malformed, REJECTS).cache()
    write_table(rejects, uri)
    if count := rejects.count():
        log.warning("Malformed rows: %s. They were left out, and written to %s.", f"{count:,}", shown(uri))
