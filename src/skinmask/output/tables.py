"""Writing CSV files under the overwrite policy."""

import csv
import io
import logging
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from skinmask.array_types import PathLike
from skinmask.errors import OptionError, OutputExistsError
from skinmask.io.paths import get_real_path, get_suffix, normalize_path
from skinmask.io.storage import atomic_write, is_directory, read_content
from skinmask.io.suffixes import MEDIA_SUFFIXES
from skinmask.output.policy import ExistingFile
from skinmask.output.provenance import compute_hash

_logger = logging.getLogger(__name__)

# CSV has no comment field, so the checksum is an extended attribute where the system has those.
_CHECKSUM_ATTRIBUTE = "user.skinmask.checksum"


def check_table_name(path: str, example: str) -> None:
    """Raise `OptionError` for an image, a video or a directory: the table's name was omitted."""
    if {get_suffix(path), get_suffix(get_real_path(path))} & MEDIA_SUFFIXES or is_directory(path):
        raise OptionError(f"a table needs a file name such as {example}, not {path}")


def check_table_path(path: str, columns: Sequence[str], overwrite: bool) -> None:
    """Raise unless a table whose header ends in `columns` may be written to `path`."""
    check_table_name(path, "skin.csv")
    if overwrite or not (content := bytes(ExistingFile.read(path).content)):
        return
    try:
        is_unmodified = os.getxattr(path, _CHECKSUM_ATTRIBUTE).decode() == compute_hash(content)
    except (OSError, AttributeError):
        is_unmodified = _has_generated_layout(content, columns)
    if not is_unmodified:
        raise OutputExistsError(path)


@contextmanager
def open_csv_writer(
    path: PathLike, columns: Sequence[str]
) -> Iterator[Callable[[Iterable[object]], object]]:
    """Yield a function that appends a row; None and NaN become empty cells."""
    with atomic_write(normalize_path(path)) as temp_path:
        with temp_path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
            writer = csv.writer(file)
            writer.writerow(columns)
            yield lambda row: writer.writerow(
                None if isinstance(cell, float) and math.isnan(cell) else cell for cell in row
            )
        _store_checksum(temp_path)


def escape_formula(path: str) -> str:
    """Return an equivalent path that no spreadsheet evaluates as a formula."""
    return f"./{path}" if path.lstrip()[:1] in ("=", "+", "-", "@") or path[:1].isspace() else path


def _store_checksum(path: Path) -> None:
    try:
        os.setxattr(path, _CHECKSUM_ATTRIBUTE, compute_hash(read_content(str(path))).encode())
    except (OSError, AttributeError) as error:
        _logger.debug("the table will be recognized by its layout alone: %s", error)


def _has_generated_layout(content: bytes, columns: Sequence[str]) -> bool:
    """Return whether `content` ends its header in `columns` and has skinmask's exact formatting."""
    with suppress(UnicodeDecodeError, csv.Error):
        header, *rows = csv.reader(io.StringIO(text := content.decode(), newline=""))
        csv.writer(rewritten := io.StringIO()).writerows([header, *rows])
        is_rectangular = all(len(row) == len(header) for row in rows)
        has_columns = header[-len(columns) :] == list(columns)
        return has_columns and is_rectangular and rewritten.getvalue() == text
    return False
