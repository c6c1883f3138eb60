"""The subtrees that a change reaches. Their bags are sums, so they are made again from their mentions' rows."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.evidence.batch import Batch, Reader
from coref_spark.evidence.prepared import document_keys
from coref_spark.kernels.buffers import packed, values
from coref_spark.kernels.subtrees import NODE
from coref_spark.tables.keyed import KEYS, distinct, keys_of, picked
from coref_spark.updating.delta import Delta

_MEMBERS = pa.schema([("key", pa.int64()), ("id", pa.int64())])
_IN_DOCUMENTS = ("mention_id", "name", "doc_id")


class Reopened(NamedTuple):
    settled: Dataset
    """The subtrees that stay as they are."""
    rows: Dataset
    """The mentions that start from leaves: those of the other subtrees, and the arrivals."""


def reopen(engine: Engine, reader: Reader, forest: Dataset, delta: Delta, constrained: np.ndarray) -> Reopened:
    """Reopen each subtree with a mention that leaves, shares a document with one, or has new constraints or edges."""
    if delta.only_adds and not len(constrained) and not delta.rewired:
        return Reopened(forest, delta.arriving)
    reached = delta.leaving.union(engine.distribute(pa.table([constrained], schema=KEYS)))
    if delta.rewired:
        reached = reached.union(delta.rewired)
    if not delta.only_adds and _has_neighbours(reader):
        stored = delta.stored.select(*_IN_DOCUMENTS)
        reached = reached.union(keys_of(_in_documents(reader, stored, picked(stored, delta.leaving, "inner"))))
    members = forest.select("id", "nodes").map(_members, _MEMBERS).cache()
    subtrees = distinct(keys_of(members.join(distinct(reached), "key", "inner"), _ids))
    freed = picked(members, subtrees, "inner", _ids).select("key").join(delta.leaving, "key", "anti").cache()
    rows = picked(delta.stored, freed, "inner").union(delta.arriving).cache()
    return Reopened(picked(forest, subtrees, "anti", _ids), rows)


def rows_around(reader: Reader, everything: Dataset, rows: Dataset) -> Dataset | None:
    """The mentions of the documents that `rows` come from, where their names are evidence."""
    if not _has_neighbours(reader):
        return None
    return _in_documents(reader, everything.select(*_IN_DOCUMENTS), rows.select(*_IN_DOCUMENTS)).cache()


def _has_neighbours(reader: Reader) -> bool:
    return reader.layout.find("neighbours") > 0


def _in_documents(reader: Reader, everything: Dataset, rows: Dataset) -> Dataset:
    documents = partial(_documents, reader)
    return picked(everything, distinct(keys_of(rows, documents)), "inner", documents)


def _documents(reader: Reader, table: pa.Table) -> np.ndarray:
    return document_keys(Batch(reader, table), reader.layout.fields[reader.layout.find("neighbours")])


def _ids(table: pa.Table) -> np.ndarray:
    return values(table["id"])


def _members(table: pa.Table) -> pa.Table:
    starts, nodes = packed(table["nodes"], NODE)
    leaves = nodes["span"] == 1
    return pa.table([nodes["key"][leaves], np.repeat(_ids(table), np.diff(starts))[leaves]], schema=_MEMBERS)
