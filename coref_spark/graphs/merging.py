"""The merged graph: a node for each entity, and an edge for each pair of entities."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, Engine, renamed
from coref_spark.evidence.cleaning import trimmed, without_nulls
from coref_spark.evidence.kinds import lists
from coref_spark.evidence.kinds.standard import ALIAS_SEPARATOR
from coref_spark.evidence.mention_ids import content_hashes
from coref_spark.graphs.edges import FOUND_ENDS, pair_keys, relation_column
from coref_spark.graphs.graph import ENDS, Dialect, Graph
from coref_spark.graphs.joins import KEY, grouped, hashed, internal, looked_up, where, with_column
from coref_spark.graphs.pooling import as_lists, joined, pooled, united
from coref_spark.kernels.buffers import run_starts, values, whole
from coref_spark.settings.input import InputSettings
from coref_spark.store import RunFolder
from coref_spark.tables.portable import TEXT, TEXTS, as_text, converted

_ADDED = tuple(map(internal, ("entity", "name", "aliases", "members", "degree")))
ENTITY, NAME, ALIASES, MEMBERS, DEGREE = _ADDED
_NODE_TABLES = ("mentions", "assignments", "entities")
_DEGREES = pa.schema([(ENTITY, TEXT), (DEGREE, pa.int64())])


@dataclass(frozen=True)
class Merged:
    nodes: Dataset
    """The columns of the mentions, pooled, and then ENTITY, NAME, ALIASES, MEMBERS (mention ids) and DEGREE.

    The mention whose name the entity bears comes first, so `mention_id` is its id.
    """
    edges: Dataset
    """The attributes, pooled, with entity ids at the ends and always a `weight`.

    Then come MEMBERS, which lists any `id` that the input's edges had, and DEGREE, the sum of those of the ends.
    """
    graph: Graph
    """The unmerged graph, as the run keeps it."""
    composed: frozenset[str]
    """The columns that were put together from others."""
    counts: dict[str, int]
    """Counts the `nodes` and `edges`, and the input edges that became `loops`, were `parallel` or were `loose`."""

    def attributes(self) -> list[str]:
        """The columns of `nodes` that the input had, but for its id and its aliases."""
        made = {*self.graph.dialect.roles, *self.composed, "mention_id", "aliases", *_ADDED}
        return [name for name in self.nodes.schema.names if name not in made]

    def with_ends(self, nodes: Dataset, column: str) -> Dataset:
        """The edges, with that column of these nodes at their ends."""
        return _redirected(_at_ends(self.edges, nodes, ENTITY, column))


def merge(engine: Engine, run: RunFolder, graph: Graph, by_relation: bool) -> Merged:
    """With `by_relation`, edges of different kinds are not parallel."""
    edges = _at_ends(graph.edges, engine.read_parquet(run.table("assignments")), "mention_id", "entity_id")
    whole_edges = where(edges, _has_both_ends).cache()
    kept = where(whole_edges, _is_no_new_loop).cache()
    edges = _pooled_edges(kept, graph.dialect, relation_column(graph.edges.schema) if by_relation else None).cache()
    nodes = _with_degrees(_pooled_nodes(engine, run, graph.dialect), edges).cache()
    counts = {
        "nodes": nodes.count(),
        "edges": edges.count(),
        "loops": whole_edges.count() - kept.count(),
        "parallel": kept.count() - edges.count(),
        "loose": graph.edges.count() - whole_edges.count(),
    }
    composed = frozenset(column["name"] for column in run.manifest["model"]["columns"] if column.get("parts"))
    return Merged(nodes, _with_combined_degrees(edges, nodes), graph, composed, counts)


def _at_ends(edges: Dataset, nodes: Dataset, on: str, column: str) -> Dataset:
    for end, found in zip(ENDS, FOUND_ENDS, strict=True):
        edges = looked_up(edges, end, nodes, on, {found: column})
    return edges


def _redirected(edges: Dataset) -> Dataset:
    """The edges with each end replaced by what was looked up for it."""
    others = [name for name in edges.schema.names if name not in (*ENDS, *FOUND_ENDS)]
    return renamed(edges.select(*FOUND_ENDS, *others), [*ENDS, *others])


def _has_both_ends(table: pa.Table) -> pa.ChunkedArray:
    return pc.and_(*(table[found].is_valid() for found in FOUND_ENDS))


def _is_no_new_loop(table: pa.Table) -> pa.ChunkedArray:
    return pc.or_(pc.not_equal(*table.select(FOUND_ENDS).columns), pc.equal(*table.select(ENDS).columns))


def _pooled_edges(edges: Dataset, dialect: Dialect, relation: str | None) -> Dataset:
    edges = with_column(_redirected(edges), "weight", pa.float64(), _weights)
    schema = edges.schema.append(pa.field(MEMBERS, TEXTS))
    keys = partial(pair_keys, dialect.directed, relation)
    return grouped(edges, keys, partial(_edges, schema, dialect.separator), schema)


def _weights(table: pa.Table) -> pa.ChunkedArray | np.ndarray:
    return table["weight"].fill_null(1.0) if "weight" in table.column_names else np.ones(len(table))


def _edges(schema: pa.Schema, separator: str, table: pa.Table) -> pa.Table:
    """The heaviest of parallel edges comes first."""
    table = table.take(np.lexsort((content_hashes(table), -values(table["weight"]), values(table[KEY]))))
    starts = run_starts(values(table[KEY]))
    ids = as_text(whole(table["id"])) if "id" in schema.names else pa.nulls(len(table), TEXT)
    columns = {name: pooled(name, table[name], starts, separator) for name in schema.names[:-1]}
    if relation := relation_column(schema):
        columns[relation] = joined(whole(table[relation]), starts, "; ")
    return pa.table([*columns.values(), united(as_lists(ids), starts)], schema=schema)


def _pooled_nodes(engine: Engine, run: RunFolder, dialect: Dialect) -> Dataset:
    rows, assignments, entities = (engine.read_parquet(run.table(name)) for name in _NODE_TABLES)
    rows = rows.select(*(name for name in rows.schema.names if name != "document" or name not in dialect.roles))
    if "aliases" in rows.schema.names:
        rows = with_column(rows, "aliases", TEXTS, _given_aliases)
    rows = looked_up(rows, "mention_id", assignments, "mention_id", {ENTITY: "entity_id"})
    rows = looked_up(rows, ENTITY, entities, "entity_id", {NAME: "name"})
    schema = rows.schema.append(pa.field(MEMBERS, TEXTS))
    nodes = grouped(rows, hashed(ENTITY), partial(_nodes, schema, dialect.separator), schema)
    nodes = looked_up(nodes, ENTITY, entities, "entity_id", {ALIASES: "aliases"})
    return with_column(nodes, ALIASES, TEXTS, _all_aliases) if "aliases" in schema.names else nodes


def _given_aliases(table: pa.Table) -> pa.Array:
    """Split as they are for evidence, except that no word is dropped as a placeholder."""
    settings = InputSettings(placeholders=())
    split = lists.as_lists(whole(table["aliases"]), ALIAS_SEPARATOR, settings)
    return without_nulls(split, trimmed(split.flatten(), settings))


def _all_aliases(table: pa.Table) -> pa.Array:
    """The other names of the entity's mentions, and then the aliases that they came with."""
    both = pa.concat_arrays([whole(table[name]).cast(TEXTS) for name in (ALIASES, "aliases")])
    return united(both.take(np.arange(len(both)).reshape(2, -1).T.ravel()), np.arange(0, len(both) + 1, 2))


