"""The tables of a GraphRAG output folder, with every reference to an entity or a relationship brought up to date."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coref_spark.engines.dataset import Dataset
from coref_spark.evidence.cleaning import nonempty
from coref_spark.graphs.edges import pair_keys, relation_column
from coref_spark.graphs.graph import LIGHTRAG_SEPARATOR
from coref_spark.graphs.joins import KEY, Computed, grouped, hashed, with_column
from coref_spark.graphs.merging import ALIASES, DEGREE, ENTITY, MEMBERS, NAME, Merged
from coref_spark.graphs.pooling import text_of
from coref_spark.graphs.writers import ENTITY_ATTRIBUTE
from coref_spark.graphs.writers.references import successors, with_successor, with_successors
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.digits import as_ids
from coref_spark.tables.portable import TEXT, TEXTS, converted, is_list
from coref_spark.tables.writing import write_file
from coref_spark.uris import child

_ENTITIES = ("id", "human_readable_id", "title", "type", "description", "text_unit_ids", "frequency", "degree")
_RELATIONSHIPS = (
    "id", "human_readable_id", "source", "target", "description", "weight", "combined_degree", "text_unit_ids",
)  # fmt: skip
_TO_REBUILD = (
    "The communities, the community reports and the vectors must be rebuilt for the merged graph. Run GraphRAG's",
    "workflows create_communities, create_community_reports and generate_text_embeddings on this folder.",
)


def write(merged: Merged, out: str, overwrite: bool) -> list[str]:
    entities = _entities(merged).cache()
    relationships = _relationships(merged, entities).cache()
    others = [name for name in merged.attributes() if name != "name"]
    tables = {
        "entities": entities.select(*dict.fromkeys([*_ENTITIES, *others, "aliases", ENTITY_ATTRIBUTE])),
        "relationships": relationships.select(*dict.fromkeys([*_RELATIONSHIPS, *merged.graph.edges.schema.names])),
        **dict(_companions(merged, entities, relationships)),
    }
    for name, rows in tables.items():
        write_file(child(out, f"{name}.parquet"), partial(_parquet, rows), overwrite)
    return list(_TO_REBUILD)


def _entities(merged: Merged) -> Dataset:
    """What a graph from elsewhere lacks of GraphRAG's columns is made from what it has."""
    dialect = merged.graph.dialect
    node_id, title = ("mention_id", "name") if dialect.format == "graphrag" else (ENTITY, NAME)
    nodes = with_column(merged.nodes, "id", TEXT, lambda table: table[node_id])
    nodes = with_column(nodes, "title", TEXT, lambda table: pc.coalesce(table[title], table[ENTITY]))
    nodes = with_column(nodes, "aliases", TEXTS, lambda table: table[ALIASES])
    nodes = with_column(nodes, ENTITY_ATTRIBUTE, TEXT, lambda table: table[ENTITY])
    nodes = with_column(nodes, "degree", pa.int64(), lambda table: table[DEGREE])
    nodes = with_column(nodes, "text_unit_ids", TEXTS, partial(_sources, dialect.roles.get("doc_id", "doc_id")))
    nodes = _completed(
        nodes,
        type=(TEXT, partial(text_of, "entity_type")),
        description=(TEXT, partial(text_of, "context")),
        frequency=(pa.int64(), partial(_lengths, "text_unit_ids")),
    )
    return grouped(nodes, hashed("title"), partial(_with_distinct_titles, nodes.schema), nodes.schema)


def _with_distinct_titles(schema: pa.Schema, table: pa.Table) -> pa.Table:
    """Relationships refer to their ends by title, so a shared title gets the entity id appended."""
    _, groups, sizes = np.unique(values(table[KEY]), return_inverse=True, return_counts=True)
    marked = pc.binary_join_element_wise(table["title"], table[ENTITY], pa.scalar(" #", TEXT))
    titles = pc.if_else(sizes[groups] > 1, marked, table["title"])
    return table.select(schema.names).set_column(schema.get_field_index("title"), "title", titles)


def _relationships(merged: Merged, entities: Dataset) -> Dataset:
    edges = with_column(merged.with_ends(entities, "title"), "combined_degree", pa.int64(), lambda table: table[DEGREE])
    sources = "text_unit_ids" if "text_unit_ids" in edges.schema.names else "source_id"
    return _completed(
        with_column(edges, "text_unit_ids", TEXTS, partial(_sources, sources)),
        id=(TEXT, lambda table: as_ids(pair_keys(True, None, table), "r")),
        description=(TEXT, partial(text_of, relation_column(edges.schema))),
    )


def _completed(rows: Dataset, **columns: tuple[pa.DataType, Computed]) -> Dataset:
    columns["human_readable_id"] = (pa.int64(), lambda table: pa.nulls(len(table), pa.int64()))
    for name, (kind, cells) in columns.items():
        rows = rows if name in rows.schema.names else with_column(rows, name, kind, cells)
    return rows


def _sources(name: str, table: pa.Table) -> pa.Array:
    if name in table.column_names and is_list(table[name].type):
        return converted(whole(table[name]), TEXTS)
    lists = pc.split_pattern_regex(nonempty(text_of(name, table)), rf"{LIGHTRAG_SEPARATOR}|,\s*")
    return lists.fill_null(pa.scalar([], TEXTS))


def _companions(merged: Merged, entities: Dataset, relationships: Dataset) -> Iterator[tuple[str, Dataset]]:
    ids = {"entity_ids": entities, "relationship_ids": relationships}
    for name, rows in merged.graph.companions.items():
        for column in ids.keys() & set(rows.schema.names):
            rows = with_successors(rows, column, successors(ids[column], MEMBERS, "id"))
        for column in {"subject_id", "object_id"} & set(rows.schema.names):
            rows = with_successor(rows, column, successors(entities, ALIASES, "title"))
        if name == "communities" and "entity_ids" in rows.schema.names:
            rows = with_column(rows, "size", pa.int64(), partial(_lengths, "entity_ids"))
        yield name, rows


def _lengths(name: str, table: pa.Table) -> pa.ChunkedArray:
    return pc.list_value_length(table[name]).fill_null(0).cast(pa.int64())


def _parquet(rows: Dataset, sink: pa.NativeFile) -> None:
    """Answers cite a row by its `human_readable_id`, so where rows lack one or share one, all are numbered anew."""
    schema, written = rows.schema, 0
    at = schema.get_field_index("human_readable_id")
    renumbered = at >= 0 and _is_misnumbered(rows)
    with pq.ParquetWriter(sink, schema) as writer:
        for table in rows.stream():
            numbers, written = pa.array(np.arange(written, written + len(table))), written + len(table)
            writer.write_table(table.set_column(at, schema[at], numbers.cast(schema[at].type)) if renumbered else table)


def _is_misnumbered(rows: Dataset) -> bool:
    name = "human_readable_id"
    numbers = with_column(rows.select(name), name, TEXT, partial(text_of, name))
    return bool(grouped(numbers, hashed(name), _faulty, numbers.schema).collect(1))


def _faulty(table: pa.Table) -> pa.Table:
    is_sound = len(table[0].unique()) == len(table) and pc.index(table[0], "").as_py() < 0
    return table.select([0]).slice(0, 0 if is_sound else 1)
