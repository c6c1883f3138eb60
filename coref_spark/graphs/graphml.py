"""A GraphML file or a NetworkX graph as two tables. One process reads the whole of it."""

import hashlib
import logging
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring

import networkx as nx
import pyarrow as pa
from networkx.readwrite.graphml import GraphMLReader

from coref_spark.errors import InputError
from coref_spark.graphs.edges import own_attributes
from coref_spark.graphs.graph import DIRECTED, ENDS, LIGHTRAG_FILE, LIGHTRAG_SEPARATOR, XML_ID, Dialect, lightrag_stores
from coref_spark.settings.input import InputSettings
from coref_spark.store.folder import Location
from coref_spark.tables.files import File
from coref_spark.tables.headers import unused
from coref_spark.tables.portable import TEXT, mixed, spelled
from coref_spark.uris import absolute, shown

log = logging.getLogger(__name__)
Item = tuple[Sequence[Any], dict[str, Any]]
"""A node's id or an edge's ends, and its attributes."""
_LIGHTRAG_ID = "entity_id"
_NUMBERED = re.compile(r"n?\d+")
_SCOPES = ("graph", "node", "edge")


class Tables(NamedTuple):
    nodes: pa.Table
    edges: pa.Table
    dialect: Dialect
    ids_are_names: bool


class _Keys:
    """A file's declarations of attributes. NetworkX decodes the cells, since it knows the labels of yEd's drawings."""

    def __init__(self, root: Element) -> None:
        self.reader = GraphMLReader()
        self.keys: dict[str | None, dict[str, Any]] = {}
        self.types: dict[str, str] = {}
        self.defaults: dict[str, dict[str, Any]] = {scope: {} for scope in _SCOPES}
        for key in root.findall("{*}key"):
            name, kind = key.get("attr.name") or key.get("yfiles.type") or key.get("id"), key.get("attr.type", "string")
            self.keys[key.get("id")] = {"name": name, "type": self.reader.python_type[kind]}
            for scope in (scope for scope in _SCOPES if key.get("for", "all") in (scope, "all")):
                self.types[f"{scope} {name}"] = kind
                self.defaults[scope] |= self._decoded((key.get("id"), each) for each in key.findall("{*}default"))

    def attributes(self, scope: str, element: Element) -> dict[str, Any]:
        return self.defaults[scope] | self._decoded((data.get("key"), data) for data in element.findall("{*}data"))

    def _decoded(self, cells: Iterable[tuple[Any, Element]]) -> dict[str, Any]:
        """An empty element is an empty text, but it is no number."""
        holder, typed = Element("holder"), []
        for key, cell in cells:
            if key not in self.keys:
                raise ValueError(f'no key "{key}" is declared')
            data = SubElement(holder, f"{{{GraphMLReader.NS_GRAPHML}}}data", key=key)
            data.extend(cell)
            data.text = cell.text
            if self.keys[key]["type"] is not str:
                data.text = (cell.text or "").strip() or None
                typed.append(self.keys[key]["name"])
        decoded = self.reader.decode_data_elements(self.keys, holder)
        return {name: None if cell == "" and name in typed else cell for name, cell in decoded.items()}


def read_graphml(file: File, settings: InputSettings) -> Tables:
    """The elements as they stand. A NetworkX graph would invent missing ends, and fold repeated ids into one."""
    content = b"".join(file.blocks(settings))
    cure = "Write the file again, for instance with networkx.write_graphml."
    try:
        root = fromstring(content)
        keys, graphs = _Keys(root), root.findall("{*}graph")
        nodes: list[Item] = [([node.get("id")], keys.attributes("node", node)) for node in _all("node", root)]
        edges = [_edge(keys, graph, edge) for graph in _all("graph", root) for edge in graph.findall("{*}edge")]
        attributes = keys.attributes("graph", graphs[0]) if graphs else {}
    except (ParseError, nx.NetworkXError, ValueError, LookupError) as error:
        raise InputError(f"{file.label}: not valid GraphML ({str(error)[:200]}). {cure}") from None
    if not graphs:
        raise InputError(f"{file.label}: holds no GraphML graph. {cure}")
    if _all("hyperedge", root):
        raise InputError(f"{file.label}: has hyperedges, which cannot be read. Give each as a node with edges.")
    if len(graphs) > 1:
        log.warning("%s holds %d graphs, which are read as one.", file.label, len(graphs))
    directed, directions = graphs[0].get("edgedefault") == "directed", {cells[DIRECTED] for _, cells in edges}
    if len(directions) == 1:
        (directed,) = directions
        edges = [(ends, {name: cell for name, cell in cells.items() if name != DIRECTED}) for ends, cells in edges]
    tables = _tables(nodes, edges, directed, attributes)
    dialect = replace(tables.dialect, types=keys.types)
    if dialect.format == "lightrag":
        dialect = replace(dialect, checksum=hashlib.sha256(content).hexdigest(), working_folder=_working_folder(file))
    return tables._replace(dialect=dialect)


