"""K-means centers to which pixels are assigned on demand."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from skinmask.array_types import FloatArray, IntArray, LabelArray, get_label_dtype
from skinmask.buffer_pool import allocate_pooled
from skinmask.clustering.kmeans.lloyd import Metric, assign_pixels
from skinmask.clustering.result import Clustering, build_clustering
from skinmask.image.rgb_image import RGBImage
from skinmask.image.subsample import take_pixels
from skinmask.labeling import IGNORE_LABEL
from skinmask.parallel.pool import parallel_for


@dataclass(frozen=True, eq=False)
class Palette:
    """A lazy `ClusterSource`: a mask needs labels only near its edges, a small part of an image."""

    image: RGBImage
    metric: Metric
    centers: FloatArray

    def __len__(self) -> int:
        return len(self.centers)

    def compute_labels(self, max_distance: float = np.inf) -> tuple[LabelArray, FloatArray]:
        """Return (H, W) labels, and each row's sum of squared distances above `max_distance`."""
        (height, width), transparent_mask = self.image.shape, self.image.transparent_mask
        labels = allocate_pooled((height, width), get_label_dtype(len(self)))
        outlier_inertia = np.empty(height, np.float32)
        parallel_for(
            assign_pixels, height, self.image.rgb, self.metric, self.centers, transparent_mask,
            max_distance, labels, outlier_inertia, ns_per_item=width * (0.3 + 0.065 * len(self)),
        )  # fmt: skip
        return labels, outlier_inertia

    def get_labels_at(self, indices: IntArray) -> LabelArray:
        """Return the labels at 2-D or 3-D flat `indices`. The metric must ignore position."""
        subsample = take_pixels(self.image, indices.reshape(-1, indices.shape[-1]))
        labels, _ = replace(self, image=subsample).compute_labels()
        subsample.fill_transparent(labels, IGNORE_LABEL)
        return labels.reshape(indices.shape)

    def materialize(self) -> Clustering:
        """Return the clustering with every pixel labeled, which is computed once."""
        return self._clustering

    @cached_property
    def _clustering(self) -> Clustering:
        labels, _ = self.compute_labels()
        return build_clustering(self.image, labels, len(self))
