"""Nodes as mentions. Their attributes are kept as they are, and standard columns are made from them."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, any_row, where, with_column
from coref_spark.graphs.graph import LIGHTRAG_SEPARATOR, Dialect
from coref_spark.kernels.buffers import whole
from coref_spark.settings.input import InputSettings
from coref_spark.settings.method import FeatureSettings
from coref_spark.tables.headers import plain
from coref_spark.tables.keyed import looked_up
from coref_spark.tables.portable import TEXT, as_text, is_list
from coref_spark.tables.provenance import Traced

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
