"""skinmask segment"""

from contextlib import ExitStack
from functools import partial
from typing import Annotated, Any

import typer

from skinmask.cli.console import EXIT_FAILURE, prepare_runtime, show_progress
from skinmask.cli.flags import (
    SEGMENTATION_FLAGS,
    OutputFlag,
    OverwriteFlag,
    ThreadsFlag,
    add_flags,
    describe_option,
    format_examples,
)
from skinmask.config.output import OutputConfig
from skinmask.config.segmentation import SegmentationConfig
from skinmask.errors import OptionError
from skinmask.parallel.threads import get_thread_count

EXAMPLES = format_examples(
    "segment photo.jpg",
    "segment photo.jpg -o face.png --part face --save cutout",
    "segment photos/ -o masks/ --faces faces.csv --coco regions.json",
    "segment clip.mp4 -o overlay.mp4",
    "segment photo.jpg --method slic --n-segments 300 --classifier kovac",
)
_OUTPUT_SPECS = OutputConfig.get_option_specs()
_SAVE_HELP = describe_option(_OUTPUT_SPECS["save"], "mask, or overlay for an .mp4 file")
_table_option = partial(typer.Option, rich_help_panel="Tables", metavar="FILE")
_video_option = partial(typer.Option, rich_help_panel="Video", show_default=False)


@add_flags(SEGMENTATION_FLAGS)
def segment(
    inputs: Annotated[
        list[str], typer.Argument(help="Images, videos, directories or URLs; - is standard input.")
    ],
    output: OutputFlag = None,
    save: Annotated[str | None, typer.Option(help=_SAVE_HELP, metavar="KIND")] = None,
    orientation: Annotated[
        str,
        typer.Option(
            help=describe_option(_OUTPUT_SPECS["orientation"]), metavar="NAME", show_default=False
        ),
    ] = OutputConfig.orientation,
    overwrite: OverwriteFlag = False,
    scheduler: Annotated[
        str | None, typer.Option(help="Run on this Dask scheduler.", metavar="URL")
    ] = None,
    stats: Annotated[str | None, _table_option(help="CSV with a row per image or frame.")] = None,
    faces: Annotated[str | None, _table_option(help="CSV with a row per face.")] = None,
    coco: Annotated[str | None, _table_option(help="JSON with COCO annotations.")] = None,
    steady: Annotated[bool, _video_option(help="Smooth the masks over time. Default: on.")] = True,
    box: Annotated[
        str | None,
        _video_option(help="Limit the mean color to top,left,bottom,right.", metavar="BOX"),
    ] = None,
    largest: Annotated[
        bool, _video_option("--largest", help="Limit the mean color to one face, the largest.")
    ] = False,
    threads: ThreadsFlag = None,
    **options: Any,
) -> None:
    """Find the skin in images or videos, and write masks."""
    config = SegmentationConfig.from_flat_options(options)
    save = save or ("overlay" if (output or "").lower().endswith(".mp4") else OutputConfig.save)
    output_config = OutputConfig(save=save, orientation=orientation, overwrite=overwrite)
    prepare_runtime(threads)
    from skinmask.batch.segment_job import SegmentJob
    from skinmask.cli.jobs import is_single_file, plan_tasks, run_tasks
    from skinmask.cli.tables import prepare_table_writers
    from skinmask.io.paths import STANDARD_STREAM, get_suffix, normalize_path
    from skinmask.io.storage import is_directory
    from skinmask.io.suffixes import MEDIA_SUFFIXES, VIDEO_SUFFIXES
    from skinmask.jit.decorators import register_compile_callback
    from skinmask.video.sampling import MeanColorSampler

    if config.decision == "blend" and get_thread_count() > 1:
        register_compile_callback(_start_background_compilation)
    is_single = is_single_file(inputs)
    is_single_video = is_single and get_suffix(inputs[0]) in VIDEO_SUFFIXES
    if (box or largest or not steady) and not any(
        get_suffix(path) in VIDEO_SUFFIXES or is_directory(normalize_path(path)) for path in inputs
    ):
        raise OptionError("--box, --largest and --no-steady apply only to video")
    if is_single_video and orientation != OutputConfig.orientation:
        raise OptionError("must be upright for a video", "orientation")
    tasks = plan_tasks(inputs, output, save, MEDIA_SUFFIXES)
    endpoints = [path for task in tasks for path in task[:2]] if is_single else inputs
    if scheduler and STANDARD_STREAM in endpoints:
        raise OptionError("cannot be combined with standard input or output", "scheduler")
    table_flags = {"stats": stats, "faces": faces, "coco": coco}
    table_paths = {name: normalize_path(path) for name, path in table_flags.items() if path}
    outputs = [task.target for task in tasks] if is_single else [output]
    writers = prepare_table_writers(
        table_paths, [*inputs, options.get("classifier")], outputs, is_single_video, overwrite
    )

    with ExitStack() as stack:
        has_frame_progress = is_single_video and not scheduler
        job = SegmentJob(
            config=config,
            output=output_config,
            tables=frozenset(table_paths),
            steady=steady,
            sampler=MeanColorSampler(_parse_box(box), largest),
            report_frame=stack.enter_context(show_progress("frames"))
            if has_frame_progress
            else None,
        )
        consumers = [stack.enter_context(writer) for writer in writers]
        print_target = STANDARD_STREAM not in table_paths.values()
        is_success = run_tasks(job, tasks, scheduler, consumers, print_target)
    if not is_success:
        raise typer.Exit(EXIT_FAILURE)


def _start_background_compilation() -> None:
    """Import `precompile` only on a cache miss, so that other runs do not load it."""
    from skinmask.precompile import start_background_compilation

    start_background_compilation()


def _parse_box(text: str | None) -> Any:
    fields = text.split(",") if text else ()
    return tuple(int(field) if field.strip().isdecimal() else field for field in fields) or None
