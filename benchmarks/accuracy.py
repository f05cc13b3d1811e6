"""The accuracy of the default. Run these sections on the test sets only for a finished model."""

import csv
from collections.abc import Iterator
from functools import partial
from operator import itemgetter

import cv2
import numpy as np
from PIL import Image

import skinmask as sm
from benchmarks import peers
from benchmarks.common import (
    DATA_DIRECTORY,
    LabeledImage,
    Size,
    add_noise,
    load_kodak_images,
    load_labeled_images,
    print_table,
    resize_image,
)
from skinmask.array_types import MaskArray, PixelArray
from skinmask.color.tone import TONE_GROUPS

TEST_SETS = ("ecu-test", "sfa-test", "family-test", "hands-test")
MASK_RUNNERS = (lambda image: sm.segment(image).mask, peers.run_mediapipe)
COMPARED_METHODS = ("auto", None)  # The default, and the network without clusters.
KODAK_INDICES_WITHOUT_PEOPLE = (0, 7, 10, 15, 20, 21)


def evaluate_both(dataset: sm.Dataset, part: str = "all") -> list[sm.Evaluation]:
    """Return the evaluations of the default and of MediaPipe."""
    classifier = peers.score_with_mediapipe
    if part == "face":
        classifier = partial(classifier, classes=(peers.MEDIAPIPE_FACE,))
    return [
        sm.evaluate(dataset, part=part),
        sm.evaluate(dataset, None, classifier=classifier, threads=1),
    ]


def benchmark_accuracy() -> None:
    """Mean F1 by data set and tone group, compared with MediaPipe."""

    def open_dataset(name: str, masks: str = "masks") -> sm.Dataset:
        directory = DATA_DIRECTORY / name
        return sm.Dataset(directory / "images", directory / masks, ignore_value=128)

    def format_row(name: str, pair: list[sm.Evaluation]) -> tuple:
        cells = []
        for tone in TONE_GROUPS:
            group, peer_group = (evaluation.by_tone().get(tone) for evaluation in pair)
            cells.append(
                f"{group.f1:.3f} / {peer_group.f1:.3f} ({group.count})"
                if group and peer_group
                else ""
            )
        return name, pair[0].count, pair[0].f1, pair[1].f1, *cells

    def generate_rows() -> Iterator[tuple]:
        for name in (*TEST_SETS, "ccp-val", "celebamask-val"):
            yield format_row(name, evaluate_both(open_dataset(name)))
        faces = open_dataset("celebamask-val", "faces")
        yield format_row("celebamask-val, face", evaluate_both(faces, "face"))
        scores = [
            [sm.score(run(gray), ground_truth).f1 for run in MASK_RUNNERS]
            for image, ground_truth in load_labeled_images(DATA_DIRECTORY / "ecu-test")
            for gray in [np.array(Image.fromarray(image).convert("L").convert("RGB"))]
        ]
        yield "ecu-test, gray", len(scores), *np.mean(scores, axis=0), *[""] * len(TONE_GROUPS)

    columns = ("Set", "Images", "skinmask", "MediaPipe", *map(str.title, TONE_GROUPS))
    print_table("Mean F1; by tone, skinmask / MediaPipe (images)", columns, generate_rows())

    rows = []
    for name in ("pets-val", "coco-empty-val", "no-people-val"):
        pair = evaluate_both(open_dataset(name))
        rows.append(
            (name, pair[0].count, *(f"{result.marked_without_skin:.2%}" for result in pair))
        )
    labeled_images = [
        pair for name in TEST_SETS for pair in load_labeled_images(DATA_DIRECTORY / name)
    ]
    for name, is_skin in (("All-skin squares", True), ("Skin-free squares", False)):
        crops = list(sample_square_crops(labeled_images, is_skin))
        fractions = (np.mean([run(crop).mean() for crop in crops]) for run in MASK_RUNNERS)
        rows.append((name, len(crops), *(f"{fraction:.2%}" for fraction in fractions)))
    print_table("Pixels marked as skin", columns[:4], rows)


