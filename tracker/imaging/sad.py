"""The sum of absolute differences of bytes, as the vector instruction that processors have for it.

Numba's own loops of this length compile to scalar code, ten times slower.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic


def sad(length: int) -> Any:
    """`f(a, i, b, j)` for kernels: compares `length` bytes of contiguous arrays, from their
    elements `i` and `j` on."""
    narrow, wide = (ir.VectorType(ir.IntType(bits), length) for bits in (8, 32))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        runs = []
        for kind, array, start in zip(signature.args[::2], values[::2], values[1::2], strict=True):
            first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
            run = builder.load(builder.bitcast(first, narrow.as_pointer()), align=1)
            runs.append(builder.zext(run, wide))
        step = builder.sub(*runs)
        size = builder.select(builder.icmp_signed("<", step, wide(None)), builder.neg(step), step)
        add_up = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(wide.element, [wide]),
            f"llvm.vector.reduce.add.v{length}i32",
        )
        return builder.call(add_up, [size])

    @intrinsic
    def function(context: Any, a: Any, i: Any, b: Any, j: Any) -> Any:
        return types.int32(a, types.intp, b, types.intp), generate

    return function