def _nodes(schema: pa.Schema, separator: str, table: pa.Table) -> pa.Table:
    bears = pc.equal(pc.utf8_trim_whitespace(table["name"]), table[NAME]).fill_null(False)
    ranks = pa.table({"key": table[KEY], "other": pc.invert(bears), "id": table["mention_id"]})
    table = table.take(pc.sort_indices(ranks, [(name, "ascending") for name in ranks.column_names]))
    starts = run_starts(values(table[KEY]))
    columns = [pooled(name, table[name], starts, separator) for name in schema.names[:-1]]
    return pa.table([*columns, united(as_lists(whole(table["mention_id"])), starts)], schema=schema)


def _with_degrees(nodes: Dataset, edges: Dataset) -> Dataset:
    """A node's degree is the number of its neighbours. An attribute of that name is counted anew."""
    pairs = pa.schema([(ENTITY, TEXT), ("other", TEXT)])
    both_ways = edges.select(*ENDS).map(partial(_both_ways, pairs), pairs)
    nodes = looked_up(nodes, ENTITY, grouped(both_ways, hashed(ENTITY), _degrees, _DEGREES), ENTITY, {DEGREE: DEGREE})
    return _recounted(with_column(nodes, DEGREE, pa.int64(), lambda table: table[DEGREE].fill_null(0)), "degree")


def _both_ways(schema: pa.Schema, table: pa.Table) -> pa.Table:
    return pa.concat_tables(pa.table(columns, schema=schema) for columns in (table.columns, table.columns[::-1]))


def _degrees(table: pa.Table) -> pa.Table:
    counted = table.group_by(ENTITY, use_threads=False).aggregate([("other", "count_distinct")])
    return pa.table([counted[ENTITY], counted["other_count_distinct"]], schema=_DEGREES)


def _with_combined_degrees(edges: Dataset, nodes: Dataset) -> Dataset:
    found = _at_ends(edges, nodes, ENTITY, DEGREE)
    found = with_column(found, DEGREE, pa.int64(), lambda table: pc.add(*table.select(FOUND_ENDS).columns))
    return _recounted(found.select(*edges.schema.names, DEGREE), "combined_degree")


def _recounted(rows: Dataset, name: str) -> Dataset:
    if name not in rows.schema.names:
        return rows
    kind = rows.schema.field(name).type
    return with_column(rows, name, kind, lambda table: converted(table[DEGREE], kind))
