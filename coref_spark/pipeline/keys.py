"""The keys under which an entity has someone to meet, found from tallies of bounded size."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.dataset import Dataset
from coref_spark.features.keys import PASSIVE
from coref_spark.kernels.buffers import packed, values

_FRESH, _ACTIVE, _FRESH_ACTIVE, _PRINT = 20, 32, 44, 56
"""One tally holds four counts of a key's entities: all, and from these bits on the fresh, the active, and those that
are both. Above them it adds up fingerprints, which tell two keys that share a slot from one key held twice."""
_FULL = 1 << 12
_CROWDED, _PAIR = 1 << 4, 1 << 5
"""Flags of a slot. Below them is a bit for each sort of holder that has someone to meet; above, a pair's prints."""


class Keys(NamedTuple):
    """Each key in a batch of subtrees, with the row that holds it and its kind."""

    rows: np.ndarray
    keys: np.ndarray
    kinds: np.ndarray

    def where(self, wanted: np.ndarray) -> "Keys":
        return Keys(*(column[wanted] for column in self))


def keys_of(table: pa.Table) -> Keys:
    keys = packed(table["keys"], np.int64)
    return Keys(np.repeat(np.arange(len(table)), np.diff(keys.starts)), keys.data >> 2, keys.data & 3)


def flag_keys(forest: Dataset, size: int, crowd: int) -> np.ndarray:
    """The flags of each slot. A key is crowded if more than `crowd` entities hold it."""
    tally = forest.sum(_tally, size)
    used = np.flatnonzero(tally & ((1 << _FRESH) - 2))
    counts, flags = tally[used], np.zeros(size, np.uint16)
    entities = counts & ((1 << _FRESH) - 1)
    fresh, active, both = ((counts >> bit) % _FULL + entities // _FULL > 0 for bit in (_FRESH, _ACTIVE, _FRESH_ACTIVE))
    meets = both * 1 + fresh * 2 + active * 4 + 8
    flags[used] = meets + _CROWDED * (entities > crowd) + _PAIR * (entities == 2) + (counts >> _PRINT << 8)
    return flags


def meeting(flags: np.ndarray, table: pa.Table) -> Keys:
    held = keys_of(table)
    found = flags[held.keys & (len(flags) - 1)]
    alone = (found & _PAIR > 0) & (found >> 8 != 2 * _prints(held))
    return held.where((found >> _sorts(table, held) & 1 > 0) & ~alone)


def is_crowded(flags: np.ndarray, held: Keys) -> np.ndarray:
    return flags[held.keys & (len(flags) - 1)] & _CROWDED > 0


def _tally(table: pa.Table, tally: np.ndarray) -> None:
    held = keys_of(table)
    by_sort = np.array([0, 1 << _ACTIVE, 1 << _FRESH, 1 << _FRESH | 1 << _ACTIVE | 1 << _FRESH_ACTIVE]) + 1
    np.add.at(tally, held.keys & (len(tally) - 1), by_sort[_sorts(table, held)] + (_prints(held) << _PRINT))


def _sorts(table: pa.Table, held: Keys) -> np.ndarray:
    """Of each key's holder: 1 if it is active, and 2 more if it is fresh."""
    return (held.kinds != PASSIVE) + 2 * values(table["fresh"]).view(np.int8)[held.rows]


def _prints(held: Keys) -> np.ndarray:
    return held.keys >> 40 & 63
