"""skinmask sweep"""

from pathlib import Path
from typing import Annotated, Any

import typer

from skinmask.cli import flags
from skinmask.cli.console import (
    escape_control_characters,
    prepare_runtime,
    print_table,
    show_progress,
)
from skinmask.cli.evaluate import open_dataset, report_problems
from skinmask.config.masks import MaskFormat
from skinmask.errors import OptionError

EXAMPLES = flags.format_examples(
    "sweep dataset/ --threshold 0.3,0.5,0.7",
    "sweep dataset/ --method kmeans,slic --n-clusters 4,12 --n-segments 100,300",
)


@flags.add_flags(flags.SEGMENTATION_FLAGS, as_lists=True)
def sweep(
    dataset: flags.DatasetArgument = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The directory for sweep.csv and report.html.")
    ] = Path("report"),
    images: flags.ImagesFlag = None,
    masks: flags.MasksFlag = None,
    mask_form: flags.MaskFormFlag = MaskFormat.form,
    skin_value: flags.SkinValueFlag = None,
    ignore_value: flags.IgnoreValueFlag = None,
    overwrite: flags.OverwriteFlag = False,
    threads: flags.ThreadsFlag = None,
    **options: Any,
) -> None:
    """Score a data set at every combination of values.

    Each option takes a comma-separated list, such as --n-clusters 4,8,12.
    """
    for name, text in options.items():
        values = flags.parse_value_list(name, text)
        options[name] = values if len(values) > 1 else values[0]
    if output.is_file():
        raise OptionError(f"must be a directory, but {output} is a file", "output")
    prepare_runtime(threads)
    from skinmask.evaluation import sweeps
    from skinmask.evaluation.report import import_report_libraries
    from skinmask.output.policy import ExistingFile, write_output
    from skinmask.output.tables import check_table_path

    source = open_dataset(dataset, images, masks, mask_form, skin_value, ignore_value)
    csv_path, report_path = str(output / "sweep.csv"), str(output / "report.html")
    check_table_path(csv_path, sweeps.SCORE_COLUMNS, overwrite)  # Fails before the work does.
    if not overwrite:
        ExistingFile.read(report_path).check_replaceable()
    import_report_libraries()

    with show_progress("images") as progress:
        result = sweeps.sweep(source, progress=progress, **options)
    print_table(result.tabulate())
    result.write_csv(csv_path, overwrite=overwrite)
    write_output(report_path, result.report().encode(), overwrite)
    print(escape_control_characters(report_path))
    report_problems(result.evaluations[0].problems)
