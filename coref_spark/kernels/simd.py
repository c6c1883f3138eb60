"""A weighted sum of a matrix's rows, in vector registers. numba's own loop would store the sum after every row."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32
TERM = np.dtype([("row", "<i4"), ("scale", "<f4")])
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)


@intrinsic
def _sum_rows(typing: Any, matrix: Any, terms: Any, count: Any, out: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def pointer(number: int, item: Any) -> Any:
            array = context.make_array(signature.args[number])(context, builder, arguments[number])
            return builder.bitcast(array.data, item.as_pointer())

        rows, listed = pointer(0, _VECTOR), pointer(1, ir.LiteralStructType([_INT, _FLOAT]))
        total = cgutils.alloca_once_value(builder, _VECTOR([0.0] * LANES))
        with cgutils.for_range(builder, arguments[2]) as loop:
            term = builder.load(builder.gep(listed, [loop.index]), align=1)
            scale = builder.insert_element(_VECTOR(None), builder.extract_value(term, 1), _INT(0))
            scale = builder.shuffle_vector(scale, scale, ir.VectorType(_INT, LANES)(None))
            row = builder.load(builder.gep(rows, [builder.extract_value(term, 0)]), align=4)
            builder.store(builder.fadd(builder.load(total), builder.fmul(scale, row)), total)
        builder.store(builder.load(total), pointer(3, _VECTOR), align=4)
        return context.get_dummy_value()

    return types.void(matrix, terms, types.int64, out), generate


sum_rows: Any = _sum_rows
"""`sum_rows(matrix, terms, count, out)`, for kernels: contiguous float32 rows of LANES, and `count` TERM records."""
