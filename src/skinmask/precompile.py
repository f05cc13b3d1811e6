"""Filling the kernel cache by running every feature once on a small image."""

import atexit
import multiprocessing
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from itertools import product

import numpy as np

from skinmask import measures
from skinmask.array_types import FloatArray, PixelArray
from skinmask.clustering.result import Clustering
from skinmask.config.classifiers import ClassifierLike
from skinmask.config.methods import CCD, SLIC, KMeans, MeanShift, Method
from skinmask.config.output import OUTPUT_KINDS
from skinmask.image.resize import resize_to_planes
from skinmask.image.rgb_image import RGBImage
from skinmask.image.subsample import subsample_on_lattice
from skinmask.pipeline import cluster, segment
from skinmask.video.stream import segment_video

_SHAPE = (200, 200)  # Enough pixels for int32 labels.
# Kernels are compiled for each label dtype, so both few and many clusters are needed.
_METHOD_GROUPS: tuple[tuple[Method, ...], ...] = (
    (SLIC(n_segments=20), SLIC(), SLIC(n_segments=2, exact=True)),
    tuple(CCD(bins=bins, markov=markov) for bins in (4, 64) for markov in (False, True)),
    (KMeans(), KMeans(n_clusters=200), KMeans(n_clusters=2, exact=True)),
    (MeanShift(), MeanShift(bandwidth=0.3), MeanShift(neighbors=20), MeanShift(bandwidth=0.01)),
    tuple(MeanShift(spatial_bandwidth=8, bandwidth=radius) for radius in (0.001, 0.05, 2)),
)


def compile_kernels(process_count: int) -> Iterator[tuple[int, int]]:
    """Yield (tasks done, task count). Numba compiles on one thread, so each task is a process."""
    tasks = list_warm_up_tasks()
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(process_count, len(tasks)), context) as executor:
        for done_count, future in enumerate(as_completed(map(executor.submit, tasks)), 1):
            future.result()
            yield done_count, len(tasks)


def start_background_compilation() -> None:
    """Compile the kernels that follow clustering in a child process, while this one clusters."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    atexit.register(process.wait)
    atexit.register(process.kill)  # Runs first. Each cache file is written atomically.


def run_mask_stages() -> None:
    """Run the stages of the default pipeline that need no clustering kernel, in their order."""
    image = RGBImage.from_image(_create_images()[0])
    resize_to_planes(image.rgb, _SHAPE)
    subsample_on_lattice(image, 2)
    clustering = Clustering(np.zeros(_SHAPE, np.int8), np.zeros((1, 3)), np.ones(1, np.int64))
    _ = segment(image.rgb, clustering, classifier=_classify_center).mask


def list_warm_up_tasks() -> list[Callable[[], None]]:
    method_tasks = [partial(_run_methods, methods) for methods in _METHOD_GROUPS]
    return [_run_default, *method_tasks, _convert_inputs]


def _create_images() -> tuple[PixelArray, PixelArray]:
    """Return blocks of noisy colors, as RGB and as RGBA with a transparent margin."""
    rng = np.random.default_rng(0)
    colors = rng.integers(0, 250, (_SHAPE[0] // 8, _SHAPE[1] // 8, 3)).repeat(8, 0).repeat(8, 1)
    rgb = (colors + rng.integers(0, 6, colors.shape)).astype(np.uint8)
    alpha = np.pad(np.full((_SHAPE[0] - 20, _SHAPE[1] - 20), 255, np.uint8), 10)
    return rgb, np.dstack([rgb, alpha])


def _classify_center(rgb: PixelArray) -> FloatArray:
    """Return coarse skin and face maps with one face, whatever the image is."""
    return np.stack([np.pad(np.full((20, 20), 0.99), 10, constant_values=0.01)] * 2)


def _run_default() -> None:
    for image in _create_images():
        segment(image)
        result = segment(image, classifier=_classify_center, min_region=0.1)
        for kind in OUTPUT_KINDS:
            result.render(kind)
        result.to_coco()
        segment(image, None, classifier="kovac").to_coco()
        for frame in segment_video([image] * 2, fps=30, classifier=_classify_center):
            _ = frame.mean_color


def _run_methods(methods: tuple[Method, ...]) -> None:
    classifiers: tuple[ClassifierLike, ...] = (_classify_center, "kovac")
    for method, image in product(methods, _create_images()):
        clustering = cluster(image, method)
        measures.regions(clustering)
        for classifier, decision in product(classifiers, (None, "vote")):
            result = segment(image, clustering, classifier=classifier, decision=decision)
            _ = result.probability, result.regions


def _convert_inputs() -> None:
    rgb, rgba = _create_images()
    for image, channels in product((rgb, rgba, rgb[..., 0]), ("rgb", "bgr")):
        for array in (image, image.astype(np.uint16), image / 255, image / np.float32(255)):
            segment(array, None, classifier="kovac", channels=channels)


if __name__ == "__main__":
    run_mask_stages()
