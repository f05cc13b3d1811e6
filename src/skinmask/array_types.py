"""Type aliases, and helpers that fix an array's dtype or flags."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
PixelArray = NDArray[np.uint8]
MaskArray = NDArray[np.bool_]
LabelArray = NDArray[np.signedinteger[Any]]
IntArray = NDArray[np.integer[Any]]
FloatArray = NDArray[np.floating[Any]]
PathLike = str | os.PathLike[str]
Shape = tuple[int, int]  # (height, width)
Box = tuple[int, int, int, int]  # (top, left, bottom, right); the last two are exclusive.
Color = tuple[float, float, float]


def get_label_dtype(label_count: int) -> type[np.signedinteger[Any]]:
    """Return the narrowest signed dtype that holds the labels 0..label_count-1."""
    return np.int8 if label_count <= 1 << 7 else np.int16 if label_count <= 1 << 15 else np.int32


def get_read_only_view(array: Array) -> Array:
    """Return a read-only view. Kernels get images only in this form, so each compiles once."""
    view = array.view()
    view.setflags(write=False)
    return view


def get_bin_center_indices(length: int, bin_count: int) -> IntArray:
    """Return the center index of each of `bin_count` equal bins of range(length)."""
    return (2 * np.arange(bin_count) + 1) * length // (2 * bin_count)
