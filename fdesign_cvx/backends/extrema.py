"""The larger and the smaller of two numbers, for kernels. Neither number may be NaN.

numba compiles the built-in ``max`` anew for each type, and a loop over it does not vectorise. These are one
instruction each, and keep a narrow type narrow.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _extremum(name: str) -> Any:
    def choose(typing: Any, first: Any, second: Any) -> Any:
        kind = typing.unify_pairs(types.unliteral(first), types.unliteral(second))

        def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
            if kind in types.integer_domain:
                compare = builder.icmp_signed if kind.signed else builder.icmp_unsigned
                return builder.select(compare(">" if name == "max" else "<", *operands), *operands)
            real = operands[0].type
            function = builder.module.declare_intrinsic(f"llvm.{name}num", [real], ir.FunctionType(real, [real, real]))
            return builder.call(function, operands, fastmath=("nnan", "nsz"))

        return kind(kind, kind), generate

    return intrinsic(choose)


larger = _extremum("max")
smaller = _extremum("min")
