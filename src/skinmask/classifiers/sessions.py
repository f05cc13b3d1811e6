"""ONNX Runtime sessions that follow the thread count setting."""

import ctypes
import hashlib
import os
import re
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

from skinmask.errors import OptionError, format_error
from skinmask.parallel.threads import get_thread_count, register_after_fork

_MAX_SESSIONS = 8
# The protobuf encoding of a tensor's external data entry {key: "location", value: <file name>}.
_EXTERNAL_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f]|[\x80-\xff][\x01-\x7f])")

FileVersion = tuple[Path, int, int]  # Path, modification time and size.


class _SessionCache:
    """One session per model version and thread count. A session serves concurrent callers."""

    def __init__(self) -> None:
        self._sessions: dict[tuple[tuple[FileVersion, ...], int], Any] = {}
        self._lock = threading.Lock()

    def get_session(self, path: Path) -> Any:
        key = (_get_file_versions(path), get_thread_count())
        with self._lock:
            if key not in self._sessions:
                if len(self._sessions) == _MAX_SESSIONS:
                    del self._sessions[next(iter(self._sessions))]
                self._sessions[key] = _create_session(path, key[1])
            return self._sessions[key]

    def leak_sessions(self) -> None:
        """Forget the sessions without freeing them, which would join threads that a fork lacks."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._sessions))
        self._sessions, self._lock = {}, threading.Lock()


_cache = _SessionCache()
register_after_fork(_cache.leak_sessions)
get_session = _cache.get_session


def hash_model(path: Path) -> list[str]:
    """Return the SHA-256 of an ONNX file and of each of its external weight files."""
    digests = []
    for file_path, *_ in _get_file_versions(path):
        with file_path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digests


def _get_file_versions(path: Path) -> tuple[FileVersion, ...]:
    def get_version(file_path: Path) -> FileVersion:
        status = file_path.stat()
        return file_path, status.st_mtime_ns, status.st_size

    try:
        version = get_version(path)
        return version, *map(get_version, _find_external_files(version))
    except OSError as error:
        raise OptionError(f"{error.filename}: {format_error(error)}") from None


@lru_cache(maxsize=_MAX_SESSIONS)
def _find_external_files(model: FileVersion) -> list[Path]:
    content, names = model[0].read_bytes(), set()
    for match in _EXTERNAL_LOCATION.finditer(content):
        length = sum((byte & 0x7F) << 7 * index for index, byte in enumerate(match[1]))
        names.add(os.fsdecode(content[match.end() : match.end() + length]))
    return [model[0].parent / name for name in sorted(names)]


def _create_session(path: Path, thread_count: int) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime reads it on import.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(thread_count, os.cpu_count() or 1)  # More would only spin.
    options.log_severity_level = 4
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Kernels run next.
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # The errors of ONNX Runtime share no narrower base class.
        raise OptionError(f"{path}: not a usable ONNX model: {format_error(error)}") from None
    inputs = session.get_inputs()
    shape = inputs[0].shape if len(inputs) == 1 and inputs[0].type == "tensor(float)" else []
    if len(shape) != 4 or (isinstance(shape[1], int) and shape[1] != 3):
        raise OptionError(f"{path}: the model must have one float32 input, 1 x 3 x H x W")
    return session
