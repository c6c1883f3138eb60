"""64-bit hashes that are the same in every process. Stored runs depend on them, so they can never change."""

import numpy as np
import pyarrow as pa

from coref_spark.kernels.buffers import Packed, packed
from coref_spark.kernels.compiler import inline, kernel

EMPTY_HASH = -3750763034362895579  # FNV-1a's offset basis


@inline
def absorb(state: int, byte: int) -> int:
    """One step of FNV-1a."""
    return (state ^ byte) * 1099511628211


@inline
def mix(value: int) -> int:
    """SplitMix64's finaliser: every bit of the result depends on every bit of the value."""
    bits = np.uint64(value) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@inline
def combine(first: int, second: int) -> int:
    return mix(mix(first) + second)


@inline
def count_bits(value: int) -> int:
    count = 0
    while value:
        value, count = value & (value - 1), count + 1
    return count


def hash_strings(strings: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """An int64 for each string or binary; a null hashes as the empty string. Of `mention_id`, this is the `key`."""
    return _hash_strings(packed(strings))


def hash_pairs(first: np.ndarray, second: np.ndarray | int) -> np.ndarray:
    """An int64 for each pair of integers."""
    return _hash_pairs(np.array(first, np.int64), np.full(len(first), second, np.int64))


@kernel
def _hash_strings(strings: Packed) -> np.ndarray:
    hashes = np.empty(len(strings.starts) - 1, np.int64)
    for row in range(len(hashes)):
        state = EMPTY_HASH
        for at in range(strings.starts[row], strings.starts[row + 1]):
            state = absorb(state, strings.data[at])
        hashes[row] = mix(state)
    return hashes


@kernel
def _hash_pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    for row in range(len(first)):
        first[row] = combine(first[row], second[row])
    return first


@inline
def clash(one: int, other: int) -> bool:
    """Whether two hashes differ, where 0 stands for none."""
    return one != other and one != 0 and other != 0
