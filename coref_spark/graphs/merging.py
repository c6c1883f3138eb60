"""The merged graph: a node for each entity, the edges between the entities, and the cells that each pools."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import nonempty, trimmed, without_nulls
from coref_spark.columns.kinds.lists import as_lists
from coref_spark.columns.kinds.standard import ALIAS_SEPARATOR
from coref_spark.engines.dataset import Dataset, Engine, renamed, where, with_column, with_columns, with_names, without
from coref_spark.graphs.cells import cell_hashes, decoded, first_of, internal, is_number, singletons, text_of, united
from coref_spark.graphs.edges import FOUND_ENDS, at_ends, edge_keys, is_loose, own_attributes, relation_column
from coref_spark.graphs.graph import ENDS, POSITION, Dialect, Graph
from coref_spark.kernels.buffers import run_starts, values, whole
from coref_spark.settings.input import InputSettings
from coref_spark.store import RunFolder
from coref_spark.tables.headers import column_like, plain, unused
from coref_spark.tables.keyed import KEY, grouped, hashed, in_groups, looked_up
from coref_spark.tables.portable import TEXT, TEXTS, as_text
from coref_spark.tables.recasting import is_text

ID, ENTITY, NAME, MEMBERS = map(internal, ("id", "entity", "entity name", "members"))
"""The id of the mention whose name the entity bears, the entity's id and name, and the ids of all its mentions."""
OTHER_NAMES, ALIASES = internal("other names"), internal("aliases")
"""The other names of its mentions, and those followed by the aliases that the mentions came with."""
_UNDERSTOOD = ("name", "aliases", "entity_type", "context")
_OWN_NAME, _, TYPE, CONTEXT = map(internal, _UNDERSTOOD)
"""TYPE and CONTEXT are there if the mentions have those standard columns."""
DEGREE = internal("degree")
_DEGREES = pa.schema([(ENTITY, TEXT), (DEGREE, pa.int64())])


@dataclass(frozen=True)
class Merged:
    nodes: Dataset
    """As `merged_nodes` gives them."""
    edges: Dataset
    """The stored columns, with entity ids at the ends, and MEMBERS, which lists any `id` that the input's edges had."""
    graph: Graph
    """The unmerged graph, as the run keeps it."""
    counts: dict[str, int]
    """Counts the `nodes` and `edges`, and the input edges that became `loops`, were `parallel` or were `loose`."""

    def with_ends(self, nodes: Dataset, column: str) -> Dataset:
        """The edges, with that column of these nodes at their ends."""
        return _redirected(at_ends(self.edges, nodes, ENTITY, column))


def merge(engine: Engine, run: RunFolder, given: Dataset, graph: Graph, format: str) -> Merged:
    """Only an extractor's own graph has its edges folded, and only GraphRAG's has its degrees counted anew.

    That one also keeps its loose edges in its own `format`, since GraphRAG writes such edges itself.
    """
    dialect, nodes = graph.dialect, merged_nodes(engine, run, given, graph.dialect).cache()
    found = at_ends(graph.edges, run.read(engine, "assignments"), "mention_id", "entity_id")
    if dialect.format != "graphrag" or format != "graphrag":
        found = where(found, lambda table: pc.invert(is_loose(table)))
    found, own = found.cache(), own_attributes(graph.edges.schema.names, dialect.is_extracted)
    facts = [] if dialect.is_extracted else [name for name in own if name != relation_column(found.schema)]
    kept = where(found, partial(_is_kept, facts))
    kept = with_column(kept, MEMBERS, TEXTS, lambda table: singletons(text_of("id", table))).cache()
    edges = _folded(kept, dialect, own, format == "graphml") if dialect.is_extracted else kept
    edges = _redirected(edges).cache()
    if dialect.format == "graphrag":
        nodes, edges = with_degrees(nodes, edges)
        nodes, edges = _recounted(nodes, "degree"), _recounted(edges, "combined_degree")
    counts = {
        "nodes": nodes.count(),
        "edges": edges.count(),
        "loops": found.count() - kept.count(),
        "parallel": kept.count() - edges.count(),
        "loose": graph.edges.count() - found.count(),
    }
    return Merged(nodes, edges, graph, counts)


