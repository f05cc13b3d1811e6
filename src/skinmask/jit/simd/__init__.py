"""Explicit SIMD operations for kernels, used as `simd.load(...)`. Python cannot call them."""
# ruff: noqa: F401

from skinmask.jit.simd.math import (
    atan2_normalized,
    cube_root,
    evaluate_polynomial,
    exp,
    squared_norm,
)
from skinmask.jit.simd.memory import add_pixel, gather, load, load_rgb, store, store_pixels
from skinmask.jit.simd.vector import (
    LANES,
    MAX_FLOAT,
    Vector,
    bitcast,
    count_trailing_zeros,
    iota,
    maximum,
    minimum,
    popcount,
    reduce_max,
    reduce_min,
    reduce_sum,
    sqrt,
    to_bitmask,
    to_float32,
    to_int8,
    to_int32,
    where,
)
