"""Running a job over many files."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain, compress, islice
from typing import Any

from skinmask.array_types import PathLike
from skinmask.batch.distributed import run_on_dask
from skinmask.batch.jobs import Job
from skinmask.batch.outcome import Outcome
from skinmask.batch.plan import Plan, Task
from skinmask.batch.segment_job import SegmentJob
from skinmask.config.output import OutputConfig
from skinmask.config.segmentation import SegmentationConfig
from skinmask.io.paths import normalize_path
from skinmask.io.suffixes import MEDIA_SUFFIXES
from skinmask.parallel.pool import map_ordered
from skinmask.parallel.threads import get_thread_count, override_threads


def segment_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike = ".",
    *,
    save: str = OutputConfig.save,
    orientation: str = OutputConfig.orientation,
    overwrite: bool = OutputConfig.overwrite,
    stats: bool = False,
    faces: bool = False,
    scheduler: str | None = None,
    threads: int | None = None,
    **options: Any,
) -> Iterator[Outcome]:
    """Write a result for each image or video. The work is lazy: iterate to do it.

    Args:
        inputs: Files and directories, as paths or fsspec URLs. Directories keep their layout.
        output: The directory for the results.
        save: A `kind` of `Segmentation.render`, or "none" to write no files.
        orientation: "stored" aligns results with the stored pixels, before EXIF rotation.
        overwrite: Replace files that skinmask did not write, or that were edited since.
        stats: Compute `Outcome.stats`.
        faces: Compute `Outcome.faces`.
        scheduler: The address of a Dask scheduler. Outcomes then come in any order.
        threads: The number of files to process at once on this machine.
        options: Further options of `segment`.

    Returns:
        An iterator with one outcome per input file. An error in one file is its outcome.
        Directory entries that are not inputs are logged as warnings.

    Raises:
        OptionError: An option is invalid.
        OSError: The scheduler is unreachable.
    """
    job = SegmentJob(
        config=SegmentationConfig(**options),
        output=OutputConfig(save=save, orientation=orientation, overwrite=overwrite),
        tables=frozenset(compress(("stats", "faces"), (stats, faces))),
    )
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    plan = Plan(list(map(normalize_path, paths)), normalize_path(output), save, MEDIA_SUFFIXES)
    return run_job(job, plan, scheduler, get_thread_count(threads))


def run_job(
    job: Job, tasks: Iterable[Task], scheduler: str | None, thread_count: int
) -> Iterator[Outcome]:
    """Lazily run `tasks`, one per thread; a single task gets every thread."""
    _ = job.options_hash  # Computed once, before the job is shared or sent to workers.
    if scheduler:
        yield from run_on_dask(job, tasks, scheduler)
        return
    remaining = iter(tasks)
    first_tasks = list(islice(remaining, 2))
    if len(first_tasks) == 1:
        yield override_threads(thread_count)(job.run_task)(first_tasks[0])
    else:
        yield from map_ordered(job.run_task, chain(first_tasks, remaining), thread_count)