def with_degrees(nodes: Dataset, edges: Dataset) -> tuple[Dataset, Dataset]:
    """Both with DEGREE, as GraphRAG counts it: a node's neighbours, and for an edge the sum of those of its ends."""
    there, back = (with_names(edges, {ENTITY: one, "other": other}) for one, other in (ENDS, ENDS[::-1]))
    degrees = grouped(there.union(back), hashed(ENTITY), _degrees, _DEGREES).cache()
    nodes, edges = looked_up(nodes, ENTITY, degrees, ENTITY, {DEGREE: DEGREE}), at_ends(edges, degrees, ENTITY, DEGREE)
    edges = with_column(edges, DEGREE, pa.int64(), lambda table: pc.add(*table.select(FOUND_ENDS).columns))
    return with_column(nodes, DEGREE, pa.int64(), lambda table: table[DEGREE].fill_null(0)), without(edges, *FOUND_ENDS)


def _redirected(edges: Dataset) -> Dataset:
    """The edges with each end replaced by what was found for it."""
    for end, found in zip(ENDS, FOUND_ENDS, strict=True):
        edges = with_column(edges, end, TEXT, first_of(found, end))
    return without(edges, *FOUND_ENDS)


def _is_kept(facts: list[str], table: pa.Table) -> np.ndarray:
    """An edge within one entity goes, unless it was a loop already or holds `facts`, such as an amount."""
    is_new_loop = pc.and_(pc.equal(*table.select(FOUND_ENDS).columns), pc.not_equal(*table.select(ENDS).columns))
    return ~values(is_new_loop.fill_null(False)) | (cell_hashes(table.select(facts)) != 0)


def _folded(edges: Dataset, dialect: Dialect, own: list[str], as_graphml: bool) -> Dataset:
    """Edges that a merge has made parallel become one, unless their `own` attributes differ.

    LightRAG's file holds one edge for two nodes, so there those attributes are listed in `merged_edges` instead.
    """
    is_simple = as_graphml and dialect.format == "lightrag"
    listed = own if is_simple else []
    schema = edges.schema.append(pa.field(unused("merged_edges", own), TEXT)) if listed else edges.schema
    keys = partial(_merged_pairs, [] if is_simple else own)
    return grouped(edges, keys, partial(_edges, schema, dialect, is_simple, listed), schema)


def _merged_pairs(equal: list[str], table: pa.Table) -> np.ndarray:
    ends = {end: first_of(found, end)(table) for end, found in zip(ENDS, FOUND_ENDS, strict=True)}
    return edge_keys(False, equal, with_columns(table, table.schema, **ends))


def _edges(schema: pa.Schema, dialect: Dialect, is_simple: bool, listed: list[str], table: pa.Table) -> pa.Table:
    """The heaviest of parallel edges comes first. One without a weight counts 1."""
    weight = column_like("weight", schema.names)
    weights = values(table[weight].fill_null(1)) if weight else np.ones(len(table))
    order = np.lexsort((cell_hashes(table), -weights, values(table[KEY])))
    table, weights = table.take(order), weights[order]
    starts, given = run_starts(values(table[KEY])), edge_keys(False, [], table)
    is_merged = np.minimum.reduceat(given, starts[:-1]) != np.maximum.reduceat(given, starts[:-1])
    starts = np.union1d(starts, np.flatnonzero(np.repeat(~(is_merged | is_simple), np.diff(starts))))
    several = np.diff(starts) > 1
    columns = {name: pooled(name, table[name], starts, dialect) for name in table.column_names if name != KEY}
    columns |= {name: table[name].take(starts[:-1]) for name in (*ENDS, *FOUND_ENDS)}
    if weight:
        columns[weight] = pc.if_else(several, np.add.reduceat(weights, starts[:-1]), columns[weight])
    if listed:
        rows = pa.ListArray.from_arrays(starts.astype(np.int32), whole(table.select(listed).to_struct_array()))
        columns[schema.names[-1]] = as_text(rows.take(pa.array(np.arange(len(rows)), mask=~several)))
    return pa.table(columns, schema=schema)


def _degrees(table: pa.Table) -> pa.Table:
    """A loop counts at both its ends."""
    pairs = table.group_by([ENTITY, "other"], use_threads=False).aggregate([])
    ends = pc.if_else(pc.equal(pairs[ENTITY], pairs["other"]).fill_null(False), 2, 1)
    counted = pairs.append_column("ends", ends).group_by(ENTITY, use_threads=False).aggregate([("ends", "sum")])
    return pa.table([counted[ENTITY], counted["ends_sum"]], schema=_DEGREES)


def _recounted(rows: Dataset, name: str) -> Dataset:
    if name in rows.schema.names and is_number(kind := rows.schema.field(name).type):
        rows = with_column(rows, name, kind, lambda table: table[DEGREE].cast(kind))
    return without(rows, DEGREE)


