"""Grouping face skin into individual faces, at the resolution of the score maps.

Face skin is split at constrictions, which separates faces that touch. Lobes that together have the
proportions of one face are then merged, which undoes a split by glasses, hair or a beard.
"""

import math
from dataclasses import dataclass

import numpy as np

from skinmask.array_types import (
    Box,
    FloatArray,
    IntArray,
    LabelArray,
    MaskArray,
    Shape,
    get_bin_center_indices,
)
from skinmask.labeling.boxes import expand_box, get_bounding_box, get_window, offset_box
from skinmask.labeling.components import MaskComponents
from skinmask.labeling.morphology import dilate
from skinmask.labeling.watershed import split_at_constrictions

_MIN_WIDTH_RATIO = 0.8  # A constriction below this fraction of a lobe's width splits it off.
_SPLIT_AREA = 32**2  # A larger component is subsampled to about this area for splitting.
_MIN_LOBE_AREA, _MIN_FACE_AREA = 6, 24  # In map pixels.
_MIN_FACE_CONFIDENCE = 0.8  # The mean of P(skin) P(face | skin) over a face.
_MAX_FACE_ASPECT = 2.0  # Height over width, of lobes that lie above each other.
_MIN_OVERLAP = 0.6  # The overlap of such lobes, as a fraction of the narrower width.
_MAX_STACKED_GAP = 0.5  # The vertical gap between such lobes, in face widths.
_MAX_FRAGMENT_AREA, _MAX_FRAGMENT_GAP = 0.2, 0.15  # Relative to the face; admits an ear.
_EDGE_MARGIN = 3  # In map pixels; the `blend` decision moves an edge by about this much.


@dataclass
class _Lobe:
    labels: list[int]
    area: int
    box: Box

    def is_same_face(self, other: "_Lobe") -> bool:
        """Return whether the smaller lobe `other` is part of the same face."""
        (height, y_gap), (width, x_gap) = (self._compare_spans(other, axis) for axis in (0, 1))
        is_adjacent = max(x_gap, y_gap) <= _MAX_FRAGMENT_GAP * math.sqrt(self.area)
        if is_adjacent and other.area < _MAX_FRAGMENT_AREA * self.area:
            return True
        narrower_width = min(box[3] - box[1] for box in (self.box, other.box))
        is_stacked = -x_gap >= _MIN_OVERLAP * narrower_width and y_gap <= _MAX_STACKED_GAP * width
        return is_stacked and height <= _MAX_FACE_ASPECT * width

    def merge(self, other: "_Lobe") -> None:
        self.labels += other.labels
        self.area += other.area
        top, left, bottom, right = zip(self.box, other.box, strict=True)
        self.box = min(top), min(left), max(bottom), max(right)

    def _compare_spans(self, other: "_Lobe", axis: int) -> tuple[int, int]:
        """Return the length of both boxes together, and their gap, which is negative on overlap."""
        starts, stops = (self.box[axis], other.box[axis]), (self.box[axis + 2], other.box[axis + 2])
        return max(stops) - min(starts), max(starts) - min(stops)


@dataclass(frozen=True)
class FaceInstance:
    """One face in the score maps.

    Attributes:
        image_box: A box around the face, with a margin, in image pixels.
        support: The map pixels in that box that can belong to the face. No two supports overlap.
        rows: The row of `support` for each row of `image_box`.
        columns: The column of `support` for each column of `image_box`.
    """

    image_box: Box
    support: MaskArray
    rows: IntArray
    columns: IntArray

    def compute_support_mask(self) -> MaskArray:
        """Return `support` at the resolution of the image."""
        return self.support.take(self.columns, 1).take(self.rows, 0)


def find_face_instances(
    skin: FloatArray, face: FloatArray, threshold: float, shape: Shape
) -> list[FaceInstance]:
    """Return the faces, largest first, in P(skin) and P(face | skin) for an image of `shape`."""
    labels, lobes = _split_into_lobes((skin > threshold) & (face > 0.5))
    is_claimed, faces = np.zeros(skin.shape, np.bool_), []
    for lobe in _merge_lobes(lobes):
        window = get_window(box := expand_box(lobe.box, _EDGE_MARGIN, skin.shape))
        mask = np.isin(labels[window], lobe.labels)
        confidence = (skin[window] * face[window])[mask].mean()
        if lobe.area >= _MIN_FACE_AREA and confidence >= _MIN_FACE_CONFIDENCE:
            is_claimed[window] |= mask
            faces.append((box, mask))
    map_rows, map_columns = map(get_bin_center_indices, skin.shape, shape)
    instances = []
    for (top, left, bottom, right), mask in faces:
        claimed = is_claimed[top:bottom, left:right]
        support = mask | (dilate(mask, _EDGE_MARGIN) & ~claimed)
        claimed |= support
        y_start, y_stop = map_rows.searchsorted((top, bottom)).tolist()
        x_start, x_stop = map_columns.searchsorted((left, right)).tolist()
        rows, columns = map_rows[y_start:y_stop] - top, map_columns[x_start:x_stop] - left
        if len(rows) and len(columns):
            instances.append(
                FaceInstance((y_start, x_start, y_stop, x_stop), support, rows, columns)
            )
    return instances


def _split_into_lobes(mask: MaskArray) -> tuple[LabelArray, list[_Lobe]]:
    """Return the lobes of the components of `mask`, and a plane of their labels."""
    components = MaskComponents(mask)
    labels = components.compute_labels().astype(np.int32)
    lobes, next_label = [], components.count
    for index in np.flatnonzero(components.areas >= _MIN_LOBE_AREA).tolist():
        box, area = tuple(components.boxes[index].tolist()), int(components.areas[index])
        window = labels[get_window(box)]
        component = window == index
        step = max(round(math.sqrt(area / _SPLIT_AREA)), 1)
        lobe_map = split_at_constrictions(component[::step, ::step], _MIN_WIDTH_RATIO)
        if len(lobe_labels := np.unique(lobe_map[lobe_map >= 0])) < 2:
            lobes.append(_Lobe([index], area, box))
            continue
        lobe_map = np.where(lobe_map >= 0, lobe_map, dilate(lobe_map, 1))  # Covers skipped pixels.
        lobe_map = lobe_map.repeat(step, 0).repeat(step, 1)[: len(window), : window.shape[1]]
        for lobe_label in lobe_labels:
            lobe_mask = component & (lobe_map == lobe_label)
            window[lobe_mask] = next_label
            lobe_box = offset_box(get_bounding_box(lobe_mask), box)
            lobes.append(_Lobe([next_label], int(np.count_nonzero(lobe_mask)), lobe_box))
            next_label += 1
    return labels, lobes


def _merge_lobes(lobes: list[_Lobe]) -> list[_Lobe]:
    """Merge each lobe into the largest one of the same face, until nothing changes."""
    while True:
        merged: list[_Lobe] = []
        for lobe in sorted(lobes, key=lambda lobe: -lobe.area):
            if target := next((group for group in merged if group.is_same_face(lobe)), None):
                target.merge(lobe)
            else:
                merged.append(lobe)
        if len(merged) == len(lobes):
            return merged
        lobes = merged
