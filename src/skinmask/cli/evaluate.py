"""skinmask evaluate"""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skinmask.cli import flags
from skinmask.cli.console import (
    EXIT_FAILURE,
    escape_control_characters,
    prepare_runtime,
    print_message,
    print_table,
    show_progress,
)
from skinmask.config.masks import MaskFormat
from skinmask.config.segmentation import SegmentationConfig
from skinmask.errors import OptionError

if TYPE_CHECKING:
    from skinmask.evaluation.dataset import Dataset
    from skinmask.evaluation.results import Evaluation

EXAMPLES = flags.format_examples(
    "evaluate dataset/ --csv rows.csv",
    "evaluate --images dataset/images --masks dataset/masks --skin-value 255 --ignore-value 128",
)


@flags.add_flags(flags.SEGMENTATION_FLAGS)
def evaluate(
    dataset: flags.DatasetArgument = None,
    images: flags.ImagesFlag = None,
    masks: flags.MasksFlag = None,
    mask_form: flags.MaskFormFlag = MaskFormat.form,
    skin_value: flags.SkinValueFlag = None,
    ignore_value: flags.IgnoreValueFlag = None,
    predictions: Annotated[
        str | None, typer.Option(help="Score this directory of masks from another tool.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    csv: Annotated[str | None, typer.Option(help="A CSV file with a row per image.")] = None,
    overwrite: flags.OverwriteFlag = False,
    threads: flags.ThreadsFlag = None,
    **options: Any,
) -> None:
    """Score masks against a labeled data set."""
    config = SegmentationConfig.from_flat_options(options)
    prepare_runtime(threads)
    from skinmask.evaluation import results, runner
    from skinmask.output.policy import check_not_input
    from skinmask.output.tables import check_table_path

    source = open_dataset(dataset, images, masks, mask_form, skin_value, ignore_value)
    if csv:
        check_not_input(csv, options.get("classifier"))
        check_table_path(csv, results.CSV_COLUMNS, overwrite)
    with show_progress("images") as progress:
        evaluation = runner.evaluate(
            source, predictions=predictions, progress=progress, **vars(config)
        )
    if as_json:
        print(json.dumps(evaluation.summary(), indent=2))
    else:
        _print_summary(evaluation)
    if csv:
        evaluation.write_csv(csv, overwrite=overwrite)
    report_problems(evaluation.problems)


def open_dataset(
    directory: str | None,
    images: str | None,
    masks: str | None,
    form: str,
    skin_value: list[str] | None,
    ignore_value: list[str] | None,
) -> "Dataset":
    from skinmask.evaluation.dataset import Dataset

    MaskFormat.get_option_specs()["form"].validate("mask_form", form)
    options: dict[str, Any] = {"form": form, "skin_value": skin_value, "ignore_value": ignore_value}
    if directory and not (images or masks):
        return Dataset.from_directory(directory, **options)
    if images and masks and not directory:
        return Dataset(images, masks, **options)
    raise OptionError("pass either DATASET, or both --images and --masks")


def report_problems(problems: dict[str, str]) -> None:
    """Name each image that was not scored, and exit with a failure if there is one."""
    for name, problem in problems.items():
        print_message(f"{name}: not scored: {problem}")
    if problems:
        raise typer.Exit(EXIT_FAILURE)


def _print_summary(evaluation: "Evaluation") -> None:
    summary = evaluation.summary()
    if summary["f1"] is not None:
        print_table(evaluation.tabulate())
        worst = ", ".join(f"{row['name']} ({row['f1']:.3f})" for row in summary["worst"])
        print(f"Lowest F1: {escape_control_characters(worst)}")
    if count := summary["without_skin"]:
        rate = summary["marked_without_skin"]
        print(f"In {count} images with no skin, the false positive rate is {rate:.2%}")
    if summary["milliseconds"] is not None:
        print(f"Time: {summary['milliseconds']:.1f} ms per image, on one thread")
