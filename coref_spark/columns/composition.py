"""Columns that are composed of others: a name of its parts, or a date of its year, month and day."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cells import evidence
from coref_spark.columns.cleaning import SPACE, trimmed
from coref_spark.columns.column import Column
from coref_spark.columns.kinds.date import as_iso, parse_dates
from coref_spark.columns.kinds.given_name import as_written
from coref_spark.engines.dataset import Dataset
from coref_spark.kernels.buffers import whole
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import TEXT, as_text


def with_composed(rows: Dataset, columns: Sequence[Column], settings: InputSettings) -> Dataset:
    """Add the composed columns. A cell that a row has already is kept, and a missing part counts as empty."""
    fields = {field.name: field.type for field in rows.schema} | {column.name: TEXT for column in columns}
    schema = pa.schema(fields.items())
    return rows.map(partial(_with_composed, columns, settings, schema), schema) if columns else rows


def _with_composed(columns: Sequence[Column], settings: InputSettings, schema: pa.Schema, table: pa.Table) -> pa.Table:
    found = {column.name: composed_cells(table, column, settings) for column in columns}
    for name in found.keys() & set(table.column_names):
        found[name] = pc.coalesce(evidence(as_text(table[name]), Column(name, "name"), settings), found[name])
    return pa.table([found[name] if name in found else table[name] for name in schema.names], schema=schema)


def composed_cells(table: pa.Table, column: Column, settings: InputSettings) -> pa.Array:
    nothing = pa.nulls(len(table), TEXT)
    parts = [whole(table[name]) if name in table.column_names else nothing for name in column.parts]
    if column.kind == "date":
        numbers = [pc.replace_substring_regex(trimmed(cells, settings), r"\.0$", "") for cells in parts]
        return as_iso(parse_dates(pc.binary_join_element_wise(*numbers, pa.scalar("-", TEXT)), "dmy"))
    joined = nothing
    for cells in (as_written(cells, settings) for cells in parts):
        joined = pc.coalesce(pc.binary_join_element_wise(joined, cells, SPACE), joined, cells)
    return joined
