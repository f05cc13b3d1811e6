"""The on-disk kernel cache. This is the only module that uses private names of Numba.

Numba's own cache misses edits to callees in other files, raises if no directory is writable, and
numbers its files, so that processes which compile concurrently can load each other's kernels.
"""

import hashlib
import logging
import os
import pickle
import re
import shutil
import sys
import time
import uuid
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

_logger = logging.getLogger(__name__)

_DIRECTORY_NAME = re.compile(r"kernels-[0-9a-f]{16}")
_MAX_UNUSED_SECONDS = 30 * 24 * 3600


class _KernelCache(NullCache):
    """The compiled overloads of one function, each in a file named by a hash of its inputs."""

    def __init__(self, name: str) -> None:
        self._name = name

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Cached code needs only the allocator, not the whole compiler.
        path = self._get_path(signature, context.codegen())
        try:
            return CompileResult._rebuild(
                context, *pickle.loads(zlib.decompress(path.read_bytes()))
            )
        except (OSError, zlib.error) as error:
            _logger.debug("compiling %s, which is not cached: %s", self._name, error)
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # Its addresses are valid in this process only.
            return
        path = self._get_path(signature, result.codegen)
        temp_path = path.with_name(uuid.uuid4().hex)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # zlib adds only a checksum: corrupt machine code would crash every later run.
            temp_path.write_bytes(zlib.compress(serialize.dumps(result._reduce()), level=0))
            temp_path.replace(path)
            _prune_directories()
        except OSError as error:
            _log_unwritable_cache(error.strerror)
            with suppress(OSError):
                temp_path.unlink()

    def _get_path(self, signature: Any, codegen: Any) -> Path:
        key = repr((signature, codegen.magic_tuple(), numba.config.BOUNDSCHECK)).encode()
        return get_cache_directory() / f"{self._name}-{hashlib.sha256(key).hexdigest()[:16]}.nbc"


def enable_cache(dispatcher: Any) -> None:
    """Make a Numba dispatcher use this cache."""
    dispatcher._cache = _KernelCache(f"{dispatcher.__module__}.{dispatcher.__name__}")


@cache
def get_cache_directory() -> Path:
    """Return the directory for this source code, Numba and Python, and mark it as used now."""
    root = numba.config.CACHE_DIR or platformdirs.user_cache_dir("skinmask")
    directory = Path(root, f"kernels-{_hash_sources()}")
    with suppress(OSError):  # It is missing or read-only.
        os.utime(directory)
    return directory


@cache
def _prune_directories() -> None:
    """Remove the directories of other versions that no process has used for a long time."""
    for path in get_cache_directory().parent.glob("kernels-*"):
        with suppress(OSError):
            is_unused = time.time() - path.stat().st_mtime > _MAX_UNUSED_SECONDS
            if is_unused and _DIRECTORY_NAME.fullmatch(path.name):
                shutil.rmtree(path)


def _hash_sources() -> str:
    digest = hashlib.sha256(f"{numba.__version__} {sys.version}".encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


@cache
def _log_unwritable_cache(reason: str | None) -> None:
    message = "cannot write the kernel cache %s (%s), so every process compiles its kernels"
    _logger.warning(message, get_cache_directory(), reason)
