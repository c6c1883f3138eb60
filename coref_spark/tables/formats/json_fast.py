"""Arrow's JSON reader, for the blocks of JSON Lines that it reads exactly. The rest are parsed a line at a time.

Neither can go. Arrow rounds long numbers and refuses a column of mixed types, and Python takes
four to eight times as long.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json, types

from coref_spark.kernels.buffers import whole
from coref_spark.tables.portable import EXACT_FLOATS

SAFE_DEPTH = 500
"""Arrow recurses on the C stack, so a line with more brackets than this is not shown to it."""


def read_flat_lines(block: bytes) -> pa.Table | None:
    """A row for each line, if each is an object of plain values and lists of them, whose types do not vary."""
    text = np.frombuffer(block.rstrip(), np.uint8)
    starts = np.concatenate([[0], np.flatnonzero(text == ord("\n")) + 1])
    if not len(text) or (text[starts] != ord("{")).any():
        return None
    brackets = np.flatnonzero((text | 0x20) == ord("{"))  # [ differs from { in that bit alone
    if np.bincount(np.searchsorted(starts, brackets, "right")).max() > SAFE_DEPTH:
        return None
    try:
        table = _read(block, None)
        as_written = pa.schema([(field.name, _without_timestamps(field.type)) for field in table.schema])
        if as_written != table.schema:
            table = _read(block, as_written)
        table.validate(full=True)
    except (pa.ArrowInvalid, UnicodeError):
        return None
    return table if len(table) == len(starts) and all(map(_is_exact, table.columns)) else None


def _read(block: bytes, schema: pa.Schema | None) -> pa.Table:
    options = json.ReadOptions(use_threads=False, block_size=len(block) + 1)
    return json.read_json(pa.BufferReader(block), options, json.ParseOptions(schema))


def _without_timestamps(kind: pa.DataType) -> pa.DataType:
    if types.is_list(kind) and types.is_timestamp(kind.value_type):
        return pa.list_(pa.string())
    return pa.string() if types.is_timestamp(kind) else kind


def _is_exact(column: pa.ChunkedArray) -> bool:
    """Arrow rounds a very long whole number to a float, and gives objects all the keys of their neighbours."""
    cells = whole(column).flatten() if types.is_list(column.type) else column
    if types.is_floating(cells.type):
        return not pc.any(pc.greater_equal(pc.abs(cells), EXACT_FLOATS)).as_py()
    return not types.is_nested(cells.type)
