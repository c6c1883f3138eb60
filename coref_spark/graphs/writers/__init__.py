"""One module for each format of a merged graph. Its `write` returns what the user should do next."""

from collections.abc import Collection, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, with_names, without
from coref_spark.graphs.cells import internal
from coref_spark.graphs.graph import DIRECTED, ENDS, POSITION, XML_ID
from coref_spark.tables.headers import unused
from coref_spark.tables.portable import TEXT, Cells, as_text, is_list

ENTITY_ATTRIBUTE = "coref_entity_id"
"""Holds the entity's id where a node keeps the input's. `entity_id` is taken: by labels, and by LightRAG."""


def node_attributes(nodes: Dataset) -> list[str]:
    """The columns that the input had. The entity ids of an earlier export give way to the new ones."""
    added = (POSITION, ENTITY_ATTRIBUTE)
    return [name for name in nodes.schema.names if not name.startswith(internal("")) and name not in added]


def edge_attributes(edges: Dataset, with_ours: bool = False) -> list[str]:
    """A format that has no place for an edge's own direction and id keeps them as attributes, at the end."""
    ours = [name for name in (DIRECTED, XML_ID) if name in edges.schema.names]
    return [name for name in node_attributes(edges) if name not in (*ENDS, *ours)] + ours * with_ours


def is_list_of_aliases(nodes: Dataset, name: str) -> bool:
    """A given one is within the new list."""
    return name == "aliases" and is_list(nodes.schema.field(name).type)


def beside(made: Collection[str], attributes: list[str]) -> dict[str, str]:
    """Each attribute by its header, which begins with `original_` if the format has a column of that name."""
    return {unused(f"original_{name}", attributes) if name in made else name: name for name in attributes}


def headed(rows: Dataset, columns: dict[str, str]) -> Dataset:
    """These columns under the headers that are their keys, and POSITION."""
    return with_names(rows, columns | {POSITION: POSITION})


def java_type(kind: pa.DataType) -> str:
    """The name by which GraphML and Neo4j know a type. What Java has no primitive for is text."""
    if pa.types.is_floating(kind):
        return "double" if kind == pa.float64() else "float"
    if pa.types.is_integer(kind) and kind != pa.uint64():
        return "long" if kind in (pa.int64(), pa.uint32()) else "int"
    return "boolean" if kind == pa.bool_() else "string"


def java_texts(cells: Cells) -> Cells:
    if not pa.types.is_floating(cells.type):
        return as_text(cells)
    return pc.replace_substring(pc.replace_substring(cells.cast(TEXT), "nan", "NaN"), "inf", "Infinity")


def in_order(rows: Dataset) -> Iterator[pa.Table]:
    """The rows in the order of their POSITION, without it."""
    return without(rows.sort(POSITION), POSITION).stream()
