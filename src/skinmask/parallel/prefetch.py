"""Running one stage of a stream ahead of its consumer."""

import queue
import sys
import threading
from collections.abc import Generator
from contextlib import closing, suppress
from typing import Any, TypeVar

from skinmask.parallel.threads import override_threads

T = TypeVar("T")
Stream = Generator[T, None, None]

_QUEUE_SIZE = 2


def iterate_with_threads(items: Stream[T], thread_count: int) -> Stream[T]:
    """Produce `items` on demand with `thread_count` threads, without affecting the consumer's."""
    with closing(items), suppress(StopIteration):
        while True:
            with override_threads(thread_count):
                item = next(items)
            yield item


def prefetch(items: Stream[T], thread_count: int) -> Stream[T]:
    """Produce `items` in the background with `thread_count` threads, until the result is closed."""
    buffer: queue.Queue[tuple[Any, BaseException | None]] = queue.Queue(_QUEUE_SIZE)
    stop_event = threading.Event()

    def produce_items() -> None:
        try:
            with override_threads(thread_count), closing(items):
                while not stop_event.is_set():
                    buffer.put((next(items), None))
        except BaseException as error:  # Includes StopIteration.
            buffer.put((None, error))

    producer = threading.Thread(target=produce_items, name="skinmask-prefetch", daemon=True)
    producer.start()
    try:
        while True:
            item, error = buffer.get()
            if isinstance(error, StopIteration):
                return
            if error:
                raise error
            yield item
    finally:
        stop_event.set()
        with suppress(queue.Empty):
            while True:
                buffer.get_nowait()  # Unblocks the producer.
        # An interrupt must not wait for a slow item, and daemon threads are frozen at exit.
        if not (_is_handling_interrupt() or sys.is_finalizing()):
            producer.join()


def _is_handling_interrupt() -> bool:
    """Return whether this generator, or the code that closes it, handles a KeyboardInterrupt."""
    error = sys.exception()
    while isinstance(error, GeneratorExit):
        error = error.__context__
    return isinstance(error, KeyboardInterrupt)
