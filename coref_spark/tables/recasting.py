"""Cells in their own types: changing a type without changing a cell, and finding one that several tables share."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import types

from coref_spark.engines.dataset import Dataset
from coref_spark.kernels.buffers import whole
from coref_spark.tables.keyed import KEYS
from coref_spark.tables.portable import (
    MIXED,
    TEXT,
    TEXTS,
    Cells,
    as_text,
    as_values,
    common_type,
    is_list,
    mixed,
    portable_type,
    relisted,
)

_NUMBERS = (pa.int64(), pa.float64())
_REFUSALS = (pa.ArrowException, ValueError, TypeError, OverflowError)


def is_text(kind: pa.DataType) -> bool:
    return kind in (TEXT, pa.string())


def storable_type(kind: pa.DataType) -> pa.DataType:
    """The type in which a run keeps a user's column: its own, unless Parquet or Arrow's kernels cannot hold that."""
    if types.is_dictionary(kind):
        item = storable_type(kind.value_type)
        return pa.dictionary(pa.int32(), item) if is_text(item) else item
    if is_restorable(kind):
        return kind
    with suppress(*_REFUSALS):
        if "_view" not in str(kind):
            pq.ParquetWriter(pa.BufferOutputStream(), pa.schema([("cells", kind)])).close()
            return kind
    return portable_type(kind)


def is_restorable(kind: pa.DataType) -> bool:
    """Whether `recast` gives such cells back from their portable type, so that they need not be kept twice."""
    if is_list(kind) or types.is_dictionary(kind):
        item = kind.value_type
        return is_text(item) or types.is_null(item) or (is_list(kind) and portable_type(item) in _NUMBERS)
    is_whole = types.is_integer(kind) and kind != pa.uint64()
    return is_whole or is_text(kind) or kind in (pa.float64(), pa.bool_(), pa.date32(), pa.null())


def recast(cells: Cells, kind: pa.DataType) -> Cells:
    """`cells` as a type that they fit. Text is parsed, with lists and objects as JSON."""
    if cells.type == kind:
        return cells
    if cells.null_count == len(cells):
        return pa.nulls(len(cells), kind)
    if is_text(kind):
        return as_text(cells).cast(kind)
    if types.is_dictionary(kind):
        return recast(whole(cells), kind.value_type).dictionary_encode()
    if kind == MIXED:
        return mixed(as_values(cells), as_text(whole(cells)))
    if is_list(kind) and is_list(cells.type):
        return relisted(lists := whole(cells), recast(lists.flatten(), kind.value_type)).cast(kind)
    if is_text(cells.type) or cells.type == MIXED or types.is_dictionary(cells.type) or types.is_floating(cells.type):
        texts = as_text(cells)
        texts = pc.if_else(pc.equal(texts, ""), None, texts)
        if types.is_nested(kind):
            return pa.array([text and json.loads(text) for text in texts.to_pylist()], kind)
        return pa.nulls(len(cells), kind) if texts.null_count == len(texts) else texts.cast(kind)
    return cells.cast(kind, safe=False)


def recast_table(schema: pa.Schema, table: pa.Table) -> pa.Table:
    """The columns of `schema`. One that the table lacks is empty."""
    present = set(table.column_names)
    columns = [
        recast(table[field.name], field.type) if field.name in present else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def fits(cells: Cells, kind: pa.DataType) -> bool:
    """Whether every cell is spelled the same in that type. 2.0 fits a whole number; 007 and 2.5 do not."""
    if cells.type == kind:
        return True
    with suppress(*_REFUSALS):
        return bool(as_text(recast(cells, kind)).fill_null("").equals(as_text(cells).fill_null("")))
    return False


class TypeChoice:
    """A type for each column of several tables: the first of theirs that every cell fits, or else the `fallback`."""

    def __init__(self, kinds: Mapping[str, Sequence[pa.DataType]], fallback: pa.DataType) -> None:
        self._fallbacks, self.trials = {}, []
        for name, found in kinds.items():
            first, *others = _distinct(kind for kind in found if not types.is_null(kind)) or [pa.null()]
            self._fallbacks[name] = fallback if others and not is_text(first) else first
            if others and not is_text(first):
                tried = _distinct([first, *others, common_type([first, *others])])
                self.trials += [(name, kind) for kind in tried if not is_text(kind) and kind != MIXED]

    def misfits(self, table: pa.Table) -> pa.Table:
        """As KEYS, the numbers of the trials that these rows fail."""
        tried = [(at, name, kind) for at, (name, kind) in enumerate(self.trials) if name in table.column_names]
        return pa.table([[at for at, name, kind in tried if not fits(whole(table[name]), kind)]], schema=KEYS)

    def chosen(self, misfits: Iterable[Dataset]) -> dict[str, pa.DataType]:
        failed = {at for rows in misfits for at in rows.collect()[0].to_pylist()}
        return self._fallbacks | dict(reversed([trial for at, trial in enumerate(self.trials) if at not in failed]))


def alike(*tables: Dataset, mixed_as: pa.DataType = TEXT) -> list[Dataset]:
    """Give the datasets every column of any, in one type. Only columns whose types differ are read for that."""
    names = dict.fromkeys(name for rows in tables for name in rows.schema.names)
    kinds = {name: [rows.schema.field(name).type for rows in tables if name in rows.schema.names] for name in names}
    choice = TypeChoice(kinds, mixed_as)
    tried = [(rows, [name for name in dict(choice.trials) if name in rows.schema.names]) for rows in tables]
    chosen = choice.chosen(rows.select(*own).map(choice.misfits, KEYS) for rows, own in tried if own)
    return [retyped(rows, pa.schema(chosen)) for rows in tables]


def retyped(rows: Dataset, schema: pa.Schema) -> Dataset:
    return rows if rows.schema == schema else rows.map(partial(recast_table, schema), schema)


def unmixed(rows: Dataset) -> Dataset:
    """Where a column has one type, as in Parquet or a DataFrame, mixed cells are text."""
    kinds = {MIXED: TEXT, pa.list_(MIXED): TEXTS}
    return retyped(rows, pa.schema([field.with_type(kinds.get(field.type, field.type)) for field in rows.schema]))


def _distinct(kinds: Iterable[pa.DataType]) -> list[pa.DataType]:
    return list({str(kind): kind for kind in kinds}.values())
