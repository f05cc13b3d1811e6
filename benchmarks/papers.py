"""The experiments of both papers: `python -m benchmarks.papers DATA OUTPUT`.

Writes plots and tables.md to OUTPUT, for those of sfa-test, family-test and kodak that exist.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import skinmask as sm
from benchmarks.common import (
    LabeledImage,
    Runner,
    load_labeled_images,
    measure_milliseconds,
    print_table,
    resize_image,
)
from skinmask import measures
from skinmask.array_types import Array
from skinmask.classifiers.loader import load_classifier
from skinmask.cli.console import show_progress
from skinmask.config.methods import create_method
from skinmask.config.segmentation import MethodLike
from skinmask.parallel.pool import map_ordered
from skinmask.parallel.threads import get_thread_count, override_threads

DatasetDirectories = dict[str, tuple[Path, Path]]  # By name: the original and the downscaled copy.

SKIN_DATASETS = ("sfa-test", "family-test")
# The figure and table numbers in the thesis, and the option with its unit and values.
CURVES = {
    "kmeans": ("3.9", "3.1", "n_clusters", "clusters", [4, 8, 10, 12, 16, 32]),
    "mean-shift": ("3.10", "3.2", "bandwidth", "black to white = 1", [0.01, 0.03, 0.05, 0.1, 0.15]),
    "slic": ("3.11", "3.3", "n_segments", "superpixels", [25, 50, 100, 150, 200, 250, 300]),
}
VARIANTS = {
    "per-pixel rule": {"method": None},
    "k-means, K = 12": {"method": sm.KMeans()},
    "k-means, random initialization": {"method": sm.KMeans(init="random")},
    "k-means, RGBXY": {"method": sm.KMeans(spatial_weight=1)},
    "k-means, YCbCr": {"method": sm.KMeans(color_space="ycbcr")},
    "mean shift, h = 0.05": {"method": sm.MeanShift()},
    "mean shift, YCbCr": {"method": sm.MeanShift(color_space="ycbcr")},
    "mean shift, joint (8 pixels)": {"method": sm.MeanShift(spatial_bandwidth=8)},
    "SLIC, K = 300": {"method": sm.SLIC()},
    "SLIC, YCbCr": {"method": sm.SLIC(color_space="ycbcr")},
    "CCD, vote, min_region = 0.05": {"method": sm.CCD(), "decision": "vote", "min_region": 0.05},
    "Osman rule per pixel": {"method": None, "classifier": "osman"},
    "Osman rule, mean shift": {"method": sm.MeanShift(), "classifier": "osman"},
}
# The options, and the published PSNR, CIE76, class count and region count.
CCD_TABLE = {
    "N = 64": ({}, (20.19, 10.48, 22.38, 3550)),
    "N = 32": ({"bins": 32}, (18.02, 14.31, 5.83, 801)),
    "N = 96": ({"bins": 96}, (20.68, 9.43, 51.79, 7790)),
    "HSV": ({"color_space": "hsv"}, (19.59, 10.47, 92.83, 13754)),
    "I1I2I3": ({"color_space": "i1i2i3"}, (18.69, 13.67, 16.13, 2423)),
    "C + S": ({"criterion": "c+s"}, (18.94, 12.74, 17.88, 2690)),
    "Markov": ({"markov": True}, ("none",) * 4),
}
DOWNSCALED_PIXELS = 96 * 64  # Exact mean shift takes quadratic time, so it runs on small copies.
SEED_COUNT = 10


def downscale_dataset(directory: Path, target: Path) -> Path:
    for name in ("images", "masks"):
        (target / name).mkdir(parents=True)
    for index, (image, ground_truth) in enumerate(load_labeled_images(directory)):
        scale = (DOWNSCALED_PIXELS / ground_truth.size) ** 0.5
        height, width = (round(length * scale) for length in ground_truth.shape)
        mask = resize_image(ground_truth * np.uint8(255), (width, height)) > 127
        Image.fromarray(resize_image(image, (width, height))).save(target / f"images/{index}.png")
        Image.fromarray(mask).save(target / f"masks/{index}.png")
    return target


def save_plot(
    path: Path,
    panels: dict[str, dict[str, tuple]],
    x_label: str,
    y_label: str,
    scale: str = "linear",
) -> None:
    """Plot `panels`, which holds the (x, y) values of each line by panel title and line label."""
    figure = Figure(figsize=(4.6 * len(panels), 3.3), layout="constrained")
    for axes, (title, lines) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for label, points in lines.items():
            axes.plot(*points, "x--" if "downscaled" in label else "o-", label=label, markersize=4)
        axes.set(title=title, xlabel=x_label, ylabel=y_label, xscale=scale, yscale=scale)
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    figure.savefig(path, dpi=80)


def plot_time_by_size(directory: Path, output_directory: Path) -> None:
    """Reproduce Figures 3.7 and 3.8."""
    source = sm.read_image(sm.Dataset.from_directory(directory).list_samples()[0].image)
    images = [
        resize_image(source, (width, width * 3 // 2)) for width in (128, 256, 512, 1024, 2048)
    ]
    megapixels = [image.size / 3e6 for image in images]

    def measure_line(runner: Runner, inputs: Sequence[Array] = images) -> tuple[list, list]:
        durations = [measure_milliseconds(partial(runner, array), 0.03) for array in inputs]
        return megapixels[: len(inputs)], durations

    apply_rule = load_classifier("kovac").score_colors
    mean_colors = [sm.cluster(image).colors.astype(np.float32) for image in images]
    rule_lines = {
        "every pixel": measure_line(lambda image: apply_rule(image.reshape(-1, 3))),
        "cluster means": measure_line(apply_rule, mean_colors),
    }
    method_lines = {name: measure_line(partial(sm.cluster, method=name)) for name in CURVES}
    for name in CURVES:
        runner = partial(sm.cluster, method=create_method(name, exact=True))
        method_lines[f"{name}, exact"] = measure_line(runner, images[:2])
    panels = {"Figure 3.7: applying the rule": rule_lines, "Figure 3.8: clustering": method_lines}
    save_plot(output_directory / "times.png", panels, "Image size (megapixels)", "Time (ms)", "log")


def plot_parameter_curves(datasets: DatasetDirectories, output_directory: Path) -> None:
    """Reproduce Figures 3.9 to 3.11 and Tables 3.1 to 3.3."""
    for method, (figure_number, table_number, option, unit, values) in CURVES.items():
        panels, rows = {}, []
        options = {"method": method, "classifier": "kovac", option: values}
        for name, (directory, downscaled_directory) in datasets.items():
            with show_progress(f"images of {name}, {method}") as progress:
                run_sweep = partial(sm.sweep, progress=progress, **options)
                original = run_sweep(directory).evaluations
                downscaled = run_sweep(downscaled_directory).evaluations
                exact = run_sweep(downscaled_directory, exact=True).evaluations
            lines = {
                label: [getattr(evaluation, label.lower()) for evaluation in original]
                for label in ("F1", "Precision", "Recall")
            }
            lines["F1, downscaled"] = [evaluation.f1 for evaluation in downscaled]
            lines["F1, downscaled, exact"] = [evaluation.f1 for evaluation in exact]
            panels[f"Figure {figure_number}: {name}"] = {
                label: (values, scores) for label, scores in lines.items()
            }
            for value, *evaluations in zip(values, original, downscaled, exact, strict=True):
                rows.append((name, str(value), *format_evaluations(evaluations)))
        path = output_directory / f"{method}.png"
        save_plot(path, panels, f"{option} ({unit})", "Mean score (0 to 1)")
        columns = ("Set", option, "F1", "ms", "Downscaled F1", "ms", "Downscaled exact F1", "ms")
        print_table(f"Table {table_number}: {method}", columns, rows)


def format_evaluations(evaluations: Sequence[sm.Evaluation]) -> Iterator[object]:
    """Yield the F1 cell and the time cell of each evaluation."""
    for evaluation in evaluations:
        yield from (f"{evaluation.f1:.3f}", evaluation.milliseconds)


def print_variant_table(datasets: DatasetDirectories) -> None:
    """Score the three systems of the thesis, and each variant that it suggests."""

    def measure_cells(options: dict) -> Iterator[object]:
        options = {"classifier": "kovac"} | options
        return format_evaluations(
            [sm.evaluate(directory, **options) for directory, _ in datasets.values()]
        )

    columns = ("Setting", *(title for name in datasets for title in (f"{name} F1", "ms")))
    rows = ((name, *measure_cells(options)) for name, options in VARIANTS.items())
    print_table("Systems and suggested variants", columns, rows)


def _score_seeds(labeled_image: LabeledImage, exact: bool) -> list[float]:
    """Return K and F1 of mean shift, then the mean and deviation of F1 for k-means and SLIC."""
    image, ground_truth = labeled_image

    def compute_f1(method: MethodLike) -> float:
        return sm.score(sm.segment(image, method, classifier="kovac").mask, ground_truth).f1

    modes = sm.cluster(image, sm.MeanShift(exact=exact))
    cells = [len(modes), compute_f1(modes)]
    for make_method in (
        partial(sm.KMeans, n_clusters=len(modes), init="random"),
        partial(sm.SLIC, n_segments=len(modes)),
    ):
        scores = [compute_f1(make_method(seed=seed, exact=exact)) for seed in range(SEED_COUNT)]
        cells += np.mean(scores), np.std(scores)
    return cells


def print_seed_table(datasets: DatasetDirectories) -> None:
    """Run the experiment that the thesis proposes: K from mean shift, and many initializations."""
    rows = []
    for name, (original_directory, downscaled_directory) in datasets.items():
        for label, directory, exact in (
            ("original", original_directory, False),
            ("downscaled", downscaled_directory, False),
            ("downscaled, exact", downscaled_directory, True),
        ):
            score_image = partial(_score_seeds, exact=exact)
            results = map_ordered(score_image, load_labeled_images(directory), get_thread_count())
            cluster_count, *scores = np.mean(list(results), axis=0)
            rows.append((name, label, cluster_count, *(f"{score:.3f}" for score in scores)))
    columns = ("Set", "Run", "K", "Mean shift F1", "K-means F1", "SD", "SLIC F1", "SD")
    print_table(f"{SEED_COUNT} seeds, with K from mean shift", columns, rows)


def print_ccd_table(directory: Path) -> None:
    """Reproduce Table 1 of the CCD paper."""

    def measure_image(path: Path, method: sm.CCD) -> tuple:
        image = sm.read_image(path)
        clustering = sm.cluster(image, method)
        errors = measures.psnr(image, clustering), measures.cie76(image, clustering)
        return *errors, len(clustering), measures.regions(clustering)

    rows, paths = [], sorted(directory.glob("*.png"))
    for name, (options, published_values) in CCD_TABLE.items():
        results = map_ordered(
            partial(measure_image, method=sm.CCD(**options)), paths, get_thread_count()
        )
        *means, region_count = np.mean(list(results), axis=0)
        measured_values = *(f"{mean:.2f}" for mean in means), round(region_count)
        pairs = zip(measured_values, published_values, strict=True)
        rows.append((name, *(f"{measured} ({published})" for measured, published in pairs)))
    columns = ("Setting", "PSNR", "CIE76", "Classes", "Regions")
    print_table("CCD's Table 1: measured (published)", columns, rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    data_directory, output_directory = vars(parser.parse_args()).values()
    names = [name for name in (*SKIN_DATASETS, "kodak") if (data_directory / name).is_dir()]
    if not names:
        parser.error(f"{data_directory} contains none of {', '.join(SKIN_DATASETS)} and kodak")
    print(f"Running on {', '.join(names)}", flush=True)
    output_directory.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as temp_directory,
        (output_directory / "tables.md").open("w") as file,
        redirect_stdout(file),
    ):
        directories = [data_directory / name for name in names if name in SKIN_DATASETS]
        if datasets := {
            directory.name: (
                directory,
                downscale_dataset(directory, Path(temp_directory, directory.name)),
            )
            for directory in directories
        }:
            with override_threads(1):
                plot_time_by_size(directories[0], output_directory)
            plot_parameter_curves(datasets, output_directory)
            print_variant_table(datasets)
            print_seed_table(datasets)
        if "kodak" in names:
            print_ccd_table(data_directory / "kodak")
    print(f"The plots and tables.md are in {output_directory}")


if __name__ == "__main__":
    main()
