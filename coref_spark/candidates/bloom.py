"""Bloom filters: sets of hashes, with rare false positives, that are small enough to send to every worker."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset
from coref_spark.kernels.compiler import inline, kernel

Hashes = Callable[[pa.Table], np.ndarray]
_PROBES = 4


@dataclass(frozen=True)
class BloomFilter:
    bits: np.ndarray

    @classmethod
    def of(cls, rows: Dataset, hashes: Hashes, size: int) -> Self:
        """`size` is a power of two. A hash that is entered a multiple of 256 times is missed, as its counts wrap."""
        return cls(np.packbits(rows.sum(partial(_enter, hashes), size, np.int8) != 0, bitorder="little"))

    def has(self, hashes: np.ndarray) -> np.ndarray:
        return _found(self.bits, np.array(hashes, np.int64))


def _enter(hashes: Hashes, table: pa.Table, counts: np.ndarray) -> None:
    _count(np.array(hashes(table), np.int64), counts)


@kernel
def _count(hashes: np.ndarray, counts: np.ndarray) -> None:
    for entered in hashes:
        for probe in range(_PROBES):
            counts[_slot(entered, probe, len(counts))] += 1


@kernel
def _found(bits: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    found = np.ones(len(hashes), np.bool_)
    for at in range(len(hashes)):
        for probe in range(_PROBES):
            slot = _slot(hashes[at], probe, 8 * len(bits))
            found[at] = bits[slot >> 3] >> (slot & 7) & 1
            if not found[at]:
                break
    return found


@inline
def _slot(hashed: int, probe: int, size: int) -> int:
    return (hashed + probe * (hashed >> 32 | 1)) & (size - 1)
