"""Mentions that `same` constraints tie together, and the contradictions that can hide in them."""

from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import scipy

from coref_spark.columns.column import Column
from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.evidence.batch import Batch, Reader
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_strings

SHOWN_LINKS = 30
_VALUES = pa.schema([("key", pa.int64()), ("value", pa.int64())])


class Components:
    """The connected components of some constraints, each labelled by its least key."""

    def __init__(self, links: Constraints) -> None:
        self._links = links
        self.keys, ends = np.unique(links.keys.ravel(), return_inverse=True)
        self._ends, numbers = (ends[::2], ends[1::2]), ends
        if len(links):  # most runs have none, and need not wait for SciPy to load
            numbers = scipy.sparse.csgraph.connected_components(self._graph(), directed=False)[1]
        _, firsts, sizes = np.unique(numbers, return_index=True, return_counts=True)
        self.labels, self.sizes = self.keys[firsts][numbers], sizes[numbers]

    def _graph(self) -> "scipy.sparse.csr_matrix":
        return scipy.sparse.csr_matrix((np.ones(len(self._links)), self._ends), shape=(len(self.keys),) * 2)

    @classmethod
    def of_hard(cls, constraints: Constraints) -> "Components":
        return cls(constraints.where(constraints.says("same") & ~constraints.is_soft))

    def label_of(self, keys: np.ndarray) -> np.ndarray:
        """A mention that no link names is a component of its own."""
        if not len(self.keys):
            return keys
        at = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.labels[at], keys)

    def chain(self, first: int, last: int) -> str:
        """The shortest chain of rows between two mentions of one component."""
        start, node = np.searchsorted(self.keys, [first, last])
        before, path = scipy.sparse.csgraph.breadth_first_order(self._graph(), node, directed=False)[1], [start]
        while path[-1] != node:
            path.append(before[path[-1]])
        steps, keys = [], self.keys[path[: SHOWN_LINKS + 1]]
        for one, other in pairwise(keys):
            row = int(np.argmax((np.sort(self._links.keys) == sorted((one, other))).all(axis=1)))
            side = int(self._links.keys[row, 1] == one)
            names = (self._links.mention(row, side), self._links.mention(row, 1 - side))
            steps.append(f"{names[0]} is {names[1]} ({self._links.cite(row)})")
        more = len(path) - 1 - len(steps)
        return ", ".join(steps) + (f", and {more:,} more" if more else "")

    def mention(self, key: int) -> str:
        row, side = np.argwhere(self._links.keys == key)[0].tolist()
        return self._links.mention(row, side)


def check_consistent(constraints: Constraints) -> None:
    """Refuse a hard `different` between two mentions that hard `same` rows tie together."""
    tied, apart = Components.of_hard(constraints), constraints.says("different") & ~constraints.is_soft
    labels = tied.label_of(constraints.keys)
    if len(contradicted := np.flatnonzero(apart & (labels[:, 0] == labels[:, 1]))):
        row = int(contradicted[0])
        (first, last), left, right = constraints.keys[row], constraints.mention(row, 0), constraints.mention(row, 1)
        if first == last:
            raise InputError(f"{constraints.cite(row)}: {left} cannot be different from itself. Delete the row.")
        raise InputError(
            f"The constraints contradict each other: {left} and {right} are different ({constraints.cite(row)}), "
            f"but {tied.chain(first, last)}. Delete one of these rows, or give its pair the relation withdraw."
        )


def check_columns(engine: Engine, constraints: Constraints, rows: Dataset, reader: Reader) -> None:
    """Refuse `same` rows that tie together mentions which `features.distinct` or `features.agree` keeps apart."""
    settings, tied = reader.layout.settings, Components.of_hard(constraints)
    if not len(tied.keys):
        return
    rules = [("distinct", name) for name in settings.distinct] + [("agree", name) for name in settings.agree]
    for rule, name in rules:
        cells = rows.select(*dict.fromkeys(["mention_id", name])).map(partial(_values, reader, name), _VALUES)
        found = cells.join(engine.distribute(pa.table({"key": tied.keys})), "key", "inner").collect()
        keys, hashes = values(found["key"]), values(found["value"])
        order = np.lexsort((keys, hashes, labels := tied.label_of(keys)))
        alike = np.diff(hashes[order]) == 0
        broken = (np.diff(labels[order]) == 0) & (alike if rule == "distinct" else ~alike)
        if broken.any():
            at = broken.argmax()
            first, last = keys[order[at : at + 2]]
            raise InputError(
                f"The constraints contradict features.{rule}: {tied.mention(first)} and {tied.mention(last)} "
                f"{'share a value of' if alike[at] else 'differ in'} {name}, but {tied.chain(first, last)}. "
                "Mend that column, delete one of these rows, or give its pair the relation withdraw."
            )


def _values(reader: Reader, name: str, table: pa.Table) -> pa.Table:
    present, hashes = Batch(reader, table).exact_values(Column(name, "category"))
    return pa.table([hash_strings(table["mention_id"])[present], hashes], schema=_VALUES)
