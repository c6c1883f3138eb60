"""One module for each format of a merged graph. Its `write` returns what the user should do next."""

from collections.abc import Collection, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset
from coref_spark.graphs.graph import DIRECTED, ENDS, POSITION, XML_ID
from coref_spark.graphs.joins import internal, without
from coref_spark.tables.headers import unused
from coref_spark.tables.portable import TEXT, Cells

ENTITY_ATTRIBUTE = "coref_entity_id"
"""Holds the entity's id where a node keeps the input's. `entity_id` is taken: by labels, and by LightRAG."""


def node_attributes(nodes: Dataset) -> list[str]:
    """The columns that the input had. The entity ids of an earlier export give way to the new ones."""
    added = (POSITION, ENTITY_ATTRIBUTE)
    return [name for name in nodes.schema.names if not name.startswith(internal("")) and name not in added]


def edge_attributes(edges: Dataset) -> list[str]:
    return [name for name in node_attributes(edges) if name not in (*ENDS, DIRECTED, XML_ID)]


def beside(made: Collection[str], attributes: list[str]) -> dict[str, str]:
    """Each attribute by its header, which begins with `original_` if the format has a column of that name."""
    return {unused(f"original_{name}", attributes) if name in made else name: name for name in attributes}


def headed(rows: Dataset, columns: dict[str, str]) -> Dataset:
    """These columns under the headers that are their keys, and POSITION."""
    columns = columns | {POSITION: POSITION}
    schema = pa.schema([(header, rows.schema.field(name).type) for header, name in columns.items()])
    return rows.map(lambda table: pa.table([table[name] for name in columns.values()], schema=schema), schema)


def number_texts(cells: Cells) -> Cells:
    """Numbers as Java reads them, which is how GraphML and Neo4j define theirs."""
    return pc.replace_substring(pc.replace_substring(cells.cast(TEXT), "nan", "NaN"), "inf", "Infinity")


def in_order(rows: Dataset) -> Iterator[pa.Table]:
    """The rows in the order of their POSITION, without it."""
    return without(rows, POSITION).stream()
