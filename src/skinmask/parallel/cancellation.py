"""Cooperative cancellation of a job, between its kernel calls."""

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager


class _ThreadState(threading.local):
    cancel_event: threading.Event | None = None


_state = _ThreadState()


@contextmanager
def cancel_on(event: threading.Event) -> Iterator[None]:
    """Make `raise_if_cancelled` raise within the block, in this thread, once `event` is set."""
    previous_event, _state.cancel_event = _state.cancel_event, event
    try:
        yield
    finally:
        _state.cancel_event = previous_event


def raise_if_cancelled() -> None:
    """Raise `CancelledError` if the event of an enclosing `cancel_on` block is set."""
    if (event := _state.cancel_event) is not None and event.is_set():
        raise CancelledError
