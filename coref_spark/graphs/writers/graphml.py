"""GraphML, as NetworkX and LightRAG read it, written a batch at a time."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from lxml import etree

from coref_spark.engines.dataset import Dataset, renamed
from coref_spark.evidence.cleaning import nonempty
from coref_spark.evidence.kinds.standard import ALIAS_SEPARATOR
from coref_spark.graphs.graph import ENDS, Dialect
from coref_spark.graphs.joins import internal, with_column
from coref_spark.graphs.merging import ALIASES, DEGREE, ENTITY, MEMBERS, Merged
from coref_spark.graphs.writers import ENTITY_ATTRIBUTE
from coref_spark.tables.portable import TEXT, Cells, as_text, spelled
from coref_spark.tables.writing import write_file

log = logging.getLogger(__name__)
_NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
_TYPES = {pa.int64(): "long", pa.float64(): "double", pa.bool_(): "boolean"}
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_ID, _ALIAS_TEXT = internal("id"), internal("alias text")
_IDENTIFIERS = {"graph": (), "node": ("id",), "edge": ENDS}
"""The XML attributes of each element, which are the first columns of its rows."""


def write(merged: Merged, out: str, overwrite: bool) -> list[str]:
    """A graph that came as GraphML keeps its ids, since LightRAG finds a node by its name."""
    dialect = merged.graph.dialect
    node_id = "mention_id" if dialect.format == "graphml" else ENTITY
    edges = merged.with_ends(merged.nodes, node_id)
    edges = edges.select(*(name for name in edges.schema.names if name not in (MEMBERS, DEGREE)))
    write_file(out, partial(_document, dialect, _nodes(merged, node_id), edges), overwrite)
    if dialect.id_attribute:
        return ["LightRAG's vectors of entities and relationships describe the old graph, and must be rebuilt."]
    return []


def _nodes(merged: Merged, node_id: str) -> Dataset:
    dialect = merged.graph.dialect
    nodes = with_column(merged.nodes, _ID, TEXT, lambda table: table[node_id])
    nodes = with_column(nodes, _ALIAS_TEXT, TEXT, _aliases)
    columns = {_ID: _ID} | ({dialect.id_attribute: "mention_id"} if dialect.id_attribute else {})
    columns |= {name: name for name in merged.attributes()} | {"aliases": _ALIAS_TEXT, ENTITY_ATTRIBUTE: ENTITY}
    return renamed(nodes.select(*columns.values()), list(columns))


def _aliases(table: pa.Table) -> pa.ChunkedArray:
    return nonempty(pc.binary_join(table[ALIASES], pa.scalar(ALIAS_SEPARATOR, TEXT)))


def _document(dialect: Dialect, nodes: Dataset, edges: Dataset, sink: pa.NativeFile) -> None:
    whole_graph = pa.Table.from_pylist([dialect.attributes])
    schemas = {"graph": whole_graph.schema, "node": nodes.schema, "edge": edges.schema}
    tables: dict[str, Iterable[pa.Table]] = {"graph": [whole_graph], "node": nodes.stream(), "edge": edges.stream()}
    with etree.xmlfile(sink, encoding="utf-8") as file:
        file.write_declaration()
        with file.element("graphml", xmlns=_NAMESPACE):
            file.write("\n", *(key for pair in schemas.items() for key in _keys(*pair, dialect)), pretty_print=True)
            with file.element("graph", edgedefault="directed" if dialect.directed else "undirected"):
                file.write("\n")
                for scope, batches in tables.items():
                    for table in batches:
                        file.write(*_elements(scope, table), pretty_print=True)


def _keys(scope: str, schema: pa.Schema, dialect: Dialect) -> Iterator[Any]:
    for number, field in enumerate(list(schema)[len(_IDENTIFIERS[scope]) :]):
        name = _legal(pa.array([dialect.spellings.get(field.name, field.name)]))[0].as_py()
        about = {"for": scope, "attr.name": name, "attr.type": _TYPES.get(field.type, "string")}
        yield etree.Element("key", {"id": f"{scope[0]}{number}"} | about)


def _elements(scope: str, table: pa.Table) -> Iterator[Any]:
    columns = [column if column.type in _TYPES else _legal(as_text(column)) for column in table.columns]
    for row in zip(*(column.to_pylist() for column in columns), strict=True):
        element = _element(scope, row)
        yield from list(element) if scope == "graph" else [element]


def _element(scope: str, row: Sequence[Any]) -> Any:
    identifiers = _IDENTIFIERS[scope]
    element = etree.Element(scope, dict(zip(identifiers, row, strict=False)))
    for number, cell in enumerate(row[len(identifiers) :]):
        if cell is not None:
            text = repr(cell) if isinstance(cell, float) else spelled(cell)
            etree.SubElement(element, "data", key=f"{scope[0]}{number}").text = text
    return element


def _legal(texts: Cells) -> Cells:
    if count := pc.sum(pc.match_substring_regex(texts, _NOT_XML)).as_py():
        log.warning("Texts with control characters, which XML cannot hold and which are written as \ufffd: %d.", count)
        return pc.replace_substring_regex(texts, _NOT_XML, "\ufffd")
    return texts
