"""The pipeline from an image, through clusters and a decision, to a mask."""

import time
from dataclasses import replace

import numpy as np

from skinmask.array_types import Array
from skinmask.classifiers.loader import compute_color_scores, compute_score_maps, load_classifier
from skinmask.classifiers.scores import ScoreMaps
from skinmask.clustering.ccd.algorithm import CCDSteps, compute_ccd_steps
from skinmask.clustering.dispatch import compute_clustering, compute_lazy_clusters
from skinmask.clustering.kmeans.algorithm import assign_to_colors
from skinmask.clustering.result import Clustering, ClusterSource
from skinmask.config.classifiers import ClassifierLike
from skinmask.config.methods import CCD, KMeans, Method, create_method, validate_palette
from skinmask.config.segmentation import MethodLike, SegmentationConfig
from skinmask.errors import OptionError
from skinmask.image.rgb_image import ImageLike, RGBImage
from skinmask.labeling.stats import compute_label_stats
from skinmask.parallel.threads import override_threads
from skinmask.segmentation.decisions import ClusterProbabilities, combine_scores
from skinmask.segmentation.result import Segmentation


def cluster(
    image: ImageLike,
    method: str | Method = KMeans.name,
    *,
    mask: Array | None = None,
    start: Clustering | None = None,
    channels: str = "rgb",
    threads: int | None = None,
) -> Clustering:
    """Cluster the pixels of an image.

    Args:
        image: A path, a file's bytes, a Pillow image, or an array: uint8, uint16 or float in 0..1.
        method: "kmeans", "mean-shift", "slic" or "ccd", or a method object with its options.
        mask: (H, W) bool. Only these pixels are clustered; the others get the label -1.
        start: An earlier clustering from which k-means and SLIC take their initial centers.
        channels: "bgr" for an array from OpenCV.
        threads: The thread count for this call, overriding the `set_threads` setting.

    Returns:
        The label of each pixel, and the mean color and size of each cluster.

    Raises:
        OptionError: An option is invalid.
        ReadError: The file cannot be decoded.
        TypeError: `image` or `start` has an unsupported type.
        ValueError: The array has an unsupported shape or range, or `mask` does not fit it.
    """
    if (config := method if isinstance(method, Method) else create_method(method)) is None:
        raise OptionError("must be a clustering method, not 'none'", "method")
    if start is not None and not isinstance(start, Clustering):
        raise TypeError(f"start must be a Clustering, not {type(start).__name__}")
    with override_threads(threads):
        rgb_image = RGBImage.from_image(image, channels)
        if mask is None:
            return compute_clustering(rgb_image, config, start)
        clustering = compute_clustering(rgb_image.apply_mask(mask), config, start)
        return replace(clustering, rgb=rgb_image.rgb)


def apply_palette(
    image: ImageLike,
    palette: Clustering | Array,
    *,
    color_space: str = KMeans.color_space,
    mask: Array | None = None,
    channels: str = "rgb",
    threads: int | None = None,
) -> Clustering:
    """Assign each pixel to the nearest of some given colors, such as another image's clusters.

    Args:
        image: As for `cluster`.
        palette: A `Clustering`, or (K, 3) RGB colors in 0..255.
        color_space: "rgb", "ycbcr" or "lab", in which distances are measured.
        mask: As for `cluster`.
        channels: "bgr" for an array from OpenCV; it does not apply to `palette`.
        threads: The thread count for this call, overriding the `set_threads` setting.

    Returns:
        A clustering whose `colors` are the palette, in its order. An unused color has the size 0.

    Raises:
        OptionError: `palette` or `color_space` is invalid.
        ReadError: The file cannot be decoded.
        ValueError: The array has an unsupported shape or range, or `mask` does not fit it.
    """
    colors = validate_palette(getattr(palette, "colors", palette), "palette")
    with override_threads(threads):
        rgb_image = RGBImage.from_image(image, channels)
        masked_image = rgb_image if mask is None else rgb_image.apply_mask(mask)
        labels = assign_to_colors(masked_image, colors, KMeans(color_space=color_space))
        _, sizes = compute_label_stats(rgb_image.rgb, labels, len(colors))
    return Clustering(labels, colors, sizes, rgb_image.rgb)


