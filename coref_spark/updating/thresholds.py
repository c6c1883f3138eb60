"""A stored forest under another threshold. Only the entities that hang on the difference are sampled again."""

from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, with_columns
from coref_spark.kernels.buffers import Packed, binaries, packed, values
from coref_spark.kernels.parts import offsets
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.rows import ROUTED, SUBTREES
from coref_spark.sampler.shares import RIVAL
from coref_spark.tables.keyed import KEYS

_IDS = pa.schema([("id", pa.int64())])


def rescored(forest: Dataset, rise: float) -> Dataset:
    """Every join pays `rise` more."""
    return forest.map(partial(_rescored, rise), SUBTREES).cache()


def fallen(forest: Dataset, rise: float) -> Dataset:
    """A key of each rescored subtree with a join that has fallen under the threshold."""
    return forest.select("id", "nodes").map(partial(_fallen, rise), KEYS)


def hopeful(settled: Dataset, rivalled: Dataset, least_odds: float) -> tuple[Dataset, Dataset]:
    """The subtrees that stay settled; and those with a rival above the threshold, which search again."""
    ids = rivalled.select("id", "rivals").map(partial(_hopeful, least_odds), _IDS).cache()
    return settled.join(ids, "id", "anti"), settled.join(ids, "id", "inner").map(_searching, ROUTED).cache()


def _rescored(rise: float, table: pa.Table) -> pa.Table:
    starts, nodes = packed(table["nodes"], NODE)
    nodes = nodes.copy()
    nodes["score"][nodes["span"] > 1] -= rise
    return with_columns(table, SUBTREES, nodes=binaries(Packed(starts, nodes)))


def _fallen(rise: float, table: pa.Table) -> pa.Table:
    starts, nodes = packed(table["nodes"], NODE)
    has_fallen = (nodes["span"] > 1) & (nodes["score"] < 0) & (nodes["score"] >= -rise)
    return pa.table([values(table["id"])[np.logical_or.reduceat(has_fallen, starts[:-1])]], schema=KEYS)


def _hopeful(least_odds: float, table: pa.Table) -> pa.Table:
    starts, rivals = packed(table["rivals"], RIVAL)
    is_above = (rivals["node"] == 0) & (rivals["gain"] > least_odds)
    return table.select(_IDS.names).filter(np.diff(offsets(is_above)[starts]) > 0)


def _searching(table: pa.Table) -> pa.Table:
    ids = table["id"]
    return with_columns(table, ROUTED, round=np.zeros(len(ids), np.int64), unit=ids, order=ids, wanted=ids)
