"""Tables as bytes, in Arrow's streaming format."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from coref_spark.kernels.buffers import Packed, binaries


def serialised(tables: Iterable[pa.Table]) -> pa.Array:
    """Each table as one binary value."""
    sink, ends = pa.BufferOutputStream(), [0]
    for table in tables:
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        ends.append(sink.tell())
    return binaries(Packed(np.array(ends), np.frombuffer(sink.getvalue(), np.uint8)))


def deserialised(blob: bytes | bytearray | pa.Buffer) -> pa.Table:
    return pa.ipc.open_stream(pa.py_buffer(blob)).read_all()
