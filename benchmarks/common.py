"""Sample images, timing and tables for the benchmarks."""

import os
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import skinmask as sm
from skinmask.array_types import FloatArray, MaskArray, PixelArray
from skinmask.io.masks import read_mask

Size = tuple[int, int]  # Width and height.
LabeledImage = tuple[PixelArray, MaskArray]
Runner = Callable[[PixelArray], object]

DATA_DIRECTORY = Path(os.environ.get("DATA", "../shared/data")).absolute()
SIZES = ((384, 256), (768, 512), (1920, 1080))
HD_SIZE = SIZES[-1]
# The other options without which an option has no effect.
OPTION_PREREQUISITES = {
    "lightness_weight": {"color_space": "ycbcr"},
    "smoothness": {"markov": True},
}
_MAX_REPEATED_SECONDS = 2  # A slower call is timed only once.


def resize_image(image: PixelArray, size: Size) -> PixelArray:
    return np.array(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))


def add_noise(image: PixelArray, level_count: int = 7) -> PixelArray:
    """Add simulated sensor noise, which an upscaled image lacks."""
    noise = np.random.default_rng(0).integers(0, level_count, (*image.shape[:2], 1), np.uint8)
    return np.minimum(image, 256 - level_count) + noise


def load_kodak_images(size: Size | None = None, step: int = 1) -> list[PixelArray]:
    """Return every `step`th image. With `size`, portrait images are rotated before resizing."""
    paths = sorted((DATA_DIRECTORY / "kodak").iterdir())[::step]
    images = [sm.read_image(path) for path in paths]
    if size is None:
        return images
    return [
        resize_image(np.rot90(image, image.shape[0] > image.shape[1]), size) for image in images
    ]


def load_people_images(size: Size, step: int = 1) -> list[PixelArray]:
    """Return every `step`th everyday photo of people, resized."""
    paths = sorted((DATA_DIRECTORY / "coco-people-val/images").iterdir())[::step]
    return [resize_image(sm.read_image(path), size) for path in paths]


def load_labeled_images(directory: Path) -> list[LabeledImage]:
    labeled_images = []
    for sample in sm.Dataset.from_directory(directory).list_samples():
        if sample.truth is None:
            raise SystemExit(f"{sample.image}: {sample.problem}")
        image = sm.read_image(sample.image)
        labeled_images.append((image, read_mask(sample.truth, image.shape[:2]).skin))
    return labeled_images


def measure_milliseconds(
    function: Callable[[], object], min_seconds: float = 0.15, min_call_count: int = 3
) -> float:
    """Return the median duration of calls after a warm-up call."""
    function()
    durations: list[float] = []
    while len(durations) < min_call_count or sum(durations) < min_seconds:
        start_time = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start_time)
        if durations[0] > _MAX_REPEATED_SECONDS:
            break
    return 1000 * statistics.median(durations)


def time_interleaved(images: Sequence[PixelArray], *runners: Runner) -> list[float]:
    """Return each runner's mean milliseconds per image. System load affects all runners equally."""
    return time_each_image(images, *runners).mean(axis=0).tolist()


def time_each_image(images: Sequence[PixelArray], *runners: Runner) -> FloatArray:
    """Return the (images, runners) milliseconds."""
    return np.array(
        [[measure_milliseconds(partial(run, image)) for run in runners] for image in images]
    )


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, flushing each row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(format_cell, row))} |", flush=True)


def format_rounded(value: float, suffix: str = "") -> str:
    """Format a timing or a ratio to two significant digits, since more would be noise."""
    rounded = float(f"{value:.2g}")
    return f"{rounded:,.0f}{suffix}" if rounded >= 10 else f"{rounded:#.2g}{suffix}"


def format_cell(value: object) -> str:
    if isinstance(value, tuple):
        return "x".join(map(str, value))
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3f}" if value < 1 else f"{value:#.3g}"
    return str(value)
