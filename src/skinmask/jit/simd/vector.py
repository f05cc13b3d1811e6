"""A vector type of 16 lanes, with which a kernel does not depend on automatic vectorization.

A lane holds a float32, int32, int8 or bool. The arithmetic, bitwise and comparison operators accept
vectors and scalars, and never widen to 64 bits. LLVM maps them to the instructions of the CPU.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
MAX_FLOAT = 3e38  # This finite float32 exceeds every distance.
Vector = Any

I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


class VectorType(types.Type):
    """The Numba type of a vector whose lanes have the Numba type `dtype`."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


FLOAT32, INT32 = VectorType(types.float32), VectorType(types.int32)
INT8, BOOL = VectorType(types.int8), VectorType(types.boolean)
_LLVM_ELEMENTS = {FLOAT32: ir.FloatType(), INT32: I32, INT8: I8, BOOL: ir.IntType(1)}


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: VectorType) -> None:
        super().__init__(manager, vector_type, ir.VectorType(_LLVM_ELEMENTS[vector_type], LANES))


def emit_shuffle(builder: Any, first: Any, indices: Iterable[int], second: Any = None) -> Any:
    """Select lanes by their `indices` in the concatenation of `first` and `second`."""
    mask = list(indices)
    return builder.shuffle_vector(first, second or first, ir.VectorType(I32, len(mask))(mask))


def emit_cast(context: Any, builder: Any, value: Any, source: Any, target: VectorType) -> Any:
    """Convert `value` from the type `source` to `target`; a scalar is broadcast to every lane."""
    llvm_type = context.get_value_type(target)
    if not isinstance(source, VectorType):
        scalar = context.cast(builder, value, source, target.dtype)
        vector = builder.insert_element(llvm_type(None), scalar, I32(0))
        return emit_shuffle(builder, vector, [0] * LANES)
    if source == target:
        return value
    if source == BOOL:
        return (builder.uitofp if target == FLOAT32 else builder.zext)(value, llvm_type)
    if FLOAT32 not in (source, target):
        return (builder.sext if target == INT32 else builder.trunc)(value, llvm_type)
    return (builder.sitofp if target == FLOAT32 else builder.fptosi)(value, llvm_type)


def _promote_types(*operands: Any) -> VectorType:
    """Return FLOAT32 if any operand is a float, BOOL if all are bool, else the widest integer."""
    dtypes = [getattr(operand, "dtype", operand) for operand in operands]
    if any(isinstance(dtype, types.Float) for dtype in dtypes):
        return FLOAT32
    if INT8 in operands and INT32 not in operands:
        return INT8
    return BOOL if all(isinstance(dtype, types.Boolean) for dtype in dtypes) else INT32


def _emit_casts(context: Any, builder: Any, sources: Any, values: Any, target: VectorType) -> Any:
    pairs = zip(values, sources, strict=True)
    return [emit_cast(context, builder, value, source, target) for value, source in pairs]


def _emit_comparison(builder: Any, left: Any, right: Any, symbol: str) -> Any:
    is_float = isinstance(left.type.element, ir.FloatType)
    return (builder.fcmp_ordered if is_float else builder.icmp_signed)(symbol, left, right)


def _emit_arithmetic(builder: Any, left: Any, right: Any, opcode: str) -> Any:
    if isinstance(left.type.element, ir.FloatType):  # "contract" permits fused multiply-adds.
        return getattr(builder, f"f{opcode}")(left, right, flags=["contract"])
    return getattr(builder, opcode)(left, right)


def _emit_minimum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(_emit_comparison(builder, left, right, "<"), left, right)


def _emit_maximum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(_emit_comparison(builder, left, right, ">"), left, right)


