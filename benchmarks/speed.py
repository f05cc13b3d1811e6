"""The time from an array to its result."""

import multiprocessing
import time
from collections.abc import Iterator, Sequence
from functools import partial
from threading import Barrier

import numpy as np

import skinmask as sm
from benchmarks import peers
from benchmarks.common import (
    HD_SIZE,
    SIZES,
    Runner,
    add_noise,
    format_cell,
    format_rounded,
    load_kodak_images,
    load_people_images,
    measure_milliseconds,
    print_table,
    resize_image,
    time_each_image,
    time_interleaved,
)
from skinmask.array_types import PixelArray
from skinmask.config.methods import Method

TIMING_COLUMNS = ("ms, 1 thread", "Speedup", "ms, 2 threads", "Speedup")
JOINT_MEAN_SHIFT = sm.MeanShift(bandwidth=16 / 255, spatial_bandwidth=8)


def make_runner(method: Method) -> Runner:
    return lambda image: sm.cluster(image, method).labels


# The runner of skinmask, and that of the fastest peer if there is one.
JOBS = {
    "k-means": (make_runner(sm.KMeans()), peers.run_faiss_kmeans),
    "SLIC": (make_runner(sm.SLIC()), peers.run_fast_slic),
    "mean shift": (make_runner(sm.MeanShift()), None),
    "joint": (make_runner(JOINT_MEAN_SHIFT), peers.run_opencv_mean_shift),
    "CCD": (make_runner(sm.CCD()), None),
    "default": (sm.segment, peers.run_mediapipe),
    "rule": (partial(sm.segment, method=None, classifier="ycbcr"), peers.run_opencv_rule),
}


def _compare_with_peer(
    images: Sequence[PixelArray], runner: Runner, peer_runner: Runner
) -> Iterator[str]:
    """Yield the cells of `TIMING_COLUMNS`."""
    for thread_count in (1, 2):
        peers.set_thread_count(thread_count)
        yield from _format_timing(*time_interleaved(images, runner, peer_runner))


def _format_timing(duration: float, peer_duration: float) -> tuple[str, str]:
    return format_rounded(duration), format_rounded(peer_duration / duration, "x")


def _compare_mean_shift_with_scikit_learn() -> Iterator[str]:
    """The peer takes many seconds, so it runs once on each of two images, on one thread."""
    peers.set_thread_count(1)
    images, start_time = load_kodak_images(SIZES[0], step=12), time.perf_counter()
    for image in images:
        peers.run_sklearn_mean_shift(image)
    peer_duration = 1000 * (time.perf_counter() - start_time) / len(images)
    yield from (
        *_format_timing(*time_interleaved(images, JOBS["mean shift"][0]), peer_duration),
        "",
        "",
    )


def benchmark_clustering() -> None:
    """Each method, to int32 labels, compared with its fastest peer."""
    spatial_faiss = partial(peers.run_faiss_kmeans, spatial_weight=1)
    dense_fast_slic = partial(peers.run_fast_slic, cluster_count=2000)
    cases = [
        ("K-means, K = 12", sm.KMeans(), "faiss", peers.run_faiss_kmeans, SIZES),
        ("K-means, RGBXY", sm.KMeans(spatial_weight=1), "faiss", spatial_faiss, [HD_SIZE]),
        ("SLIC, K = 300", sm.SLIC(), "fast-slic", peers.run_fast_slic, SIZES),
        ("SLIC, K = 2,000", sm.SLIC(n_segments=2000), "fast-slic", dense_fast_slic, SIZES[:1]),
        ("CCD", sm.CCD(), "fast-slic", peers.run_fast_slic, [HD_SIZE]),
        ("CCD, Markov", sm.CCD(markov=True), "fast-slic", peers.run_fast_slic, [HD_SIZE]),
        ("Mean shift, joint", JOINT_MEAN_SHIFT, "OpenCV", peers.run_opencv_mean_shift, SIZES[:1]),
    ]

    def generate_rows() -> Iterator[tuple]:
        for name, method, peer_name, peer_runner, sizes in cases:
            for size in sizes:
                images = load_kodak_images(size, step=4)
                cells = _compare_with_peer(images, make_runner(method), peer_runner)
                yield name, size, peer_name, *cells
        yield "Mean shift", SIZES[0], "scikit-learn", *_compare_mean_shift_with_scikit_learn()
        noise = np.random.default_rng(0).integers(0, 256, (1, *SIZES[1][::-1], 3), np.uint8)
        yield "SLIC, on noise", SIZES[1], "fast-slic", *_compare_with_peer(noise, *JOBS["SLIC"])

    print_table("Clustering", ("Method", "Size", "Peer", *TIMING_COLUMNS), generate_rows())


def benchmark_skin() -> None:
    """From array to mask: the default compared with MediaPipe, and a color rule with OpenCV."""
    images, durations = load_people_images(HD_SIZE), []
    for thread_count in (1, 2):
        peers.set_thread_count(thread_count)
        durations.append(time_each_image(images, *JOBS["default"]))

    def generate_rows() -> Iterator[tuple]:
        for name, select in (
            ("Default, mean", lambda times: times.mean(axis=0)),
            ("Default, slowest image", lambda times: times[times[:, 0].argmax()]),
        ):
            cells = (cell for times in durations for cell in _format_timing(*select(times)))
            yield name, HD_SIZE, "MediaPipe", *cells
        for size, step in (((640, 480), 4), ((4000, 3000), 8), ((8000, 6000), 20)):
            cells = _compare_with_peer(load_people_images(size, step), *JOBS["default"])
            yield "Default, mean", size, "MediaPipe", *cells
        yield "`ycbcr` rule", HD_SIZE, "OpenCV", *_compare_with_peer(images[::8], *JOBS["rule"])

    print_table("Skin masks", ("Job", "Size", "Peer", *TIMING_COLUMNS), generate_rows())


