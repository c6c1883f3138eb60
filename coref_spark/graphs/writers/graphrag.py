"""The tables of a GraphRAG output folder, with every reference to an entity or a relationship brought up to date."""

import html
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coref_spark.columns.cleaning import nonempty
from coref_spark.engines.dataset import Computed, Dataset, where, with_column, with_columns, without
from coref_spark.graphs.cells import REPEAT, first_of, internal, lengths_of, singletons, text_of, with_repeats
from coref_spark.graphs.edges import edge_keys, relation_column
from coref_spark.graphs.graph import LIGHTRAG_SEPARATOR, POSITION
from coref_spark.graphs.merging import (
    ALIASES,
    CONTEXT,
    DEGREE,
    ENTITY,
    ID,
    MEMBERS,
    NAME,
    OTHER_NAMES,
    TYPE,
    Merged,
    chained,
    with_degrees,
)
from coref_spark.graphs.references import CLAIM_ENDS, successors, with_current_lists, with_successor
from coref_spark.graphs.writers import (
    ENTITY_ATTRIBUTE,
    beside,
    edge_attributes,
    headed,
    in_order,
    is_list_of_aliases,
    node_attributes,
)
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.hex_ids import as_ids
from coref_spark.tables.headers import column_like
from coref_spark.tables.keyed import KEY, distinct, grouped, hashed, keys_of
from coref_spark.tables.portable import TEXT, TEXTS, is_list
from coref_spark.tables.recasting import is_text, recast, retyped, unmixed
from coref_spark.tables.writing import write_file
from coref_spark.uris import child

Columns = dict[str, tuple[pa.DataType, Computed]]
_NUMBER = "human_readable_id"
_UNNUMBERED = (pa.int64(), lambda table: pa.nulls(len(table), pa.int64()))
_TITLE, _NAMES = internal("title"), internal("names")
_TO_REBUILD = (
    "The communities, the community reports and the vectors must be rebuilt for the merged graph. Run GraphRAG's",
    "workflows create_communities, create_community_reports and generate_text_embeddings on this folder.",
)


def write(merged: Merged, out: str, overwrite: bool) -> list[str]:
    nodes, edges = with_degrees(merged.nodes, merged.edges)
    nodes = with_column(nodes, _TITLE, TEXT, _titles)
    nodes = grouped(nodes, hashed(_TITLE), partial(_with_distinct_titles, nodes.schema), nodes.schema).cache()
    merged = replace(merged, nodes=nodes, edges=edges)
    tables = {"entities": _entities(merged), "relationships": _relationships(merged), **dict(_companions(merged))}
    for name, rows in tables.items():
        rows = _with_small_texts(name, unmixed(rows), merged.graph.dialect.types)
        write_file(child(out, f"{name}.parquet"), partial(_parquet, rows.cache()), overwrite)
    return list(_TO_REBUILD)


def _with_small_texts(table: str, rows: Dataset, declared: dict[str, str]) -> Dataset:
    """A run keeps Arrow's large strings. They stay so only where GraphRAG wrote such."""
    small = {TEXT: pa.string(), TEXTS: pa.list_(pa.string())}
    types = {field.name: small.get(field.type, field.type) for field in rows.schema}
    types |= {field.name: field.type for field in rows.schema if "large" in declared.get(f"{table} {field.name}", "")}
    return retyped(rows, pa.schema(types))


def _titles(table: pa.Table) -> pa.Array:
    names = zip(text_of(NAME, table).to_pylist(), table[ENTITY].to_pylist(), strict=True)
    return pa.array([_as_clustered(name) or entity.upper() for name, entity in names], TEXT)


def _as_clustered(name: str) -> str:
    """GraphRAG clusters names in this form, and then finds an entity only if its title is in it already."""
    clustered = html.unescape(name).upper().strip()
    return name if clustered == name else _as_clustered(clustered)


def _entities(merged: Merged) -> Dataset:
    """A given title that GraphRAG could not find is kept beside the new one."""
    nodes, dialect = merged.nodes, merged.graph.dialect
    sources = dialect.roles.get("doc_id") or column_like("doc_id", nodes.schema.names)
    made: Columns = {
        "id": (TEXT, first_of(ENTITY)),
        _NUMBER: _UNNUMBERED,
        "title": (TEXT, first_of(_TITLE)),
        "type": (TEXT, partial(text_of, TYPE)),
        "description": (TEXT, partial(text_of, CONTEXT)),
        "text_unit_ids": (TEXTS, partial(_sources, sources)),
        "frequency": (pa.int64(), lambda table: lengths_of(_sources(sources, table))),
        "degree": (pa.int64(), first_of(DEGREE)),
        "aliases": (TEXTS, first_of(ALIASES)),
        ENTITY_ATTRIBUTE: (TEXT, first_of(ENTITY)),
    }
    given = [name for name in node_attributes(nodes) if not is_list_of_aliases(nodes, name)]
    if dialect.format != "graphrag":
        return _completed(nodes, made, given, _fitting(nodes))
    is_retitled = where(nodes, lambda table: pc.not_equal(text_of("title", table), table[_TITLE])).collect(1)
    return _completed(nodes, made, given, {*given} - {"aliases", *(["title"] if is_retitled else [])})


