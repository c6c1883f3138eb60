"""The keys under which an entity has someone to meet.

Most keys have one holder, or only holders that have met before. Shuffling the bare keys finds the others, so that only
they take an entity's summary with them. Workers are told which they are by a Bloom filter of bounded size.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.candidates.bloom import BloomFilter
from coref_spark.engines.dataset import Dataset
from coref_spark.evidence.names.keys import PASSIVE
from coref_spark.kernels.buffers import packed, run_starts, values
from coref_spark.kernels.hashing import hash_pairs

_ACTIVE, _PENDING = 1, 2
"""The bits of a holder's role. Two holders meet if, between them, they have both."""
_ROLES = 4
_CROWDED, _ROOMY = _ROLES, _ROLES + 1
"""These are flagged like roles. Entities leave a crowded key, so one false positive must not make it seem crowded."""
_HELD = pa.schema([("key", pa.int64()), ("role", pa.int8())])
_FLAGS = pa.schema([("hash", pa.int64())])


class Keys(NamedTuple):
    """Each key in a batch of subtrees, with the row that holds it and its kind."""

    rows: np.ndarray
    keys: np.ndarray
    kinds: np.ndarray

    def where(self, wanted: np.ndarray) -> "Keys":
        return Keys(*(column[wanted] for column in self))


def held_keys(table: pa.Table) -> Keys:
    keys = packed(table["keys"], np.int64)
    return Keys(np.repeat(np.arange(len(table)), np.diff(keys.starts)), keys.data >> 2, keys.data & 3)


def flag_keys(forest: Dataset, size: int, crowd: int) -> BloomFilter:
    """A key is crowded if more than `crowd` entities hold it."""
    held = forest.select("keys", "pending").map(_held, _HELD)
    return BloomFilter.of(held.map_groups("key", partial(_flags, crowd), _FLAGS), _hashes, size)


def meeting(flags: BloomFilter, table: pa.Table) -> Keys:
    """All the keys under which a row has someone to meet, and by chance a few more."""
    held = held_keys(table)
    return held.where(flags.has(hash_pairs(held.keys, _roles(table, held))))


def is_crowded(flags: BloomFilter, held: Keys) -> np.ndarray:
    return flags.has(hash_pairs(held.keys, _CROWDED)) & ~flags.has(hash_pairs(held.keys, _ROOMY))


def _roles(table: pa.Table, held: Keys) -> np.ndarray:
    return (_ACTIVE * (held.kinds != PASSIVE) + _PENDING * values(table["pending"])[held.rows]).astype(np.int8)


def _held(table: pa.Table) -> pa.Table:
    held = held_keys(table)
    return pa.table([held.keys, _roles(table, held)], schema=_HELD)


def _flags(crowd: int, table: pa.Table) -> pa.Table:
    """A hash of each key with each role of its holders that has someone to meet."""
    held = np.sort(values(table["key"]) << 2 | values(table["role"]))
    starts = run_starts(held >> 2)
    holders = np.diff(starts)
    present = np.bitwise_or.reduceat(1 << (held & 3), starts[:-1])[holders > 1]
    keys, holders = held[starts[:-1]][holders > 1] >> 2, holders[holders > 1]
    wanted = np.zeros((_ROOMY + 1, len(keys)), bool)
    for role in range(_ROLES):
        partners = sum(1 << other for other in range(_ROLES) if role | other == _ACTIVE | _PENDING)
        wanted[role] = (present >> role & 1 > 0) & (present & partners > 0)
    wanted[[_CROWDED, _ROOMY]] = wanted.any(axis=0) & np.stack([holders > crowd, holders <= crowd])
    roles, which = np.nonzero(wanted)
    return pa.table([hash_pairs(keys[which], roles)], schema=_FLAGS)


def _hashes(table: pa.Table) -> np.ndarray:
    return values(table["hash"])
