"""Vector loads and stores on C-contiguous arrays.

An index is a non-negative integer or a tuple of them, and the lanes lie along the last indexed
axis. Lanes past the end of that axis are read as 0 and not written, so a loop needs no scalar tail.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from skinmask.jit.simd.vector import FLOAT32, I8, I32, I64, INT32, LANES, emit_cast, emit_shuffle


class _VectorAccess:
    """Emits the access to `array[index]`, the first two of `args`, with interleaved channels."""

    def __init__(self, context: Any, builder: Any, arg_types: Any, args: Any, channel_count: int):
        (array_type, index_type, *_), (array_value, index, *_) = arg_types, args
        array = context.make_array(array_type)(context, builder, array_value)
        is_tuple = isinstance(index_type, types.BaseTuple)
        items = cgutils.unpack_tuple(builder, index) if is_tuple else [index]
        indices = [
            context.cast(builder, item, item_type, types.intp)
            for item, item_type in zip(items, index_type if is_tuple else [index_type], strict=True)
        ]
        shape = cgutils.unpack_tuple(builder, array.shape)
        offset = I64(0)
        for axis, axis_index in enumerate(indices):
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, axis_index, shape[axis], axis)
            offset = builder.add(builder.mul(offset, shape[axis]), axis_index)
        element_type = context.get_data_type(array_type.dtype)
        self.llvm_type = ir.VectorType(element_type, LANES * channel_count)
        self.pointer = builder.gep(array.data, [builder.mul(offset, I64(channel_count))])
        self._builder = builder
        self._remaining_lanes = builder.sub(shape[len(indices) - 1], indices[-1])
        self._lane_bytes = context.get_abi_sizeof(element_type) * channel_count

    def emit_load(self) -> Any:
        builder = self._builder
        buffer, result = (cgutils.alloca_once(builder, self.llvm_type) for _ in range(2))
        with self._branch_on_length() as (full_vector, tail):
            with full_vector:
                builder.store(builder.load(self._cast_pointer(), align=1), result)
            with tail:
                builder.store(self.llvm_type(None), buffer)
                self._copy_tail(buffer, self.pointer)
                builder.store(builder.load(buffer, align=1), result)
        return builder.load(result)

    def emit_store(self, value: Any) -> None:
        builder = self._builder
        buffer = cgutils.alloca_once(builder, self.llvm_type)
        with self._branch_on_length() as (full_vector, tail):
            with full_vector:
                builder.store(value, self._cast_pointer(), align=1)
            with tail:
                builder.store(value, buffer)
                self._copy_tail(self.pointer, buffer)

    def _branch_on_length(self) -> Any:
        is_full = self._builder.icmp_signed(">=", self._remaining_lanes, I64(LANES))
        return self._builder.if_else(is_full, likely=True)

    def _cast_pointer(self) -> Any:
        return self._builder.bitcast(self.pointer, self.llvm_type.as_pointer())

    def _copy_tail(self, target: Any, source: Any) -> None:
        cgutils.raw_memcpy(self._builder, target, source, self._remaining_lanes, self._lane_bytes)


def _get_vector_type(array: Any) -> Any:
    if array.layout != "C" or array.dtype.name.endswith("64"):
        raise TypeError(f"array must be C-contiguous with items of at most 32 bits, not {array}")
    return FLOAT32 if array.dtype == types.float32 else INT32


def _emit_widening(builder: Any, vector: Any, dtype: Any) -> Any:
    if dtype == types.float32:
        return vector
    extend = builder.sext if getattr(dtype, "signed", False) else builder.zext
    return extend(vector, ir.VectorType(I32, LANES))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Return the items from `array[index]` on, as float32 if they are, and otherwise as int32."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        access = _VectorAccess(context, builder, signature.args, args, 1)
        return _emit_widening(builder, access.emit_load(), array.dtype)

    return _get_vector_type(array)(array, index), codegen


@intrinsic
def load_rgb(_: Any, pixels: Any, index: Any) -> Any:
    """Return the red, green and blue vectors from `pixels[index]` on; `pixels` is (..., 3)."""
    result = types.UniTuple(_get_vector_type(pixels), 3)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        packed = _VectorAccess(context, builder, signature.args, args, 3).emit_load()
        if pixels.dtype == types.uint8:
            return context.make_tuple(builder, result, _deinterleave_bytes(builder, packed))
        planes = [emit_shuffle(builder, packed, range(i, 3 * LANES, 3)) for i in range(3)]
        planes = [_emit_widening(builder, plane, pixels.dtype) for plane in planes]
        return context.make_tuple(builder, result, planes)

    return result(pixels, index), codegen


def _deinterleave_bytes(builder: Any, packed: Any) -> list[Any]:
    """Split packed 8-bit RGB into three int32 vectors.

    Byte shuffles are cheap only within 16-byte blocks, so each group of four pixels is first moved
    to a block of its own by a shuffle of 32-bit words.
    """
    words = builder.bitcast(packed, ir.VectorType(I32, 3 * LANES // 4))
    blocks = emit_shuffle(builder, words, (i // 4 * 3 + min(i % 4, 2) for i in range(LANES)))
    blocks = builder.bitcast(blocks, ir.VectorType(I8, 4 * LANES))
    offsets, zero_indices = [i // 4 * 16 + i % 4 * 3 for i in range(LANES)], [4 * LANES] * 3
    masks = ([i for offset in offsets for i in (offset + c, *zero_indices)] for c in range(3))
    planes = (emit_shuffle(builder, blocks, mask, blocks.type(None)) for mask in masks)
    return [builder.bitcast(plane, ir.VectorType(I32, LANES)) for plane in planes]


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a vector or a broadcast scalar from `array[index]` on, truncated to its dtype."""
    vector_type = _get_vector_type(array)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        access = _VectorAccess(context, builder, signature.args, args, 1)
        vector = emit_cast(context, builder, args[2], value, vector_type)
        is_float = vector_type == FLOAT32
        access.emit_store(vector if is_float else builder.trunc(vector, access.llvm_type))
        return context.get_dummy_value()

    return types.none(array, index, value), codegen


