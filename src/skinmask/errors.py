"""The exceptions that user input can cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class OptionError(ValueError):
    """An option is out of range or conflicts with another.

    Attributes:
        option: The Python name of the invalid option, or None if no single option is at fault.
        reason: The message without that name, such as "must be a number, not 'x'".
    """

    def __init__(self, reason: str, option: str | None = None) -> None:
        super().__init__(reason, option)
        self.reason, self.option = reason, option

    def __str__(self) -> str:
        return f"{self.option} {self.reason}" if self.option else self.reason


class ReadError(ValueError):
    """A file is damaged, too large, or in an unsupported format.

    Attributes:
        strerror: The cause, as in `OSError`.
        filename: The path of the file, or None if it was passed as bytes.
    """

    def __init__(self, reason: str, filename: str | None = None) -> None:
        super().__init__(reason, filename)
        self.strerror, self.filename = reason, filename

    def __str__(self) -> str:
        return f"{self.filename}: {self.strerror}" if self.filename else self.strerror


class OutputExistsError(FileExistsError):
    """An output path holds a file that the overwrite policy protects."""

    def __init__(self, path: object, reason: str = "is not an unmodified skinmask output") -> None:
        super().__init__(f"kept {path}, which {reason}; --overwrite replaces it")


class MissingExtraError(ImportError):
    """A feature needs an optional dependency that is not installed."""


@contextmanager
def attach_filename(filename: str) -> Iterator[None]:
    """Add `filename` to a `ReadError` that the block raises."""
    try:
        yield
    except ReadError as error:
        raise ReadError(format_error(error), filename) from error


def format_error(error: BaseException) -> str:
    """Return the cause of `error` as one line, without its filename."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    if isinstance(error, FileNotFoundError) and not error.strerror:
        text = "No such file or directory"
    return " ".join(text.splitlines())
