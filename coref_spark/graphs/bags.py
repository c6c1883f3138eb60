"""Edges as evidence: the bags that they give to each part, rebuilt between rounds for the entities as they then are.

A neighbour gives one token for its entity and one for its name. Without the second, two pairs could each wait for the
other to merge. An edge between two parts is a token that only they hold.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.calibration.default import load_default
from coref_spark.engines.dataset import Dataset, renamed, where, with_columns
from coref_spark.evidence.fields import EDGE_FIELDS, Layout
from coref_spark.evidence.names.parsing import parse_names
from coref_spark.graphs.alias_edges import says_same
from coref_spark.graphs.cells import internal, text_of
from coref_spark.graphs.graph import ENDS
from coref_spark.kernels.buffers import Packed, binaries, packed, places_in_runs, run_starts, values
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.parts import TOKEN, Parts, indexed, offsets, part_columns, read_parts
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.loop import EdgeBags
from coref_spark.rounds.rows import terms_of
from coref_spark.rounds.stored import StoredRun
from coref_spark.sampler.job import Job
from coref_spark.scoring.weights import EDGES
from coref_spark.settings import Settings
from coref_spark.tables.keyed import looked_up

ENTRY = np.dtype([("part", "<i4"), ("field", "<i4"), ("id", "<i4"), ("weight", "<f4"), ("mentions", "<i4")])
"""A token of the row's `part`, in one of EDGE_FIELDS. Its lowest bit is set if another entity holds it too."""
BY_ENTITY, BY_NAME, LINKED, SAME_AS = range(len(EDGE_FIELDS))
SAME_AS_COPIES = 4
"""An edge that names an alias is several tokens, so that the search for neighbours is sure to follow it."""
_ARCS = pa.schema([("key", pa.int64()), ("other", pa.int64()), ("name", pa.int64()), ("same", pa.bool_())])
PARTS_OF = pa.schema([(name, pa.int64()) for name in ("key", "id", "part")])
"""Each mention's entity, and the number of its part there."""
_TOKENS = pa.schema([(name, pa.int64()) for name in ("token", "id", "part", "key", "field")])
_WEIGHTED = pa.schema([("id", pa.int64()), ("entry", pa.large_binary())])
_ENTRIES = pa.schema([("id", pa.int64()), ("entries", pa.large_binary())])
_NAMES = tuple(internal(f"{end} name") for end in ENDS)


def members_and_parts(table: pa.Table) -> pa.Table:
    """Of a table of subtrees. Nodes are in preorder, so a leaf belongs to the last part that began."""
    starts, nodes = packed(table["nodes"], NODE)
    rows, begun = np.repeat(np.arange(len(table)), np.diff(starts)), np.cumsum(nodes["is_part"])
    parts = begun - 1 - (begun - nodes["is_part"])[starts[:-1]][rows]
    leaves = nodes["span"] == 1
    return pa.table([nodes["key"][leaves], values(table["id"])[rows[leaves]], parts[leaves]], schema=PARTS_OF)


def edge_bags(layout: Layout, edges: Dataset | None, mentions: Dataset) -> EdgeBags | None:
    """Gives some subtrees new bags, by the entities that they and the `others` are."""
    if edges is None or not layout.settings.edges:
        return None
    arcs = _arcs_of(edges, mentions)

    def rebuilt(rows: Dataset, others: Dataset | None) -> Dataset:
        rows = rows.cache()
        forest = rows.select("id", "nodes").union(*([others.select("id", "nodes")] if others else []))
        entries = _entries_of(arcs, forest.map(members_and_parts, PARTS_OF).cache())
        return rows.join(entries, "id").map(partial(_rows, layout, rows.schema), rows.schema).cache()

    return rebuilt


def with_stored_edges(stored: StoredRun, assignments: Dataset, parts: Parts, keys: np.ndarray) -> Parts:
    """The parts of the mentions with these keys, with the bags that edges give them among these entities."""
    layout = stored.job().layout
    if not layout.settings.edges or not len(keys):
        return parts
    members = assignments.map(partial(_assigned, keys), PARTS_OF).cache()
    found = _entries_of(_arcs_of(stored.table("edges"), stored.table("mentions")), members)
    wanted = where(members, lambda table: values(table["part"]) >= 0).collect()["id"]
    entries = packed(where(found, lambda table: pc.is_in(table["id"], wanted)).collect()["entries"], ENTRY).data
    entries = entries[entries["part"] >= 0]
    entries = entries[np.argsort(entries["part"], kind="stable")]
    return _with_entries(layout, parts, np.array([0, len(keys)]), Packed(np.array([0, len(entries)]), entries))


def with_edges(settings: Settings, has_edges: bool) -> Settings:
    """With `features.edges` settled for an input. Without edges it stays open, since an update may bring some."""
    wanted = settings.features.edges is not False
    return replace(settings, features=replace(settings.features, edges=wanted and (has_edges or None)))


