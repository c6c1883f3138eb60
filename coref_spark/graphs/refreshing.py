"""Between rounds, the bags that come from edges are rebuilt for the entities as they now are."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, with_columns
from coref_spark.evidence.fields import EDGE_FIELDS, Layout
from coref_spark.graphs.joins import where
from coref_spark.graphs.neighbours import BY_ENTITY, ENTRY, MEMBERS, arcs_of, entries_of, members_of
from coref_spark.kernels.buffers import Packed, packed, places_in_runs, values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.parts import TOKEN, Parts, indexed, offsets, part_columns, read_parts
from coref_spark.rounds.loop import Refresh
from coref_spark.rounds.rows import terms_of
from coref_spark.rounds.stored import StoredRun


def refresher(layout: Layout, edges: Dataset | None, mentions: Dataset) -> Refresh | None:
    if edges is None or not layout.settings.edges:
        return None
    return partial(_refreshed, layout, arcs_of(edges, mentions))


def _refreshed(layout: Layout, arcs: Dataset, rows: Dataset, others: Dataset | None) -> Dataset:
    rows = rows.cache()
    forest = rows.select("id", "nodes").union(*([others.select("id", "nodes")] if others else []))
    entries = entries_of(arcs, members_of(forest))
    return rows.join(entries, "id").map(partial(_rows, layout, rows.schema), rows.schema).cache()


def with_stored_edges(stored: StoredRun, assignments: Dataset, parts: Parts, keys: np.ndarray) -> Parts:
    """The parts of the mentions with these keys, with the bags that edges give them among these entities."""
    layout = stored.job().layout
    if not layout.settings.edges or not len(keys):
        return parts
    members = assignments.map(partial(_assigned, keys), MEMBERS).cache()
    found = entries_of(arcs_of(stored.table("edges"), stored.table("mentions")), members)
    wanted = where(members, lambda table: values(table["part"]) >= 0).collect()["id"]
    entries = packed(where(found, lambda table: pc.is_in(table["id"], wanted)).collect()["entries"], ENTRY).data
    entries = entries[entries["part"] >= 0]
    entries = entries[np.argsort(entries["part"], kind="stable")]
    return _with_entries(layout, parts, np.array([0, len(keys)]), Packed(np.array([0, len(entries)]), entries))


def _assigned(keys: np.ndarray, table: pa.Table) -> pa.Table:
    own = hash_strings(table["mention_id"])
    places = pc.index_in(own, pa.array(keys)).fill_null(-1)
    return pa.table([own, hash_strings(table["entity_id"]), places], schema=MEMBERS)


def _rows(layout: Layout, schema: pa.Schema, table: pa.Table) -> pa.Table:
    """An entity looks for partners again if the neighbours that it shares with others have changed."""
    old, row_starts = read_parts(table, len(layout))
    new = _with_entries(layout, old, row_starts, packed(table["entries"], ENTRY))
    changed = _digests(layout, old, row_starts) != _digests(layout, new, row_starts)
    columns = part_columns(new, row_starts) | {"terms": terms_of(layout, new, row_starts)}
    return with_columns(table, schema, **columns, pending=values(table["pending"]) | changed)


def _with_entries(layout: Layout, parts: Parts, row_starts: np.ndarray, entries: Packed) -> Parts:
    """Replace the parts' edge bags. A bag's count includes tokens that did not fit, so it stays the degree."""
    first, bags = layout.find(EDGE_FIELDS[0]), parts.bags.copy()
    own = slice(first, first + len(EDGE_FIELDS))
    fields = first + entries.data["field"]
    homes = (np.repeat(row_starts[:-1], np.diff(entries.starts)) + entries.data["part"]) * len(layout) + fields
    fits = places_in_runs(homes) < layout.summary_limits()[fields]
    for name, counted in (("count", entries.data["mentions"]), ("length", fits)):
        bags[name][:, own] = np.bincount(homes, counted, bags.size).reshape(bags.shape)[:, own]
    added = np.empty(np.count_nonzero(fits), TOKEN)
    added["id"], added["weight"] = entries.data["id"][fits], entries.data["weight"][fits]
    is_own = np.zeros(bags.shape, bool)
    is_own[:, own] = True
    lengths = bags["length"] * (np.arange(len(layout)) > 0)
    tokens, is_added = np.empty(lengths.sum(), TOKEN), np.repeat(is_own.ravel(), lengths.ravel())
    tokens[is_added], tokens[~is_added] = added, parts.tokens[~np.repeat(is_own.ravel(), np.diff(parts.token_starts))]
    return indexed(bags, tokens, parts.names, parts.words, parts.values)


def _digests(layout: Layout, parts: Parts, row_starts: np.ndarray) -> np.ndarray:
    """For each entity, a checksum of the neighbours that it shares with another entity."""
    ids = parts.tokens["id"].astype(np.int64)
    totals = offsets(ids * (ids & 1))
    bags = np.arange(len(parts.bags)) * len(layout) + layout.find(EDGE_FIELDS[BY_ENTITY])
    return np.add.reduceat(totals[parts.token_starts[bags + 1]] - totals[parts.token_starts[bags]], row_starts[:-1])
