"""Edges as they are given, and as a run keeps them: with the ids of the mentions at their ends."""

import logging
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset
from coref_spark.errors import InputError
from coref_spark.evidence.cleaning import trimmed
from coref_spark.evidence.columns import Column
from coref_spark.evidence.kinds.number import parse_numbers
from coref_spark.evidence.notation import respelled, settle
from coref_spark.graphs.graph import ENDS
from coref_spark.graphs.joins import KEY, grouped, hashed, internal, looked_up, where, with_column
from coref_spark.graphs.pooling import text_of
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import plain
from coref_spark.tables.portable import TEXT
from coref_spark.tables.provenance import Provenance, Traced
from coref_spark.wording import printable

log = logging.getLogger(__name__)
OPTIONAL = ("relation", "weight")
_RELATIONS = ("relation", "predicate", "relationship", "label", "type")
_NORMALISED, _NAMED = internal("normalised"), internal("named")
FOUND_ENDS = tuple(internal(end) for end in ENDS)
"""The working columns for what a look-up finds at each end of an edge."""


def checked_edges(table: Traced) -> Dataset:
    rows = table.rows
    if "weight" in table.names:
        rows = respelled(table, settle(table, [Column("weight", "number")], InputSettings(), {})).rows
        rows = with_column(rows, "weight", pa.float64(), partial(_weights, table.provenance))
    return rows.select(*table.names).cache()


def relation_column(schema: pa.Schema) -> str | None:
    """The attribute that says what kind of edge each is."""
    texts = {plain(field.name): field.name for field in schema if field.type == TEXT}
    return next((texts[name] for name in _RELATIONS if name in texts), None)


def pair_keys(directed: bool, relation: str | None, table: pa.Table) -> np.ndarray:
    """Keys that are equal for parallel edges. If a `relation` column is named, it must be equal too."""
    ends = np.column_stack([hash_strings(table[end]) for end in ENDS])
    keys = hash_pairs(*(ends if directed else np.sort(ends, axis=1)).T)
    return hash_pairs(keys, hash_strings(table[relation])) if relation else keys


def attach(edges: Dataset, mentions: Dataset) -> tuple[Dataset, Dataset]:
    """All the edges, with a mention's id at each end that has its id or its unique name; and those with a loose end.

    A loose end stays as it was written, since an update may yet bring its node. The second dataset has only `source`
    and `target`, which are null where they were found.
    """
    names = with_column(mentions.select("mention_id", "name"), "name", TEXT, partial(_normalised, "name"))
    unique, found = grouped(names, hashed("name"), _unshared, names.schema).cache(), edges
    for end, column in zip(ENDS, FOUND_ENDS, strict=True):
        found = with_column(found, _NORMALISED, TEXT, partial(_normalised, end))
        found = looked_up(found, end, mentions, "mention_id", {column: "mention_id"})
        found = looked_up(found, _NORMALISED, unique, "name", {_NAMED: "mention_id"})
        found = with_column(found, column, TEXT, partial(_either, column, _NAMED))
        found = found.select(*(name for name in found.schema.names if name not in (_NORMALISED, _NAMED)))
    found = found.cache()
    loose = where(found.select(*ENDS, *FOUND_ENDS), _is_loose)
    for end, column in zip(ENDS, FOUND_ENDS, strict=True):
        found = with_column(found, end, TEXT, partial(_either, column, end))
        loose = with_column(loose, end, TEXT, partial(_unless_found, end, column))
    return found.select(*edges.schema.names), loose.select(*ENDS).cache()


def warn_of_loose(loose: Dataset) -> int:
    if count := loose.count():
        example = next(end for end in loose.collect(1).to_pylist()[0].values() if end is not None)
        log.warning(
            'Edges with an end that is neither the id nor the unique name of a node: %s, such as "%s". '
            "The run keeps them, but they are no evidence and are not exported.",
            f"{count:,}",
            printable(example[:200]),
        )
    return count


def _weights(provenance: Provenance, table: pa.Table) -> pa.Array:
    written = trimmed(whole(table["weight"]), InputSettings()).fill_null("")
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


def _is_loose(table: pa.Table) -> pa.ChunkedArray:
    return pc.or_(*(table[column].is_null() for column in FOUND_ENDS))


def _either(first: str, second: str, table: pa.Table) -> pa.ChunkedArray:
    return pc.coalesce(table[first], table[second])


def _unless_found(end: str, found: str, table: pa.Table) -> pa.ChunkedArray:
    return pc.if_else(table[found].is_null(), table[end].fill_null(""), None)
