"""The node and relationship files of Neo4j's bulk importer."""

import re
import shlex
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from coref_spark.columns.cleaning import nonempty
from coref_spark.engines.dataset import Dataset, where, with_column
from coref_spark.graphs.cells import internal, text_of
from coref_spark.graphs.edges import relation_column
from coref_spark.graphs.graph import POSITION
from coref_spark.graphs.merging import ALIASES, ENTITY, MEMBERS, NAME, TYPE, Merged
from coref_spark.graphs.writers import (
    beside,
    edge_attributes,
    headed,
    in_order,
    is_list_of_aliases,
    java_texts,
    java_type,
    node_attributes,
)
from coref_spark.kernels.buffers import values, whole
from coref_spark.tables.headers import column_like, unused
from coref_spark.tables.portable import TEXT, TEXTS, is_list, relisted
from coref_spark.tables.recasting import is_text
from coref_spark.tables.writing import write_file
from coref_spark.uris import child, shown

NODE_LABEL, RELATIONSHIP_TYPE = "Entity", "RELATED_TO"
READ_BUFFER = 4 << 20
"""The bytes that the importer reads at a time, unless it is told more. A row must fit."""
_DELIMITERS = {";": ";", "\x1f": "U+001F"}
"""The separators of an array's items, and how each is named to the importer, which cannot escape one."""
_HEADER_SYNTAX = re.compile(r"[(){}\r\n]")
"""In a header these enclose an id space or options, and cannot be escaped. A colon is safe before that of a type."""
_KIND = internal("kind")


def write(merged: Merged, out: str, overwrite: bool) -> list[str]:
    files = {"nodes": _nodes(merged), "relationships": _relationships(merged)}
    clash = any(where(rows, _has_semicolon).collect(1) for rows in files.values())
    delimiter, options = "\x1f" if clash else ";", []
    widths: list[int] = []
    for name, rows in files.items():
        uri = child(out, f"{name}.csv")
        write_file(uri, partial(_csv, rows, delimiter, widths), overwrite)
        options.append(f"--{name}={shown(uri)}")
    options += [f"--array-delimiter={_DELIMITERS[delimiter]}", "--multiline-fields=true"]
    if (needed := 2 * max(widths, default=0)) > READ_BUFFER:  # each quote is written twice
        options.append(f"--read-buffer-size={needed}")
    return ["Load it with:", f"  neo4j-admin database import full neo4j {shlex.join(options)}"]


def _nodes(merged: Merged) -> Dataset:
    """A given `name` is that of the entity as it was written."""
    nodes = with_column(merged.nodes, _KIND, TEXTS, _labels)
    made = {"entity_id:ID": ENTITY, "name": NAME, "aliases:string[]": ALIASES, "mention_ids:string[]": MEMBERS}
    given = {name: nodes.schema.field(name).type for name in node_attributes(nodes)}
    if "name" in given and is_text(given["name"]):
        made["name"] = "name"
    attributes = [name for name in given if name not in made.values() and not is_list_of_aliases(nodes, name)]
    return headed(nodes, _with_properties(made, nodes, attributes) | {":LABEL": _KIND})


def _relationships(merged: Merged) -> Dataset:
    schema, made = merged.edges.schema, {":START_ID": "source", ":END_ID": "target", ":TYPE": _KIND}
    relation = column_like("relation", schema.names) or relation_column(schema)
    edges = with_column(merged.edges, _KIND, TEXT, partial(_types, relation))
    return headed(edges, _with_properties(made, edges, edge_attributes(edges, with_ours=True)))


def _with_properties(made: dict[str, str], rows: Dataset, attributes: list[str]) -> dict[str, str]:
    """The column under each header."""
    columns, taken = dict(made), {header.partition(":")[0] for header in made}
    for header, name in beside(taken, attributes).items():
        taken.add(header := unused(_HEADER_SYNTAX.sub("_", header), taken))
        columns[header + _suffix(rows, name)] = name
    return columns


def _suffix(rows: Dataset, name: str) -> str:
    """An array cannot hold a null. Among floats it is NaN, but whole numbers with a gap must be text."""
    if not is_list(kind := rows.schema.field(name).type):
        return f":{_type(kind)}" if _type(kind) != "string" or ":" in name else ""
    has_gaps = not pa.types.is_floating(kind.value_type) and where(rows.select(name), _has_null_item).collect(1)
    return f":{'string' if has_gaps else _type(kind.value_type)}[]"


def _type(kind: pa.DataType) -> str:
    if pa.types.is_timestamp(kind):
        return "datetime" if kind.tz else "localdatetime"
    return "date" if pa.types.is_date(kind) else java_type(kind)


def _has_null_item(table: pa.Table) -> np.ndarray:
    """For every row, whether the batch has one."""
    return np.full(len(table), whole(table[0]).flatten().null_count > 0)


def _labels(table: pa.Table) -> pa.Array:
    types = pc.utf8_trim_whitespace(text_of(TYPE, table))
    both = pc.utf8_replace_slice(types, 0, 0, f"{NODE_LABEL}\x1f")
    return pc.split_pattern(pc.utf8_rtrim(both, "\x1f"), "\x1f")


def _types(relation: str | None, table: pa.Table) -> pa.Array:
    types = pc.utf8_trim_whitespace(text_of(relation, table))
    return pc.if_else(pc.equal(types, ""), pa.scalar(RELATIONSHIP_TYPE, TEXT), types)


def _has_semicolon(table: pa.Table) -> pa.Array:
    found = pa.repeat(False, len(table))
    for column in table.columns:
        if is_list(column.type):
            found = pc.or_(found, pc.match_substring(_texts(whole(column), ""), ";").fill_null(False))
    return found


def _texts(cells: pa.Array, delimiter: str) -> pa.Array:
    """An empty list is null, so that the node lacks the property."""
    if not is_list(cells.type):
        return _scalars(cells)
    items = _scalars(cells.flatten()).fill_null("NaN" if pa.types.is_floating(cells.type.value_type) else "")
    return nonempty(pc.binary_join(relisted(cells, items), pa.scalar(delimiter, TEXT)))


def _scalars(cells: pa.Array) -> pa.Array:
    return pc.replace_substring(cells.cast(TEXT), " ", "T") if pa.types.is_timestamp(cells.type) else java_texts(cells)


def _csv(rows: Dataset, delimiter: str, widths: list[int], sink: pa.NativeFile) -> None:
    """Add each batch's widest row to `widths`. No apostrophe guards a formula: a database gets names as they are."""
    schema = pa.schema([(name, TEXT) for name in rows.schema.names if name != POSITION])
    with csv.CSVWriter(sink, schema) as writer:
        for table in in_order(rows):
            columns = [_texts(whole(cells), delimiter) for cells in table.columns]
            widths.append(int(np.sum([values(pc.binary_length(cells).fill_null(0)) + 3 for cells in columns], 0).max()))
            writer.write_table(pa.table(columns, schema=schema))
