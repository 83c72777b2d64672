"""Arithmetic on vectors of 64 numbers, for kernels. Each place in a vector is a *lane*.

A comparison gives one 64-bit word, a bit per lane, which is a word of a bitset. Numba's
auto-vectoriser cannot do that. LLVM maps the vectors onto whatever the processor has.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from dmc.jit import intrinsic

LANES = 64
_LANE_NUMBERS = ir.VectorType(ir.IntType(32), LANES)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = cgutils.create_struct_proxy(array_type)(context, builder, value=array).data
    vector = context.get_value_type(Lanes(array_type.dtype))
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The 64 items from `offset` of a contiguous array, which must be padded to hold them."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=1)

    return Lanes(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=1)

    return types.void(array, types.intp, Lanes(array.dtype)), emit


@intrinsic
def zeros_for(_: Any, array: Any) -> Any:
    lanes = Lanes(array.dtype)
    return lanes(array), lambda context, *_: context.get_value_type(lanes)(None)


@intrinsic
def ones_at(_: Any, word: Any, array: Any) -> Any:
    """Lanes of an integer array's type that hold the bits of a word."""
    lanes = Lanes(array.dtype)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.VectorType(ir.IntType(1), LANES))
        return builder.zext(bits, context.get_value_type(lanes))

    return lanes(types.int64, array), emit


@intrinsic
def where(_: Any, word: Any, lanes: Any) -> Any:
    """The lanes whose bit is set in a word, and 0 in the others."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.VectorType(ir.IntType(1), LANES))
        return builder.select(bits, args[1], context.get_value_type(lanes)(None))

    return lanes(types.int64, lanes), emit


@intrinsic
def shifted(_: Any, lanes: Any, following: Any) -> Any:
    """Each lane takes the next one's value, and the last takes the first of `following`."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.shuffle_vector(*args, _LANE_NUMBERS([*range(1, LANES + 1)]))

    return lanes(lanes, lanes), emit


def _lane_by_lane(operation: Callable[..., Any], gives_word: bool = False) -> Any:
    """An intrinsic of two operands. Either may be a number, which then fills every lane."""

    def typer(_: Any, left: Any, right: Any) -> Any:
        lanes = left if isinstance(left, Lanes) else right

        def widen(context: Any, builder: Any, kind: Any, value: Any) -> Any:
            if isinstance(kind, Lanes):
                return value
            blank = context.get_value_type(lanes)(ir.Undefined)
            first = builder.insert_element(blank, value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, blank, _LANE_NUMBERS(None))

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            a, b = (widen(context, builder, *x) for x in zip(signature.args, args, strict=True))
            result = operation(builder, isinstance(lanes.dtype, types.Float), a, b)
            return builder.bitcast(result, ir.IntType(LANES)) if gives_word else result

        operands = (each if isinstance(each, Lanes) else lanes.dtype for each in (left, right))
        return (types.int64 if gives_word else lanes)(*operands), emit

    return intrinsic(typer)


def _compare(builder: Any, real: bool, operator: str, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if real else builder.icmp_signed)(operator, a, b)


def _gap(builder: Any, real: bool, a: Any, b: Any) -> Any:
    if real:
        return builder.fsub(a, b)
    name, kind = f"llvm.ssub.sat.v{LANES}{a.type.element}", ir.FunctionType(a.type, [a.type] * 2)
    return builder.call(builder.module.declare_intrinsic(name, fnty=kind), [a, b])


def _over_lanes(name: str) -> Any:
    """An intrinsic that gives the "min" or "max" of all lanes."""

    def typer(_: Any, lanes: Any) -> Any:
        def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
            vector, real, width = args[0], isinstance(lanes.dtype, types.Float), LANES
            while width > 1:  # fold the upper half on to the lower
                width //= 2
                order = _LANE_NUMBERS([lane ^ width for lane in range(LANES)])
                other = builder.shuffle_vector(vector, vector, order)
                better = _compare(builder, real, "<" if name == "min" else ">", vector, other)
                vector = builder.select(better, vector, other)
            return builder.extract_element(vector, ir.IntType(32)(0))

        return lanes.dtype(lanes), emit

    return intrinsic(typer)


lowest, highest = _over_lanes("min"), _over_lanes("max")
plus = _lane_by_lane(lambda ops, real, a, b: (ops.fadd if real else ops.add)(a, b))
minus = _lane_by_lane(lambda ops, real, a, b: (ops.fsub if real else ops.sub)(a, b))  # wraps
either = _lane_by_lane(lambda ops, _, a, b: ops.or_(a, b))
gap = _lane_by_lane(_gap)  # as `minus`, but integers stop at their limits
lesser = _lane_by_lane(lambda ops, real, a, b: ops.select(_compare(ops, real, "<", a, b), a, b))
greater = _lane_by_lane(lambda ops, real, a, b: ops.select(_compare(ops, real, ">", a, b), a, b))
at_most = _lane_by_lane(lambda ops, real, a, b: _compare(ops, real, "<=", a, b), gives_word=True)
