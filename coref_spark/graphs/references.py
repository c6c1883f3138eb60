"""References in GraphRAG's other tables to nodes and edges that have been merged into others, or removed."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset
from coref_spark.graphs.joins import KEY, grouped, internal, looked_up, with_column
from coref_spark.graphs.pooling import as_lists, text_of, united
from coref_spark.kernels.buffers import run_starts, values, whole
from coref_spark.tables.keyed import hashed
from coref_spark.tables.portable import TEXT, TEXTS, converted

CLAIM_ENDS = ("subject_id", "object_id")
"""The columns of `covariates` that hold titles."""
_SUCCESSORS = pa.schema([("old", TEXT), ("new", TEXT)])
_ITEMS = pa.schema([("id", TEXT), ("place", pa.int64()), ("old", TEXT)])
_LISTS = pa.schema([("id", TEXT), ("items", TEXTS)])
_FOUND = internal("successor")


def successors(rows: Dataset, old: str, new: str) -> Dataset:
    """For each item of the lists in the column `old`, the `new` of its row; the least, if it is in several."""
    pairs = rows.select(old, new).map(_pairs, _SUCCESSORS)
    return grouped(pairs, hashed("old"), _least, _SUCCESSORS).cache()


def survivors(rows: Dataset, column: str) -> Dataset:
    """As `successors`, where each id succeeds itself."""
    rows = with_column(rows.select(column), column, TEXT, partial(text_of, column))
    return successors(with_column(rows, _FOUND, TEXTS, lambda table: as_lists(whole(table[0]))), _FOUND, column)


def with_successor(rows: Dataset, column: str, known: Dataset) -> Dataset:
    """A reference without a successor stays."""
    rows = with_column(rows, column, TEXT, lambda table: converted(table[column], TEXT))
    found = looked_up(rows, column, known, "old", {_FOUND: "new"})
    found = with_column(found, column, TEXT, lambda table: pc.coalesce(table[_FOUND], table[column]))
    return found.select(*rows.schema.names)


def with_successors(rows: Dataset, column: str, known: Dataset) -> Dataset:
    """Each list has each successor once. An item without one is gone from the graph, and goes from the list."""
    items = looked_up(rows.select("id", column).map(_items, _ITEMS), "old", known, "old", {"new": "new"})
    found = looked_up(rows, "id", grouped(items, hashed("id"), _lists, _LISTS), "id", {_FOUND: "items"})
    return with_column(found, column, TEXTS, partial(_or_as_it_was, column)).select(*rows.schema.names)


def _pairs(table: pa.Table) -> pa.Table:
    lists = converted(whole(table[0]), TEXTS)
    return pa.table([lists.flatten(), table[1].take(_owners(lists))], schema=_SUCCESSORS)


def _least(table: pa.Table) -> pa.Table:
    table = table.sort_by([(KEY, "ascending"), ("new", "ascending")])
    return table.take(run_starts(values(table[KEY]))[:-1]).select(_SUCCESSORS.names)


def _owners(lists: pa.Array) -> np.ndarray:
    return np.repeat(np.arange(len(lists)), values(pc.list_value_length(lists).fill_null(0)))


def _items(table: pa.Table) -> pa.Table:
    lists = converted(whole(table[1]), TEXTS)
    owners = _owners(lists)
    return pa.table([table["id"].take(owners), np.arange(len(owners)), lists.flatten()], schema=_ITEMS)


def _lists(table: pa.Table) -> pa.Table:
    table = table.sort_by([(KEY, "ascending"), ("place", "ascending")])
    starts = run_starts(values(table[KEY]))
    return pa.table([table["id"].take(starts[:-1]), united(as_lists(whole(table["new"])), starts)], schema=_LISTS)


def _or_as_it_was(column: str, table: pa.Table) -> pa.Array:
    return pc.coalesce(whole(table[_FOUND]).cast(TEXTS), converted(whole(table[column]), TEXTS))