def _emit_call(builder: Any, name: str, *args: Any) -> Any:
    """Call the LLVM intrinsic `name`, which returns the type of its first argument."""
    signature = ir.FunctionType(args[0].type, [argument.type for argument in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _register_operator(name: str, emit: Callable[..., Any], opcode: str, result: Any) -> None:
    """Implement `operator.<name>` for vectors. With no `result` type, it is the promoted type."""
    function = getattr(operator, f"__{name}__")

    @type_callable(function)
    def create_typer(_context: Any) -> Any:
        def infer_type(left: Any, right: Any) -> Any:
            if isinstance(left, VectorType) or isinstance(right, VectorType):
                return result or _promote_types(left, right)
            return None

        return infer_type

    @lower_builtin(function, VectorType, VectorType)
    @lower_builtin(function, VectorType, types.Number)
    @lower_builtin(function, types.Number, VectorType)
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target = FLOAT32 if result == FLOAT32 else _promote_types(*signature.args)
        return emit(builder, *_emit_casts(context, builder, signature.args, args, target), opcode)


_OPCODES = {"lshift": "shl", "rshift": "ashr", "and": "and_", "or": "or_"}
_COMPARISON_SYMBOLS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
for _name in ("add", "sub", "mul", *_OPCODES):
    for _variant in (_name, f"i{_name}"):
        _register_operator(_variant, _emit_arithmetic, _OPCODES.get(_name, _name), None)
_register_operator("truediv", _emit_arithmetic, "div", FLOAT32)
for _name, _symbol in _COMPARISON_SYMBOLS.items():
    _register_operator(_name, _emit_comparison, _symbol, BOOL)


def _define_operation(signature: Any, operand_type: Any, emit: Callable[..., Any]) -> Any:
    """Return an intrinsic's definition that casts its operands to `operand_type` for `emit`."""

    def codegen(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return emit(builder, *_emit_casts(context, builder, signature.args, args, operand_type))

    return signature, codegen


def _define_reduction(value: Any, emit_pair: Callable[..., Any], *options: Any) -> Any:
    """Combine the two halves repeatedly, so that the order is the same on every CPU."""
    operand_type = INT32 if value == BOOL else value

    def emit(builder: Any, vector: Any) -> Any:
        while (half := vector.type.count // 2) > 0:
            halves = (emit_shuffle(builder, vector, range(i, i + half)) for i in (0, half))
            vector = emit_pair(builder, *halves, *options)
        return builder.extract_element(vector, I32(0))

    return _define_operation(operand_type.dtype(value), operand_type, emit)


@intrinsic
def to_float32(_: Any, value: Any) -> Any:
    """Convert a vector, or broadcast a scalar, to float32."""
    return _define_operation(FLOAT32(value), FLOAT32, lambda _, vector: vector)


@intrinsic
def to_int32(_: Any, value: Any) -> Any:
    """Convert a vector, or broadcast a scalar, to int32, rounding toward zero."""
    return _define_operation(INT32(value), INT32, lambda _, vector: vector)


@intrinsic
def to_int8(_: Any, value: Any) -> Any:
    """Convert to int8, in which adding bool vectors is several times faster than in int32."""
    return _define_operation(INT8(value), INT8, lambda _, vector: vector)


@intrinsic
def bitcast(_: Any, value: Any) -> Any:
    """Reinterpret the bits of a float32 vector as int32, or the reverse."""
    result = INT32 if value == FLOAT32 else FLOAT32
    target = ir.VectorType(_LLVM_ELEMENTS[result], LANES)
    return _define_operation(result(value), value, lambda builder, x: builder.bitcast(x, target))


@intrinsic
def iota(_: Any, start: Any) -> Any:
    """Return the int32 vector start, start + 1, ..., start + LANES - 1."""
    offsets = ir.VectorType(I32, LANES)([*range(LANES)])
    return _define_operation(INT32(start), INT32, lambda builder, x: builder.add(x, offsets))


@intrinsic
def where(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Select `if_true` in the lanes where the bool vector `condition` is set, else `if_false`."""
    result = _promote_types(if_true, if_false)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        choices = _emit_casts(context, builder, signature.args[1:], args[1:], result)
        return builder.select(args[0], *choices)

    return result(condition, if_true, if_false), codegen


@intrinsic
def minimum(_: Any, left: Any, right: Any) -> Any:
    """Return the minimum in each lane; it is `right` if either operand is NaN."""
    result = _promote_types(left, right)
    return _define_operation(result(left, right), result, _emit_minimum)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """Return the maximum in each lane; it is `right` if either operand is NaN."""
    result = _promote_types(left, right)
    return _define_operation(result(left, right), result, _emit_maximum)


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    """Return the float32 square root of each lane."""
    name, signature = f"llvm.sqrt.v{LANES}f32", FLOAT32(value)
    return _define_operation(signature, FLOAT32, lambda builder, x: _emit_call(builder, name, x))


@intrinsic
def reduce_sum(_: Any, value: Any) -> Any:
    """Return the sum of the lanes; a bool lane counts as 0 or 1."""
    return _define_reduction(value, _emit_arithmetic, "add")


@intrinsic
def reduce_min(_: Any, value: Any) -> Any:
    """Return the minimum of the lanes."""
    return _define_reduction(value, _emit_minimum)


@intrinsic
def reduce_max(_: Any, value: Any) -> Any:
    """Return the maximum of the lanes."""
    return _define_reduction(value, _emit_maximum)


@intrinsic
def to_bitmask(_: Any, condition: Any) -> Any:
    """Return an int64 whose bit i is lane i of the bool vector `condition`."""

    def emit(builder: Any, vector: Any) -> Any:
        return builder.zext(builder.bitcast(vector, ir.IntType(LANES)), I64)

    return _define_operation(types.int64(condition), BOOL, emit)


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """Return the number of set bits in the int64 `word`."""

    def codegen(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _emit_call(builder, "llvm.ctpop.i64", args[0])

    return types.int64(types.int64), codegen


@intrinsic
def count_trailing_zeros(_: Any, word: Any) -> Any:
    """Return the index of the lowest set bit in the int64 `word`, or 64 if it is 0."""

    def codegen(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _emit_call(builder, "llvm.cttz.i64", args[0], cgutils.false_bit)

    return types.int64(types.int64), codegen
