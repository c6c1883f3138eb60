"""A stored forest under another threshold. Only the entities that hang on the difference are sampled again."""

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, where, with_column, with_columns
from coref_spark.kernels.buffers import Packed, binaries, packed, values
from coref_spark.kernels.parts import offsets
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.rows import ROUTED
from coref_spark.sampler.shares import RIVAL
from coref_spark.tables.keyed import keys_of


def rescored(forest: Dataset, rise: float) -> Dataset:
    """Every join pays `rise` more."""

    def lowered(table: pa.Table) -> pa.Array:
        starts, nodes = packed(table["nodes"], NODE)
        nodes = nodes.copy()
        nodes["score"][nodes["span"] > 1] -= rise
        return binaries(Packed(starts, nodes))

    return with_column(forest, "nodes", pa.large_binary(), lowered).cache()


def fallen(forest: Dataset, rise: float) -> Dataset:
    """A key of each rescored subtree with a join that has fallen under the threshold.

    A lone pair is only cut, since neither mention had a better partner. So one-to-one links follow their confidence.
    """

    def ids(table: pa.Table) -> np.ndarray:
        starts, nodes = packed(table["nodes"], NODE)
        has_fallen = (nodes["span"] > 1) & (nodes["score"] < 0) & (nodes["score"] >= -rise)
        return values(table["id"])[np.logical_or.reduceat(has_fallen, starts[:-1]) & (np.diff(starts) > 3)]

    return keys_of(forest.select("id", "nodes"), ids)


def hopeful(settled: Dataset, rivalled: Dataset, least_odds: float) -> tuple[Dataset, Dataset]:
    """The subtrees that stay settled; and those with a rival above the threshold, which search again."""

    def has_hope(table: pa.Table) -> np.ndarray:
        starts, rivals = packed(table["rivals"], RIVAL)
        return np.diff(offsets((rivals["node"] == 0) & (rivals["gain"] > least_odds))[starts]) > 0

    def routed(table: pa.Table) -> pa.Table:
        ids = table["id"]
        return with_columns(table, ROUTED, round=np.zeros(len(ids), np.int64), unit=ids, order=ids, wanted=ids)

    ids = where(rivalled.select("id", "rivals"), has_hope).select("id").cache()
    return settled.join(ids, "id", "anti"), settled.join(ids, "id", "inner").map(routed, ROUTED).cache()
