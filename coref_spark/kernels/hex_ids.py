"""Hashes as the sixteen hexadecimal digits of an id, and back."""

import numpy as np
import pyarrow as pa

from coref_spark.kernels.buffers import Packed, packed, values, whole
from coref_spark.kernels.compiler import kernel

DIGITS = 16
_SPELLED = np.frombuffer(b"0123456789abcdef", np.uint8)


def as_ids(numbers: np.ndarray | pa.ChunkedArray, prefix: str) -> pa.Array:
    """A letter before the digits keeps any tool from taking an id for a number. A null stays null."""
    column = whole(numbers) if isinstance(numbers, pa.ChunkedArray) else pa.array(numbers)
    text = _spell(values(column.fill_null(0)), np.array(list(prefix.encode()), np.uint8))
    valid = column.is_valid().buffers()[1] if column.null_count else None
    starts = np.arange(len(column) + 1) * text.shape[1]
    return pa.Array.from_buffers(pa.large_string(), len(column), [valid, pa.py_buffer(starts), pa.py_buffer(text)])


def as_numbers(ids: pa.ChunkedArray) -> np.ndarray:
    """The inverse of `as_ids`, for ids that are all there."""
    return _read(packed(ids))


@kernel
def _spell(numbers: np.ndarray, prefix: np.ndarray) -> np.ndarray:
    text = np.empty((len(numbers), len(prefix) + DIGITS), np.uint8)
    for row in range(len(numbers)):
        for at in range(len(prefix)):
            text[row, at] = prefix[at]
        for at in range(DIGITS):
            text[row, len(prefix) + at] = _SPELLED[numbers[row] >> 4 * (DIGITS - 1 - at) & 15]
    return text


@kernel
def _read(ids: Packed) -> np.ndarray:
    numbers = np.empty(len(ids.starts) - 1, np.int64)
    for row in range(len(numbers)):
        number = 0
        for character in ids.data[ids.starts[row] : ids.starts[row + 1]][-DIGITS:]:
            number = number << 4 | (character & 15) + 9 * (character >> 6)
        numbers[row] = number
    return numbers