def with_edge_weights(job: Job) -> Job:
    """They are fitted with the default model, and add to any model's."""
    if not job.layout.settings.edges:
        return job
    return replace(job, weights=job.weights | {EDGES: load_default(job.settings.model.defaults).pooled[EDGES]})


def _arcs_of(edges: Dataset, mentions: Dataset) -> Dataset:
    """Each edge both ways: the keys of its ends, the `name` of the `other`, and whether they are the `same`."""
    for end, name in zip(ENDS, _NAMES, strict=True):
        edges = looked_up(edges, end, mentions, "mention_id", {name: "name"})
    return edges.map(_arcs, _ARCS).cache()


def _entries_of(arcs: Dataset, members: Dataset) -> Dataset:
    """For the `id` of each entity that has edges, its ENTRY records. A part's bag is the sum of its mentions'."""
    others = renamed(members, ["other", "other_id", "other_part"]).cache()
    tokens = arcs.join(members, "key", "inner").join(others, "other", "inner").map(_tokens, _TOKENS)
    return tokens.map_groups("token", _weighted, _WEIGHTED).map_groups("id", _gathered, _ENTRIES).cache()


def _arcs(table: pa.Table) -> pa.Table:
    keys, same = [hash_strings(table[end]) for end in ENDS], says_same(table, *table.select(_NAMES).columns)
    parsed = [parse_names(text_of(name, table)).names for name in _NAMES]
    names = [np.where(one["words"] > 0, one["block"], key) for one, key in zip(parsed, keys, strict=True)]
    both = [np.concatenate(pair) for pair in (keys, keys[::-1], names[::-1], (same, same))]
    return pa.table(both, schema=_ARCS).filter(both[0] != both[1])


def _tokens(table: pa.Table) -> pa.Table:
    """An entity is not its own neighbour, and nor is an alias."""
    keys, ends, same = (values(table[name]) for name in ("key", "other", "same"))
    ids, parts, others = (values(table[name]) for name in ("id", "part", "other_id"))
    here, there = hash_pairs(ids, parts), hash_pairs(others, values(table["other_part"]))
    link, is_neighbour = hash_pairs(np.minimum(keys, ends), np.maximum(keys, ends)), (ids != others) & ~same
    tokens = [(BY_ENTITY, others, is_neighbour), (BY_NAME, values(table["name"]), is_neighbour)]
    tokens.append((LINKED, link, (here != there) & ~same))
    tokens += [(SAME_AS, hash_pairs(link, copy), (here != there) & same) for copy in range(SAME_AS_COPIES)]
    return pa.concat_tables(
        pa.table([hash_pairs(token, field), ids, parts, keys, np.full(len(ids), field)], schema=_TOKENS).filter(wanted)
        for field, token, wanted in tokens
    )


def _weighted(table: pa.Table) -> pa.Table:
    """Two entities that share a neighbour gain 1 / log2 of how many have it, as in the index of Adamic and Adar."""
    tokens, ids, parts, keys, fields = (values(column) for column in table.columns)
    order = np.lexsort((keys, parts, ids, tokens))
    order = order[run_starts(hash_pairs(tokens, keys)[order])[:-1]]
    in_parts = run_starts(hash_pairs(hash_pairs(tokens, ids), parts)[order])
    order, mentions = order[in_parts[:-1]], np.diff(in_parts)
    tokens, ids, starts = tokens[order], ids[order], run_starts(tokens[order])
    is_first = np.zeros(len(order), np.int64)
    is_first[run_starts(hash_pairs(tokens, ids))[:-1]] = 1
    holders = np.repeat(np.add.reduceat(is_first, starts[:-1]), np.diff(starts))
    entries = np.empty(len(order), ENTRY)
    entries["part"], entries["field"], entries["id"] = parts[order], fields[order], tokens & ~1 | (holders > 1)
    entries["mentions"], entries["weight"] = mentions, mentions * np.log2(holders.clip(min=2)) ** -0.5
    return pa.table([ids, binaries(Packed(np.arange(len(order) + 1), entries))], schema=_WEIGHTED)


def _gathered(table: pa.Table) -> pa.Table:
    """In each bag, shared tokens come first, and then the heavier ones."""
    ids, entries = values(table["id"]), packed(table["entry"], ENTRY).data
    order = np.lexsort((entries["id"], -entries["weight"], ~entries["id"] & 1, entries["field"], entries["part"], ids))
    starts = run_starts(ids[order])
    return pa.table([ids[order[starts[:-1]]], binaries(Packed(starts, entries[order]))], schema=_ENTRIES)


def _assigned(keys: np.ndarray, table: pa.Table) -> pa.Table:
    own = hash_strings(table["mention_id"])
    places = pc.index_in(own, pa.array(keys)).fill_null(-1)
    return pa.table([own, hash_strings(table["entity_id"]), places], schema=PARTS_OF)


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
