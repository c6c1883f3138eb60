"""A node for each entity, with the cells that its mentions were given."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import trimmed, without_nulls
from coref_spark.columns.kinds import lists
from coref_spark.columns.kinds.standard import ALIAS_SEPARATOR
from coref_spark.engines.dataset import Dataset, Engine, renamed
from coref_spark.graphs.graph import POSITION, Dialect
from coref_spark.graphs.joins import KEY, decoded, grouped, internal, looked_up, with_column, without
from coref_spark.graphs.pooling import as_lists, is_number, pooled, united
from coref_spark.kernels.buffers import run_starts, values, whole
from coref_spark.settings.input import InputSettings
from coref_spark.store import RunFolder
from coref_spark.tables.keyed import hashed
from coref_spark.tables.portable import TEXTS

ID, ENTITY, NAME, MEMBERS = map(internal, ("id", "entity", "entity name", "members"))
"""The id of the mention whose name the entity bears, the entity's id and name, and the ids of all its mentions."""
OTHER_NAMES, ALIASES = internal("other names"), internal("aliases")
"""The other names of its mentions, and those followed by the aliases that the mentions came with."""
_UNDERSTOOD = ("name", "aliases", "entity_type", "context")
_OWN_NAME, _, TYPE, CONTEXT = map(internal, _UNDERSTOOD)
"""TYPE and CONTEXT are there if the mentions have those standard columns."""


def merged_nodes(engine: Engine, run: RunFolder, given: Dataset, dialect: Dialect) -> Dataset:
    """The columns of `given_rows`, pooled, with POSITION and the columns above."""
    mentions, assignments, entities = (
        engine.read_parquet(run.table(name)) for name in ("mentions", "assignments", "entities")
    )
    understood = {internal(name): name for name in _UNDERSTOOD if name in mentions.schema.names}
    rows = looked_up(_own_columns(given, dialect), ID, mentions, "mention_id", understood)
    rows = with_column(rows, ALIASES, TEXTS, _given_aliases)
    rows = with_column(rows, MEMBERS, TEXTS, lambda table: as_lists(whole(table[ID])))
    rows = looked_up(rows, ID, assignments, "mention_id", {ENTITY: "entity_id"})
    rows = looked_up(rows, ENTITY, entities, "entity_id", {NAME: "name"})
    nodes = grouped(rows, hashed(ENTITY), partial(_nodes, rows.schema, dialect), rows.schema)
    nodes = looked_up(nodes, ENTITY, entities, "entity_id", {OTHER_NAMES: "aliases"})
    return with_column(nodes, ALIASES, TEXTS, partial(chained, OTHER_NAMES, ALIASES))


def chained(first: str, second: str, table: pa.Table) -> pa.Array:
    """The distinct items of two columns of lists."""
    both = pa.concat_arrays([whole(table[name]).cast(TEXTS) for name in (first, second)])
    return united(both.take(np.arange(len(both)).reshape(2, -1).T.ravel()), np.arange(0, len(both) + 1, 2))


def _own_columns(given: Dataset, dialect: Dialect) -> Dataset:
    """`mention_id` is no attribute if it is GraphML's id, or a copy of another column."""
    is_made = dialect.is_graphml or "mention_id" in dialect.roles
    rows = without(decoded(given), *dialect.hidden, *["mention_id"] * is_made)
    return renamed(rows, [ID, POSITION, *rows.schema.names[2:]])


def _given_aliases(table: pa.Table) -> pa.Array:
    """Split as they are for evidence, except that no word is dropped as a placeholder."""
    if ALIASES not in table.column_names:
        return pa.nulls(len(table), TEXTS)
    settings = InputSettings(placeholders=())
    split = lists.as_lists(whole(table[ALIASES]), ALIAS_SEPARATOR, settings)
    return without_nulls(split, trimmed(split.flatten(), settings))


def _nodes(schema: pa.Schema, dialect: Dialect, table: pa.Table) -> pa.Table:
    """The mention that names the entity comes first. GraphRAG's `frequency` counts extractions, so it adds up."""
    bears = pc.equal(pc.utf8_trim_whitespace(table[_OWN_NAME]), table[NAME]).fill_null(False)
    ranks = pa.table({"key": table[KEY], "other": pc.invert(bears), "id": table[ID]})
    table = table.take(pc.sort_indices(ranks, [(name, "ascending") for name in ranks.column_names]))
    starts = run_starts(values(table[KEY]))
    columns = {name: pooled(name, table[name], starts, dialect) for name in schema.names}
    if dialect.format == "graphrag" and "frequency" in columns and is_number(columns["frequency"].type):
        columns["frequency"] = np.add.reduceat(values(table["frequency"].fill_null(0)), starts[:-1])
    return pa.table(columns, schema=schema)
