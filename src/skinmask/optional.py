"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from skinmask.errors import MissingExtraError


@contextmanager
def require_extra(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import in the block into a `MissingExtraError` that names `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        command = f'pip install ".[{extra}]"'
        raise MissingExtraError(
            f"{feature} needs the '{extra}' extra: run {command} in skinmask's source directory"
        ) from error
