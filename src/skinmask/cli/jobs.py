"""What the commands that write one output per input file share. Importing it loads Numba."""

import logging
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace

from PIL import Image

from skinmask.batch.jobs import Job
from skinmask.batch.outcome import Outcome
from skinmask.batch.plan import Plan, Task
from skinmask.batch.runner import run_job
from skinmask.cli.console import (
    escape_control_characters,
    print_message,
    show_progress,
)
from skinmask.config.output import NO_OUTPUT
from skinmask.errors import OptionError
from skinmask.io.paths import STANDARD_STREAM, get_suffix, normalize_path
from skinmask.io.storage import is_directory
from skinmask.io.suffixes import MEDIA_SUFFIXES, VIDEO_SUFFIXES
from skinmask.output.encoding import validate_format
from skinmask.output.paths import is_file_output
from skinmask.output.policy import check_not_input
from skinmask.parallel.threads import get_thread_count
from skinmask.video.output import validate_video_target

_STATUS_LABELS = {
    "done": "done",
    "current": "already up to date",
    "kept": "kept",
    "failed": "failed",
}


def is_single_file(inputs: Sequence[str]) -> bool:
    return len(inputs) == 1 and not is_directory(normalize_path(inputs[0]))


def plan_tasks(
    inputs: Sequence[str], output: str | None, kind: str, suffixes: Collection[str]
) -> Iterable[Task]:
    """Return a `Plan` for several inputs or a directory, or else a list with the one task."""
    inputs, output = list(map(normalize_path, inputs)), output and normalize_path(output)
    is_single, is_file = is_single_file(inputs), is_file_output(output)
    if kind == NO_OUTPUT and output:
        raise OptionError("cannot be combined with --save none, which writes no masks", "output")
    if kind == NO_OUTPUT and is_single:
        return [Task(inputs[0], "")]
    if is_file:
        check_not_input(output, *inputs)
    if not is_single:
        if STANDARD_STREAM in (*inputs, output):
            raise OptionError("standard input and standard output allow only one input file")
        if is_file and get_suffix(output or "") in MEDIA_SUFFIXES:
            raise OptionError(f"must be a directory for several inputs, not {output}", "output")
        return Plan(inputs, output or ".", kind, suffixes)
    (source,) = inputs
    if get_suffix(source) in VIDEO_SUFFIXES.intersection(suffixes) and output:
        if output == STANDARD_STREAM:
            raise OptionError("must be a file or a directory for a video", "output")
        validate_video_target(output, kind)
    elif source == STANDARD_STREAM and not is_file:
        if output:
            raise OptionError(f"must be a file for standard input, not {output}", "output")
        output = STANDARD_STREAM
    elif output and is_file:
        if suffix := get_suffix(output):
            validate_format(suffix, kind)
    else:
        return list(Plan(inputs, output or ".", kind, suffixes))
    return [Task(source, output, is_named=True)]


def run_tasks(
    job: Job,
    tasks: Iterable[Task],
    scheduler: str | None = None,
    consumers: Sequence[Callable[[Outcome], None]] = (),
    print_target: bool = True,
) -> bool:
    """Run and report `tasks`, passing each outcome to `consumers`; return whether all succeeded."""
    counts: Counter[str] = Counter()
    totals: list[int] = []
    if is_batch := isinstance(tasks, Plan):
        if "PILLOW_BLOCKS_MAX" not in os.environ:  # Reusing memory saves a tenth on large photos.
            Image.core.set_blocks_max(8)
        if sys.stderr.isatty():  # Counting in the background lets the work start immediately.
            threading.Thread(target=lambda: totals.append(tasks.count_tasks()), daemon=True).start()
    else:
        job = replace(job, raises_option_errors=True)
    if scheduler:  # The client logs tracebacks for a lost scheduler, which the outcomes report.
        logging.getLogger("distributed.client").disabled = True
    with show_progress("files") if is_batch else nullcontext() as update_progress:
        for outcome in run_job(job, tasks, scheduler, get_thread_count()):
            counts[outcome.status] += 1
            for consume in consumers:
                consume(outcome)
            if outcome.message:
                source = "standard input" if outcome.source == STANDARD_STREAM else outcome.source
                print_message(f"{source}: {outcome.message}")
            if update_progress:
                update_progress(counts.total(), totals[0] if totals else None)
            elif (
                print_target
                and outcome.status in ("done", "current")
                and outcome.target not in ("", STANDARD_STREAM)
            ):
                print(escape_control_characters(outcome.target))
    if not counts:
        print_message("found no input files")
    elif is_batch:
        labels = (
            f"{counts[key]} {label}"
            for key, label in _STATUS_LABELS.items()
            if counts[key] or key == "done"
        )
        print_message(", ".join(labels))
    return bool(counts) and not (counts["failed"] or counts["kept"])
