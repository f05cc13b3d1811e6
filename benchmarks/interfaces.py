"""The time and memory use of the command, directory jobs and video."""

import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import psutil
from distributed import Client
from PIL import Image

import skinmask as sm
from benchmarks import peers
from benchmarks.common import (
    DATA_DIRECTORY,
    HD_SIZE,
    Size,
    add_noise,
    load_kodak_images,
    load_labeled_images,
    print_table,
    resize_image,
)
from skinmask.array_types import PixelArray
from skinmask.cli.app import app
from skinmask.config.methods import METHODS
from skinmask.config.output import OUTPUT_KINDS

EXAMPLE = Path(__file__).parents[1] / "examples/astronaut.jpg"
SEGMENT_COMMAND = [sys.executable, "-m", "skinmask", "segment"]
DISCARD_OUTPUT = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
DECODE_AND_SAVE_CODE = """
import pathlib, sys, PIL.Image
mask = PIL.Image.open(sys.argv[2])
for path in pathlib.Path(sys.argv[1]).iterdir():
    PIL.Image.open(path).load()
    mask.save("copy.png")
"""


@contextmanager
def use_temp_directory() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        yield


def measure_processes(*commands: list, **environment: str) -> tuple[float, float]:
    """Run `commands` concurrently; return the seconds taken and the largest peak RSS in MB."""
    start_time, peak_bytes = time.perf_counter(), 0
    processes = [
        psutil.Popen(command, env=os.environ | environment, **DISCARD_OUTPUT)
        for command in commands
    ]
    while running := [process for process in processes if process.poll() is None]:
        peak_bytes = max(peak_bytes, *(process.memory_info().rss for process in running))
        time.sleep(0.005)
    if any(process.returncode for process in processes):
        raise SystemExit(f"failed: {commands}")
    return time.perf_counter() - start_time, peak_bytes / 1e6


def run_command(arguments: list[str]) -> None:
    """Run the command in this process, after emptying the directory out/."""
    shutil.rmtree("out", ignore_errors=True)
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        if app(arguments, standalone_mode=False):
            raise SystemExit(f"failed: {arguments}")


def create_link_directory(directory: str, sources: list[Path], link_count: int) -> str:
    Path(directory).mkdir()
    for index in range(link_count):
        source = sources[index % len(sources)]
        Path(directory, f"{index}{source.suffix}").symlink_to(source.absolute())
    return directory


def write_large_images(size: Size, count: int) -> list[Path]:
    """Write upscaled Kodak images with noise, which decode as slowly as camera files."""
    paths = []
    for index, image in enumerate(load_kodak_images(size, step=24 // count)):
        paths.append(Path(f"{size[0]}-{index}.jpg"))
        Image.fromarray(add_noise(image)).save(paths[-1], quality=92)
    return paths


@contextmanager
def start_dask_cluster(worker_count: int) -> Iterator[str]:
    """Yield the address of a scheduler on loopback whose workers have one thread each."""
    flags = (
        "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file dask.json"
    )
    with ExitStack() as stack:
        for line in ("scheduler --port 0", *["worker --nthreads 1 --no-nanny"] * worker_count):
            arguments = [sys.executable, "-m", "dask", *line.split(), *flags.split()]
            stack.callback(subprocess.Popen(arguments, **DISCARD_OUTPUT).kill)
        with Client(scheduler_file="dask.json") as client:
            client.wait_for_workers(worker_count, timeout=120)
        yield json.loads(Path("dask.json").read_text())["address"]


@use_temp_directory()
def benchmark_command() -> None:
    """One image, from the start of the process to its exit."""

    def measure_run(arguments: list, **environment: str) -> tuple[float, float]:
        Path("out.png").unlink(missing_ok=True)  # An up-to-date output would be skipped.
        return measure_processes(arguments, **environment)

    def measure_fastest_run(arguments: list) -> tuple[float, float]:
        return min(measure_run(arguments) for _ in range(3))

    command = [*SEGMENT_COMMAND, "-o", "out.png"]
    (path_48mp,) = write_large_images((8000, 6000), 1)
    (path_12mp,) = write_large_images((4000, 3000), 1)
    import_command = [sys.executable, "-c", "import numba, onnxruntime, PIL.Image"]
    rows = [
        ("importing Numba, ONNX Runtime and Pillow", *measure_fastest_run(import_command)),
        ("512x512", *measure_fastest_run([*command, EXAMPLE])),
        ("512x512, first run", *measure_run([*command, EXAMPLE], NUMBA_CACHE_DIR="cache")),
        ("48 MP", *measure_fastest_run([*command, path_48mp])),
        *(
            (f"12 MP, --save {kind}", *measure_fastest_run([*command, path_12mp, "--save", kind]))
            for kind in OUTPUT_KINDS
        ),
    ]
    print_table("The command", ("Run", "Seconds", "Peak MB"), rows)


@use_temp_directory()
def benchmark_directories() -> None:
    """Directory jobs on two cores, locally and on Dask."""
    paths = sorted((DATA_DIRECTORY / "ecu-test/images").iterdir())
    image_count = 10 * len(paths)
    create_link_directory("full", paths, image_count)
    create_link_directory("half", paths, image_count // 2)

    def make_command(source: str, output: str, *flags: str) -> list[str]:
        return [*SEGMENT_COMMAND, source, "-o", output, *flags]

    def measure_row(name: str, count: int, *commands: list) -> tuple:
        seconds, peak_megabytes = measure_processes(*commands)
        return name, count, seconds, count / seconds, peak_megabytes

    def generate_rows() -> Iterator[tuple]:
        commands = (
            make_command("half", f"half-out{index}", "--threads", "1") for index in range(2)
        )
        yield measure_row("ecu-test, two one-thread runs", image_count, *commands)
        command = make_command("full", "full-out", "--threads", "2")
        yield measure_row("ecu-test, one run", image_count, command)
        with start_dask_cluster(2) as address:
            command = make_command("full", "dask-out", "--scheduler", address)
            yield measure_row("ecu-test, two Dask workers", image_count, command)

        create_link_directory("12mp", write_large_images((4000, 3000), 4), 60)
        yield measure_row("12 MP", 60, make_command("12mp", "12mp-out"))
        command = [sys.executable, "-c", DECODE_AND_SAVE_CODE, "12mp", "12mp-out/1.mask.png"]
        yield measure_row("12 MP, Pillow decoding and saving only", 60, command)
        create_link_directory("48mp", write_large_images((8000, 6000), 1), 8)
        yield measure_row("48 MP", 8, make_command("48mp", "48mp-out"))
        Image.open(EXAMPLE).resize((32, 32)).save("small.png")
        flags = ["--method", "none", "--classifier", "kovac", "--stats", "stats.csv"]
        for count in (2000, 20_000):
            directory = create_link_directory(f"small{count}", [Path("small.png")], count)
            command = make_command(directory, f"{directory}-out", *flags)
            yield measure_row("32x32, per-pixel rule", count, command)

    columns = ("Run", "Images", "Seconds", "Images per second", "Peak MB")
    print_table("Directories", columns, generate_rows())


def generate_panning_frames(
    image: PixelArray, frame_count: int, size: Size
) -> Iterator[PixelArray]:
    """Yield crops of `size` that move by 6 columns and 2 rows per frame."""
    width, height = size
    canvas = resize_image(image, (width + 6 * frame_count, height + 2 * frame_count))
    return (canvas[2 * index :, 6 * index :][:height, :width] for index in range(frame_count))


def write_panning_video(path: str, image: PixelArray, frame_count: int, size: Size) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = size
        for frame in generate_panning_frames(image, frame_count, size):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.copy(), "rgb24")))
        container.mux(stream.encode())