def _measure_throughput(method: Method, thread_count: int, barrier: Barrier | None = None) -> float:
    """Return images per second."""
    images = load_kodak_images(HD_SIZE, step=4)
    runner = partial(sm.cluster, method=method, threads=thread_count)
    runner(images[0])
    if barrier:
        barrier.wait()
    return 1000 / time_interleaved(images, runner)[0]


def benchmark_thread_scaling() -> None:
    """The speedup from a second thread and from a second process, as the best of four trials."""
    rows = []
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(2) as pool:
        for method in (sm.KMeans(), sm.SLIC()):
            trials = []
            for _ in range(4):
                thread_rates = [
                    pool.apply(_measure_throughput, (method, count)) for count in (1, 2)
                ]
                arguments = [(method, 1, manager.Barrier(2))] * 2
                process_rates = pool.starmap(_measure_throughput, arguments, chunksize=1)
                trials.append((*thread_rates, sum(process_rates)))
            baseline, two_threads, two_processes = np.max(trials, axis=0)
            speedups = two_threads / baseline, two_processes / baseline
            rows.append((method.name, *speedups, two_threads / two_processes))
    columns = ("Method", "Two threads", "Two processes", "Ratio")
    print_table("Speedup from a second core at 1920x1080", columns, rows)


def benchmark_size_scaling() -> None:
    """The time at each tenfold increase in pixels, on an image with noise at every size."""
    peers.set_thread_count(2)
    sizes = ((253, 190), (800, 600), (2530, 1897), (8000, 6000))
    images = [add_noise(resize_image(load_kodak_images(step=14)[1], size)) for size in sizes]
    runners = {name: runner for name, (runner, _) in JOBS.items() if name != "rule"}
    runners["mean shift, h = 0.01"] = make_runner(sm.MeanShift(bandwidth=0.01))

    def generate_rows() -> Iterator[tuple]:
        for name, runner in runners.items():
            durations = [measure_milliseconds(partial(runner, image)) for image in images]
            yield name, *durations, max(np.divide(durations[1:], durations[:-1]))

    columns = ("Job", *map(format_cell, sizes), "Max ratio")
    print_table("Milliseconds on two threads", columns, generate_rows())


def _measure_cell(image: PixelArray, runner: Runner, peer_runner: Runner | None) -> str:
    """Return the milliseconds and, if the peer can process `image`, the ratio to the peer."""
    if peer_runner is peers.run_opencv_rule and image.shape[:2] == (64, 64):
        return ""  # Call overhead dominates a per-pixel rule at this size.
    duration = measure_milliseconds(partial(runner, image))
    has_too_few_pixels = (
        getattr(peer_runner, "keywords", {}).get("cluster_count", 0) > image.size / 3
    )
    is_too_slow = image.size > 10**7 and peer_runner is peers.run_opencv_mean_shift
    if peer_runner is None or has_too_few_pixels or is_too_slow:
        return f"{duration:.4g}"
    return f"{duration:.4g} ({measure_milliseconds(partial(peer_runner, image)) / duration:.1f}x)"


def benchmark_edge_cases() -> None:
    """Inputs and options that were not used for tuning, each compared with the fastest peer."""
    peers.set_thread_count(2)
    source = load_kodak_images(step=7)[1]
    medium_image = resize_image(source, SIZES[1])
    images = {
        "64x64": resize_image(source, (64, 64)),
        "noise": np.random.default_rng(0).integers(0, 256, medium_image.shape, np.uint8),
        "uniform": np.full_like(medium_image, 150),
        "gray": medium_image[..., [1, 1, 1]].copy(),
        "panorama": resize_image(source, (5000, 500)),
        "12 MP": resize_image(source, (4000, 3000)),
        "48 MP": resize_image(source, (8000, 6000)),
    }
    rows = (
        (name, *(_measure_cell(image, *runners) for runners in JOBS.values()))
        for name, image in images.items()
    )
    print_table("Atypical inputs, two threads: ms (ratio to the peer)", ("Input", *JOBS), rows)

    cases = [
        *(
            (sm.KMeans(n_clusters=count), partial(peers.run_faiss_kmeans, cluster_count=count))
            for count in (2, 64, 256)
        ),
        *(
            (sm.SLIC(n_segments=count), partial(peers.run_fast_slic, cluster_count=count))
            for count in (50, 2000, 20_000)
        ),
        *((sm.MeanShift(bandwidth=bandwidth), None) for bandwidth in (0.01, 0.3)),
    ]
    sizes = ((64, 64), *SIZES)
    rows = (
        (
            f"{method.name} {method.get_non_default_options()}",
            *(
                _measure_cell(resize_image(source, size), make_runner(method), peer_runner)
                for size in sizes
            ),
        )
        for method, peer_runner in cases
    )
    print_table("Atypical options, two threads", ("Setting", *map(format_cell, sizes)), rows)
