"""Conversion of arrays of any accepted dtype, channel count and strides to 8-bit RGB and alpha."""

import numpy as np

from skinmask.array_types import Array, MaskArray, PixelArray, get_read_only_view
from skinmask.buffer_pool import allocate_pooled
from skinmask.jit.decorators import kernel
from skinmask.limits import validate_image_size
from skinmask.parallel.pool import parallel_for

ACCEPTED_ARRAYS = "uint8, uint16 or float in 0..1, shaped H x W (gray), H x W x 3 or H x W x 4"

_ACCEPTED_TYPECODES = "BH" + np.typecodes["Float"]
_KERNEL_DTYPES = {"H": np.uint16, "d": np.float64}  # Other floats are converted to float32.
TRANSPARENT_LEVEL = 128  # Replaces the color under alpha 0, which must not affect any result.
_CHUNK_BYTES = 1 << 20  # Fits in the CPU cache.
_RANGE_TOLERANCE = 255e-5  # In levels; resampling leaves rounding errors of this size.


def validate_array(array: Array) -> Array:
    """Return `array` with the shape (H, W, channels), or raise if it cannot be an image."""
    dtype, shape = array.dtype, array.shape
    if dtype.char not in _ACCEPTED_TYPECODES:
        raise TypeError(f"image must be {ACCEPTED_ARRAYS}, not {dtype}")
    if len(shape) == 3 and shape[2] == 2:
        raise ValueError(
            f"image is ambiguous: its shape {shape} has two channels; "
            "pass H x W for gray, or H x W x 4 for gray and alpha (image[..., [0, 0, 0, 1]])"
        )
    if not (len(shape) == 2 or (len(shape) == 3 and shape[2] in (1, 3, 4))):
        raise ValueError(f"image must be {ACCEPTED_ARRAYS}, not shaped {shape}")
    if 0 in shape:
        raise ValueError(f"image is empty: its shape is {shape}")
    if len(shape) == 2 and (shape[1] == 3 or shape[0] > shape[1] == 4):
        row_count, width = shape
        raise ValueError(
            f"image is ambiguous: its shape is {shape}; pass {row_count} x 1 x {width} for a list "
            f"of pixels (image[:, None]), or {row_count} x {width} x 1 for a gray image "
            f"{width} pixels wide (image[..., None])"
        )
    validate_image_size(shape[1], shape[0])
    return array if len(shape) == 3 else array[..., None]


def convert_array(array: Array, *, is_bgr: bool) -> tuple[PixelArray, PixelArray | None]:
    """Return a copy of an (H, W, channels) array as uint8 RGB, and its alpha unless opaque."""
    height, width, channel_count = array.shape
    rgb = allocate_pooled((height, width, 3))
    alpha = allocate_pooled((height, width)) if channel_count == 4 else None
    if channel_count == 3 and array.strides[2] < 0:  # The common view `bgr[..., ::-1]`.
        array, is_bgr = array[..., ::-1], not is_bgr

    def convert_rows(start: int, stop: int) -> int:
        """Return the minimum alpha of the rows."""
        rows, rgb_rows = _interleave_channels(array[start:stop]), rgb[start:stop]
        is_rgb = channel_count == 3 and not is_bgr
        if rows.itemsize > 1:
            rows = _quantize(rows, rgb_rows if is_rgb else np.empty(rows.shape, np.uint8))
        elif is_rgb:
            rgb_rows[:] = rows
        if channel_count != 3:
            words = get_read_only_view(rows.ravel().view(f"u{channel_count}"))
            alpha_rows = None if alpha is None else alpha[start:stop]
            return _unpack_pixels(words, is_bgr, rgb_rows, alpha_rows)
        if is_bgr:
            _reverse_channels(get_read_only_view(np.ascontiguousarray(rows)), rgb_rows)
        return 255

    chunk_size = max(1, _CHUNK_BYTES // (width * max(channel_count * array.itemsize, 3)))
    minima = parallel_for(convert_rows, height, ns_per_item=width / 2, max_chunk_size=chunk_size)
    return rgb, alpha if min(minima) < 255 else None


def convert_to_bool(mask: Array, name: str) -> MaskArray:
    """Return a mask of 0 and 1, or of 0 and 255, as bool; `name` is for the error message."""
    values = np.asarray(mask)
    if values.dtype == np.bool_:
        return values
    if values.dtype.kind in "iuf":
        is_nonzero, max_value = values != 0, values.max(initial=1)
        if max_value in (1, 255) and np.array_equal(is_nonzero, values == max_value):
            return is_nonzero
    raise ValueError(f"{name} must contain booleans, 0 and 1, or 0 and 255; threshold it first")


def _interleave_channels(rows: Array) -> Array:
    """Return `rows` with each row contiguous. NumPy's copy is slow with an inner loop of 3."""
    if rows[0].flags.c_contiguous:
        return rows
    return np.stack(tuple(rows.transpose(2, 0, 1)), -1, out=np.empty(rows.shape, rows.dtype))


def _quantize(values: Array, out: PixelArray) -> PixelArray:
    """Round uint16 or float `values` to 8 bits in `out`, and return `out`."""
    dtype = _KERNEL_DTYPES.get(values.dtype.char, np.float32)
    scale = 1 / 257 if dtype is np.uint16 else 255.0
    if not _round_scaled(get_read_only_view(np.ascontiguousarray(values, dtype)), scale, out):
        low, high = values.min(), values.max()
        outlier = "NaN" if np.isnan(low) else f"{low if -low > high - 1 else high:g}"
        raise ValueError(
            f"image must be {ACCEPTED_ARRAYS}, but this float image contains {outlier}"
        )
    return out


@kernel
def _round_scaled(values: Array, scale: float, out: PixelArray) -> bool:
    """Write round(values * scale) to `out`; return whether every product is within 0..255."""
    source, target, is_valid = values.reshape(-1), out.reshape(-1), True
    low, high = np.float32(-_RANGE_TOLERANCE), np.float32(255 + _RANGE_TOLERANCE)
    for i in range(len(source)):
        level = np.float32(source[i]) * np.float32(scale)
        is_valid &= bool((level >= low) & (level <= high))
        target[i] = np.int32(level + np.float32(0.5))
    return is_valid


@kernel
def _reverse_channels(bgr: PixelArray, rgb: PixelArray) -> None:
    """Copy (H, W, 3) `bgr` to `rgb` with the channel order reversed."""
    source, target = bgr.reshape(-1), rgb.reshape(-1)
    for i in range(len(target) // 3):
        blue, green, red = source[3 * i], source[3 * i + 1], source[3 * i + 2]
        target[3 * i], target[3 * i + 1], target[3 * i + 2] = red, green, blue


@kernel
def _unpack_pixels(words: Array, is_bgr: bool, rgb: PixelArray, alpha: PixelArray | None) -> int:
    """Split gray bytes or little-endian RGBA words into `rgb` and `alpha`; return the min alpha."""
    target, min_alpha = rgb.reshape(-1), np.uint8(255)
    if alpha is not None:
        opacities = alpha.reshape(-1)
    for i in range(len(words)):
        word = words[i]
        red = green = blue = np.uint8(word)
        if alpha is not None:
            green, blue = np.uint8(word >> 8), np.uint8(word >> 16)
        if is_bgr:
            red, blue = blue, red
        if alpha is not None:
            opacities[i] = opacity = np.uint8(word >> 24)
            min_alpha = min(min_alpha, opacity)
            if opacity == 0:
                red = green = blue = np.uint8(TRANSPARENT_LEVEL)
        target[3 * i], target[3 * i + 1], target[3 * i + 2] = red, green, blue
    return int(min_alpha)
