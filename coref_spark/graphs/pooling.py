"""A node for each entity, and how the cells of merged nodes, or of parallel edges, are put together."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import nonempty, trimmed, without_nulls
from coref_spark.columns.kinds import lists
from coref_spark.columns.kinds.standard import ALIAS_SEPARATOR
from coref_spark.engines.dataset import Dataset, Engine, renamed, with_column, without
from coref_spark.graphs.cells import as_lists, decoded, internal, is_number, united
from coref_spark.graphs.graph import POSITION, Dialect
from coref_spark.kernels.buffers import values, whole
from coref_spark.settings.input import InputSettings
from coref_spark.store import RunFolder
from coref_spark.tables.headers import plain
from coref_spark.tables.keyed import KEY, grouped, hashed, in_groups, looked_up
from coref_spark.tables.portable import TEXT, TEXTS
from coref_spark.tables.recasting import is_text

ID, ENTITY, NAME, MEMBERS = map(internal, ("id", "entity", "entity name", "members"))
"""The id of the mention whose name the entity bears, the entity's id and name, and the ids of all its mentions."""
OTHER_NAMES, ALIASES = internal("other names"), internal("aliases")
"""The other names of its mentions, and those followed by the aliases that the mentions came with."""
_UNDERSTOOD = ("name", "aliases", "entity_type", "context")
_OWN_NAME, _, TYPE, CONTEXT = map(internal, _UNDERSTOOD)
"""TYPE and CONTEXT are there if the mentions have those standard columns."""


def merged_nodes(engine: Engine, run: RunFolder, given: Dataset, dialect: Dialect) -> Dataset:
    """The columns of `given_rows`, pooled, with POSITION and the columns above."""
    mentions, assignments, entities = (run.read(engine, name) for name in ("mentions", "assignments", "entities"))
    is_made = dialect.is_graphml or "mention_id" in dialect.roles  # then `mention_id` is no attribute
    rows = without(decoded(given), *["mention_id"] * is_made)
    rows = renamed(rows, [ID, POSITION, *rows.schema.names[2:]])
    understood = {internal(name): name for name in _UNDERSTOOD if name in mentions.schema.names}
    rows = looked_up(rows, ID, mentions, "mention_id", understood)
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


def pooled(name: str, cells: pa.ChunkedArray, starts: np.ndarray, dialect: Dialect) -> pa.Array:
    """A cell for each run of `cells`: its first that is not empty. Several descriptions or lists are put together."""
    cells, separator = whole(cells), _separators(dialect).get(plain(name.removeprefix(internal(""))))
    if isinstance(cells.type, pa.ListType | pa.LargeListType) and is_text(cells.type.value_type):
        together = united(cells, starts)
    elif separator and is_text(cells.type):
        texts = nonempty(cells.cast(TEXT))
        pieces = as_lists(texts) if separator == "\n" else pc.split_pattern(texts, separator)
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
    split = lists.as_lists(whole(table[ALIASES]), ALIAS_SEPARATOR, settings)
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
