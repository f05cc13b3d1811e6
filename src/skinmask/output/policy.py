"""The one overwrite policy: without `overwrite`, only an unmodified skinmask output is replaced."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from skinmask.errors import OptionError, OutputExistsError, format_error
from skinmask.io import storage
from skinmask.output.provenance import Provenance, has_valid_checksum, is_png, read_provenance


@dataclass(frozen=True)
class ExistingFile:
    """What an output path holds. `content` is empty for a missing file and for a stream."""

    path: str
    content: storage.FileContent = b""

    @classmethod
    def read(cls, path: str) -> Self:
        try:
            return cls(path) if storage.is_stream(path) else cls(path, storage.read_content(path))
        except (FileNotFoundError, NotADirectoryError):
            return cls(path)
        except OSError as error:
            raise OSError(f"cannot check {path}: {format_error(error)}") from error

    @cached_property
    def provenance(self) -> Provenance | None:
        return read_provenance(self.content)

    @cached_property
    def is_unmodified(self) -> bool:
        return has_valid_checksum(self.content)

    def is_current(self, new: Provenance, overwrite: bool) -> bool:
        """Return whether this file was made from the same input with the same options as `new`."""
        old = self.provenance
        if old is None or (old.input_hash, old.options_hash) != (new.input_hash, new.options_hash):
            return False
        # Verifying a PNG means decoding it, and its truncation is detected without that.
        return (is_png(self.content) and not overwrite) or self.is_unmodified

    def is_from_input(self, source: str, new: Provenance) -> bool:
        return self.provenance is not None and self.provenance.is_from_input(source, new.input_hash)

    def check_replaceable(self, origin: tuple[str, Provenance] | None = None) -> None:
        """Raise `OutputExistsError` if the file is not an unmodified skinmask output.

        `origin` is the source and provenance of the new output. It is passed when the user did
        not choose the file name, and protects the result of another source with the same name.
        """
        if not len(self.content):
            return
        if not self.is_unmodified:
            raise OutputExistsError(self.path)
        if (
            origin
            and self.provenance
            and self.provenance.input_hash
            and not self.is_from_input(*origin)
        ):
            raise OutputExistsError(self.path, "was made from another input")


def write_output(path: str, data: bytes, overwrite: bool) -> None:
    """Write `data` to a path that the user chose, subject to the policy."""
    if not overwrite:
        ExistingFile.read(path).check_replaceable()
    storage.write_bytes(path, data)


def check_not_input(output: str | None, *inputs: str | None) -> None:
    """Raise `OptionError` if `output` is one of `inputs`; `overwrite` does not allow that."""
    for path in inputs:
        if output and path and storage.is_same_file(output, path):
            raise OptionError(f"the output {output} is also {path}, which would be lost")