def segment(
    image: ImageLike,
    method: MethodLike = SegmentationConfig.method,
    *,
    classifier: ClassifierLike = SegmentationConfig.classifier,
    decision: str | None = SegmentationConfig.decision,
    threshold: float = SegmentationConfig.threshold,
    min_region: float = SegmentationConfig.min_region,
    part: str = SegmentationConfig.part,
    channels: str = "rgb",
    threads: int | None = None,
) -> Segmentation:
    """Find the skin in an image.

    Args:
        image: A path, a file's bytes, a Pillow image, or an array: uint8, uint16 or float in 0..1.
        method: As for `cluster`; or a `Clustering` of this image; or None to use no clusters.
        classifier: "network", a color rule ("kovac", "kovac-flash", "osman", "ycbcr"), an ONNX
            file, a `ColorClassifier`, a `PictureClassifier`, or a function of the RGB array.
        decision: "blend", "vote" or "centroid". The default is "centroid" for a color classifier,
            else "blend".
        threshold: The probability above which a pixel is skin.
        min_region: Regions smaller than this fraction of the largest are dropped.
        part: "all", "face" (the head above the jaw line) or "body" (the rest, with the neck).
        channels: "bgr" for an array from OpenCV.
        threads: The thread count for this call, overriding the `set_threads` setting.

    Returns:
        The mask, with its probability, regions and clusters.

    Raises:
        OptionError: An option is invalid, or the classifier returns invalid scores.
        ReadError: The file cannot be decoded.
        TypeError: `image` has an unsupported type.
        ValueError: The array has an unsupported shape or range.
    """
    config = SegmentationConfig(method, classifier, decision, threshold, min_region, part)
    with override_threads(threads):
        return run_pipeline(config, RGBImage.from_image(image, channels, copy=True))


def inspect_ccd(image: ImageLike, method: CCD | None = None, *, channels: str = "rgb") -> CCDSteps:
    """Run CCD and return its intermediate results, as in Figure 1 of Gouiffès's paper.

    Args:
        image: As for `cluster`.
        method: The options of CCD; None means its defaults.
        channels: "bgr" for an array from OpenCV.

    Returns:
        The degree map, its maxima and subsets, and the clusters before and after the split.

    Raises:
        ValueError: The image is fully transparent.
    """
    rgb_image = RGBImage.from_image(image, channels)
    if not rgb_image.has_visible_pixels:
        raise ValueError("image is fully transparent, so CCD has no pixels to analyze")
    return compute_ccd_steps(rgb_image, method or CCD())


def run_pipeline(
    config: SegmentationConfig,
    image: RGBImage,
    start: ClusterSource | None = None,
    scores: ScoreMaps | None = None,
) -> Segmentation:
    """Segment validated input. Video passes the previous clusters and a smoothed score map."""
    clusters = _compute_clusters(config, image, start)
    classifier = load_classifier(config.classifier)
    if isinstance(clusters, Clustering) and config.decision == "centroid":
        cluster_scores = compute_color_scores(classifier, clusters.colors)
        return Segmentation(
            config, image, clusters, ClusterProbabilities(clusters.narrow_labels, cluster_scores)
        )
    scores = scores or compute_score_maps(classifier, image.rgb)
    skin_map = combine_scores(config.decision, scores.skin, image.shape, clusters)
    return Segmentation(config, image, clusters, skin_map, scores)


def warm_up_pipeline(config: SegmentationConfig) -> Segmentation:
    """Run on a small image, so that later timings exclude compilation and loading."""
    noise = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    return run_pipeline(config, RGBImage.from_image(noise))


def time_pipeline(config: SegmentationConfig, image: RGBImage) -> tuple[Segmentation, float]:
    """Return the result and its duration in milliseconds."""
    start_time = time.perf_counter()
    result = run_pipeline(config, image)
    return result, 1000 * (time.perf_counter() - start_time)


def _compute_clusters(
    config: SegmentationConfig, image: RGBImage, start: ClusterSource | None
) -> ClusterSource | None:
    method = config.method
    if isinstance(method, Method):
        if config.decision == "blend":  # It needs labels only along the edges of the mask.
            return compute_lazy_clusters(image, method, start)
        return compute_clustering(image, method, None if start is None else start.materialize())
    if not isinstance(method, Clustering):
        return None
    if (shape := method.narrow_labels.shape) != image.shape:
        raise ValueError(f"the clustering has shape {shape}, not {image.shape}")
    return method