def measure_frame_rate(frames: Iterator) -> float:
    next(frames)
    start_time = time.perf_counter()
    return sum(1 for _ in frames) / (time.perf_counter() - start_time)


@use_temp_directory()
def benchmark_video() -> None:
    """Frames per second from a 1080p H.264 file to masks, on two cores."""
    frame_count = 150
    write_panning_video("pan.mp4", sm.read_image(EXAMPLE)[:320], frame_count, HD_SIZE)
    peers.set_thread_count(2)
    with av.open("pan.mp4") as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        images = (frame.to_ndarray(format="rgb24") for frame in container.decode(video=0))
        rows = [
            ("decoding and fast-slic", measure_frame_rate(map(peers.run_fast_slic, images)), "")
        ]
    for method in ("auto", *METHODS):
        frame_rates = (
            measure_frame_rate(sm.segment_video("pan.mp4", method, classifier=classifier))
            for classifier in ("network", "kovac")
        )
        rows.append((method, *frame_rates))
    for output in ("masks.mkv", "overlay.mp4"):
        seconds, _ = measure_processes([*SEGMENT_COMMAND, "pan.mp4", "-o", output])
        rows.append((f"the command, to {output}", frame_count / seconds, ""))
    columns = ("Method", "With the network", "With a rule")
    print_table("1080p video: frames per second", columns, rows)


def benchmark_temporal_stability() -> None:
    """Flicker under noise, and lag during a pan."""
    rng, frame_count = np.random.default_rng(0), 15
    scores: dict[bool, list] = {True: [], False: []}
    for image, ground_truth in load_labeled_images(DATA_DIRECTORY / "ecu-val")[::25]:
        noisy_frames = [
            np.clip(image + rng.normal(0, 3, image.shape), 0, 255).round().astype(np.uint8)
            for _ in range(frame_count)
        ]
        panning_frames, true_masks = (
            list(generate_panning_frames(pixels, frame_count, ground_truth.shape[::-1]))
            for pixels in (image, ground_truth * np.uint8(255))
        )
        for steady in scores:
            masks = [frame.mask for frame in sm.segment_video(noisy_frames, fps=30, steady=steady)]
            iou = np.mean([sm.score(*pair).iou for pair in pairwise(masks)])
            frames = sm.segment_video(panning_frames, fps=30, steady=steady)
            pairs = zip(frames, true_masks, strict=True)
            f1 = np.mean([sm.score(frame.mask, true_mask > 127).f1 for frame, true_mask in pairs])
            scores[steady].append((iou, f1))
    rows = [(f"steady={steady}", *np.mean(values, axis=0)) for steady, values in scores.items()]
    columns = ("Masks", "IoU of consecutive frames, with noise", "F1 during a pan")
    print_table("Ten ecu-val images as videos", columns, rows)


def benchmark_video_memory() -> None:
    """Resident memory over the longest sample video."""
    path = max((DATA_DIRECTORY / "video").glob("*.mp4"), key=lambda path: av.open(path).duration)
    megabytes = [psutil.Process().memory_info().rss / 1e6 for _ in sm.segment_video(path)]
    frame_count = len(megabytes)
    row = (frame_count, megabytes[frame_count // 10], megabytes[frame_count // 2], megabytes[-5])
    columns = ("Frames", "At 10%", "At 50%", "At the end")
    print_table("Memory in MB over the longest video", columns, [row])
