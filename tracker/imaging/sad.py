"""The sum of absolute differences of bytes, as the vector instruction that processors have for it.

Numba's own loops of this length compile to scalar code, ten times slower. They serve where a
release of numba no longer offers what the instruction is built with.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from tracker.jit import inline


def sad(length: int) -> Any:
    """`f(a, i, b, j)` for kernels: compares `length` bytes of contiguous arrays, from their
    elements `i` and `j` on."""
    function = looped_sad(length)
    with suppress(ImportError, AttributeError):
        function = vector_sad(length)
    return function


def looped_sad(length: int) -> Any:
    @inline
    def function(a: np.ndarray, i: int, b: np.ndarray, j: int) -> np.int32:
        total = np.int64(0)
        for k in range(length // a.itemsize):
            ours, theirs = np.int64(a.flat[i + k]), np.int64(b.flat[j + k])
            for shift in range(0, 8 * a.itemsize, 8):
                total += abs((ours >> shift & 255) - (theirs >> shift & 255))
        return np.int32(total)

    return function


def vector_sad(length: int) -> Any:
    from llvmlite import ir
    from numba import types
    from numba.core.cgutils import create_struct_proxy, get_or_insert_function
    from numba.extending import intrinsic

    narrow, wide = (ir.VectorType(ir.IntType(bits), length) for bits in (8, 32))
    sum_type, sum_name = (
        ir.FunctionType(wide.element, [wide]),
        f"llvm.vector.reduce.add.v{length}i32",
    )

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        runs = []
        for kind, array, start in zip(signature.args[::2], values[::2], values[1::2], strict=True):
            first = builder.gep(create_struct_proxy(kind)(context, builder, array).data, [start])
            run = builder.load(builder.bitcast(first, narrow.as_pointer()), align=1)
            runs.append(builder.zext(run, wide))
        step = builder.sub(*runs)
        size = builder.select(builder.icmp_signed("<", step, wide(None)), builder.neg(step), step)
        return builder.call(get_or_insert_function(builder.module, sum_type, sum_name), [size])

    @intrinsic
    def function(context: Any, a: Any, i: Any, b: Any, j: Any) -> Any:
        return types.int32(a, types.intp, b, types.intp), generate

    return function
