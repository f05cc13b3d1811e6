"""SIGINT and SIGTERM in the CLI.

Python discards a KeyboardInterrupt in a callback from C, and libraries wrap or swallow it, so the
signal is also recorded in a flag.
"""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_is_interrupted = False


def raise_if_interrupted() -> None:
    """Raise KeyboardInterrupt if a signal has arrived, even one whose exception was swallowed."""
    if _is_interrupted:
        raise KeyboardInterrupt


def _handle_signal(*_: object) -> None:
    global _is_interrupted
    _is_interrupted = True
    raise KeyboardInterrupt


@contextmanager
def track_interrupts() -> Iterator[None]:
    """Make the block end in KeyboardInterrupt after SIGINT or SIGTERM, so that cleanup runs."""
    previous_hook = sys.unraisablehook

    def resend_interrupt(unraisable: Any) -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            threading.Timer(0.05, _thread.interrupt_main, [signal.SIGTERM]).start()
        else:
            previous_hook(unraisable)

    previous_handlers = {
        number: signal.signal(number, _handle_signal)
        for number in (signal.SIGINT, signal.SIGTERM)
        if signal.getsignal(number) is not signal.SIG_IGN  # Background jobs ignore SIGINT.
    }
    sys.unraisablehook = resend_interrupt
    try:
        yield
    finally:
        raise_if_interrupted()
        sys.unraisablehook = previous_hook
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
