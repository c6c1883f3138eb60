"""GraphML, as NetworkX and LightRAG read it, written a batch at a time."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from lxml import etree

from coref_spark.columns.cleaning import nonempty
from coref_spark.columns.kinds.standard import ALIAS_SEPARATOR
from coref_spark.engines.dataset import Dataset, with_column
from coref_spark.graphs.cells import REPEAT, internal, with_repeats
from coref_spark.graphs.edges import edge_keys
from coref_spark.graphs.graph import DIRECTED, POSITION, XML_ID, Dialect
from coref_spark.graphs.merging import ALIASES, ENTITY, ID, MEMBERS, Merged
from coref_spark.graphs.writers import (
    ENTITY_ATTRIBUTE,
    edge_attributes,
    headed,
    in_order,
    java_texts,
    java_type,
    node_attributes,
)
from coref_spark.tables.portable import MIXED, TEXT, Cells, as_text, as_values, is_list
from coref_spark.tables.recasting import unmixed
from coref_spark.tables.writing import write_file

log = logging.getLogger(__name__)
_NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
_MIXED_TYPES = {str: "string", int: "long", float: "double", bool: "boolean"}
"""An attribute whose cells differ in type has a key for each, as NetworkX writes it."""
_NARROWER = {"long": "int", "double": "float"}
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_XML = internal("")
"""Begins the headers of the columns that are an element's XML attributes, and not its `data`."""


def write(merged: Merged, out: str, overwrite: bool) -> list[str]:
    """A graph that came as GraphML keeps its ids."""
    dialect = merged.graph.dialect
    node_id = ID if dialect.is_graphml else ENTITY
    if not dialect.is_graphml:
        merged = replace(merged, nodes=unmixed(merged.nodes), edges=unmixed(merged.edges))
    write_file(out, partial(_document, dialect, _nodes(merged, node_id), _edges(merged, node_id)), overwrite)
    return []


def _nodes(merged: Merged, node_id: str) -> Dataset:
    dialect, nodes = merged.graph.dialect, with_column(merged.nodes, ALIASES, TEXT, _aliases)
    columns = {f"{_XML}id": node_id} | ({dialect.id_attribute: ID} if dialect.id_attribute else {})
    columns |= {dialect.spellings.get(name, name): name for name in node_attributes(nodes)}
    return headed(nodes, columns | {"aliases": ALIASES, ENTITY_ATTRIBUTE: ENTITY})


def _aliases(table: pa.Table) -> pa.ChunkedArray:
    """A node that has gained no name keeps the text that it was given."""
    joined = nonempty(pc.binary_join(table[ALIASES], pa.scalar(ALIAS_SEPARATOR, TEXT)))
    if "aliases" not in table.column_names or is_list(table["aliases"].type):
        return joined
    return pc.if_else(pc.equal(pc.list_value_length(table[MEMBERS]), 1), as_text(table["aliases"]), joined)


def _edges(merged: Merged, node_id: str) -> Dataset:
    dialect, edges = merged.graph.dialect, merged.with_ends(merged.nodes, node_id)
    if XML_ID in edges.schema.names:
        edges = with_repeats(edges, partial(edge_keys, dialect.directed, [XML_ID]), POSITION)
        edges = with_column(edges, XML_ID, TEXT, _distinct_ids)
    own = {"id": XML_ID, "source": "source", "target": "target", "directed": DIRECTED}
    columns = {_XML + header: name for header, name in own.items() if name in edges.schema.names}
    return headed(edges, columns | {dialect.spellings.get(name, name): name for name in edge_attributes(edges)})


def _distinct_ids(table: pa.Table) -> pa.ChunkedArray:
    """NetworkX numbers the edges of each pair from 0, and would read two of one number as one edge."""
    marked = pc.binary_join_element_wise(table[XML_ID], as_text(table[REPEAT]), pa.scalar("#", TEXT))
    return pc.if_else(pc.equal(table[REPEAT], 0), table[XML_ID], marked)


def _document(dialect: Dialect, nodes: Dataset, edges: Dataset, sink: pa.NativeFile) -> None:
    whole_graph = pa.Table.from_pylist([dialect.attributes])
    schemas = {"graph": whole_graph.schema, "node": nodes.schema, "edge": edges.schema}
    tables: dict[str, Iterable[pa.Table]] = {"graph": [whole_graph], "node": in_order(nodes), "edge": in_order(edges)}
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
    for number, field in enumerate(schema):
        if field.name.startswith(_XML) or field.name == POSITION:
            continue
        kinds, declared = {"": java_type(field.type)}, dialect.types.get(f"{scope} {field.name}")
        if field.type == MIXED:
            kinds = {kind: kind for kind in _MIXED_TYPES.values()}
        elif declared and declared == _NARROWER.get(kinds[""]):
            kinds = {"": declared}
        for suffix, kind in kinds.items():
            about = {"for": scope, "attr.name": _legal(pa.array([field.name]))[0].as_py(), "attr.type": kind}
            yield etree.Element("key", {"id": f"{scope[0]}{number}{suffix}"} | about)


def _elements(scope: str, table: pa.Table) -> list[Any]:
    elements = [etree.Element(scope) for _ in range(len(table))]
    for number, (header, cells) in enumerate(zip(table.column_names, table.columns, strict=True)):
        suffixes = [""] * len(cells)
        if cells.type == MIXED:
            suffixes = [_MIXED_TYPES.get(type(one), "string") for one in as_values(cells)]
        for element, text, suffix in zip(elements, _legal(java_texts(cells)).to_pylist(), suffixes, strict=True):
            if text is not None and header.startswith(_XML):
                element.set(header.removeprefix(_XML), text)
            elif text is not None:
                etree.SubElement(element, "data", key=f"{scope[0]}{number}{suffix}").text = text
    return [data for element in elements for data in element] if scope == "graph" else elements


def _legal(texts: Cells) -> Cells:
    if count := pc.sum(pc.match_substring_regex(texts, _NOT_XML)).as_py():
        log.warning("Texts with control characters, which XML cannot hold and which are written as \ufffd: %d.", count)
        return pc.replace_substring_regex(texts, _NOT_XML, "\ufffd")
    return texts
