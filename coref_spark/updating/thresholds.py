"""A stored forest under another threshold. Only the entities that hang on the difference are sampled again."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, with_columns
from coref_spark.kernels.buffers import Packed, binaries, packed, values
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.rows import ROUTED, SUBTREES
from coref_spark.tables.keyed import KEYS


def rescored(forest: Dataset, rise: float) -> Dataset:
    """Every join pays `rise` more."""
    return forest.map(partial(_rescored, rise), SUBTREES).cache()


def fallen(forest: Dataset, rise: float) -> Dataset:
    """A key of each rescored subtree with a join that has fallen under the threshold."""
    return forest.select("id", "nodes").map(partial(_fallen, rise), KEYS)


def hopeful(settled: Dataset) -> tuple[Dataset, Dataset]:
    """The subtrees that stay settled; and those with a near miss now above the threshold, which search again."""
    return settled.map(_content, SUBTREES), settled.map(_searching, ROUTED).cache()


def _rescored(rise: float, table: pa.Table) -> pa.Table:
    starts, nodes = packed(table["nodes"], NODE)
    nodes = nodes.copy()
    nodes["score"][nodes["span"] > 1] -= rise
    return with_columns(table, SUBTREES, nodes=binaries(Packed(starts, nodes)), rival=pc.subtract(table["rival"], rise))


def _fallen(rise: float, table: pa.Table) -> pa.Table:
    starts, nodes = packed(table["nodes"], NODE)
    has_fallen = (nodes["span"] > 1) & (nodes["score"] < 0) & (nodes["score"] >= -rise)
    return pa.table([values(table["id"])[np.logical_or.reduceat(has_fallen, starts[:-1])]], schema=KEYS)


def _content(table: pa.Table) -> pa.Table:
    return table.filter(pc.less_equal(table["rival"], 0))


def _searching(table: pa.Table) -> pa.Table:
    table = table.filter(pc.greater(table["rival"], 0))
    ids = table["id"]
    return with_columns(table, ROUTED, round=np.zeros(len(ids), np.int64), unit=ids, order=ids, wanted=ids)
