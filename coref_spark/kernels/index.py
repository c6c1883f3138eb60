"""A hash index over distinct int64 keys, built once and probed by many batches."""

import numpy as np

from coref_spark.kernels.compiler import inline, kernel
from coref_spark.kernels.hashing import mix

ABSENT = -1
_SLOT = np.dtype([("key", "i8"), ("row", "i8")])


@kernel
def index_keys(keys: np.ndarray) -> np.ndarray:
    size = 2
    while 2 * size < 3 * len(keys) + 2:
        size *= 2
    slots = np.empty(size, _SLOT)
    for at in range(size):
        slots[at].row = ABSENT
    for row in range(len(keys)):
        slot = slots[_probe(slots, keys[row])]
        slot.key, slot.row = keys[row], row
    return slots


@kernel
def find_rows(slots: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Where each key stood among those that were indexed, or ABSENT."""
    rows = np.empty(len(keys), np.int64)
    for at in range(len(keys)):
        rows[at] = slots[_probe(slots, keys[at])].row
    return rows


@inline
def _probe(slots: np.ndarray, key: int) -> int:
    """The key's slot, or the empty one that it would take."""
    at = mix(key) & (len(slots) - 1)
    while slots[at].row != ABSENT and slots[at].key != key:
        at = (at + 1) & (len(slots) - 1)
    return at
