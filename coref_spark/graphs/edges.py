"""Edges as they are given, and as a run keeps them: with the ids of the mentions at their ends."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import trimmed
from coref_spark.columns.column import Column
from coref_spark.columns.kinds.number import parse_numbers
from coref_spark.columns.notation import respelled, settle
from coref_spark.engines.dataset import Dataset, any_row, renamed, where, with_column, without
from coref_spark.errors import InputError
from coref_spark.graphs.cells import cell_hashes, decoded, first_of, internal, is_number, text_of
from coref_spark.graphs.graph import DIRECTED, ENDS, POSITION, XML_ID
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import column_like, plain
from coref_spark.tables.keyed import KEY, distinct, grouped, hashed, keys_of, looked_up, picked
from coref_spark.tables.portable import TEXT
from coref_spark.tables.provenance import Provenance, Traced, given_copy
from coref_spark.tables.reading import as_given
from coref_spark.tables.recasting import is_text
from coref_spark.wording import printable

log = logging.getLogger(__name__)
_RELATIONS = ("relation", "predicate", "relationship", "label", "type")
_GENERAL = (*ENDS, POSITION, DIRECTED, XML_ID, "id", "weight", "description")
_EXTRACTED = (
    "keywords", "source_id", "file_path", "created_at", "truncate", "order",
    "human_readable_id", "text_unit_ids", "combined_degree", "source_degree", "target_degree", "rank",
)  # fmt: skip
"""The other attributes that LightRAG and GraphRAG give to an edge."""
_NORMALISED, _NAMED = internal("normalised"), internal("named")
FOUND_ENDS = tuple(internal(end) for end in ENDS)
"""The working columns for what a look-up finds at each end of an edge."""


def checked_edges(table: Traced) -> Dataset:
    """Weights that were given as text are read as numbers."""
    weight = column_like("weight", table.names)
    if not weight or is_number(table.rows.schema.field(weight).type):
        return positioned(table, ENDS)
    table = replace(table, rows=with_column(table.rows, weight, TEXT, partial(text_of, weight)))
    rows = respelled(table, settle(table, [Column(weight, "number")], InputSettings(), {})).rows
    rows = with_column(rows, weight, pa.float64(), partial(_weights, weight, table.provenance))
    return positioned(replace(table, rows=rows), [*ENDS, weight])


def positioned(table: Traced, understood: Sequence[str]) -> Dataset:
    """The cells as they were given, except in the `understood` columns, and then POSITION."""
    was, rows = table.provenance, without(table.rows, *map(given_copy, understood))
    headers = {**was.headers, **{name: name for name in understood}}
    types = {**was.types, **{name: rows.schema.field(name).type for name in understood}}
    given = decoded(as_given(Traced(rows, replace(was, headers=headers, types=types))))
    return renamed(given, [*given.schema.names[:-1], POSITION]).cache()


def relation_column(schema: pa.Schema) -> str | None:
    """The attribute that says what kind of edge each is."""
    texts = {plain(field.name): field.name for field in schema if is_text(field.type)}
    return next((texts[name] for name in _RELATIONS if name in texts), None)


def own_attributes(names: Sequence[str], extracted: bool) -> list[str]:
    """Those that tell one edge from another between the same nodes, such as a relation, an amount or a year."""
    general = {*map(plain, [*_GENERAL, *(_EXTRACTED if extracted else ())])}
    return [name for name in names if plain(name) not in general and not name.startswith(internal(""))]


def edge_keys(directed: bool, equal: Sequence[str], table: pa.Table) -> np.ndarray:
    """Keys that are equal for parallel edges whose cells in the columns `equal` are equal too."""
    own = table[DIRECTED] if DIRECTED in table.column_names else pa.nulls(len(table), pa.bool_())
    is_directed, pairs = values(own.fill_null(directed)), np.column_stack([hash_strings(table[end]) for end in ENDS])
    keys = hash_pairs(*np.where(is_directed[:, None], pairs, np.sort(pairs, axis=1)).T)
    return hash_pairs(keys, cell_hashes(table.select(equal)) + is_directed)


def attach(edges: Dataset, mentions: Dataset, earlier: Dataset | None = None) -> Dataset:
    """The edges, with a mention's id at each end that has its id or its unique name.

    Any other end stays as it was written, since an update may yet bring its node. If the edges were attached to
    `earlier` mentions, a name that those had was shared, and it stays in doubt whichever of them is left.
    """
    names = with_column(mentions.select("mention_id", "name"), "name", TEXT, partial(_normalised, "name"))
    unique, found = grouped(names, hashed("name"), _unshared, names.schema), edges
    unique = (picked(unique, names_of(earlier), "anti", hashed("name")) if earlier else unique).cache()
    for end, column in zip(ENDS, FOUND_ENDS, strict=True):
        found = with_column(found, _NORMALISED, TEXT, partial(_normalised, end))
        found = looked_up(found, end, mentions, "mention_id", {column: "mention_id"})
        found = looked_up(found, _NORMALISED, unique, "name", {_NAMED: "mention_id"})
        found = with_column(found, end, TEXT, first_of(column, _NAMED, end)).select(*edges.schema.names)
    return found.cache()


def at_ends(edges: Dataset, nodes: Dataset, on: str, column: str) -> Dataset:
    """The edges with FOUND_ENDS, which hold that column of the node whose `on` is at each end."""
    for end, found in zip(ENDS, FOUND_ENDS, strict=True):
        edges = looked_up(edges, end, nodes, on, {found: column})
    return edges


def names_of(mentions: Dataset) -> Dataset:
    return distinct(keys_of(mentions.select("name"), partial(name_hashes, "name")))


def name_hashes(column: str, table: pa.Table) -> np.ndarray:
    return hash_strings(_normalised(column, table))


def is_loose(table: pa.Table) -> pa.ChunkedArray:
    return pc.or_(*(table[column].is_null() for column in FOUND_ENDS))


def warn_of_loose(edges: Dataset, mentions: Dataset) -> int:
    loose = where(at_ends(edges.select(*ENDS), mentions, "mention_id", "mention_id"), is_loose).cache()
    if count := loose.count():
        edge = any_row(loose) or {}
        log.warning(
            'Edges with an end that is neither the id nor the unique name of a node: %s, such as "%s". '
            "The run keeps them, but they are no evidence.",
            f"{count:,}",
            printable((edge["target" if edge[FOUND_ENDS[0]] else "source"] or "")[:200]),
        )
    return count


def _weights(name: str, provenance: Provenance, table: pa.Table) -> pa.Array:
    written = trimmed(whole(table[name]), InputSettings()).fill_null("")
    weights = parse_numbers(written, ".")
    if (row := pc.index(pc.and_(weights.is_null(), pc.not_equal(written, "")), True).as_py()) >= 0:
        raise InputError(
            f'{provenance.of_row(table, row)}: weight is "{written[row].as_py()[:200]}". '
            "Give a number such as 1250 or 1.25, or leave it empty for a weight of 1."
        )
    return weights


def _normalised(name: str, table: pa.Table) -> pa.Array:
    """Two files seldom agree on spaces, or on how an accent is encoded."""
    return pc.utf8_trim_whitespace(pc.utf8_normalize(text_of(name, table), "NFKD"))


def _unshared(table: pa.Table) -> pa.Table:
    _, firsts, counts = np.unique(values(table[KEY]), return_index=True, return_counts=True)
    table = table.take(firsts[counts == 1]).drop_columns(KEY)
    return table.filter(pc.not_equal(table["name"], ""))
