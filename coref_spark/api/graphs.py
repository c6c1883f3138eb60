"""The input of `resolve` and of `update`, which may be a graph, or a table with edges."""

from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa

from coref_spark.api.arguments import Columns, is_path
from coref_spark.api.tables import batch_in, is_empty_file, is_nothing, mentions_in, source_of, table_of
from coref_spark.columns.column import Column
from coref_spark.columns.sides import Side
from coref_spark.engines.dataset import Engine
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.graphs.batches import following
from coref_spark.graphs.graph import Dialect, Graph
from coref_spark.graphs.nodes import across_chunks, with_standard_columns
from coref_spark.graphs.reading import RawGraph, is_graph, open_graph, open_nodes, read_edges, understand_graph
from coref_spark.graphs.storing import without_stand_ins
from coref_spark.linking.batches import update_batch
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings import Settings
from coref_spark.settings.input import InputSettings
from coref_spark.tables.provenance import Traced
from coref_spark.tables.recasting import alike

NO_EDGES = pa.table({"source": [], "target": []})


class Input(NamedTuple):
    mentions: Any
    graph: Graph | None
    settings: Settings
    """Includes the kinds that a graph's attributes were given."""


def input_of(source: Any) -> Any:
    """As `table_of`, but a NetworkX graph stays as it is."""
    return source if not is_path(source) and is_graph(source) else table_of(source, "mentions")


def input_in(
    engine: Engine, table: Any, edges: Any, settings: Settings, known: tuple[Column, ...], columns: Columns
) -> Input:
    if table is None or (edges is None and not is_graph(table)):
        return Input(mentions_in(engine, table, settings, known, columns), None, settings)
    return _understood(_opened(engine, table, edges, settings), settings, known)


def update_in(
    engine: Engine,
    table: Any,
    edges: Any,
    settings: Settings,
    stored: StoredRun,
    columns: Columns,
    side: Side | None = None,
) -> Input:
    """A table of nodes is read as the run's own nodes were, and more rows of a linked table as that table was."""
    earlier, known = Graph.stored(engine, stored.run), stored.model.columns
    has_no_rows = is_empty_file(table) or is_nothing(table)
    if (linkage := Linkage.of(stored.run.manifest)) and not has_no_rows:
        graph = _graph_of(engine, edges)
        source = table if isinstance(table, Traced) else source_of(engine, table, "mentions")
        stored = replace(stored, engine=engine)
        return Input(update_batch(stored, linkage, source, side, settings.input), graph, settings)
    if has_no_rows or not (earlier or is_graph(table)):
        graph = _graph_of(engine, edges)
        return Input(batch_in(engine, table, settings, known, columns), graph, settings)
    read = _understood(_opened(engine, table, edges, settings), settings, known, earlier.dialect if earlier else None)
    if read.graph and read.graph.dialect.is_graphml:
        ids = engine.read_parquet(stored.run.table("assignments"))
        return read._replace(mentions=without_stand_ins(read.mentions, read.graph, ids))
    return read


def as_mentions(nodes: pa.Table, settings: InputSettings, dialect: Dialect) -> pa.Table:
    """Add the standard columns that a graph's nodes are given, keeping the order of the rows."""
    engine = LocalEngine(1)
    rows = with_standard_columns(open_nodes(engine, engine.distribute(nodes), settings), dialect)
    return rows.rows.select(*rows.names).collect()


def _opened(engine: Engine, table: Any, edges: Any, settings: Settings) -> RawGraph:
    given = read_edges(engine, source_of(engine, NO_EDGES if is_nothing(edges) else edges, "edges"))
    if not is_graph(table):
        if not isinstance(table, Traced):
            table = open_nodes(engine, source_of(engine, table, "mentions"), settings.input)
        return RawGraph(table, Graph(given))
    opened = open_graph(engine, table, settings.input)
    if is_nothing(edges):
        return opened
    own, more = alike(opened.graph.edges, following(opened.graph, Graph(given)))
    return opened._replace(graph=replace(opened.graph, edges=own.union(more)))


def _understood(
    opened: RawGraph, settings: Settings, known: tuple[Column, ...], earlier: Dialect | None = None
) -> Input:
    mentions, graph, reading = understand_graph(opened, settings.input, known, earlier)
    features = settings.features if earlier else across_chunks(settings.features, graph.dialect)
    return Input(mentions, graph, replace(settings, input=reading, features=features))


def _graph_of(engine: Engine, edges: Any) -> Graph | None:
    return None if is_nothing(edges) else Graph(read_edges(engine, source_of(engine, edges, "edges")))
