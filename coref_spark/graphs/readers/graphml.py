"""A GraphML file or a NetworkX graph as two tables. One process reads the whole of it."""

import logging
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError

import networkx as nx
import pyarrow as pa
from networkx.readwrite.graphml import GraphMLReader

from coref_spark.errors import InputError
from coref_spark.graphs.graph import ENDS, LIGHTRAG_SEPARATOR, Dialect
from coref_spark.settings.input import InputSettings
from coref_spark.tables.files import File
from coref_spark.tables.headers import unused
from coref_spark.tables.portable import TEXT, spelled

log = logging.getLogger(__name__)
Item = tuple[Sequence[Any], dict[str, Any]]
"""A node's id or an edge's ends, and its attributes."""
_LIGHTRAG_ID = "entity_id"
_NUMBERED = re.compile(r"n?\d+")
_NAMESPACE = f'<graphml xmlns="{GraphMLReader.NS_GRAPHML}">'.encode()


class Tables(NamedTuple):
    nodes: pa.Table
    edges: pa.Table
    dialect: Dialect
    ids_are_names: bool


class _Reader(GraphMLReader):
    """Keeps the elements as they stand. A NetworkX graph would invent missing ends, and fold repeated ids into one."""

    def __init__(self) -> None:
        super().__init__(force_multigraph=True)
        self.nodes: list[Item] = []
        self.edges: list[Item] = []

    def add_node(self, graph: nx.Graph, node: Element, keys: dict[str, Any], defaults: dict[str, Any]) -> None:
        self.nodes.append(([node.get("id")], _defaults("node", keys, defaults) | self.decode_data_elements(keys, node)))
        for nested in node.findall(f"{{{self.NS_GRAPHML}}}graph"):
            self.make_graph(nested, keys, defaults, graph)

    def add_edge(self, graph: nx.Graph, edge: Element, keys: dict[str, Any]) -> None:
        attributes = graph.graph["edge_default"] | self.decode_data_elements(keys, edge)
        self.edges.append(([edge.get(end) for end in ENDS], attributes))


def read_graphml(file: File, settings: InputSettings) -> Tables:
    reader, content = _Reader(), b"".join(file.blocks(settings))
    cure = "Write the file again, for instance with networkx.write_graphml."
    try:
        with warnings.catch_warnings(action="ignore"):  # that a key without a type is text
            graphs = list(reader(string=content.replace(b"<graphml>", _NAMESPACE, 1)))
    except (ParseError, nx.NetworkXError, ValueError, LookupError) as error:
        raise InputError(f"{file.label}: not valid GraphML ({str(error)[:200]}). {cure}") from None
    if not graphs:
        raise InputError(f"{file.label}: holds no GraphML graph. {cure}")
    if len(graphs) > 1:
        log.warning("%s holds %d graphs, which are read as one.", file.label, len(graphs))
    return _tables(reader.nodes, reader.edges, graphs[0])


def from_networkx(graph: nx.Graph) -> Tables:
    nodes = [([node], attributes) for node, attributes in graph.nodes(data=True)]
    return _tables(nodes, [(ends, attributes) for *ends, attributes in graph.edges(data=True)], graph)


def _defaults(scope: str, keys: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return {keys[key]["name"]: value for key, value in defaults.items() if keys[key]["for"] == scope}


def _tables(nodes: Sequence[Item], edges: Sequence[Item], graph: nx.Graph) -> Tables:
    """LightRAG repeats each node's id in `entity_id`, which must not pass for a label."""
    repeats = {attributes[_LIGHTRAG_ID] == ids[0] for ids, attributes in nodes if _LIGHTRAG_ID in attributes}
    is_lightrag = repeats == {True}
    (node_table, node_spellings), (edge_table, edge_spellings) = _table(nodes, ["mention_id"]), _table(edges, ENDS)
    dialect = Dialect(
        "graphml",
        graph.is_directed(),
        separator=LIGHTRAG_SEPARATOR if is_lightrag else "",
        id_attribute=_LIGHTRAG_ID if is_lightrag else "",
        spellings=node_spellings | edge_spellings,
        attributes={str(name): value for name, value in graph.graph.items() if isinstance(value, str | int | float)},
    )
    ids_are_names = not all(_NUMBERED.fullmatch(str(ids[0])) for ids, _ in nodes)
    return Tables(node_table.drop_columns([_LIGHTRAG_ID] * is_lightrag), edge_table, dialect, ids_are_names)


def _table(items: Sequence[Item], identifiers: Sequence[str]) -> tuple[pa.Table, dict[str, str]]:
    """The table, and the original names of attributes that were renamed because an identifier has their name."""
    cells: dict[str, list[Any]] = defaultdict(lambda: [None] * len(items))
    for row, (_, attributes) in enumerate(items):
        for name, value in attributes.items():
            cells[str(name)][row] = value
    names = {name: unused(f"original {name}", cells) if name in identifiers else name for name in cells}
    columns = {name: _texts(ids[at] for ids, _ in items) for at, name in enumerate(identifiers)}
    columns |= {names[name]: _column(column) for name, column in cells.items()}
    return pa.table(columns), {new: old for old, new in names.items() if new != old}


def _column(cells: list[Any]) -> pa.Array:
    """An attribute whose values have no type in common is text."""
    with suppress(pa.ArrowException, OverflowError):
        return pa.array(cells, from_pandas=True)
    return _texts(cells)


def _texts(cells: Iterable[Any]) -> pa.Array:
    return pa.array(map(spelled, cells), TEXT)