def benchmark_face_counts() -> None:
    """The number of faces in group photos, against model-labelled counts."""
    with (DATA_DIRECTORY / "family-test/face-counts.csv").open(newline="") as file:
        errors = [
            len(sm.segment(DATA_DIRECTORY / "family-test/images" / name).faces) - int(count)
            for name, count in list(csv.reader(file))[1:]
        ]
    row = len(errors), *(f"{np.mean(np.abs(errors) <= limit):.0%}" for limit in (0, 1))
    print_table("Face counts on family-test", ("Images", "Exact", "Within one"), [row])


def sample_square_crops(labeled_images: list[LabeledImage], is_skin: bool) -> Iterator[PixelArray]:
    """Yield a random square of 48 to 128 pixels per image, either all skin or skin-free."""
    rng = np.random.default_rng(0)
    for image, ground_truth in labeled_images:
        region = np.pad(ground_truth == is_skin, 1).view(np.uint8)
        max_radii = cv2.distanceTransform(region, cv2.DIST_C, 3)[1:-1, 1:-1] - 1
        if max_radii.max() >= 24:
            radius = rng.integers(24, min(max_radii.max(), 64) + 1)
            y, x = rng.choice(np.argwhere(max_radii >= radius))
            yield image[y - radius : y + radius, x - radius : x + radius]


def generate_composites(name: str, count: int, size: Size = (4000, 3000)) -> Iterator[LabeledImage]:
    """Yield upscaled skin of a data set, composited with a hard edge onto Kodak backgrounds."""
    labeled_images = load_labeled_images(DATA_DIRECTORY / name)
    backgrounds = itemgetter(*KODAK_INDICES_WITHOUT_PEOPLE)(load_kodak_images())
    step = len(labeled_images) // count
    for index, (image, ground_truth) in enumerate(labeled_images[::step][:count]):
        target_size = size if ground_truth.shape[1] > ground_truth.shape[0] else size[::-1]
        # Manual annotations include a margin of the original background, which is not skin.
        footprint = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
        eroded = cv2.erode(ground_truth * np.uint8(255), footprint)
        mask = resize_image(cv2.GaussianBlur(eroded, (0, 0), 1.5), target_size) > 170
        background = resize_image(backgrounds[index % len(backgrounds)], target_size)
        yield np.where(mask[..., None], resize_image(image, target_size), background), mask


def compute_edge_error(mask: MaskArray, ground_truth: MaskArray, radius: int = 40) -> float:
    """Return the misclassified pixels within `radius` of the true boundary, per boundary pixel."""
    plane = ground_truth.view(np.uint8)
    boundary = plane - cv2.erode(plane, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    neighborhood = cv2.dilate(boundary, np.ones((2 * radius + 1,) * 2, np.uint8))
    return np.count_nonzero((mask != ground_truth) & neighborhood) / np.count_nonzero(boundary)


def benchmark_edge_error() -> None:
    """Mean edge error at 12 megapixels, and the regions that the clusters add under noise."""
    rows = []
    for name in ("hands-test", "sfa-test", "ecu-test"):
        errors, added_counts = [], []
        for image, ground_truth in generate_composites(name, 12):
            masks = (sm.segment(image, method).mask for method in COMPARED_METHODS)
            errors.append([compute_edge_error(mask, ground_truth) for mask in masks])
            noisy_image = add_noise(image, level_count=20)
            counts = [len(sm.segment(noisy_image, method).regions) for method in COMPARED_METHODS]
            added_counts.append(counts[0] - counts[1])
        default, network_only = np.mean(errors, axis=0)
        rows.append(
            (name, default, network_only, f"{default / network_only:.2f}", max(added_counts))
        )
    columns = ("Set", "Default", "Network only", "Ratio", "Most regions added")
    print_table("Edge error in pixels at 12 megapixels", columns, rows)
