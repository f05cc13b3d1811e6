"""skinmask compare"""

from typing import Annotated

import typer

from skinmask.cli.console import EXIT_FAILURE, prepare_runtime
from skinmask.cli.flags import (
    IgnoreValueFlag,
    MaskFormFlag,
    OutputFlag,
    OverwriteFlag,
    SkinValueFlag,
    ThreadsFlag,
)
from skinmask.config.classifiers import CONTACT_SHEET_CLASSIFIER, validate_classifier
from skinmask.config.masks import MaskFormat
from skinmask.config.output import ContactSheetOutputConfig
from skinmask.errors import OptionError


def compare(
    image: Annotated[str, typer.Argument(help="An image, or - for standard input.")],
    output: OutputFlag = None,
    truth: Annotated[
        str | None, typer.Option("--truth", "--mask", help="A ground truth mask, to show each F1.")
    ] = None,
    mask_form: MaskFormFlag = MaskFormat.form,
    skin_value: SkinValueFlag = None,
    ignore_value: IgnoreValueFlag = None,
    classifier: Annotated[
        str, typer.Option(help="The classifier for the methods.")
    ] = CONTACT_SHEET_CLASSIFIER,
    overwrite: OverwriteFlag = False,
    threads: ThreadsFlag = None,
) -> None:
    """Show every method side by side on a contact sheet."""
    validate_classifier(classifier)
    mask_format = MaskFormat.parse(mask_form, skin_value, ignore_value)
    output_config = ContactSheetOutputConfig(overwrite=overwrite)
    prepare_runtime(threads)
    from skinmask.batch.jobs import ContactSheetJob
    from skinmask.cli.jobs import is_single_file, plan_tasks, run_tasks
    from skinmask.io.suffixes import IMAGE_SUFFIXES
    from skinmask.output.policy import check_not_input

    if not is_single_file([image]):
        raise OptionError(f"compare takes one image, but {image} is a directory")
    (task,) = plan_tasks([image], output, output_config.save, IMAGE_SUFFIXES)
    check_not_input(task.target, truth)
    job = ContactSheetJob(
        truth=truth, mask_format=mask_format, classifier=classifier, output=output_config
    )
    if not run_tasks(job, [task]):
        raise typer.Exit(EXIT_FAILURE)
