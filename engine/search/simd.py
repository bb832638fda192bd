"""SIMD vectors of 8-bit scores for numba kernels. LLVM maps them to whatever registers the CPU has.

The functions can be called only from a kernel, which leaves out their `typing_context`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

LANES = 64
INT8_MIN = -128
INT8_MAX = 127
_intrinsic: Any = intrinsic  # its stubs want the typing context passed, which numba does itself
_LLVM_VECTOR = ir.VectorType(ir.IntType(8), LANES)


class _VectorType(types.Type):
    """The vector, as numba's type inference knows it."""


_NUMBA_VECTOR = _VectorType("int8_vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _LLVM_VECTOR))


def _instruction(name: str, result: ir.Type = _LLVM_VECTOR) -> Any:
    """Returns a code generator that calls the named LLVM intrinsic on vectors."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        function_type = ir.FunctionType(result, [argument.type for argument in arguments])
        function = get_or_insert_function(builder.module, function_type, f"llvm.{name}.v{LANES}i8")
        return builder.call(function, arguments)

    return generate


@_intrinsic
def lowest(typing_context: Any) -> Any:
    """Returns a vector with `INT8_MIN` in every lane."""
    return _NUMBA_VECTOR(), lambda *_: ir.Constant(_LLVM_VECTOR, [INT8_MIN] * LANES)


@_intrinsic
def load(typing_context: Any, array: Any, start: Any) -> Any:
    """Returns `array[start : start + LANES]` of a flat int8 array, with no check of the bounds."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.gep(data, [arguments[1]])
        return builder.load(builder.bitcast(address, _LLVM_VECTOR.as_pointer()), align=1)

    return _NUMBA_VECTOR(array, types.intp), generate


@_intrinsic
def saturating_add(typing_context: Any, left: Any, right: Any) -> Any:
    """Returns each lane's sum, clipped to the range of int8."""
    return _NUMBA_VECTOR(left, right), _instruction("sadd.sat")


@_intrinsic
def maximum(typing_context: Any, left: Any, right: Any) -> Any:
    """Returns the larger value in each lane."""
    return _NUMBA_VECTOR(left, right), _instruction("smax")


@_intrinsic
def largest_lane(typing_context: Any, vector: Any) -> Any:
    """Returns the largest of a vector's values."""
    return types.int8(vector), _instruction("vector.reduce.smax", ir.IntType(8))
