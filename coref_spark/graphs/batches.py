"""More edges for a graph: which of them are new, and which amend an edge that it has."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, renamed
from coref_spark.graphs.edges import column_like, own_attributes, pair_keys
from coref_spark.graphs.graph import DIRECTED, POSITION, XML_ID, Graph
from coref_spark.graphs.joins import KEY, REPEAT, grouped, with_column, with_repeats, without
from coref_spark.graphs.pooling import text_of
from coref_spark.kernels.buffers import run_starts, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.tables.headers import plain
from coref_spark.tables.recasting import alike


def following(earlier: Graph, later: Graph) -> Dataset:
    """The later edges under the headers of the earlier, with positions after theirs."""
    headers = {plain(name): name for name in earlier.edges.schema.names if name not in later.edges.schema.names}
    edges = renamed(later.edges, [headers.pop(plain(name), name) for name in later.edges.schema.names])
    if later.dialect.is_graphml and later.dialect.directed != earlier.dialect.directed:
        edges = with_column(edges, DIRECTED, pa.bool_(), partial(_directions, later.dialect.directed))
    return placed_after(earlier.edges, edges)


def placed_after(earlier: Dataset, later: Dataset) -> Dataset:
    positions = earlier.select(POSITION)
    lasts = positions.map(lambda table: table.take([np.argmax(values(table[0]))]), positions.schema).collect()
    start = (pc.max(lasts[0]).as_py() or 0) + 1
    return with_column(later, POSITION, pa.int64(), lambda table: pc.add(table[POSITION], start))


def with_batch(earlier: Graph, batch: Graph) -> Dataset:
    """An edge amends one that has its ends and its `id` or, without one, its own attributes.

    Any other is added. Edges that are alike are paired in their order, so sending a batch twice changes nothing.
    """
    dialect, arriving = earlier.dialect, following(earlier, batch)
    shared = [name for name in arriving.schema.names if name in earlier.edges.schema.names]
    ids = None if dialect.is_extracted else column_like("id", shared)
    key_of = partial(_identities, dialect.directed, own_attributes(shared, dialect.is_extracted), ids)
    old, new = (with_repeats(edges, key_of, POSITION) for edges in alike(earlier.edges, arriving))
    given = [name for name in arriving.schema.names if name not in (POSITION, XML_ID)]
    schema = without(old, REPEAT).schema
    paired = grouped(
        old.union(new),
        lambda table: hash_pairs(key_of(table), values(table[REPEAT])),
        partial(_amended, schema, given),
        schema,
    )
    return paired.cache()


def _directions(directed: bool, table: pa.Table) -> pa.ChunkedArray | np.ndarray:
    return table[DIRECTED].fill_null(directed) if DIRECTED in table.column_names else np.full(len(table), directed)


def _identities(directed: bool, own: Sequence[str], ids: str | None, table: pa.Table) -> np.ndarray:
    by_id = pair_keys(directed, [ids] if ids else [], table)
    return np.where(values(pc.equal(text_of(ids, table), "")), pair_keys(directed, own, table), by_id)


def _amended(schema: pa.Schema, given: Sequence[str], table: pa.Table) -> pa.Table:
    """Of each pair, the later edge gives the cells in the `given` columns, and the earlier the rest."""
    table = table.sort_by([(KEY, "ascending"), (POSITION, "ascending")])
    starts = run_starts(values(table[KEY]))
    rows = {name: starts[1:] - 1 if name in given else starts[:-1] for name in schema.names}
    return pa.table([table[name].take(rows[name]) for name in schema.names], schema=schema)
