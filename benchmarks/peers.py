"""The other libraries, each as a function from a uint8 image to its labels."""

from functools import cache

import cv2
import faiss
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from fast_slic.avx2 import SlicAvx2
from sklearn.cluster import KMeans, MeanShift

import skinmask as sm
from benchmarks.common import DATA_DIRECTORY
from skinmask.array_types import Array, PixelArray
from skinmask.parallel.threads import get_thread_count

MEDIAPIPE_PATH = DATA_DIRECTORY.parent / "peers/selfie_multiclass.tflite"
MEDIAPIPE_BODY, MEDIAPIPE_FACE = 2, 3


def set_thread_count(count: int) -> None:
    """Set the thread count of skinmask and of every peer."""
    sm.set_threads(count)
    faiss.omp_set_num_threads(count)
    cv2.setNumThreads(count)


def compute_features(image: PixelArray, spatial_weight: float = 0) -> Array:
    """Return (N, 3) RGB features or, with `spatial_weight`, (N, 5) features with the position."""
    if not spatial_weight:
        return image.reshape(-1, 3).astype(np.float32)
    points = np.empty((*image.shape[:2], 5), np.float32)
    spatial_scale = spatial_weight * 255 / max(image.shape[:2])
    points[..., :3] = image
    points[..., 3] = np.arange(image.shape[0])[:, None] * spatial_scale
    points[..., 4] = np.arange(image.shape[1]) * spatial_scale
    return points.reshape(-1, 5)


def run_faiss_kmeans(
    image: PixelArray, cluster_count: int = 12, spatial_weight: float = 0
) -> Array:
    points = compute_features(image, spatial_weight)
    model = faiss.Kmeans(points.shape[1], cluster_count, min_points_per_centroid=1)
    model.train(points)
    return model.index.search(points, 1)[1].reshape(image.shape[:2])


def run_sklearn_kmeans(image: PixelArray) -> Array:
    return KMeans(12, random_state=0).fit(compute_features(image)).labels_.reshape(image.shape[:2])


def run_sklearn_mean_shift(image: PixelArray, bandwidth: float = 0.05) -> Array:
    model = MeanShift(bandwidth=bandwidth, bin_seeding=True)
    return model.fit(image.reshape(-1, 3) / 255).labels_.reshape(image.shape[:2])


def run_fast_slic(image: PixelArray, cluster_count: int = 300) -> Array:
    """Use a new model for each call, since a model retains its centers."""
    model = SlicAvx2(num_components=cluster_count, compactness=10, num_threads=get_thread_count())
    return model.iterate(image)


def run_opencv_mean_shift(image: PixelArray) -> Array:
    return cv2.pyrMeanShiftFiltering(image, 8, 16)


@cache
def _load_mediapipe(thread_count: int) -> Interpreter:
    interpreter = Interpreter(str(MEDIAPIPE_PATH), num_threads=thread_count)
    interpreter.allocate_tensors()
    return interpreter


def score_with_mediapipe(
    image: PixelArray, classes: tuple[int, ...] = (MEDIAPIPE_BODY, MEDIAPIPE_FACE)
) -> Array:
    """Return the (H, W) probability of `classes`. Only one thread at a time may call this."""
    interpreter = _load_mediapipe(get_thread_count())
    small_image = cv2.resize(image, (256, 256), interpolation=cv2.INTER_AREA)
    input_index = interpreter.get_input_details()[0]["index"]
    interpreter.set_tensor(input_index, small_image[None] / np.float32(127.5) - 1)
    interpreter.invoke()
    odds = np.exp(interpreter.get_tensor(interpreter.get_output_details()[0]["index"])[0])
    probability = odds[..., classes].sum(axis=2) / odds.sum(axis=2)
    return cv2.resize(probability, image.shape[1::-1])


def run_mediapipe(image: PixelArray) -> Array:
    return score_with_mediapipe(image) > 0.5


def run_opencv_rule(image: PixelArray) -> Array:
    return cv2.inRange(cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb), (0, 133, 77), (255, 173, 127))
