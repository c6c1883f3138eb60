"""The bags that edges give to each part of the forest, with neighbours counted by the entities that there are now.

A neighbour gives one token for its entity and one for its name. Without the second, two pairs could each wait for the
other to merge. An edge between two parts is a token that only they hold.
"""

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, renamed
from coref_spark.evidence.fields import EDGE_FIELDS
from coref_spark.evidence.names.parsing import parse_names
from coref_spark.graphs.alias_edges import says_same
from coref_spark.graphs.graph import ENDS
from coref_spark.graphs.joins import internal, looked_up
from coref_spark.graphs.pooling import text_of
from coref_spark.kernels.buffers import Packed, binaries, packed, run_starts, values
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.subtrees import NODE

ENTRY = np.dtype([("part", "<i4"), ("field", "<i4"), ("id", "<i4"), ("weight", "<f4"), ("mentions", "<i4")])
"""A token of the row's `part`, in one of EDGE_FIELDS. Its lowest bit is set if another entity holds it too."""
BY_ENTITY, BY_NAME, LINKED, SAME_AS = range(len(EDGE_FIELDS))
SAME_AS_COPIES = 4
"""An edge that names an alias is several tokens, so that the search for neighbours is sure to follow it."""
_ARCS = pa.schema([("key", pa.int64()), ("other", pa.int64()), ("name", pa.int64()), ("same", pa.bool_())])
MEMBERS = pa.schema([(name, pa.int64()) for name in ("key", "id", "part")])
"""Each mention's entity, and the number of its part there."""
_TOKENS = pa.schema([(name, pa.int64()) for name in ("token", "id", "part", "key", "field")])
_WEIGHTED = pa.schema([("id", pa.int64()), ("entry", pa.large_binary())])
_ENTRIES = pa.schema([("id", pa.int64()), ("entries", pa.large_binary())])
_NAMES = tuple(internal(f"{end} name") for end in ENDS)


def arcs_of(edges: Dataset, mentions: Dataset) -> Dataset:
    """Each edge both ways: the keys of its ends, the `name` of the `other`, and whether they are the `same`."""
    for end, name in zip(ENDS, _NAMES, strict=True):
        edges = looked_up(edges, end, mentions, "mention_id", {name: "name"})
    return edges.map(_arcs, _ARCS).cache()


def members_of(forest: Dataset) -> Dataset:
    return forest.select("id", "nodes").map(_members, MEMBERS).cache()


def entries_of(arcs: Dataset, members: Dataset) -> Dataset:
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


def _members(table: pa.Table) -> pa.Table:
    """Nodes are in preorder, so a leaf belongs to the last part that began."""
    starts, nodes = packed(table["nodes"], NODE)
    rows, begun = np.repeat(np.arange(len(table)), np.diff(starts)), np.cumsum(nodes["is_part"])
    parts = begun - 1 - (begun - nodes["is_part"])[starts[:-1]][rows]
    leaves = nodes["span"] == 1
    return pa.table([nodes["key"][leaves], values(table["id"])[rows[leaves]], parts[leaves]], schema=MEMBERS)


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
