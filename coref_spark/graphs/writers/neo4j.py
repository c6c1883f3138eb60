"""The node and relationship files of Neo4j's bulk importer."""

import re
import shlex
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from coref_spark.engines.dataset import Dataset
from coref_spark.evidence.cleaning import nonempty
from coref_spark.graphs.edges import relation_column
from coref_spark.graphs.graph import ENDS
from coref_spark.graphs.joins import internal, where, with_column
from coref_spark.graphs.merging import ALIASES, DEGREE, ENTITY, MEMBERS, NAME, Merged
from coref_spark.graphs.pooling import text_of
from coref_spark.kernels.buffers import whole
from coref_spark.tables.headers import unused
from coref_spark.tables.portable import TEXT, TEXTS, as_text, is_list, relisted
from coref_spark.tables.writing import write_file
from coref_spark.uris import child, shown

NODE_LABEL, RELATIONSHIP_TYPE = "Entity", "RELATED_TO"
_TYPES = {pa.int64(): "long", pa.float64(): "double", pa.float32(): "float", pa.bool_(): "boolean", pa.date32(): "date"}
_DELIMITERS = {";": ";", "\x1f": "U+001F"}
"""The separators of an array's items, and how each is named to the importer, which cannot escape one."""
_HEADER_SYNTAX = re.compile(r"[:(){}\[\]\r\n]")
_KIND = internal("kind")


def write(merged: Merged, out: str, overwrite: bool) -> list[str]:
    files = {"nodes": _nodes(merged), "relationships": _relationships(merged)}
    clash = any(where(rows.select(*headers), _has_semicolon).collect(1) for rows, headers in files.values())
    delimiter, options = "\x1f" if clash else ";", []
    for name, (rows, headers) in files.items():
        uri = child(out, f"{name}.csv")
        write_file(uri, partial(_csv, rows.select(*headers), list(headers.values()), delimiter), overwrite)
        options.append(f"--{name}={shown(uri)}")
    options += [f"--array-delimiter={_DELIMITERS[delimiter]}", "--multiline-fields=true"]
    return ["Load it with:", f"  neo4j-admin database import full neo4j {shlex.join(options)}"]


def _nodes(merged: Merged) -> tuple[Dataset, dict[str, str]]:
    """The rows, and the header of each column that is written."""
    nodes = with_column(merged.nodes, _KIND, TEXTS, _labels)
    headers = {ENTITY: "entity_id:ID", NAME: "name", ALIASES: "aliases:string[]", MEMBERS: "mention_ids:string[]"}
    attributes = [name for name in merged.attributes() if name != "name"]
    return nodes, _with_properties(headers, nodes.schema, attributes) | {_KIND: ":LABEL"}


def _relationships(merged: Merged) -> tuple[Dataset, dict[str, str]]:
    edges = with_column(merged.edges, _KIND, TEXT, partial(_types, relation_column(merged.edges.schema)))
    attributes = [name for name in merged.edges.schema.names if name not in (*ENDS, MEMBERS, DEGREE)]
    headers = {"source": ":START_ID", "target": ":END_ID", _KIND: ":TYPE"}
    return edges, _with_properties(headers, edges.schema, attributes)


def _with_properties(headers: dict[str, str], schema: pa.Schema, attributes: list[str]) -> dict[str, str]:
    for name in attributes:
        kind, taken = schema.field(name).type, {header.partition(":")[0] for header in headers.values()}
        suffix = f"{_TYPES.get(kind.value_type, 'string')}[]" if is_list(kind) else _TYPES.get(kind)
        header = unused(_HEADER_SYNTAX.sub("_", name), taken)
        headers = headers | {name: f"{header}:{suffix}" if suffix else header}
    return headers


def _labels(table: pa.Table) -> pa.Array:
    types = pc.utf8_trim_whitespace(text_of("entity_type", table))
    both = pc.utf8_replace_slice(types, 0, 0, f"{NODE_LABEL}\x1f")
    return pc.split_pattern(pc.utf8_rtrim(both, "\x1f"), "\x1f")


def _types(relation: str | None, table: pa.Table) -> pa.Array:
    types = pc.utf8_trim_whitespace(text_of(relation, table))
    return pc.if_else(pc.equal(types, ""), pa.scalar(RELATIONSHIP_TYPE, TEXT), types)


def _has_semicolon(table: pa.Table) -> pa.Array:
    found = pa.repeat(False, len(table))
    for column in table.columns:
        if is_list(column.type):
            found = pc.or_(found, pc.match_substring(_joined(whole(column), ""), ";").fill_null(False))
    return found


def _joined(lists: pa.Array, delimiter: str) -> pa.Array:
    """An empty list is null, so that the node lacks the property."""
    texts = relisted(lists, as_text(lists.flatten()).fill_null(""))
    return nonempty(pc.binary_join(texts, pa.scalar(delimiter, TEXT)))


def _csv(rows: Dataset, headers: list[str], delimiter: str, sink: pa.NativeFile) -> None:
    """Unlike a table for people, it has no apostrophe before a formula: the database is to get names as they are."""
    schema = pa.schema(zip(headers, [TEXT if is_list(kind) else kind for kind in rows.schema.types], strict=True))
    with csv.CSVWriter(sink, schema) as writer:
        for table in rows.stream():
            columns = [_joined(whole(cells), delimiter) if is_list(cells.type) else cells for cells in table.columns]
            writer.write_table(pa.table(columns, schema=schema))
