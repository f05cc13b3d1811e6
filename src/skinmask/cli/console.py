"""Messages, progress bars, tables and exit statuses. Rich is slow to import, so it is lazy."""

import functools
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import typer

from skinmask.config.options import get_flag
from skinmask.errors import MissingExtraError, OptionError, format_error
from skinmask.evaluation.display import Table
from skinmask.parallel.interrupts import raise_if_interrupted, track_interrupts
from skinmask.parallel.threads import set_threads

EXIT_FAILURE, EXIT_USAGE, EXIT_INTERRUPTED = 1, 2, 130


class _MessageHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_message(record.getMessage())


_LOG_HANDLER = _MessageHandler()


def escape_control_characters(text: str) -> str:
    """Return `text` such that a file name in it cannot start a line or control the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def print_message(text: str) -> None:
    print(f"skinmask: {escape_control_characters(text)}", file=sys.stderr)


def print_table(table: Table) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as RichTable

    rich_table = RichTable(*table.columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in table.format_rows():
        rich_table.add_row(*map(escape_control_characters, row))
    Console(markup=False, emoji=False, highlight=False).print(rich_table)


def prepare_runtime(threads: int | None) -> None:
    """Apply --threads, and announce compilation if it occurs. This loads Numba."""
    set_threads(threads)
    from skinmask.jit.decorators import register_compile_callback

    register_compile_callback(_announce_compilation)


def _announce_compilation() -> None:
    print_message("the first run compiles its kernels, which takes a few seconds")


@contextmanager
def show_progress(unit: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yield a function of (done, total) that draws on a terminal and raises a lost interrupt."""
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        unit,
        progress.TimeRemainingColumn(),
    )
    console, is_hidden = Console(stderr=True, markup=False, emoji=False), not sys.stderr.isatty()
    bar = progress.Progress(*columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task("", total=None)

    def update_progress(done: int, total: int | None) -> None:
        raise_if_interrupted()
        bar.update(task, completed=done, total=total)

    with nullcontext() if is_hidden else bar:
        yield update_progress


def handle_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Make `command` report each error that a user can cause as one line and an exit status."""

    @functools.wraps(command)
    def run_command(**arguments: Any) -> None:
        logging.getLogger("skinmask").addHandler(_LOG_HANDLER)
        try:
            with track_interrupts():
                command(**arguments)
        except OptionError as error:
            has_flag = error.option in arguments
            print_message(
                f"{get_flag(str(error.option))} {error.reason}" if has_flag else str(error)
            )
            raise typer.Exit(EXIT_USAGE) from None
        except (OSError, ValueError, MissingExtraError, MemoryError) as error:
            filename = getattr(error, "filename", None)
            print_message(f"{filename}: {format_error(error)}" if filename else format_error(error))
            raise typer.Exit(EXIT_FAILURE) from None
        except KeyboardInterrupt:
            print_message("interrupted")
            sys.stdout.flush()
            os._exit(EXIT_INTERRUPTED)  # Threads in a long kernel must not delay the exit.
        finally:
            logging.getLogger("skinmask").removeHandler(_LOG_HANDLER)

    return run_command
