"""The stored trees that hold some mentions."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import where
from coref_spark.kernels.buffers import packed, values
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.selection import SELECTING, select_nodes
from coref_spark.rounds.stored import StoredRun


class Trees(NamedTuple):
    """Rows of the forest, end to end in preorder: their NODE records, and how selection SELECTED each."""

    nodes: np.ndarray
    placed: np.ndarray
    super_entities: np.ndarray

    @classmethod
    def read(cls, table: pa.Table, cut: int) -> Self:
        trees, placed = select_nodes(table, cut)
        return cls(trees.data, placed, np.repeat(values(table["super"]), np.diff(trees.starts)))

    def keys(self, node: int) -> np.ndarray:
        """Of the mentions under it."""
        below = self.nodes[node : node + self.nodes["span"][node]]
        return below["key"][below["span"] == 1]

    def path_to(self, key: int) -> np.ndarray:
        """The nodes from the top of its row down to a mention."""
        leaf = np.flatnonzero((self.nodes["key"] == key) & (self.nodes["span"] == 1))[0]
        return np.flatnonzero(np.arange(leaf + 1) + self.nodes["span"][: leaf + 1] > leaf)


def holding(stored: StoredRun, keys: np.ndarray) -> pa.Table:
    """The rows of the forest that have these mentions."""

    def holds(table: pa.Table) -> np.ndarray:
        starts, nodes = packed(table["nodes"], NODE)
        return np.logical_or.reduceat(np.isin(nodes["key"], keys) & (nodes["span"] == 1), starts[:-1])

    return where(stored.rivalled().select(*SELECTING, "rivals"), holds).collect()
