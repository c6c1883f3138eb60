"""The arguments that are tables, graphs or folders of documents, each read as its role asks."""

import logging
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from coref_spark.api.arguments import Columns, is_path
from coref_spark.api.frames import as_dataset, table_of
from coref_spark.columns.column import Column, Mentions
from coref_spark.columns.mentions import read_mentions
from coref_spark.columns.sides import Side
from coref_spark.constraints.pairs import Constraints, read_constraints
from coref_spark.engines.dataset import Engine
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.extraction.files import holds_documents
from coref_spark.graphs.graph import Dialect, Graph
from coref_spark.graphs.reading import (
    RawGraph,
    across_chunks,
    is_graph,
    open_graph,
    open_nodes,
    read_edges,
    understand_graph,
    with_standard_columns,
)
from coref_spark.graphs.storing import following, without_stand_ins
from coref_spark.linking.batches import id_headers, update_batch
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings import Settings
from coref_spark.settings.input import InputSettings
from coref_spark.settings.loading import nearest
from coref_spark.store.folder import Location
from coref_spark.tables.provenance import Traced
from coref_spark.tables.recasting import alike
from coref_spark.updating.removals import Removals, read_removals
from coref_spark.uris import shown
from coref_spark.workflows.documents import Documents, read_documents

log = logging.getLogger(__name__)
NO_EDGES = pa.table({"source": [], "target": []})


@dataclass
class Inputs:
    """Reads the tables of one call, and keeps what it finds beside their mentions."""

    engine: Engine
    settings: Settings
    """They gain the kinds of a graph's attributes, and the revision of a model that finds names."""
    columns: Columns = None
    """A table may lack a header that a run or a model remembers, but none of these, which came with it."""
    paths: list[str] = field(default_factory=list)
    graph: Graph | None = None
    documents: Documents | None = None

    def opened(self, given: Any, argument: str) -> Any:
        """As `table_of`, but the mentions may be a NetworkX graph, which stays as it is."""
        if argument == "mentions" and not is_path(given) and is_graph(given):
            return given
        if isinstance(table := table_of(given, argument), str):
            self.paths.append(table)
        return table

    def source(self, table: Any, argument: str) -> Any:
        """An opened table as a path, a dataset, or the open table of some documents' mentions."""
        if table is None or (not isinstance(table, str) and is_graph(table)):
            raise InputError(f"{argument} is {'None' if table is None else 'a graph'}. Give a path or a DataFrame.")
        return table if isinstance(table, str | Traced) else as_dataset(self.engine, table)

    def constraints(self, given: Any) -> Constraints:
        table = self.opened(given, "constraints")
        return read_constraints(self.engine, None if _is_nothing(table) else self.source(table, "constraints"))

    def removals(self, given: Any, stored: StoredRun) -> Removals | None:
        table, linkage = self.opened(given, "remove"), Linkage.of(stored.run.manifest)
        source = None if _is_nothing(table) else self.source(table, "remove")
        headers = [*id_headers(linkage).values()] if linkage else []
        return read_removals(self.engine, source, self.settings.input, headers)

    def check_right(self, table: Any) -> None:
        if holds_documents(table, self.settings):
            raise InputError(
                f"{shown(table)}: holds documents, and the right side of a link is a table. Give them as LEFT."
            )

    def extracted(self, table: Any, out: str, overwrite: bool, stored: StoredRun | None = None) -> Any:
        """Documents as the open table of their named entities, and any other input as it is."""
        if not is_graph(table) and holds_documents(table, self.settings):
            self.documents = read_documents(self.engine, [table], self.settings, out, overwrite, stored)
            table, self.settings = self.documents.mentions, self.documents.settings
        elif not stored:  # only a run of documents keeps these settings, and the revision marks it
            self.settings = replace(self.settings, extract=replace(self.settings.extract, revision=""))
        return table

    def mentions(self, table: Any, known: tuple[Column, ...] = (), labels: bool = False) -> Mentions:
        read = read_mentions(self.engine, self.source(table, "mentions"), self.settings.input, known, labels)
        for name, header in ({} if self.documents else self.columns or {}).items():
            if read.count and name not in (*read.rows.schema.names, "entity_id"):
                raise InputError(
                    f'{read.origin}: no column "{header}", which --column {name}={header} names. '
                    f'The nearest is "{nearest(header, read.rows.schema.names)}".'
                )
        return read

    def with_edges(self, table: Any, edges: Any, known: tuple[Column, ...]) -> Mentions:
        """The mentions of a graph, or of a table that may come with edges."""
        if table is None or (edges is None and not is_graph(table)):
            return self.mentions(table, known)
        return self._nodes(table, edges, known)

    def batch(self, table: Any, edges: Any, stored: StoredRun, side: Side | None) -> Mentions | None:
        """Of an update. Nodes are read as the run's own were, and more rows of a linked table as that table was."""
        earlier, linkage = Graph.stored(self.engine, stored.run), Linkage.of(stored.run.manifest)
        if _is_empty_file(table):  # many tools write no header when there are no rows
            log.warning("%s is an empty file, so no mention is added.", shown(table))
            table = None
        if not _is_nothing(table) and not linkage and (earlier or is_graph(table)):
            nodes = self._nodes(table, edges, stored.model.columns, earlier.dialect if earlier else None)
            if self.graph and self.graph.dialect.is_graphml:
                return without_stand_ins(nodes, self.graph, stored.table("assignments"))
            return nodes
        self.graph = None if _is_nothing(edges) else self._edges(edges)
        if _is_nothing(table):
            return None
        if linkage:
            return update_batch(stored, linkage, self.source(table, "mentions"), side, self.settings.input)
        return self.mentions(table, stored.model.columns)

    def _edges(self, edges: Any) -> Graph:
        return Graph(read_edges(self.engine, self.source(NO_EDGES if _is_nothing(edges) else edges, "edges")))

    def _nodes(self, table: Any, edges: Any, known: tuple[Column, ...], earlier: Dialect | None = None) -> Mentions:
        given, settings = self._edges(edges), self.settings
        if isinstance(table, Traced):
            opened = RawGraph(table, given)
        elif not is_graph(table):
            opened = RawGraph(open_nodes(self.engine, self.source(table, "mentions"), settings.input), given)
        else:
            opened = open_graph(self.engine, table, settings.input)
            if not _is_nothing(edges):
                own, more = alike(opened.graph.edges, following(opened.graph, given))
                opened = opened._replace(graph=replace(opened.graph, edges=own.union(more)))
        mentions, self.graph, reading = understand_graph(opened, settings.input, known, earlier)
        features = settings.features if earlier else across_chunks(settings.features, self.graph.dialect)
        self.settings = replace(settings, input=reading, features=features)
        return mentions


def as_mentions(nodes: pa.Table, settings: InputSettings, dialect: Dialect) -> pa.Table:
    """Add the standard columns that a graph's nodes are given, keeping the order of the rows."""
    engine = LocalEngine(1)
    rows = with_standard_columns(open_nodes(engine, engine.distribute(nodes), settings), dialect)
    return rows.rows.select(*rows.names).collect()


def _is_empty_file(table: Any) -> bool:
    with suppress(OSError):  # reading says what is wrong with the path
        return isinstance(table, str) and Location.at(table).size() == 0
    return False


def _is_nothing(table: Any) -> bool:
    """A DataFrame that was built from an empty list has no columns either."""
    return table is None or (isinstance(table, pa.Table) and not table.num_columns)
