"""A coarse map of logits, bilinearly resized to an image on demand."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from skinmask.array_types import Array, Box, FloatArray, IntArray, MaskArray, Shape
from skinmask.jit import simd
from skinmask.jit.decorators import inline, kernel
from skinmask.parallel.pool import parallel_for

_MIN_PROBABILITY = 1e-6  # Keeps logits finite.
_THRESHOLD_MARGIN = 1e-4  # Exceeds the error of the vectorized sigmoid.
_MAX_CHUNK_PIXELS = 200_000  # The work lies where the skin is, so halves would be uneven.
_MASK, _PROBABILITY, _LOGITS = range(3)  # What the kernel writes.
# With an argument for each output dtype, one compilation serves every mode.
_NO_MASK, _NO_VALUES = np.empty((0, 0), np.uint8), np.empty((0, 0), np.float32)


class AxisTaps(NamedTuple):
    """For each target index, the source indices on both sides and the weight of the second."""

    before: IntArray
    after: IntArray
    weight: FloatArray


@dataclass(frozen=True)
class LogitMap:
    """(h, w) float32 `logits` that span an image of `shape`."""

    logits: FloatArray
    shape: Shape

    def compute_mask(self, threshold: float, box: Box | None = None) -> MaskArray:
        """Return `compute_probability() > threshold`, for the whole image or within `box`."""
        top, left, bottom, right = box = box or (0, 0, *self.shape)
        mask = np.zeros((bottom - top, right - left), np.uint8)
        return self._resize(mask, box, _MASK, threshold).view(np.bool_)

    def compute_probability(self) -> FloatArray:
        return self._resize(np.empty(self.shape, np.float32), (0, 0, *self.shape), _PROBABILITY)

    def compute_logits(self) -> FloatArray:
        return self._resize(np.empty(self.shape, np.float32), (0, 0, *self.shape), _LOGITS)

    def _resize(self, out: Array, box: Box, mode: int, threshold: float = 0.0) -> Array:
        rows, columns = (
            AxisTaps._make(table[start:stop] for table in compute_axis_taps(source, target))
            for source, target, start, stop in zip(
                self.logits.shape, self.shape, box[:2], box[2:], strict=True
            )
        )
        low, high = -math.inf, math.inf
        if mode == _MASK:
            low, high = (_compute_logit(threshold + sign * _THRESHOLD_MARGIN) for sign in (-1, 1))
        width, outputs = out.shape[1], (out, _NO_VALUES) if mode == _MASK else (_NO_MASK, out)
        parallel_for(
            _resize_rows, len(out), self.logits, rows, columns, mode, threshold, low, high,
            *outputs, ns_per_item=width * (0.3 if mode == _MASK else 1),
            max_chunk_size=-(-_MAX_CHUNK_PIXELS // width),
        )  # fmt: skip
        return out


def convert_to_logits(scores: Array) -> FloatArray:
    odds = np.clip(scores, _MIN_PROBABILITY, 1 - _MIN_PROBABILITY, dtype=np.float32, order="C")
    odds /= 1 - odds
    return np.log(odds, out=odds)


def resize_scores(scores: Array, shape: Shape) -> Array:
    """Return probabilities at `shape`, interpolated as logits; `scores` itself if it fits."""
    if scores.shape == shape:
        return scores
    return LogitMap(convert_to_logits(scores), shape).compute_probability()


@lru_cache(maxsize=64)
def compute_axis_taps(source_length: int, target_length: int) -> AxisTaps:
    positions = (np.arange(target_length) + 0.5) * (source_length / target_length) - 0.5
    positions = positions.clip(0, source_length - 1)
    before = positions.astype(np.int32)
    after = np.minimum(before + 1, source_length - 1)
    return AxisTaps(before, after, (positions - before).astype(np.float32))


def _compute_logit(probability: float) -> float:
    if not 0 < probability < 1:
        return math.copysign(math.inf, probability - 0.5)
    return math.log(probability / (1 - probability))


@inline
def _compute_sigmoid(logit: simd.Vector) -> simd.Vector:
    return 1 / (1 + simd.exp(0 - logit))


@inline
def _interpolate_row(logits: FloatArray, y: int, columns: AxisTaps, x: int) -> simd.Vector:
    before = simd.gather(logits, simd.load(columns.before, x) + y * logits.shape[1])
    after = simd.gather(logits, simd.load(columns.after, x) + y * logits.shape[1])
    return before + (after - before) * simd.load(columns.weight, x)


@kernel
def _resize_rows(
    start: int,
    stop: int,
    logits: FloatArray,
    rows: AxisTaps,
    columns: AxisTaps,
    mode: int,
    threshold: float,
    low: float,
    high: float,
    mask: Array,
    values: FloatArray,
) -> None:
    """Write rows start..stop of `mask` or `values`. Logits outside low..high need no sigmoid."""
    width = len(columns.weight)
    upper, lower = np.empty(width, np.float32), np.empty(width, np.float32)
    block_starts = np.empty(width // simd.LANES + 1, np.int64)
    block_count, current_row = 0, -1
    for y in range(start, stop):
        if rows.before[y] != current_row:  # Resize two source rows where they can exceed `low`.
            current_row, next_row, block_count = rows.before[y], rows.after[y], 0
            for x in range(0, width, simd.LANES):
                is_needed = mode != _MASK
                last = np.uint64(min(x + simd.LANES, width) - 1)
                for column in range(
                    columns.before[np.uint64(x)], columns.after[last] + 1, simd.LANES
                ):
                    peak = simd.maximum(
                        simd.load(logits, (current_row, column)),
                        simd.load(logits, (next_row, column)),
                    )
                    is_inside = simd.iota(column) <= columns.after[last]
                    is_needed |= simd.to_bitmask((peak > low) & is_inside) != 0
                if is_needed:
                    simd.store(upper, x, _interpolate_row(logits, current_row, columns, x))
                    simd.store(lower, x, _interpolate_row(logits, next_row, columns, x))
                    block_starts[block_count] = x
                    block_count += 1
        for block in range(block_count):
            x = block_starts[block]
            logit = simd.load(upper, x)
            logit += (simd.load(lower, x) - logit) * rows.weight[y]
            if mode == _LOGITS:
                simd.store(values, (y, x), logit)
            elif mode == _PROBABILITY:
                simd.store(values, (y, x), _compute_sigmoid(logit))
            elif simd.to_bitmask((logit > low) & (logit < high)):
                simd.store(mask, (y, x), _compute_sigmoid(logit) > threshold)
            else:
                simd.store(mask, (y, x), logit >= high)
