"""Parallel loops: over the chunks of one array, and over many independent jobs."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from skinmask.parallel.cancellation import raise_if_cancelled
from skinmask.parallel.threads import get_thread_count, override_threads, register_after_fork

T = TypeVar("T")
R = TypeVar("R")
TaskQueue = SimpleQueue[Callable[[], None]]

_MIN_CHUNK_NS = 55_000  # Waking a thread for a shorter chunk loses time.
_WAKE_LATENCY_NS = 70_000  # The caller's chunk is longer by the start-up time of a worker.
_MAX_CHUNK_NS = 50_000_000  # Signals and cancellation take effect only between chunks.
_PENDING_JOBS_PER_THREAD = 4

# The task queues of idle workers. Queues hand over work much faster than futures.
_idle_workers: list[TaskQueue] = []
register_after_fork(_idle_workers.clear)


def _acquire_worker() -> TaskQueue:
    try:
        return _idle_workers.pop()
    except IndexError:
        task_queue = TaskQueue()
        Thread(target=_run_worker, args=[task_queue], name="skinmask", daemon=True).start()
        return task_queue


def _run_worker(task_queue: TaskQueue) -> None:
    while True:
        task_queue.get()()


def parallel_for(
    function: Callable[..., T],
    item_count: int,
    *args: Any,
    ns_per_item: float,
    max_chunk_size: int | None = None,
) -> list[T]:
    """Call `function(start, stop, *args)` on chunks of range(item_count), in parallel.

    The chunk boundaries depend on the thread count, so the combined result must not depend on them.

    Args:
        function: Usually a kernel, which releases the GIL.
        item_count: The number of items, such as image rows.
        args: Further arguments of `function`.
        ns_per_item: A rough duration of one item, from which the chunk count follows.
        max_chunk_size: A limit on the items in a chunk.

    Returns:
        The return value of each chunk, in order.

    Raises:
        CancelledError: The event of an enclosing `cancel_on` block is set.
    """
    raise_if_cancelled()
    total_ns = item_count * ns_per_item
    if total_ns < 2 * _MIN_CHUNK_NS and item_count <= (max_chunk_size or item_count):
        return [function(0, item_count, *args)]
    thread_count = max(1, min(get_thread_count(), item_count, int(total_ns / _MIN_CHUNK_NS)))
    min_count = -(-item_count // max_chunk_size) if max_chunk_size else total_ns // _MAX_CHUNK_NS
    chunk_count = min(-(-max(int(min_count), 1) // thread_count) * thread_count, item_count)
    if chunk_count <= 1:
        return [function(0, item_count, *args)]

    extra_fraction = min(_WAKE_LATENCY_NS / total_ns, 0.25) if thread_count > 1 else 0
    extra_count = min(int(item_count * extra_fraction), item_count - chunk_count)
    base_count = item_count - extra_count
    bounds = [0, *(extra_count + base_count * (n + 1) // chunk_count for n in range(chunk_count))]
    pending, completions = deque(range(chunk_count)), SimpleQueue[BaseException | None]()
    results: list[Any] = [None] * chunk_count

    def run_chunks(forwarded_errors: Any = Exception) -> None:
        while True:
            raise_if_cancelled()
            try:
                chunk = pending.popleft()
            except IndexError:
                return
            try:
                results[chunk] = function(bounds[chunk], bounds[chunk + 1], *args)
                completions.put(None)
            except forwarded_errors as error:
                completions.put(error)

    workers = [_acquire_worker() for _ in range(thread_count - 1)]
    for task_queue in workers:
        task_queue.put(run_chunks)
    try:
        run_chunks(forwarded_errors=())  # The caller works too, so a late worker delays nothing.
        for _ in range(chunk_count):
            if error := completions.get():
                raise error
    finally:
        pending.clear()
        _idle_workers.extend(workers)
    return results


def map_ordered(function: Callable[[T], R], items: Iterable[T], thread_count: int) -> Iterator[R]:
    """Lazily map `function` over `items`, giving each call one of `thread_count` threads."""
    run_single_threaded = override_threads(1)(function)
    executor = ThreadPoolExecutor(thread_count, thread_name_prefix="skinmask-job")
    futures: deque[Future[R]] = deque()
    is_interrupted = False
    try:
        for item in items:
            futures.append(executor.submit(run_single_threaded, item))
            if len(futures) >= _PENDING_JOBS_PER_THREAD * thread_count:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
    except KeyboardInterrupt:
        is_interrupted = True
        raise
    finally:
        executor.shutdown(wait=not is_interrupted, cancel_futures=True)
