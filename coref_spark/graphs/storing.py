"""A graph's tables in a run, and how an update amends them."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Mentions
from coref_spark.columns.mention_ids import content_hashes
from coref_spark.engines.dataset import Dataset, renamed, where, with_column, without
from coref_spark.graphs.cells import REPEAT, cell_hashes, text_of, with_repeats
from coref_spark.graphs.edges import (
    FOUND_ENDS,
    at_ends,
    attach,
    edge_keys,
    name_hashes,
    names_of,
    own_attributes,
    warn_of_loose,
)
from coref_spark.graphs.graph import DIRECTED, ENDS, POSITION, XML_ID, Graph
from coref_spark.graphs.references import CLAIM_ENDS, with_current_lists
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.tables.headers import column_like, plain
from coref_spark.tables.keyed import KEY, distinct, grouped, hashed, in_groups, keys_of, picked
from coref_spark.tables.provenance import placed_after
from coref_spark.tables.recasting import alike

log = logging.getLogger(__name__)


def write_graph(
    graph: Graph | None, mentions: Dataset, table: Callable[[str], str]
) -> tuple[dict[str, Any], Dataset | None]:
    """Write `edges` and any companions, and return entries for the manifest, and the edges as written."""
    if graph is None:
        return {}, None
    for name, rows in graph.companions.items():
        rows.write(table(name))
    edges = (graph.edges if graph.nodes else attach(graph.edges, mentions)).write(table("edges"))
    counts = {"edges": edges.count(), "loose_edges": warn_of_loose(edges, mentions)}
    return {"graph": counts | {"dialect": asdict(graph.dialect)}}, edges


def amended(earlier: Graph | None, batch: Graph | None, mentions: Dataset, removed: Dataset | None) -> Graph | None:
    """The graph among these `mentions` after an update. Nodes whose keys are `removed` take their edges along."""
    given = [graph for graph in (earlier, batch) if graph]
    if not given:
        return None
    gone = picked(earlier.nodes, removed, "inner").cache() if earlier and earlier.nodes and removed else None
    kept = [_among(graph, mentions, removed, gone) for graph in given]
    if lost := sum(before.edges.count() - after.edges.count() for before, after in zip(given, kept, strict=True)):
        log.warning("Edges that go with the removed nodes: %s.", f"{lost:,}")
    graph = reduce(_combined, kept)
    return replace(graph, companions=dict(_forgetting(graph, mentions, gone))) if gone else graph


def without_stand_ins(batch: Mentions, graph: Graph, stored: Dataset) -> Mentions:
    """Drop nodes without attributes that are stored already. NetworkX declares one for each end of an edge."""
    attributes = [name for name in batch.rows.schema.names if name not in ("mention_id", *graph.dialect.roles)]
    bare = where(batch.rows, lambda table: content_hashes(table.select(attributes)) == 0)
    rows = picked(batch.rows, keys_of(bare).join(keys_of(stored).cache(), "key", "inner").cache(), "anti").cache()
    return replace(batch, rows=rows, count=rows.count())


def ends_of_changes(before: Graph | None, after: Graph) -> Dataset:
    """The keys of the ends of the edges that only one of them has."""
    changed = after.edges.select(*ENDS)
    if before:
        changed = _lacking(before.edges, after.edges).union(_lacking(after.edges, before.edges)).cache()
    return distinct(keys_of(changed, hashed("source")).union(keys_of(changed, hashed("target"))))


def following(earlier: Graph, later: Graph) -> Dataset:
    """The later edges under the headers of the earlier, with positions after theirs."""
    headers = {plain(name): name for name in earlier.edges.schema.names if name not in later.edges.schema.names}
    edges = renamed(later.edges, [headers.pop(plain(name), name) for name in later.edges.schema.names])
    if later.dialect.is_graphml and later.dialect.directed != earlier.dialect.directed:
        edges = with_column(edges, DIRECTED, pa.bool_(), partial(_directions, later.dialect.directed))
    return placed_after(earlier.edges, edges, POSITION)


def _lacking(edges: Dataset, others: Dataset) -> Dataset:
    return picked(edges, distinct(keys_of(others, cell_hashes)), "anti", cell_hashes).select(*ENDS)


def _among(graph: Graph, mentions: Dataset, removed: Dataset | None, gone: Dataset | None) -> Graph:
    """An edge that may have been a removed node's, since it has its name at a loose end, goes too."""
    edges = graph.edges
    for end in ENDS:
        edges = picked(edges, removed, "anti", hashed(end)) if removed else edges
    edges = attach(edges, mentions, graph.nodes)
    if gone:
        names, found = names_of(gone), at_ends(edges, mentions, "mention_id", "mention_id")
        for end, column in zip(ENDS, FOUND_ENDS, strict=True):
            found = picked(found, names, "anti", partial(_loose_names, end, column))
        edges = without(found, *FOUND_ENDS).cache()
    return replace(graph, edges=edges, nodes=mentions)


