"""Temporal smoothing, which prevents flicker in the masks of a video."""

from dataclasses import replace

import numpy as np

from skinmask.array_types import FloatArray, PixelArray, get_read_only_view
from skinmask.classifiers.scores import ScoreMaps
from skinmask.clustering.result import ClusterSource
from skinmask.image.logit_map import resize_scores
from skinmask.image.resize import resize_nearest, resize_to_planes
from skinmask.image.rgb_image import RGBImage
from skinmask.jit import simd
from skinmask.jit.decorators import kernel
from skinmask.labeling.morphology import dilate, erode
from skinmask.parallel.pool import parallel_for

_EMA_DECAY = 0.85  # The weight of the previous scores where nothing moves.
# Color changes, in 0..1, at which that weight starts to fall and reaches 0.
_NOISE_CHANGE, _MOTION_CHANGE = 0.015, 0.05
_RESET_CHANGE = 0.08  # After a larger mean change, nothing of the previous frame is used.
_MAX_MOTION = 3  # Per frame, in thumbnail pixels.
_CUT_FRACTION = 0.25  # A cut changes this much of a frame in a way that motion cannot explain.
_MAX_PIXEL_NOISE = 8  # In levels; a larger change of a pixel is not smoothed.
_THUMBNAIL_PIXELS = 96 * 54


class TemporalSmoother:
    """Averages over time only where the image is static, so that motion leaves no trail."""

    def __init__(self) -> None:
        self._thumbnail: FloatArray | None = None
        self._scores: ScoreMaps | None = None
        self._denoised_rgb: PixelArray | None = None
        self.clusters: ClusterSource | None = None  # The previous frame's clusters.
        self._decay: FloatArray = np.zeros((1, 1), np.float32)

    def push_frame(self, rgb: PixelArray) -> bool:
        """Make `rgb` the current frame; return whether it follows a scene cut."""
        scale = min((_THUMBNAIL_PIXELS * 3 / rgb.size) ** 0.5, 1)
        current = resize_to_planes(rgb, [max(round(side * scale), 1) for side in rgb.shape[:2]])
        previous, self._thumbnail = self._thumbnail, current
        if previous is None or previous.shape != current.shape:
            self._scores = self._denoised_rgb = self.clusters = None
            return True
        change = np.abs(current - previous).max(0)
        is_cut = np.mean(change > _MOTION_CHANGE) > _CUT_FRACTION and _is_cut(previous, current)
        if is_cut or change.mean() > _RESET_CHANGE:
            self._scores = self._denoised_rgb = self.clusters = None
            return bool(is_cut)
        static_weight = (_MOTION_CHANGE - dilate(change, 1)) / (_MOTION_CHANGE - _NOISE_CHANGE)
        self._decay = _EMA_DECAY * np.clip(static_weight, 0, 1)
        self._thumbnail = current + self._decay * (previous - current)  # Accumulates slow drift.
        return False

    def denoise_image(self, image: RGBImage) -> RGBImage:
        """Return the current frame with less noise, so that static pixels keep their cluster."""
        rgb, previous = image.rgb, self._denoised_rgb
        if previous is not None and previous.shape == rgb.shape:
            out = np.empty_like(rgb)
            levels = rgb.reshape(-1), previous.reshape(-1), out.reshape(-1)
            parallel_for(_average_levels, -(-rgb.size // simd.LANES), *levels, ns_per_item=3)
            rgb = get_read_only_view(out)
        self._denoised_rgb = rgb
        return replace(image, rgb=rgb)

    def smooth_scores(self, scores: ScoreMaps) -> ScoreMaps:
        """Return the moving average of the score maps of the current frame."""
        if self._scores is not None:
            shape = scores.skin.shape  # Refinement changes it between frames.
            decay = resize_nearest(self._decay, shape)
            averages = [
                current + decay * (resize_scores(previous, shape) - current)
                for current, previous in zip(scores, self._scores, strict=True)
                if current is not None and previous is not None
            ]
            scores = ScoreMaps(*averages)
        self._scores = scores
        return scores


def _is_cut(previous: FloatArray, current: FloatArray) -> bool:
    """Return whether much of the (3, h, w) `current` is outside the nearby range of `previous`."""
    excess = [
        np.maximum(after - dilate(before, _MAX_MOTION), erode(before, _MAX_MOTION) - after)
        for before, after in zip(previous, current, strict=True)
    ]
    return bool(np.mean(np.max(excess, axis=0) > _NOISE_CHANGE) > _CUT_FRACTION)


@kernel
def _average_levels(
    start: int, stop: int, current: PixelArray, previous: PixelArray, out: PixelArray
) -> None:
    """Mix flat uint8 arrays 1:7 where they differ by noise, in blocks of `LANES` levels."""
    for block in range(start, stop):
        level = simd.load(current, block * simd.LANES)
        difference = simd.load(previous, block * simd.LANES) - level
        is_noise = (difference <= _MAX_PIXEL_NOISE) & (difference >= -_MAX_PIXEL_NOISE)
        average = level + (7 * difference + 4 >> 3)
        simd.store(out, block * simd.LANES, simd.where(is_noise, average, level))
