"""Mentions that `same` constraints tie together, and the contradictions that can hide in them."""

from itertools import pairwise

import numpy as np
import scipy

from coref_spark.constraints.pairs import Constraints
from coref_spark.errors import InputError
from coref_spark.kernels.hashing import hash_pairs

SHOWN_ROWS = 30


class Components:
    """The connected components of some constraints, each labelled by its least key."""

    def __init__(self, pairs: Constraints) -> None:
        self._pairs = pairs
        self.keys, ends = np.unique(pairs.keys.ravel(), return_inverse=True)
        self._ends, numbers = (ends[::2], ends[1::2]), ends
        if len(pairs):  # most runs have none, and need not wait for SciPy to load
            numbers = scipy.sparse.csgraph.connected_components(self._graph(), directed=False)[1]
        firsts = np.unique(numbers, return_index=True)[1]
        self.labels = self.keys[firsts][numbers]

    def _graph(self) -> "scipy.sparse.csr_matrix":
        return scipy.sparse.csr_matrix((np.ones(len(self._pairs)), self._ends), shape=(len(self.keys),) * 2)

    @classmethod
    def of_hard(cls, constraints: Constraints) -> "Components":
        return cls(constraints.hard("same"))

    def label_of(self, keys: np.ndarray) -> np.ndarray:
        """A mention that no pair names is a component of its own."""
        if not len(self.keys):
            return keys
        at = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.labels[at], keys)

    def settle(self, constraints: Constraints, pairs: np.ndarray) -> np.ndarray:
        """Which pairs of keys are in one component, or in two that a hard `different` among `constraints` parts."""
        apart = np.sort(self.label_of(constraints.hard("different").keys))
        low, high = np.sort(self.label_of(pairs)).T
        return (low == high) | np.isin(hash_pairs(low, high), hash_pairs(*apart.T))

    def chain(self, first: int, last: int) -> str:
        """The shortest chain of rows between two mentions of one component."""
        start, node = np.searchsorted(self.keys, [first, last])
        before, path = scipy.sparse.csgraph.breadth_first_order(self._graph(), node, directed=False)[1], [start]
        while path[-1] != node:
            path.append(before[path[-1]])
        steps, keys = [], self.keys[path[: SHOWN_ROWS + 1]]
        for one, other in pairwise(keys):
            row = int(np.argmax((np.sort(self._pairs.keys) == sorted((one, other))).all(axis=1)))
            side = int(self._pairs.keys[row, 1] == one)
            names = (self._pairs.mention(row, side), self._pairs.mention(row, 1 - side))
            steps.append(f"{names[0]} is {names[1]} ({self._pairs.cite(row)})")
        more = len(path) - 1 - len(steps)
        return ", ".join(steps) + (f", and {more:,} more" if more else "")


def check_consistent(constraints: Constraints) -> None:
    """Refuse a hard `different` between two mentions that hard `same` rows tie together."""
    tied, apart = Components.of_hard(constraints), constraints.hard("different")
    if len(contradicted := np.flatnonzero(np.equal(*tied.label_of(apart.keys).T))):
        row = int(contradicted[0])
        (first, last), left, right = apart.keys[row], apart.mention(row, 0), apart.mention(row, 1)
        if first == last:
            raise InputError(f"{apart.cite(row)}: {left} cannot be different from itself. Delete the row.")
        raise InputError(
            f"The constraints contradict each other: {left} and {right} are different ({apart.cite(row)}), "
            f"but {tied.chain(first, last)}. Delete one of these rows, or give its pair the relation withdraw."
        )
