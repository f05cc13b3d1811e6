"""Each documented limit, run in a separate process with limits on memory and time."""

import multiprocessing
import resource
import signal
import time
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.connection import Connection

import numpy as np

import skinmask as sm
from benchmarks.common import HD_SIZE, OPTION_PREREQUISITES, load_kodak_images, print_table
from benchmarks.speed import JOINT_MEAN_SHIFT
from skinmask.array_types import PixelArray
from skinmask.config.methods import METHODS
from skinmask.config.segmentation import MethodLike
from skinmask.errors import format_error
from skinmask.limits import MAX_PIXELS

MAX_MEMORY_BYTES, TIMEOUT_SECONDS = 8 << 30, 60
COLUMNS = ("Case", "Outcome", "Seconds", "Peak MB", "Max SIGINT latency")


def _run_child(function: Callable[[], object], sender: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    signal_times = [time.perf_counter()]  # Python handles SIGALRM whenever it would handle SIGINT.
    signal.signal(signal.SIGALRM, lambda *_: signal_times.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        function()
        outcome = "done"
    except (ValueError, MemoryError) as error:
        outcome = format_error(error)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal_times.append(time.perf_counter())
    seconds = signal_times[-1] - signal_times[0]
    peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    sender.send((outcome, seconds, peak_megabytes, np.diff(signal_times).max()))


def run_with_limits(function: Callable[[], object]) -> tuple:
    """Return the cells of `COLUMNS` after the first."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(
        target=_run_child, args=(function, sender)
    )
    process.start()
    process.join(TIMEOUT_SECONDS)
    failure = "timeout" if process.is_alive() else f"exit code {process.exitcode}"
    process.kill()
    return receiver.recv() if receiver.poll() else (failure, "", "", "")


def benchmark_option_limits() -> None:
    """Every numeric option at its minimum and its maximum."""
    (image,) = load_kodak_images(HD_SIZE, step=24)

    def generate_cases() -> Iterator[tuple[str, Callable]]:
        for method_name, method_class in METHODS.items():
            for name, spec in method_class.get_option_specs().items():
                for value in (spec.min_value, spec.max_value) if spec.max_value else ():
                    method = method_class(**OPTION_PREREQUISITES.get(name, {}), **{name: value})
                    yield f"{method_name} {name}={value}", partial(sm.segment, method=method)
        for size in (32, 4096):
            yield f"network size={size}", partial(sm.segment, classifier=sm.Network(size=size))
        yield "threads=1024", partial(sm.segment, method="slic", threads=1024)

    def generate_rows() -> Iterator[tuple]:
        for name, segment_image in generate_cases():
            segment_image(image[:100, :100])  # Compiles the kernels before the fork.
            yield name, *run_with_limits(partial(segment_image, image))

    print_table("Options at their limits, 1920x1080", COLUMNS, generate_rows())


def benchmark_size_limits() -> None:
    """The largest image, one that exceeds the limit, and a single row and column."""
    (tile,) = load_kodak_images((1000, 1000), step=24)
    image_factories = {
        "250 MP": lambda: np.tile(tile, (10, MAX_PIXELS // 10**7, 1)),
        "1 x 5 million": lambda: np.tile(tile.reshape(1, -1, 3), (1, 5, 1)),
        "5 million x 1": lambda: np.tile(tile.reshape(-1, 1, 3), (5, 1, 1)),
        "over the limit": lambda: np.broadcast_to(tile[:1, :1], (10**4, MAX_PIXELS // 9999, 3)),
    }
    methods = {name: name for name in ("auto", *METHODS)} | {"joint": JOINT_MEAN_SHIFT}

    def segment_new_image(make_image: Callable[[], PixelArray], method: MethodLike) -> None:
        sm.segment(make_image(), method)

    def generate_rows() -> Iterator[tuple]:
        for method_name, method in methods.items():
            sm.segment(tile, method)
            for size_name, make_image in image_factories.items():
                cells = run_with_limits(partial(segment_new_image, make_image, method))
                yield f"{method_name}, {size_name}", *cells

    print_table("Image sizes at their limits", COLUMNS, generate_rows())
