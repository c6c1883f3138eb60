"""Finding a few mentions in a stored run, by scanning it a batch at a time."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset
from coref_spark.kernels.buffers import packed, values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.selection import SELECTING, select_nodes
from coref_spark.rounds.stored import StoredRun


def having(rows: Dataset, column: str, keys: np.ndarray) -> Dataset:
    """The rows whose text in `column` hashes to one of the `keys`."""
    return rows.map(partial(_having, column, keys), rows.schema)


def in_order(table: pa.Table, column: str, keys: np.ndarray) -> pa.Table:
    """The row for each of the `keys`, all of which are in the table."""
    return table.take(positions(hash_strings(table[column]), keys))


def positions(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    order = np.argsort(known)
    return order[np.searchsorted(known, wanted, sorter=order)]


def probability_across(pairs: pa.Table, sides: list[np.ndarray], sizes: list[int]) -> float | None:
    """What the run's PAIRS give the join of two groups, from some keys of each and their sizes."""
    keys, counts = ([values(pairs[end + suffix]) for end in ("left", "right")] for suffix in ("", "_size"))
    stands_for = [[np.isin(keys[end], sides[at]) & (counts[end] == sizes[at]) for end in (0, 1)] for at in (0, 1)]
    across = (stands_for[0][0] & stands_for[1][1]) | (stands_for[0][1] & stands_for[1][0])
    return max(values(pairs["probability"])[across].tolist(), default=None)


def _having(column: str, keys: np.ndarray, table: pa.Table) -> pa.Table:
    return table.filter(np.isin(hash_strings(table[column]), keys))


@dataclass(frozen=True)
class Trees:
    """Rows of the forest, end to end in preorder: their NODE records, and how selection SELECTED each."""

    nodes: np.ndarray
    placed: np.ndarray
    supers: np.ndarray
    """The super-entity of each node."""

    @classmethod
    def read(cls, table: pa.Table, cut: int) -> Self:
        trees, placed = select_nodes(table, cut)
        return cls(trees.data, placed, np.repeat(values(table["super"]), np.diff(trees.starts)))

    def leaves(self, node: int) -> np.ndarray:
        return node + np.flatnonzero(self.nodes["span"][node : node + self.nodes["span"][node]] == 1)

    def keys(self, node: int) -> np.ndarray:
        return self.nodes["key"][self.leaves(node)]

    def leaf(self, key: int) -> int:
        return int(np.flatnonzero((self.nodes["key"] == key) & (self.nodes["span"] == 1))[0])

    def path_to(self, node: int) -> np.ndarray:
        """The nodes from the top of the row down to this one."""
        return np.flatnonzero(np.arange(node + 1) + self.nodes["span"][: node + 1] > node)


def holding(stored: StoredRun, keys: np.ndarray) -> pa.Table:
    """The rows of the forest that have these mentions."""
    forest = stored.rivalled().select(*SELECTING, "rivals")
    return forest.map(partial(_holding, keys), forest.schema).collect()


def _holding(keys: np.ndarray, table: pa.Table) -> pa.Table:
    trees = packed(table["nodes"], NODE)
    found = np.isin(trees.data["key"], keys) & (trees.data["span"] == 1)
    return table.filter(np.logical_or.reduceat(found, trees.starts[:-1]))
