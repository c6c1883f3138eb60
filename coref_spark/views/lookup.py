"""The answers of `lookup`: each entity by name, with the values that tell it from the other answers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import prose
from coref_spark.columns.column import Mentions
from coref_spark.kernels.buffers import run_starts, values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.keyed import as_keys
from coref_spark.tables.portable import TEXT
from coref_spark.views.export.records import ENTITY_COLUMNS, best_records, input_headers
from coref_spark.views.scanning import ordered, rows_at
from coref_spark.workflows.lookup import look_up

QUERY_COLUMNS = ("mention_id", "query", "rank")
MOST_DETAILS, LONGEST_DETAIL = 4, 80
_NO_DETAIL = ("mention_id", "entity_id", "name", "vector", "ignored")
_LAST_DETAILS = {"text": 1, "context": 2, "doc_id": 3, "document": 4}


def answers(stored: StoredRun, queries: Mentions, top: int) -> pa.Table:
    """A row for each query and each likely entity, in order of `mention_id` and then the likeliest first."""
    matches = look_up(stored, queries.rows, top)
    asked = rows_at(queries.rows.select("mention_id", "name"), values(matches["query"]))
    records = _records(stored, values(matches["member"]))
    columns = {"mention_id": asked["mention_id"], "query": asked["name"], "rank": matches["rank"]}
    columns |= {"entity_id": records["entity_id"], "name": records["entity_name"], "size": records["entity_size"]}
    columns |= {name: matches[name] for name in ("score", "chance", "joins")}
    columns["details"] = _details(stored, records, values(matches["query"]))
    return ordered(pa.table(columns), "mention_id", "rank")


def _records(stored: StoredRun, members: np.ndarray) -> pa.Table:
    """The best record of the entity of each of these mentions."""
    ids = rows_at(stored.table("assignments"), members)["entity_id"]
    records = best_records(stored, {}, False, among=as_keys(stored.engine, hash_strings(ids.unique()))).collect()
    return records.take(pc.index_in(ids, records["entity_id"]))


def _details(stored: StoredRun, records: pa.Table, queries: np.ndarray) -> pa.Array:
    """Text such as `city: Leeds; born: 1984`. A value is left out if a query's several answers all share it."""
    kinds = {column.name: column.kind for column in stored.model.columns}
    headers = dict(zip(records.column_names[len(ENTITY_COLUMNS) :], input_headers(stored), strict=True))
    informative = [header for header, name in headers.items() if kinds.get(name, "ignored") not in _NO_DETAIL]
    starts, details, counts = run_starts(queries), pa.nulls(len(records), TEXT), np.zeros(len(records), int)
    rivals = np.repeat(np.diff(starts), np.diff(starts))
    for header in sorted(informative, key=lambda header: _LAST_DETAILS.get(kinds[headers[header]], 0)):
        cells = pc.utf8_slice_codeunits(prose(whole(records[header])), 0, LONGEST_DETAIL)
        _, which, sharing = np.unique(hash_pairs(hash_strings(cells), queries), return_inverse=True, return_counts=True)
        shown = values(cells.is_valid()) & ((sharing[which] < rivals) | (rivals == 1)) & (counts < MOST_DETAILS)
        detail = pc.if_else(shown, pc.utf8_replace_slice(cells, 0, 0, f"{header}: "), None)
        details = pc.coalesce(pc.binary_join_element_wise(details, detail, pa.scalar("; ", TEXT)), details, detail)
        counts += shown
    return details
