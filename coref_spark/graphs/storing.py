"""A graph's tables in a run, and how an update amends them."""

import logging
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from coref_spark.engines.dataset import Dataset
from coref_spark.evidence.columns import Mentions
from coref_spark.evidence.mention_ids import content_hashes
from coref_spark.graphs.edges import attach, pair_keys, relation_column, warn_of_loose
from coref_spark.graphs.graph import ENDS, Graph
from coref_spark.graphs.joins import hashed, where
from coref_spark.tables.keyed import KeyOf, alike, distinct, keys_of, picked

log = logging.getLogger(__name__)


def write_graph(
    graph: Graph | None, mentions: Dataset, table: Callable[[str], str]
) -> tuple[dict[str, Any], Dataset | None]:
    """Write `edges` and any companions, and return entries for the manifest, and the edges as written."""
    if graph is None:
        return {}, None
    edges, loose = attach(graph.edges, mentions)
    for name, rows in graph.companions.items():
        rows.write(table(name))
    edges = edges.write(table("edges"))
    counts = {"edges": edges.count(), "loose_edges": warn_of_loose(loose)}
    return {"graph": counts | {"dialect": asdict(graph.dialect)}}, edges


def amended(earlier: Graph | None, batch: Graph | None, mentions: Dataset, removed: Dataset | None) -> Graph | None:
    """The graph among these `mentions` after an update. The edges of the nodes whose keys are `removed` go with them.

    A batch's edges replace the stored ones with the same ends and relation, so that sending one twice changes nothing.
    """
    if not (graph := earlier or batch):
        return None
    edges = attach(graph.edges, mentions)[0].cache()
    if earlier and batch:
        edges, new = alike(edges, attach(batch.edges, mentions)[0].cache())
        edges = _replaced(edges, new, partial(pair_keys, graph.dialect.directed, relation_column(edges.schema)))
        graph = replace(
            graph,
            dialect=replace(graph.dialect, roles=batch.dialect.roles | graph.dialect.roles),
            companions=_companions(earlier.companions, batch.companions),
        )
    return replace(graph, edges=_without_ends(edges.cache(), removed) if removed else edges.cache())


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


def _lacking(edges: Dataset, others: Dataset) -> Dataset:
    return picked(edges, distinct(keys_of(others, content_hashes)), "anti", content_hashes).select(*ENDS)


def _replaced(earlier: Dataset, later: Dataset, key_of: KeyOf) -> Dataset:
    return picked(earlier, distinct(keys_of(later, key_of)), "anti", key_of).union(later)


def _companions(earlier: dict[str, Dataset], later: dict[str, Dataset]) -> dict[str, Dataset]:
    """Each index numbers its communities afresh, so those of two cannot be mixed."""
    both = (earlier.keys() & later.keys()) - {"communities"}
    return earlier | later | {name: _replaced(*alike(earlier[name], later[name]), hashed("id")) for name in both}


def _without_ends(edges: Dataset, removed: Dataset) -> Dataset:
    kept = edges
    for end in ENDS:
        kept = picked(kept, removed, "anti", hashed(end))
    if lost := edges.count() - (kept := kept.cache()).count():
        log.warning("Edges that go with the removed nodes: %s.", f"{lost:,}")
    return kept
