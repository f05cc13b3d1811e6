"""The refinement rule: where the subject is small, the network runs again on it, magnified."""

import math
from typing import NamedTuple

import numpy as np

from skinmask.array_types import FloatArray, MaskArray, Shape
from skinmask.image.resize import Window
from skinmask.labeling.boxes import get_bounding_box

STRIDE = 32  # The sides of the network's input are multiples of this.
MIN_SIDE_LENGTH = 128  # The smallest training crops have this side length.

_CANDIDATE_FRACTION = 0.2  # The second pass covers the scores above this fraction of the highest.
_TARGET_THICKNESS = 9.0  # Area over outline length, in input pixels: a disk 46 wide.
_ZOOMS = (4.0, 3.0, 2.0, 1.5)  # Few steps keep the choice stable between video frames.
_MIN_SEARCH_ZOOM = 2.0  # A lower zoom fits any image, so each one without skin would run twice.
_MAX_RELATIVE_AREA = 2.3  # The area of the second input divided by that of the first.
_CONTEXT_PIXELS = 24  # The margin around the candidates, in the second input.
_BACKDROP_TOLERANCE = 4 / 255  # A plain backdrop varies less, after averaging over an input pixel.


class SecondPass(NamedTuple):
    """The magnification of a second pass, and a mask of the part of the image that it covers."""

    zoom: float
    candidates: MaskArray


def plan_second_pass(planes: FloatArray, scores: FloatArray, max_zoom: float) -> SecondPass | None:
    """Return the largest zoom that keeps the skin below the target thickness, or None if none does.

    Args:
        planes: The (3, H, W) input of the first pass.
        scores: Its (h, w) P(skin).
        max_zoom: An upper bound on the zoom.
    """
    shape, peak = planes.shape[1:], scores.max()
    candidates, has_skin = scores > _CANDIDATE_FRACTION * peak, peak > 0.5
    if has_skin:
        outline_length = np.count_nonzero(candidates[1:] != candidates[:-1])
        outline_length += np.count_nonzero(candidates[:, 1:] != candidates[:, :-1])
        area = np.count_nonzero(candidates) * shape[0] / len(scores)
        max_zoom = min(max_zoom, _TARGET_THICKNESS * outline_length / area)
    zooms = [zoom for zoom in _ZOOMS if zoom <= max_zoom]
    search_zooms = [zoom for zoom in zooms if zoom >= _MIN_SEARCH_ZOOM]
    # The first pass can miss most of a small subject, whose extent a plain backdrop reveals.
    if search_zooms and (plan := _choose_zoom(_find_foreground(planes), shape, search_zooms)):
        return plan
    return _choose_zoom(candidates, shape, zooms if has_skin else search_zooms)


def _choose_zoom(candidates: MaskArray, shape: Shape, zooms: list[float]) -> SecondPass | None:
    """Return the first of `zooms` at which the part that holds `candidates` has a bounded area."""
    for zoom in zooms if candidates.any() else ():
        roi = compute_roi(candidates, (round(zoom * shape[0]), round(zoom * shape[1])))
        area = math.prod(span.stop - span.start for span in roi)
        if area <= _MAX_RELATIVE_AREA * math.prod(shape):
            return SecondPass(zoom, candidates)
    return None


def compute_roi(candidates: MaskArray, shape: Shape) -> Window:
    """Return the part of an input of `shape` that holds every candidate, with some context."""
    (top, left, bottom, right), (height, width) = get_bounding_box(candidates), candidates.shape
    return _compute_span(top, bottom, height, shape[0]), _compute_span(left, right, width, shape[1])


def _find_foreground(planes: FloatArray) -> MaskArray:
    """Return the pixels that differ from the median color of the four corners."""
    backdrop = np.median(planes[:, [0, 0, -1, -1], [0, -1, 0, -1]], axis=1)[:, None, None]
    return np.abs(planes - backdrop).max(axis=0) > _BACKDROP_TOLERANCE


def _compute_span(start: int, stop: int, source_length: int, length: int) -> slice:
    """Scale start..stop to `length` in whole strides, which small motions in video do not alter."""
    start, stop = start * length // source_length, stop * length // source_length
    margin = max(_CONTEXT_PIXELS, (MIN_SIDE_LENGTH - (stop - start)) // 2)
    start, stop = (start - margin) // STRIDE * STRIDE, math.ceil((stop + margin) / STRIDE) * STRIDE
    return slice(max(start, 0), min(stop, length))
