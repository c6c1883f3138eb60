"""The index of a run of documents: who is in them, under which names, and where."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, renamed
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.headers import unused
from coref_spark.tables.keyed import KEY, grouped, hashed, joined, keyed
from coref_spark.tables.portable import TEXT, TEXTS
from coref_spark.tables.provenance import ORDER
from coref_spark.views.export.records import ENTITY_COLUMNS
from coref_spark.views.scanning import ordered

_PLACES = pa.schema([("entity_id", TEXT), ("document_count", pa.int64()), ("documents", TEXTS), (ORDER, pa.int64())])


def indexed(stored: StoredRun, records: Dataset) -> Dataset:
    """The best records, the most mentioned first, with each entity's aliases, type and documents before the rest."""
    mentions = stored.table("mentions").select("mention_id", "doc_id")
    members = joined(mentions, stored.table("assignments").select("mention_id", "entity_id"), "mention_id", "inner")
    places = grouped(members, hashed("entity_id"), _places, _PLACES)
    index = joined(stored.table("entities").select("entity_id", "aliases"), places, "entity_id")
    names = records.schema.names
    aliases, count, documents = (unused(name, names) for name in ("entity_aliases", "document_count", "documents"))
    index = renamed(index, ["entity_id", aliases, count, documents, ORDER])
    first = [*ENTITY_COLUMNS.names, aliases, *{"entity_type"} & {*names}, count, documents]
    rows = keyed(joined(records, index, "entity_id"), tie := f"{ORDER} of ties", hashed("entity_id"))
    return rows.sort(ORDER, tie).select(*dict.fromkeys([*first, *names]))


def _places(table: pa.Table) -> pa.Table:
    """An entry of a reference list has no document."""
    table = ordered(table, KEY, "doc_id")
    _, firsts, entities, sizes = np.unique(values(table[KEY]), True, True, True)
    rows = np.sort(np.unique(hash_pairs(hash_strings(table["doc_id"]), entities), return_index=True)[1])
    rows = rows[values(pc.is_valid(table["doc_id"]))[rows]]
    counts = np.bincount(entities[rows], minlength=len(firsts))
    documents = pa.ListArray.from_arrays(offsets(counts).astype(np.int32), whole(table["doc_id"]).take(rows))
    order = -sizes << 24 | values(table[KEY])[firsts] & 0xFFFFFF  # few may share a key of the sort
    return pa.table([table["entity_id"].take(firsts), counts, documents, order], schema=_PLACES)