def _loose_names(end: str, found: str, table: pa.Table) -> np.ndarray:
    return np.where(values(table[found].is_null()), name_hashes(end, table), 0)


def _forgetting(graph: Graph, mentions: Dataset, gone: Dataset) -> Iterator[tuple[str, Dataset]]:
    """The companions, without references to what has left the graph, or claims about the nodes that are `gone`."""
    for name, rows in graph.companions.items():
        rows = with_current_lists(rows, mentions, "mention_id", graph.edges)
        for column in {*CLAIM_ENDS} & {*rows.schema.names}:
            rows = picked(rows, names_of(gone), "anti", partial(name_hashes, column))
        yield name, rows.cache()


def _combined(earlier: Graph, batch: Graph) -> Graph:
    """Each index numbers its communities afresh, so those of two cannot be mixed."""
    old, new = earlier.dialect, batch.dialect
    dialect = replace(old, roles=new.roles | old.roles, spellings=new.spellings | old.spellings)
    dialect = replace(dialect, types=old.types | new.types)
    if new.checksum:
        dialect = replace(dialect, checksum=new.checksum, working_folder=new.working_folder)
    companions = earlier.companions | batch.companions
    for name in (earlier.companions.keys() & batch.companions.keys()) - {"communities"}:
        stored = earlier.companions[name]
        before, after = alike(stored, placed_after(stored, batch.companions[name], POSITION))
        companions[name] = picked(before, distinct(keys_of(after, hashed("id"))), "anti", hashed("id")).union(after)
    return Graph(_with_batch(earlier, batch), dialect, companions, earlier.nodes)


def _with_batch(earlier: Graph, batch: Graph) -> Dataset:
    """An edge amends one that has its ends and its `id` or, without one, its own attributes.

    Any other is added. Edges that are alike are paired in their order, so sending a batch twice changes nothing.
    """
    dialect, arriving = earlier.dialect, following(earlier, batch)
    shared = [name for name in arriving.schema.names if name in earlier.edges.schema.names]
    ids = None if dialect.is_extracted else column_like("id", shared)
    key_of = partial(_identities, dialect.directed, own_attributes(shared, dialect.is_extracted), ids)
    old, new = (with_repeats(edges, key_of, POSITION) for edges in alike(earlier.edges, arriving))
    given = [name for name in arriving.schema.names if name not in (POSITION, XML_ID)]
    both, schema = old.union(new), without(old, REPEAT).schema

    def amending(table: pa.Table) -> pa.Table:
        """Of each pair, the later edge gives the cells in the `given` columns, and the earlier the rest."""
        table, starts = in_groups(table, KEY, POSITION)
        cells = [table[name].take(starts[1:] - 1 if name in given else starts[:-1]) for name in schema.names]
        return pa.table(cells, schema=schema)

    return grouped(both, lambda table: hash_pairs(key_of(table), values(table[REPEAT])), amending, schema).cache()


def _directions(directed: bool, table: pa.Table) -> pa.ChunkedArray | np.ndarray:
    return table[DIRECTED].fill_null(directed) if DIRECTED in table.column_names else np.full(len(table), directed)


def _identities(directed: bool, own: Sequence[str], ids: str | None, table: pa.Table) -> np.ndarray:
    by_id = edge_keys(directed, [ids] if ids else [], table)
    return np.where(values(pc.equal(text_of(ids, table), "")), edge_keys(directed, own, table), by_id)