def merged_nodes(engine: Engine, run: RunFolder, given: Dataset, dialect: Dialect) -> Dataset:
    """The columns of `given_rows`, pooled, with POSITION and the columns above."""
    mentions, assignments, entities = (run.read(engine, name) for name in ("mentions", "assignments", "entities"))
    is_made = dialect.is_graphml or "mention_id" in dialect.roles  # then `mention_id` is no attribute
    rows = without(decoded(given), *["mention_id"] * is_made)
    rows = renamed(rows, [ID, POSITION, *rows.schema.names[2:]])
    understood = {internal(name): name for name in _UNDERSTOOD if name in mentions.schema.names}
    rows = looked_up(rows, ID, mentions, "mention_id", understood)
    rows = with_column(rows, ALIASES, TEXTS, _given_aliases)
    rows = with_column(rows, MEMBERS, TEXTS, lambda table: singletons(whole(table[ID])))
    rows = looked_up(rows, ID, assignments, "mention_id", {ENTITY: "entity_id"})
    rows = looked_up(rows, ENTITY, entities, "entity_id", {NAME: "name"})
    nodes = grouped(rows, hashed(ENTITY), partial(_nodes, rows.schema, dialect), rows.schema)
    nodes = looked_up(nodes, ENTITY, entities, "entity_id", {OTHER_NAMES: "aliases"})
    return with_column(nodes, ALIASES, TEXTS, partial(chained, OTHER_NAMES, ALIASES))


def chained(first: str, second: str, table: pa.Table) -> pa.Array:
    """The distinct items of two columns of lists."""
    both = pa.concat_arrays([whole(table[name]).cast(TEXTS) for name in (first, second)])
    return united(both.take(np.arange(len(both)).reshape(2, -1).T.ravel()), np.arange(0, len(both) + 1, 2))


def pooled(name: str, cells: pa.ChunkedArray, starts: np.ndarray, dialect: Dialect) -> pa.Array:
    """A cell for each run of `cells`: its first that is not empty. Several descriptions or lists are put together."""
    cells, separator = whole(cells), _separators(dialect).get(plain(name.removeprefix(internal(""))))
    if isinstance(cells.type, pa.ListType | pa.LargeListType) and is_text(cells.type.value_type):
        together = united(cells, starts)
    elif separator and is_text(cells.type):
        texts = nonempty(cells.cast(TEXT))
        pieces = singletons(texts) if separator == "\n" else pc.split_pattern(texts, separator)
        together = pc.binary_join(united(pieces, starts), pa.scalar(separator, TEXT))
    else:
        return _firsts(cells, starts)
    several = np.add.reduceat(values(_is_filled(cells)), starts[:-1], dtype=np.int64) > 1
    return pc.if_else(several, together.cast(cells.type), _firsts(cells, starts))


def _given_aliases(table: pa.Table) -> pa.Array:
    """Split as they are for evidence, except that no word is dropped as a placeholder."""
    if ALIASES not in table.column_names:
        return pa.nulls(len(table), TEXTS)
    settings = InputSettings(placeholders=())
    split = as_lists(whole(table[ALIASES]), ALIAS_SEPARATOR, settings)
    return without_nulls(split, trimmed(split.flatten(), settings))


def _nodes(schema: pa.Schema, dialect: Dialect, table: pa.Table) -> pa.Table:
    """The mention that names the entity comes first. GraphRAG's `frequency` counts extractions, so it adds up."""
    bears = pc.equal(pc.utf8_trim_whitespace(table[_OWN_NAME]), table[NAME]).fill_null(False)
    table, starts = in_groups(table.append_column(internal("other"), pc.invert(bears)), KEY, internal("other"), ID)
    columns = {name: pooled(name, table[name], starts, dialect) for name in schema.names}
    if dialect.format == "graphrag" and "frequency" in columns and is_number(columns["frequency"].type):
        columns["frequency"] = np.add.reduceat(values(table["frequency"].fill_null(0)), starts[:-1])
    return pa.table(columns, schema=schema)


def _separators(dialect: Dialect) -> dict[str, str]:
    """What goes between the distinct values of an attribute, by its plain name."""
    separators = {"description": dialect.separator or "\n", "context": "\n"}
    if dialect.separator or dialect.is_extracted:
        separators |= dict.fromkeys(("sourceid", "filepath"), dialect.separator or ",") | {"keywords": ","}
    return separators


def _is_filled(cells: pa.Array) -> pa.Array:
    return nonempty(cells.cast(TEXT)).is_valid() if is_text(cells.type) else pc.invert(cells.is_null(nan_is_null=True))


def _firsts(cells: pa.Array, starts: np.ndarray) -> pa.Array:
    rows = np.minimum.reduceat(np.where(values(_is_filled(cells)), np.arange(len(cells)), len(cells)), starts[:-1])
    return cells.take(np.where(rows < len(cells), rows, starts[:-1]))
