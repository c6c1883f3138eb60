"""A graph in any of its forms, as mentions and edges. Nodes keep their attributes, and gain standard columns."""

import re
import sys
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Column, Mentions
from coref_spark.columns.mentions import understood
from coref_spark.engines.dataset import Dataset, Engine, any_row, where, with_column
from coref_spark.graphs.edges import checked_edges, positioned
from coref_spark.graphs.graph import COMPANIONS, ENDS, LIGHTRAG_FILE, LIGHTRAG_SEPARATOR, Dialect, Graph
from coref_spark.kernels.buffers import whole
from coref_spark.settings.input import InputSettings
from coref_spark.settings.method import FeatureSettings
from coref_spark.store.folder import Location
from coref_spark.tables.files import File, list_files
from coref_spark.tables.headers import STANDARD, plain
from coref_spark.tables.keyed import looked_up
from coref_spark.tables.portable import TEXT, as_text, is_list
from coref_spark.tables.provenance import Traced, numbered
from coref_spark.tables.reading import Source, open_table

_GRAPHML = re.compile(r"\.graphml(\.gz|z)?$", re.IGNORECASE)
_PREFIXES = ("", "create_final_")
"""Releases before 2.0 start their file names with `create_final_`."""
ROLES = {
    "mention_id": ("id", "node_id"),
    "name": ("title", "entity_name", "label"),
    "entity_type": ("type",),
    "context": ("description",),
    "doc_id": ("source_id", "text_unit_ids", "chunk_ids"),
}
"""The attributes that a standard column is made from where the nodes lack it, the likeliest first."""
BOOKKEEPING = (
    "degree", "in_degree", "out_degree", "weighted_degree", "frequency", "pagerank", "betweenness", "community",
    "modularity_class", "human_readable_id", "created_at", "updated_at", "file_path", "truncate", "graph_embedding",
)  # fmt: skip
DRAWING = ("x", "y", "z", "r", "g", "b", "size", "color", "shape_type", "level", "rank", "cluster", "clusters")
"""These are bookkeeping only in a graph file. In a table such headers may mean anything."""
_BY_DOCUMENT = ("same_document", "names_around")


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


def find_roles(names: Collection[str], claimed: Collection[str]) -> dict[str, str]:
    """`claimed` are the attributes that the user or a model has another use for."""
    free = {plain(name): name for name in names if plain(name) not in map(plain, claimed)}
    found = {role: [free[plain(one)] for one in headers if plain(one) in free] for role, headers in ROLES.items()}
    return {role: headers[0] for role, headers in found.items() if headers and role not in names}


def uses_separator(nodes: Dataset, roles: dict[str, str]) -> bool:
    def has_separator(table: pa.Table) -> pa.ChunkedArray:
        return pc.match_substring(as_text(table[0]), LIGHTRAG_SEPARATOR)

    return any(any_row(where(nodes.select(roles[one]), has_separator)) for one in ("context", "doc_id") if one in roles)


def with_standard_columns(nodes: Traced, dialect: Dialect, text_units: Dataset | None = None) -> Traced:
    rows, roles = nodes.rows, dialect.roles
    for role, attribute in roles.items():
        if attribute in nodes.names and role not in nodes.names:
            rows = with_column(rows, role, TEXT, partial(_cells, role, attribute))
    if "document" in roles and "doc_id" in rows.schema.names and text_units:
        rows = looked_up(rows, "doc_id", text_units, "id", {"document": "text"})
    return replace(nodes, rows=rows)


def ignoring_bookkeeping(settings: InputSettings, names: Collection[str], dialect: Dialect) -> InputSettings:
    """Ignore bookkeeping, and attributes that a standard column was made from, unless the user gave them a kind."""
    idle = {*map(plain, [*BOOKKEEPING, *dialect.roles.values(), *(DRAWING if dialect.format != "table" else ())])}
    idle -= {*map(plain, settings.kinds), plain("mention_id")}
    return replace(settings, kinds={name: "ignored" for name in sorted(names) if plain(name) in idle} | settings.kinds)


def across_chunks(features: FeatureSettings, dialect: Dialect) -> FeatureSettings:
    """An extractor names a thing once in a chunk, so coming from two chunks must not part duplicates.

    Families of evidence that the user chose stay as they are.
    """
    if "doc_id" not in dialect.roles or features.evidence != FeatureSettings().evidence:
        return features
    return replace(features, evidence=tuple(one for one in features.evidence if one not in _BY_DOCUMENT))


def _cells(role: str, attribute: str, table: pa.Table) -> pa.Array:
    """A mention has one document, so a node that was found in several chunks has the first."""
    cells = whole(table[attribute])
    if role != "doc_id":
        return pc.replace_substring(as_text(cells), LIGHTRAG_SEPARATOR, "\n") if role == "context" else as_text(cells)
    if is_list(cells.type):
        return pc.binary_join(pc.list_slice(cells, 0, 1).cast(pa.list_(TEXT)), pa.scalar("", TEXT))
    return pc.replace_substring_regex(as_text(cells), rf"""(?s)^\[['"]?|['"]?({LIGHTRAG_SEPARATOR}.*|,.*|\])$""", "")