def from_networkx(graph: nx.Graph) -> Tables:
    nodes = [([node], attributes) for node, attributes in graph.nodes(data=True)]
    if graph.is_multigraph():
        edges = [(ends, cells | {XML_ID: str(key)}) for *ends, key, cells in graph.edges(data=True, keys=True)]
    else:
        edges = [(ends, cells) for *ends, cells in graph.edges(data=True)]
    return _tables(nodes, edges, graph.is_directed(), graph.graph)


def _working_folder(file: File) -> str:
    """The folder that has LightRAG's graph and its stores. It is not kept if it takes credentials to reach it."""
    folder, name = posixpath.split(uri := absolute(file.uri))
    return folder if name == LIGHTRAG_FILE and shown(uri) == uri and lightrag_stores(Location.at(folder)) else ""


def _all(tag: str, root: Element) -> list[Element]:
    """The elements in the namespace of the root, those of nested graphs included."""
    return list(root.iter(root.tag.removesuffix("graphml") + tag))


def _edge(keys: _Keys, graph: Element, edge: Element) -> Item:
    directed = edge.get("directed", graph.get("edgedefault")) in ("true", "1", "directed")
    own = {DIRECTED: directed} | ({XML_ID: edge.get("id")} if "id" in edge.attrib else {})
    return [edge.get(end) for end in ENDS], keys.attributes("edge", edge) | own


def _tables(nodes: Sequence[Item], edges: Sequence[Item], directed: bool, attributes: dict[Any, Any]) -> Tables:
    """LightRAG repeats each node's id in `entity_id`, which must not pass for a label. Its early releases did not."""
    repeats = {cells[_LIGHTRAG_ID] == ids[0] for ids, cells in nodes if _LIGHTRAG_ID in cells} == {True}
    (node_table, spellings), (edge_table, edge_spellings) = _table(nodes, ["mention_id"]), _table(edges, ENDS)
    ids_are_names = not all(_NUMBERED.fullmatch(str(ids[0])) for ids, _ in nodes)
    is_simple = len({frozenset(ends) for ends, _ in edges}) == len(edges) and DIRECTED not in edge_table.column_names
    is_described = ids_are_names and {"entity_type", "description"} <= {*node_table.column_names}
    is_extracted = repeats or (is_described and not own_attributes(edge_table.column_names, extracted=True))
    dialect = Dialect(
        "lightrag" if is_extracted and is_simple and not directed else "graphml",
        directed,
        separator=LIGHTRAG_SEPARATOR if repeats or (is_extracted and "source_id" in node_table.column_names) else "",
        id_attribute=_LIGHTRAG_ID if repeats else "",
        spellings=spellings | edge_spellings,
        attributes={str(name): value for name, value in attributes.items() if isinstance(value, str | int | float)},
    )
    return Tables(node_table.drop_columns([_LIGHTRAG_ID] * repeats), edge_table, dialect, ids_are_names)


def _table(items: Sequence[Item], identifiers: Sequence[str]) -> tuple[pa.Table, dict[str, str]]:
    """The table, and the original names of attributes that were renamed because an identifier has their name."""
    cells: dict[str, list[Any]] = defaultdict(lambda: [None] * len(items))
    for row, (_, attributes) in enumerate(items):
        for name, value in attributes.items():
            cells[str(name)][row] = value
    names = {name: unused(f"original {name}", cells) if name in identifiers else name for name in cells}
    columns = {name: pa.array([spelled(ids[at]) for ids, _ in items], TEXT) for at, name in enumerate(identifiers)}
    columns |= {names[name]: _column(column) for name, column in cells.items()}
    return pa.table(columns), {new: old for old, new in names.items() if new != old}


def _column(cells: list[Any]) -> pa.Array:
    """Among other values than floats, NaN is pandas' null."""
    with suppress(pa.ArrowException, OverflowError):
        return pa.array(cells, from_pandas=not all(isinstance(cell, float | None) for cell in cells))
    return mixed(cells)
