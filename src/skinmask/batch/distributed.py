"""Running a job on Dask. Workers read and write the files; only paths and outcomes are sent."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from itertools import chain, islice
from typing import Any
from uuid import uuid4

from skinmask.batch.jobs import Job
from skinmask.batch.outcome import Outcome
from skinmask.batch.plan import Task
from skinmask.errors import format_error
from skinmask.io.paths import get_absolute_path
from skinmask.optional import require_extra
from skinmask.parallel.interrupts import raise_if_interrupted
from skinmask.parallel.threads import override_threads

_MAX_CHUNK_SIZE = 32
_PENDING_CHUNKS_PER_THREAD = 3
_TASKS_PER_SIZE_STEP = 8  # Per thread. Chunks start small, so that a short job is spread too.


def run_on_dask(job: Job, tasks: Iterable[Task], scheduler: str) -> Iterator[Outcome]:
    """Yield outcomes as they complete. If the scheduler is lost, every unfinished task fails."""
    with require_extra("dask", "Running on a scheduler"):
        import distributed

    remaining = iter(tasks)
    pending: dict[str, list[Task]] = {}
    retries: deque[Task] = deque()
    with distributed.Client(scheduler, set_as_default=False) as client:
        try:
            yield from _run_chunks(distributed, client, job, remaining, pending, retries)
            return
        except Exception as error:  # A closed client raises several types, even bare Exception.
            raise_if_interrupted()
            if client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
    for task in chain(*pending.values(), retries, remaining):
        yield Outcome(task.source, task.target, "failed", f"lost the scheduler {scheduler}")


def _run_chunks(
    distributed: Any,
    client: Any,
    job: Job,
    remaining: Iterator[Task],
    pending: dict[str, list[Task]],
    retries: deque[Task],
) -> Iterator[Outcome]:
    """Run `remaining`. Each task without an outcome is in `remaining`, `pending` or `retries`.

    Dask attributes a worker's death to every chunk that was assigned to it. The tasks of those
    chunks are retried last, with nothing else pending, so that only the cause fails.
    """
    completed, submitted_count = distributed.as_completed(loop=client.loop), 0

    def submit_chunk(chunk: list[Task]) -> None:
        pending[key := f"skinmask-{uuid4().hex}"] = chunk
        completed.add(client.submit(_run_chunk, job, list(map(_make_absolute, chunk)), key=key))

    while True:
        thread_count = max(sum(client.nthreads().values()), 1)  # Workers join and leave.
        while len(pending) < _PENDING_CHUNKS_PER_THREAD * thread_count:
            size = 1 + submitted_count // (_TASKS_PER_SIZE_STEP * thread_count)
            if not (chunk := list(islice(remaining, min(size, _MAX_CHUNK_SIZE)))):
                break
            submit_chunk(chunk)
            submitted_count += len(chunk)
        if is_retry := not pending:
            if not retries:
                return
            submit_chunk([retries.popleft()])
        for future in completed.next_batch():
            try:
                outcomes = future.result()
            except distributed.KilledWorker:
                if not is_retry:
                    retries.extend(pending.pop(future.key))
                    continue
                outcomes = [Outcome("", "", "failed", "every worker that processed it died")]
            except Exception as error:
                if future.status != "error":
                    raise
                outcomes = [Outcome("", "", "failed", format_error(error))] * len(
                    pending[future.key]
                )
            for task, outcome in zip(pending.pop(future.key), outcomes, strict=True):
                yield replace(outcome, source=task.source, target=task.target)


def _make_absolute(task: Task) -> Task:
    """Workers have their own working directories."""
    source, target = get_absolute_path(task.source), get_absolute_path(task.target)
    alternate_target = task.alternate_target and get_absolute_path(task.alternate_target)
    return task._replace(source=source, target=target, alternate_target=alternate_target)


def _run_chunk(job: Job, chunk: list[Task]) -> list[Outcome]:
    with override_threads(1):
        return [job.run_task(task) for task in chunk]
