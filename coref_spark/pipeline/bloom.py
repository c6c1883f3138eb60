"""Sets of hashes in bounded room, which every worker can be sent. A hash that is absent is, rarely, found in one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from coref_spark.dataset import Dataset

Hashes = Callable[[pa.Table], np.ndarray]
_PROBES = 4


@dataclass(frozen=True)
class BloomFilter:
    bits: np.ndarray

    @classmethod
    def of(cls, rows: Dataset, hashes: Hashes, size: int) -> Self:
        """`size` is a power of two. The hashes must be distinct, or the counts behind the bits could wrap to zero."""
        return cls(np.packbits(rows.sum(partial(_enter, hashes), size, np.int8) != 0, bitorder="little"))

    def has(self, hashes: np.ndarray) -> np.ndarray:
        found = np.ones(len(hashes), bool)
        for probe in range(_PROBES):
            slots = _slots(hashes[found], probe, 8 * len(self.bits))
            found[found] = self.bits[slots >> 3] >> (slots & 7) & 1
        return found


def _enter(hashes: Hashes, table: pa.Table, counts: np.ndarray) -> None:
    np.add.at(counts, _slots(hashes(table), np.arange(_PROBES)[:, None], len(counts)).ravel(), np.int8(1))


def _slots(hashes: np.ndarray, probe: int | np.ndarray, size: int) -> np.ndarray:
    return (hashes + probe * (hashes >> 32 | 1)) & (size - 1)
