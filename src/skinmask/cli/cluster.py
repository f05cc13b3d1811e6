"""skinmask cluster"""

from typing import Annotated, Any

import typer

from skinmask.cli.console import EXIT_FAILURE, prepare_runtime
from skinmask.cli.flags import (
    METHOD_FLAGS,
    OutputFlag,
    OverwriteFlag,
    ThreadsFlag,
    add_flags,
    format_examples,
)
from skinmask.config.methods import METHODS, KMeans, create_method
from skinmask.config.output import ClusterOutputConfig
from skinmask.errors import OptionError

EXAMPLES = format_examples(
    "cluster photo.jpg -o poster.png --n-clusters 8",
    "cluster photo.jpg --method slic --save boundaries",
    "cluster photos/ -o labels/ --method slic --save labels.npy",
)
_SAVE_HELP = "One of colors, boundaries, labels (a 16-bit PNG), labels.npy."


@add_flags(METHOD_FLAGS)
def cluster(
    inputs: Annotated[
        list[str], typer.Argument(help="Images, directories or URLs; - is standard input.")
    ],
    output: OutputFlag = None,
    method: Annotated[str, typer.Option(help=f"One of {', '.join(METHODS)}.")] = KMeans.name,
    save: Annotated[str, typer.Option(help=_SAVE_HELP)] = ClusterOutputConfig.save,
    mask: Annotated[
        str | None, typer.Option(help="A mask file; only the pixels in it are clustered.")
    ] = None,
    overwrite: OverwriteFlag = False,
    threads: ThreadsFlag = None,
    **options: Any,
) -> None:
    """Cluster the pixels of images."""
    if (method_config := create_method(method, **options)) is None:
        raise OptionError(f"must be one of {', '.join(METHODS)}, not {method!r}", "method")
    output_config = ClusterOutputConfig(save=save, overwrite=overwrite)
    prepare_runtime(threads)
    from skinmask.batch.jobs import ClusterJob
    from skinmask.cli.jobs import plan_tasks, run_tasks
    from skinmask.io.paths import normalize_path
    from skinmask.io.storage import read_bytes
    from skinmask.io.suffixes import IMAGE_SUFFIXES
    from skinmask.output.policy import check_not_input

    tasks = plan_tasks(inputs, output, output_config.save, IMAGE_SUFFIXES)
    for task in tasks if mask else ():
        check_not_input(task.target, mask)
    mask_file = read_bytes(normalize_path(mask)) if mask else None
    job = ClusterJob(method=method_config, mask_file=mask_file, output=output_config)
    if not run_tasks(job, tasks):
        raise typer.Exit(EXIT_FAILURE)
