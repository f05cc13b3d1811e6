"""The result of every clustering method."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from skinmask.array_types import (
    Array,
    FloatArray,
    IntArray,
    LabelArray,
    PathLike,
    PixelArray,
    get_label_dtype,
)
from skinmask.clustering.render import create_palette, render_boundaries, render_colors
from skinmask.config.methods import PrecomputedClustering
from skinmask.config.output import CLUSTER_OUTPUT_KIND
from skinmask.image.resize import make_preview
from skinmask.image.rgb_image import ImageLike, RGBImage
from skinmask.labeling import IGNORE_LABEL
from skinmask.labeling.runs import Runs
from skinmask.labeling.stats import compute_label_stats, relabel, widen_labels
from skinmask.output.encoding import OutputImage, encode_preview, save_image

_RENDERED_KIND = replace(CLUSTER_OUTPUT_KIND, choices=("colors", "boundaries"))
_MAX_PALETTE_SIZE = 256


class ClusterSource(Protocol):
    """A `Clustering`, or a lazy form that labels pixels on demand."""

    def __len__(self) -> int:
        """Return the number of clusters."""

    def get_labels_at(self, indices: IntArray) -> LabelArray:
        """Return the labels at an array of flat pixel indices."""

    def materialize(self) -> "Clustering":
        """Return the clustering with every pixel labeled."""


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(PrecomputedClustering):
    """A partition of an image's pixels into K clusters, labeled 0..K-1. `len()` returns K.

    Attributes:
        colors: (K, 3) float64, the mean RGB of each cluster, in 0..255.
        sizes: (K,) int64, the number of pixels in each cluster. Only `apply_palette` gives a 0.
    """

    narrow_labels: LabelArray  # In the narrowest signed dtype, on which kernels are fastest.
    colors: FloatArray
    sizes: IntArray
    rgb: PixelArray | None = None  # The image, which is not copied.

    def __len__(self) -> int:
        return len(self.sizes)

    def __repr__(self) -> str:
        height, width = self.narrow_labels.shape
        return f"<Clustering of {width}x{height} pixels in {len(self)} clusters>"

    def _repr_png_(self) -> bytes:
        return encode_preview(make_preview(self.render()))

    @cached_property
    def labels(self) -> LabelArray:
        """The (H, W) int32 labels; -1 for a pixel that is outside the mask or fully transparent."""
        return widen_labels(self.narrow_labels)

    @cached_property
    def positions(self) -> FloatArray:
        """The (K, 2) mean (row, column) of each cluster, in pixels; NaN for an empty one."""
        sums = Runs.from_labels(self.narrow_labels).sum_positions(len(self))
        return sums / np.where(self.sizes, self.sizes, np.nan)[:, None]

    def get_labels_at(self, indices: IntArray) -> LabelArray:
        """Return the labels at an array of flat pixel indices."""
        return self.narrow_labels.take(indices)

    def materialize(self) -> "Clustering":
        """Return this object, whose pixels are all labeled already."""
        return self

    def render(self, kind: str = "colors") -> PixelArray:
        """Draw the clusters.

        Args:
            kind: "colors" fills each cluster with its color, and the label -1 with black.
                "boundaries" draws yellow lines on the image; an array is not copied for this, so
                it must be unchanged since it was clustered.

        Returns:
            An (H, W, 3) uint8 RGB image.

        Raises:
            OptionError: `kind` is unknown.
        """
        if _RENDERED_KIND.validate("kind", kind) == "colors":
            return render_colors(self.narrow_labels, self.colors)
        return render_boundaries(
            self.narrow_labels, self.render() if self.rgb is None else self.rgb
        )

    def save(self, path: PathLike, kind: str = "colors", *, overwrite: bool = False) -> None:
        """Write the clusters as `skinmask cluster` does.

        Args:
            path: An image file, as for `Segmentation.save`; for labels, a .png or .npy file.
            kind: As for `render`, or "labels".
            overwrite: Replace a file that skinmask did not write, or that was edited since.

        Raises:
            OptionError: `kind` is unknown, or the format cannot hold it.
            FileExistsError: Such a file exists and `overwrite` is False.
            ValueError: There are more labels than a PNG can hold.
        """
        save_image(path, self.render_output(kind), kind, overwrite)

    def render_output(self, kind: str) -> OutputImage:
        """Draw the clusters for a file, as palette indices if there are few enough."""
        if CLUSTER_OUTPUT_KIND.validate("kind", kind) == "labels":
            return OutputImage(self.labels)
        palette_size = len(self) + int(self.sizes.sum() < self.narrow_labels.size)
        if kind != "colors" or palette_size > _MAX_PALETTE_SIZE:
            return OutputImage(self.render(kind))
        indices = np.minimum(self.narrow_labels.astype(np.uint8), palette_size - 1)
        return OutputImage(indices, palette=create_palette(self.colors)[:palette_size])

    @classmethod
    def from_labels(cls, image: ImageLike, labels: Array, *, channels: str = "rgb") -> "Clustering":
        """Create a clustering from the labels of another library.

        Args:
            image: The image that was labeled, in any form that `cluster` accepts.
            labels: (H, W) integers. Each distinct value, even a negative one, is a cluster.
            channels: "bgr" for an array from OpenCV.

        Returns:
            The clustering, with its clusters in ascending order of the values in `labels`.

        Raises:
            TypeError: `labels` does not hold integers or bools.
            ValueError: `labels` and `image` differ in shape.
        """
        image, labels = RGBImage.from_image(image, channels), np.asarray(labels)
        if labels.dtype.kind not in "iub":
            raise TypeError(f"labels must be integers, not {labels.dtype}")
        if labels.shape != image.shape:
            raise ValueError(f"labels must be shaped {image.shape} like image, not {labels.shape}")
        label_count = int(labels.max()) + 1
        if labels.min() < 0 or label_count > labels.size:
            values, labels = np.unique(labels, return_inverse=True)
            label_count = len(values)
        labels = labels.astype(get_label_dtype(label_count), order="C")
        return build_clustering(image, labels, label_count)


def build_clustering(image: RGBImage, labels: LabelArray, label_count: int) -> Clustering:
    """Exclude transparent pixels from `labels` in place, drop unused labels and compute means."""
    image.fill_transparent(labels, IGNORE_LABEL)
    colors, sizes = compute_label_stats(image.rgb, labels, label_count)
    if not sizes.all() or labels.dtype != get_label_dtype(label_count):
        is_used = sizes > 0
        colors, sizes = colors[is_used], sizes[is_used]
        labels = relabel(labels, np.cumsum(is_used) - 1, len(sizes))
    return Clustering(labels, colors, sizes, image.rgb)
