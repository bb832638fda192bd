"""Vectors of 8-bit scores for numba kernels. LLVM maps them to whatever registers the CPU has."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

LANES = 64
FLOOR = -128
_intrinsic: Any = intrinsic  # its stubs want the typing context passed, which numba does itself
_VECTOR = ir.VectorType(ir.IntType(8), LANES)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _instruction(name: str, result: ir.Type = _VECTOR) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        kind = ir.FunctionType(result, [each.type for each in arguments])
        return builder.call(get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}i8"), arguments)

    return generate


@_intrinsic
def floor(typing_context: Any) -> Any:
    return _LANES(), lambda *_: ir.Constant(_VECTOR, [FLOOR] * LANES)


@_intrinsic
def load(typing_context: Any, array: Any, start: Any) -> Any:
    """`array[start : start + LANES]` of a flat int8 array, with no check of the bounds."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer()), align=1)

    return _LANES(array, types.intp), generate


@_intrinsic
def saturating_add(typing_context: Any, left: Any, right: Any) -> Any:
    return _LANES(left, right), _instruction("sadd.sat")


@_intrinsic
def maximum(typing_context: Any, left: Any, right: Any) -> Any:
    return _LANES(left, right), _instruction("smax")


@_intrinsic
def largest(typing_context: Any, lanes: Any) -> Any:
    return types.int8(lanes), _instruction("vector.reduce.smax", ir.IntType(8))
