"""Sample data and helper functions that the tests share."""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from skimage.draw import ellipse
from typer.testing import CliRunner

import skinmask as sm
from skinmask.cli.app import app

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples/astronaut.jpg"
SHARED = ROOT.parent / "shared"
requires_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="../shared, the sample data, is absent"
)

SKIN, FACE, BLUE = (200, 140, 110), (160, 100, 70), (30, 60, 160)
RULE_FLAGS = ("--method", "none", "--classifier", "kovac")
RULE_OPTIONS = {"method": None, "classifier": "kovac"}
COMMAND = (sys.executable, "-m", "skinmask")

METHODS = {
    "kmeans": sm.KMeans(n_clusters=5),
    "kmeans-random-lab": sm.KMeans(n_clusters=5, init="random", color_space="lab"),
    "kmeans-xy": sm.KMeans(n_clusters=5, spatial_weight=0.05),
    "kmeans-exact": sm.KMeans(n_clusters=5, exact=True),
    "mean-shift": sm.MeanShift(),
    "mean-shift-adaptive": sm.MeanShift(neighbors=20, kernel="epanechnikov"),
    "mean-shift-gaussian": sm.MeanShift(kernel="gaussian", color_space="ycbcr"),
    "mean-shift-joint": sm.MeanShift(spatial_bandwidth=8),
    "slic": sm.SLIC(n_segments=10),
    "slic-sum": sm.SLIC(n_segments=10, distance="sum", seed=3),
    "ccd": sm.CCD(),
    "ccd-markov": sm.CCD(markov=True, color_space="hsv"),
}
parametrize_methods = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def make_two_color_image(height=24, width=35):
    """Return an image with SKIN in its first 17 columns and BLUE in the rest."""
    image = np.full((height, width, 3), BLUE, np.uint8)
    image[:, :17] = SKIN
    return image


def make_noise_image(height, width, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def is_same_partition(labels_a, labels_b):
    pair_count = np.unique(np.stack([labels_a.ravel(), labels_b.ravel()]), axis=1).shape[1]
    return pair_count == len(np.unique(labels_a)) == len(np.unique(labels_b))


def save_image(path, pixels, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return Path(path)


def save_two_color_images(*paths):
    for path in paths:
        save_image(path, make_two_color_image())


def make_column_mask(column_count=17):
    """Return a 0/255 mask; by default, the skin of `make_two_color_image`."""
    return np.tile((np.arange(35) < column_count) * np.uint8(255), (24, 1))


def edit_png(path, pixels):
    """Replace the pixels of an output, as an editor that preserves text chunks would."""
    metadata = PngImagePlugin.PngInfo()
    with Image.open(path) as image:
        metadata.add_text("skinmask", image.info["skinmask"])
    save_image(path, pixels, pnginfo=metadata)


def load_image(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB") if image.mode == "P" else image)


def list_files(directory):
    paths = (path for path in Path(directory).rglob("*") if path.is_file())
    return sorted(path.relative_to(directory).as_posix() for path in paths)


def read_files(directory):
    return {name: Path(directory, name).read_bytes() for name in list_files(directory)}


def read_csv_rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def list_format_samples(is_video):
    """Return a parameter for each sample file in ../shared/formats, with its expected values."""
    path = SHARED / "formats/expected.csv"
    rows = read_csv_rows(path) if path.exists() else []
    return [pytest.param(row, id=row["path"]) for row in rows if (row["frames"] != "1") == is_video]


def run_cli(*arguments, exit_code=0, stdin=None):
    """Run the command in this process, and assert its exit code."""
    result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def run_segment(*arguments, exit_code=0):
    """Run `skinmask segment` with a color rule, and return its standard error."""
    return run_cli("segment", *arguments, *RULE_FLAGS, exit_code=exit_code).stderr


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"the condition is still false after {timeout} s"
        time.sleep(0.005)


def run_python(code, **environment):
    """Run `code` in a new interpreter, and return its standard output."""
    process = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment,
        capture_output=True, text=True, timeout=300,
    )  # fmt: skip
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


def classify_faces(rgb):
    """A classifier with a face output: FACE is face skin, and SKIN is body skin."""
    is_face, is_body = (np.abs(rgb - np.int16(color)).max(2) < 15 for color in (FACE, SKIN))
    return np.float32([is_face | is_body, is_face])


def draw_faces(*centers, shape=(120, 240), radii=(26, 20)):
    """Return a BLUE image with an ellipse in FACE at each (row, column)."""
    image = np.full((*shape, 3), BLUE, np.uint8)
    for center in centers:
        image[ellipse(*center, *radii, shape)] = FACE
    return image
