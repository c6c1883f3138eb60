"""A graph in any of its forms, as mentions and edges."""

import re
import sys
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from coref_spark.columns.column import Column, Mentions
from coref_spark.columns.mentions import understood
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.graphs.edges import checked_edges, positioned
from coref_spark.graphs.graph import COMPANIONS, ENDS, LIGHTRAG_FILE, LIGHTRAG_SEPARATOR, Dialect, Graph
from coref_spark.graphs.nodes import find_roles, ignoring_bookkeeping, uses_separator, with_standard_columns
from coref_spark.settings.input import InputSettings
from coref_spark.store.folder import Location
from coref_spark.tables.files import File, list_files
from coref_spark.tables.headers import STANDARD
from coref_spark.tables.provenance import Traced, numbered
from coref_spark.tables.reading import Source, open_table

_GRAPHML = re.compile(r"\.graphml(\.gz|z)?$", re.IGNORECASE)
_PREFIXES = ("", "create_final_")
"""Releases before 2.0 start their file names with `create_final_`."""


class RawGraph(NamedTuple):
    """A graph whose node attributes have no kinds yet."""

    nodes: Traced
    graph: Graph
    ids_are_names: bool = False


def is_graph(source: Any) -> bool:
    """Whether it has edges of its own: a NetworkX graph, a GraphML file, or a folder of LightRAG's or GraphRAG's."""
    if isinstance(source, str):
        return bool(_graphml_file(source) or _graphrag_files(source))
    return "networkx" in sys.modules and isinstance(source, sys.modules["networkx"].Graph)


def open_graph(engine: Engine, source: Any, settings: InputSettings) -> RawGraph:
    """Open a source for which `is_graph` holds."""
    if isinstance(source, str) and (files := _graphrag_files(source)):
        return _open_graphrag(engine, files, settings)
    from coref_spark.graphs.graphml import from_networkx, read_graphml  # NetworkX is slow to import

    file = _graphml_file(source) if isinstance(source, str) else None
    tables, origin = (read_graphml(file, settings), file.label) if file else (from_networkx(source), "the graph")
    nodes = open_nodes(engine, engine.distribute(numbered(tables.nodes)), settings, origin)
    edges = read_edges(engine, engine.distribute(numbered(tables.edges)), origin)
    return RawGraph(nodes, Graph(edges, tables.dialect), tables.ids_are_names)


def open_nodes(engine: Engine, table: Source, settings: InputSettings, origin: str = "the DataFrame") -> Traced:
    return open_table(engine, table, settings, optional=STANDARD, origin=origin)


def read_edges(engine: Engine, table: Source, origin: str = "the edges") -> Dataset:
    return checked_edges(open_table(engine, table, InputSettings(), ENDS, origin=origin))


def understand_graph(
    opened: RawGraph, settings: InputSettings, known: tuple[Column, ...] = (), earlier: Dialect | None = None
) -> tuple[Mentions, Graph, InputSettings]:
    """The mentions, the graph and the settings that applied. An update's batch follows the `earlier` dialect."""
    nodes, graph = Traced(opened.nodes.rows.cache(), opened.nodes.provenance), opened.graph
    claimed = {*settings.kinds, *(column.name for column in known if column.kind != "ignored")}
    roles = find_roles(nodes.names, claimed - {*(earlier.roles.values() if earlier else ())})
    if opened.ids_are_names and "name" not in (*nodes.names, *roles):
        roles["name"] = "mention_id"
    if "doc_id" in roles and "text_units" in graph.companions and "document" not in nodes.names:
        roles["document"] = ""
    separator = graph.dialect.separator or LIGHTRAG_SEPARATOR * uses_separator(nodes.rows, roles)
    graph = replace(graph, dialect=replace(graph.dialect, roles=roles, separator=separator))
    settings = ignoring_bookkeeping(settings, nodes.names, graph.dialect)
    nodes = with_standard_columns(nodes, graph.dialect, graph.companions.get("text_units"))
    return understood(nodes, settings, known, labels=False), graph, settings


def _open_graphrag(engine: Engine, files: dict[str, str], settings: InputSettings) -> RawGraph:
    nodes = open_nodes(engine, files["entities"], settings)
    edges = open_table(engine, files["relationships"], InputSettings(), ENDS)
    others = {name: open_table(engine, files[name], InputSettings(), ["id"]) for name in COMPANIONS if name in files}
    types = {
        f"{name} {column}": str(kind)
        for name, table in {"entities": nodes, "relationships": edges, **others}.items()
        for column, kind in table.provenance.types.items()
    }
    companions = {name: positioned(table, ["id"]) for name, table in others.items()}
    return RawGraph(nodes, Graph(checked_edges(edges), Dialect("graphrag", directed=False, types=types), companions))


def _graphml_file(source: str) -> File | None:
    if _GRAPHML.search(source.partition("?")[0]) and len(files := list_files(source)) == 1:
        return files[0]
    with suppress(OSError):  # reading it as a table says what is wrong with the path
        if (within := Location.at(source) / LIGHTRAG_FILE).is_file():
            return list_files(within.uri)[0]
    return None


def _graphrag_files(source: str) -> dict[str, str]:
    """The URI of each table, if `source` is such a folder or the project folder above it."""
    with suppress(OSError):  # reading it as a table says what is wrong with the path
        for folder in (Location.at(source), Location.at(source) / "output"):
            for prefix in _PREFIXES:
                files = {name: folder / f"{prefix}{name}.parquet" for name in ("entities", "relationships")}
                if all(file.exists() for file in files.values()):
                    files |= {name: folder / f"{prefix}{name}.parquet" for name in COMPANIONS}
                    return {name: file.uri for name, file in files.items() if file.exists()}
    return {}
