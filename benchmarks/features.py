"""The cost of each feature, relative to the same job without it, through each interface."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PIL import Image

import skinmask as sm
from benchmarks.common import (
    HD_SIZE,
    SIZES,
    Size,
    add_noise,
    format_cell,
    load_people_images,
    print_table,
    time_interleaved,
)
from benchmarks.interfaces import run_command, use_temp_directory, write_panning_video
from skinmask.array_types import PixelArray

FEATURE_SIZES = (SIZES[0], HD_SIZE, (4000, 3000))
FRAME_COUNT = 24
COMMANDS = {  # The job without a feature, and the flags of each feature.
    "segment images -o out": (
        "--part face", "--faces out/faces.csv", "--coco out/coco.json", "--save boundaries",
    ),
    "segment video.mp4 -o out/masks.mkv": (
        "--part face", "--faces out/faces.csv", "--coco out/coco.json",
        "--largest --stats out/stats.csv",
    ),
    "cluster images -o out --method slic": (
        "--save boundaries", "--save labels", "--save labels.npy", "--mask mask.png",
    ),
}  # fmt: skip


def list_function_features(image: PixelArray) -> dict[str, tuple[Callable, Callable]]:
    """Return the runners without and with each feature, by name."""
    mask, palette = sm.segment(image).mask, sm.cluster(image)
    slic = partial(sm.cluster, method="slic")
    return {
        'part="face"': (sm.segment, partial(sm.segment, part="face")),
        "faces": (sm.segment, lambda image: sm.segment(image).faces),
        "probability": (sm.segment, lambda image: sm.segment(image).probability),
        "to_coco()": (sm.segment, lambda image: sm.segment(image).to_coco()),
        "polygons": (sm.segment, lambda image: [r.polygons for r in sm.segment(image).regions]),
        "k-means, mask=": (sm.cluster, partial(sm.cluster, mask=mask)),
        "SLIC, mask=": (slic, partial(slic, mask=mask)),
        "SLIC, boundaries": (slic, lambda image: slic(image).render("boundaries")),
        "k-means, init=": (sm.cluster, partial(sm.cluster, method=sm.KMeans(init=palette.colors))),
        "apply_palette": (sm.cluster, partial(sm.apply_palette, palette=palette)),
    }


@use_temp_directory()
def measure_ratios(size: Size) -> dict[str, float]:
    images = list(map(add_noise, load_people_images(size, step=10)))
    totals: dict[str, list[list[float]]] = {}
    for image in images:
        for name, runners in list_function_features(image).items():
            totals.setdefault(name, []).append(time_interleaved([image], *runners))
    ratios = {
        name: sum(b for _, b in pairs) / sum(a for a, _ in pairs) for name, pairs in totals.items()
    }
    Path("images").mkdir()
    for index, image in enumerate(images):
        Image.fromarray(image).save(f"images/{index}.jpg", quality=92)
    sm.segment(images[0]).save("mask.png")
    write_panning_video("video.mp4", images[0], FRAME_COUNT, size)
    for command, features in COMMANDS.items():
        for flags in features:
            lines = command, f"{command} {flags}"
            runners = (lambda _, line=line: run_command(line.split()) for line in lines)
            baseline, duration = time_interleaved(images[:1], *runners)
            ratios[f"{command.partition(' -')[0]} {flags}"] = duration / baseline
    return ratios


def benchmark_features() -> None:
    """On photos of people, with two threads. Commands exclude the start of the process."""
    sm.set_threads(2)
    ratios = list(map(measure_ratios, FEATURE_SIZES))
    rows: Iterator[tuple] = (
        (name, *(f"{column[name]:.2f}" for column in ratios)) for name in ratios[0]
    )
    columns = ("Feature", *map(format_cell, FEATURE_SIZES))
    print_table("Time with a feature, over the time without it", columns, rows)
