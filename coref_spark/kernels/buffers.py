"""Arrow columns as the flat arrays that kernels read and write, without a copy."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa


class Packed(NamedTuple):
    """Rows of varying length: row `i` is `data[starts[i] : starts[i + 1]]`."""

    starts: np.ndarray
    data: np.ndarray


def packed(column: pa.Array | pa.ChunkedArray, dtype: npt.DTypeLike = np.uint8) -> Packed:
    """A column of strings or binaries, read as items of `dtype`. A null is an empty row."""
    array = whole(column).cast(pa.large_binary())
    if array.null_count:
        array = array.fill_null(b"")
    _, offsets, values = array.buffers()
    starts = np.frombuffer(offsets, np.int64, len(array) + 1, array.offset * 8) if len(array) else np.zeros(1, np.int64)
    data = np.frombuffer(values or b"", np.uint8)[starts[0] : starts[-1]].view(dtype)
    return frozen(Packed((starts - starts[0]) // data.itemsize, data))


def frozen(rows: Packed) -> Packed:
    """Arrow's buffers are read-only or not by their origin, and numba would compile a kernel for each."""
    rows.data.flags.writeable = False
    return rows


def binaries(rows: Packed) -> pa.Array:
    """The inverse of `packed`. Room left over after the last row is let go."""
    used = rows.data[: rows.starts[-1]].view(np.uint8)
    used = used.copy() if used.nbytes < 0.8 * rows.data.nbytes else used
    buffers = [None, pa.py_buffer(rows.starts * rows.data.itemsize), pa.py_buffer(used)]
    return pa.Array.from_buffers(pa.large_binary(), len(rows.starts) - 1, buffers)


def taken(rows: Packed, chosen: np.ndarray) -> Packed:
    return packed(binaries(rows).take(chosen), rows.data.dtype)


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def values(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A writable copy of a column of numbers."""
    return np.array(whole(column).to_numpy(zero_copy_only=False))


def run_starts(keys: np.ndarray) -> np.ndarray:
    """Where each run of equal keys starts, and then where the last ends."""
    return np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]]))[: len(keys) + 1]


def places_in_runs(keys: np.ndarray) -> np.ndarray:
    """0, 1, 2... within each run of equal keys."""
    starts = run_starts(keys)
    return np.arange(len(keys)) - np.repeat(starts[:-1], np.diff(starts))
