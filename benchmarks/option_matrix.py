"""Every method, option, classifier and output kind, timed through each interface."""

import itertools
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from PIL import Image

import skinmask as sm
from benchmarks.common import (
    OPTION_PREREQUISITES,
    SIZES,
    measure_milliseconds,
    print_table,
    resize_image,
)
from benchmarks.interfaces import (
    EXAMPLE,
    SEGMENT_COMMAND,
    create_link_directory,
    measure_processes,
    run_command,
    use_temp_directory,
    write_panning_video,
)
from benchmarks.viewer import start_viewer
from skinmask.config.classifiers import CLASSIFIER_NAMES
from skinmask.config.methods import METHODS
from skinmask.config.output import OUTPUT_KINDS
from skinmask.config.segmentation import SegmentationConfig

IMAGE_COUNT = 12  # In the directory, and in the video.
_REQUEST_NUMBERS = itertools.count()


def generate_settings() -> Iterator[dict]:
    """Vary one option at a time: each choice, and both ends of each slider range."""
    for method, method_class in METHODS.items():
        yield {"method": method}
        for name, spec in method_class.get_option_specs().items():
            for value in spec.choices or spec.slider_range or (False, True):
                if value != spec.default and name not in ("exact", "seed"):
                    yield {"method": method, **OPTION_PREREQUISITES.get(name, {}), name: value}
    yield from ({"save": kind} for kind in OUTPUT_KINDS)
    yield from ({"method": "none", "classifier": name} for name in CLASSIFIER_NAMES)
    yield from ({"classifier": "kovac", "decision": name} for name in ("centroid", "vote", "blend"))
    yield from ({"decision": "vote"}, {"threshold": 0.1}, {"min_region": 0.05}, {"part": "face"})


def format_flags(setting: dict) -> list[str]:
    return [
        f"--{'no-' * (not value)}{flag}" if isinstance(value, bool) else f"--{flag}={value}"
        for flag, value in ((name.replace("_", "-"), value) for name, value in setting.items())
    ]


def time_command_per_image(source: str, output: str, flags: list[str]) -> float:
    """Return the milliseconds per image or frame, excluding process startup."""
    run_once = partial(run_command, ["segment", source, "-o", output, *flags])
    return measure_milliseconds(run_once, min_seconds=0, min_call_count=1) / IMAGE_COUNT


def post_request(url: str, body: bytes) -> bytes:
    with build_opener(ProxyHandler({})).open(url, body) as response:
        return response.read()


def request_viewer_result(image_url: str, setting: dict, kind: str | None) -> None:
    """Request a download of `kind`, or else what the viewer needs to display the mask."""
    # A threshold that differs in each request bypasses the server's cache of results.
    threshold = setting.get("threshold", 0.5) + 1e-12 * next(_REQUEST_NUMBERS)
    content = {"options": setting | {"threshold": threshold}, "save": kind or "mask"}
    tile = "top=0&left=0&bottom={1}&right={0}&step=1".format(*SIZES[1])
    for path in ["download"] if kind else ["summary", f"layers/mask/tile?{tile}"]:
        post_request(f"{image_url}/{path}", json.dumps(content).encode())


@use_temp_directory()
def benchmark_option_matrix() -> None:
    """On the example image at 768x512, with two cores."""
    sm.set_threads(None)
    image = resize_image(sm.read_image(EXAMPLE)[:341], SIZES[1])
    Image.fromarray(image).save("image.jpg", quality=92)
    image = sm.read_image("image.jpg")
    create_link_directory("images", [Path("image.jpg")], IMAGE_COUNT)
    write_panning_video("video.mp4", image, IMAGE_COUNT, SIZES[1])

    def measure_row(setting: dict, image_url: str) -> tuple:
        flags, kind = format_flags(setting), setting.pop("save", None)
        config = SegmentationConfig.from_flat_options(setting)
        Path("out.png").unlink(missing_ok=True)  # An up-to-date output would be skipped.
        return (
            " ".join(flags),
            measure_milliseconds(lambda: sm.segment(image, **vars(config)).render(kind or "mask")),
            time_command_per_image("images", "out", flags),
            time_command_per_image("video.mp4", "out/video.mkv", flags),
            measure_milliseconds(partial(request_viewer_result, image_url, setting, kind)),
            1000 * measure_processes([*SEGMENT_COMMAND, "image.jpg", "-o", "out.png", *flags])[0],
        )

    with start_viewer() as address:
        key = json.loads(post_request(f"{address}images", Path("image.jpg").read_bytes()))["key"]
        print_table(
            "Milliseconds per image at 768x512",
            ("Setting", "Function", "Directory", "Video", "Viewer", "Command"),
            (measure_row(setting, f"{address}images/{key}") for setting in generate_settings()),
        )