def _relationships(merged: Merged) -> Dataset:
    edges = with_repeats(merged.with_ends(merged.nodes, _TITLE), partial(edge_keys, True, []), POSITION)
    names = edges.schema.names
    made: Columns = {
        "id": (TEXT, lambda table: as_ids(hash_pairs(edge_keys(True, [], table), values(table[REPEAT])), "r")),
        _NUMBER: _UNNUMBERED,
        "source": (TEXT, first_of("source")),
        "target": (TEXT, first_of("target")),
        "description": (TEXT, partial(text_of, column_like("description", names) or relation_column(edges.schema))),
        "weight": (pa.float64(), partial(_weights, column_like("weight", names))),
        "combined_degree": (pa.int64(), first_of(DEGREE)),
        "text_unit_ids": (TEXTS, partial(_sources, column_like("source_id", names))),
    }
    if merged.graph.dialect.format == "graphrag":
        given = [name for name in merged.graph.edges.schema.names if name != POSITION]
        fitting = {*given} - {"weight"}
    else:
        given, fitting = edge_attributes(edges, with_ours=True), _fitting(edges)
    if "weight" in names and not where(edges, lambda table: table["weight"].is_null(nan_is_null=True)).collect(1):
        fitting.add("weight")
    return _completed(edges, made, given, fitting)


def _fitting(rows: Dataset) -> set[str]:
    """The attributes of a graph from elsewhere that mean what GraphRAG's columns of their names do."""
    fits = {"type": is_text, "description": is_text, "text_unit_ids": is_list}
    return {field.name for field in rows.schema if field.name in fits and fits[field.name](field.type)}


def _completed(rows: Dataset, made: Columns, given: list[str], fitting: set[str]) -> Dataset:
    """GraphRAG's columns, each `made` unless a given one is `fitting`, and the other `given` ones."""
    order = [*given, *made] if "id" in fitting else [*made, *given]
    made = {name: column for name, column in made.items() if name not in fitting}
    for name, (kind, cells) in made.items():
        rows = with_column(rows, internal(f"made {name}"), kind, cells)
    columns = {name: internal(f"made {name}") if name in made else name for name in order}
    return headed(rows, columns | beside(made, given))


def _weights(name: str | None, table: pa.Table) -> np.ndarray:
    """GraphRAG cannot cluster an edge without a weight."""
    return np.nan_to_num(values(table[name]).astype(float), nan=1.0) if name else np.ones(len(table))


def _with_distinct_titles(schema: pa.Schema, table: pa.Table) -> pa.Table:
    """Relationships refer to their ends by title, so a shared title gets the entity id appended."""
    _, groups, sizes = np.unique(values(table[KEY]), return_inverse=True, return_counts=True)
    marked = pc.binary_join_element_wise(table[_TITLE], pc.utf8_upper(table[ENTITY]), pa.scalar(" #", TEXT))
    return with_columns(table, schema, **{_TITLE: pc.if_else(sizes[groups] > 1, marked, table[_TITLE])})


def _sources(name: str | None, table: pa.Table) -> pa.Array:
    if name in table.column_names and is_list(table[name].type):
        return recast(whole(table[name]), TEXTS)
    lists = pc.split_pattern_regex(nonempty(text_of(name, table)), rf"{LIGHTRAG_SEPARATOR}|,\s*")
    return lists.fill_null(pa.scalar([], TEXTS))


def _companions(merged: Merged) -> Iterator[tuple[str, Dataset]]:
    nodes = with_column(merged.nodes, _NAMES, TEXTS, lambda table: singletons(whole(table[NAME])))
    nodes = with_column(nodes, _NAMES, TEXTS, partial(chained, _NAMES, OTHER_NAMES))
    for name, rows in merged.graph.companions.items():
        rows = with_current_lists(rows, nodes, ID, merged.edges, MEMBERS)
        for column in {*CLAIM_ENDS} & {*rows.schema.names}:
            rows = with_successor(rows, column, successors(nodes, _NAMES, _TITLE))
        if name == "communities" and "entity_ids" in rows.schema.names:
            rows = with_column(rows, "size", pa.int64(), lambda table: lengths_of(table["entity_ids"]))
        yield name, rows


def _parquet(rows: Dataset, sink: pa.NativeFile) -> None:
    """Answers cite a row by its `human_readable_id`, so where rows lack one or share one, all are numbered anew."""
    schema, written = without(rows, POSITION).schema, 0
    at = schema.get_field_index(_NUMBER)
    renumbered = at >= 0 and _is_misnumbered(rows)
    with pq.ParquetWriter(sink, schema) as writer:
        for table in in_order(rows):
            numbers, written = pa.array(np.arange(written, written + len(table))), written + len(table)
            writer.write_table(table.set_column(at, schema[at], numbers.cast(schema[at].type)) if renumbered else table)


def _is_misnumbered(rows: Dataset) -> bool:
    def numbers(table: pa.Table) -> np.ndarray:
        return hash_strings(nonempty(text_of(_NUMBER, table)).drop_null())

    return distinct(keys_of(rows.select(_NUMBER), numbers)).count() < rows.count()
