"""References in GraphRAG's other tables to nodes and edges that have been merged into others, or removed."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, with_column, with_names, without
from coref_spark.graphs.cells import first_of, internal, owners_of, singletons, text_of, united
from coref_spark.kernels.buffers import whole
from coref_spark.tables.keyed import KEY, grouped, hashed, in_groups, looked_up
from coref_spark.tables.portable import TEXT, TEXTS, as_text, is_list
from coref_spark.tables.recasting import recast

CLAIM_ENDS = ("subject_id", "object_id")
"""The columns of `covariates` that hold titles."""
_SUCCESSORS = pa.schema([("old", TEXT), ("new", TEXT)])
_ITEMS = pa.schema([("id", TEXT), ("place", pa.int64()), ("old", TEXT)])
_LISTS = pa.schema([("id", TEXT), ("items", TEXTS)])
_FOUND = internal("successor")


def successors(rows: Dataset, old: str, new: str) -> Dataset:
    """For each cell or item in the column `old`, the `new` of its row; the least, if it is in several."""

    def pairs(table: pa.Table) -> pa.Table:
        lists = recast(whole(table[0]), TEXTS) if is_list(table[0].type) else singletons(text_of("old", table))
        return pa.table([lists.flatten(), as_text(table[1]).take(owners_of(lists))], schema=_SUCCESSORS)

    def least(table: pa.Table) -> pa.Table:
        table, starts = in_groups(table, KEY, "new")
        return table.take(starts[:-1]).select(_SUCCESSORS.names)

    found = with_names(rows, {"old": old, "new": new}).map(pairs, _SUCCESSORS)
    return grouped(found, hashed("old"), least, _SUCCESSORS).cache()


def with_successor(rows: Dataset, column: str, known: Dataset) -> Dataset:
    """A reference without a successor stays."""
    rows = with_column(rows, column, TEXT, lambda table: recast(table[column], TEXT))
    found = looked_up(rows, column, known, "old", {_FOUND: "new"})
    return without(with_column(found, column, TEXT, first_of(_FOUND, column)), _FOUND)


def with_current_lists(rows: Dataset, nodes: Dataset, node_id: str, edges: Dataset, members: str = "") -> Dataset:
    """Each list of ids has those of the nodes or edges that have its items among their `members`, or as their own."""
    for column, live, ids in (("entity_ids", nodes, node_id), ("relationship_ids", edges, "id")):
        if column in rows.schema.names and ids in live.schema.names:
            known = successors(live, members or ids, ids)
            items = looked_up(rows.select("id", column).map(_items, _ITEMS), "old", known, "old", {"new": "new"})
            found = looked_up(rows, "id", grouped(items, hashed("id"), _lists, _LISTS), "id", {_FOUND: "items"})
            rows = without(with_column(found, column, TEXTS, partial(_or_as_it_was, column)), _FOUND)
    return rows


def _items(table: pa.Table) -> pa.Table:
    owners = owners_of(lists := recast(whole(table[1]), TEXTS))
    return pa.table([table["id"].take(owners), np.arange(len(owners)), lists.flatten()], schema=_ITEMS)


def _lists(table: pa.Table) -> pa.Table:
    table, starts = in_groups(table, KEY, "place")
    return pa.table([table["id"].take(starts[:-1]), united(singletons(whole(table["new"])), starts)], schema=_LISTS)


def _or_as_it_was(column: str, table: pa.Table) -> pa.Array:
    return pc.coalesce(whole(table[_FOUND]).cast(TEXTS), recast(whole(table[column]), TEXTS))
