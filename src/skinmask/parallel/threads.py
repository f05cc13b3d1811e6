"""The thread count setting."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from skinmask.config.options import OptionSpec

THREADS = OptionSpec(None, "Thread count (default: every core).", int, min_value=1, max_value=1024)

_process_thread_count: int | None = None
_call_thread_count: ContextVar[int | None] = ContextVar("threads", default=None)


def set_threads(count: int | None) -> None:
    """Set the number of threads that each later call may use.

    Args:
        count: From 1 to 1024. None restores the default, which is the environment variable
            SKINMASK_THREADS or else the number of cores available to the process.

    Raises:
        OptionError: `count` is out of range.
    """
    global _process_thread_count
    _process_thread_count = THREADS.validate("threads", count)


def get_thread_count(override: int | None = None) -> int:
    """Return `override` if it is set, or else the thread count of the current context."""
    if count := THREADS.validate("threads", override) or _call_thread_count.get():
        return count
    if _process_thread_count:
        return _process_thread_count
    if text := os.environ.get("SKINMASK_THREADS"):
        return THREADS.validate("SKINMASK_THREADS", int(text) if text.isdecimal() else text)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def override_threads(count: int | None) -> Iterator[None]:
    """Set the thread count within the block; None leaves it unchanged."""
    token = _call_thread_count.set(THREADS.validate("threads", count) or _call_thread_count.get())
    try:
        yield
    finally:
        _call_thread_count.reset(token)


def register_after_fork(reset: Callable[[], object]) -> None:
    """Call `reset` in each forked child, which inherits none of the parent's threads."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=reset)