@intrinsic
def store_pixels(_: Any, pixels: Any, index: Any, channels: Any) -> Any:
    """Interleave a tuple of up to four int32 vectors into `pixels`, shaped (..., len(channels))."""
    channel_count = len(channels)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        access = _VectorAccess(context, builder, signature.args, args, channel_count)
        item_type = ir.VectorType(access.llvm_type.element, LANES)
        planes = [builder.trunc(x, item_type) for x in cgutils.unpack_tuple(builder, args[2])]
        planes = (planes * 4)[:4]  # The two operands of a shuffle must have the same length.
        low = emit_shuffle(builder, planes[0], range(2 * LANES), planes[1])
        high = emit_shuffle(builder, planes[2], range(2 * LANES), planes[3])
        mask = (c * LANES + lane for lane in range(LANES) for c in range(channel_count))
        access.emit_store(emit_shuffle(builder, low, mask, high))
        return context.get_dummy_value()

    return types.none(pixels, index, channels), codegen


@intrinsic
def add_pixel(_: Any, sums: Any, sum_index: Any, colors: Any, color_index: Any) -> Any:
    """Add (red, green, blue, 1) of `colors[color_index]` to `sums[sum_index]`.

    `sums` is (..., 4) uint32 and `colors` is (n, 3) uint8. Four bytes are read, so `color_index`
    must be less than n - 1.
    """

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target = _VectorAccess(context, builder, signature.args, args, 4).pointer
        source = _VectorAccess(context, builder, signature.args[2:], args[2:], 3).pointer
        sum_type = ir.VectorType(I32, 4)
        source = builder.bitcast(source, ir.VectorType(I8, 4).as_pointer())
        pixel = builder.zext(builder.load(source, align=1), sum_type)
        pixel = builder.insert_element(pixel, I32(1), I32(3))
        target = builder.bitcast(target, sum_type.as_pointer())
        builder.store(builder.add(builder.load(target, align=4), pixel), target, align=4)
        return context.get_dummy_value()

    return types.none(sums, sum_index, colors, color_index), codegen


@intrinsic
def gather(_: Any, table: Any, indices: Any) -> Any:
    """Return `table.flat[indices]`. An index that is negative or too large reads the last item."""

    def codegen(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        array = context.make_array(table)(context, builder, args[0])
        last = emit_cast(context, builder, builder.sub(array.nitems, I64(1)), types.intp, INT32)
        clamped = builder.select(builder.icmp_unsigned("<", args[1], last), args[1], last)
        result = ir.VectorType(context.get_data_type(table.dtype), LANES)(None)
        for lane in range(LANES):
            index = builder.zext(builder.extract_element(clamped, I32(lane)), I64)
            item = builder.load(builder.gep(array.data, [index]))
            result = builder.insert_element(result, item, I32(lane))
        return _emit_widening(builder, result, table.dtype)

    return _get_vector_type(table)(table, indices), codegen
