"""The kernel cache, which each test fills in processes of its own."""

import os
import shutil
import subprocess
import time
from pathlib import Path

from tests.helpers import COMMAND, EXAMPLE, ROOT, RULE_FLAGS, run_python

MAPPED_LABELS = "[[7. 5. 6.]]"


def run_map_labels(dtype, cache_directory):
    code = f"""
import numpy as np
from skinmask.labeling.stats import map_labels
print(map_labels(np.array([[2, 0, 1]], "{dtype}"), np.array([5, 6, 7], np.float32)))
"""
    return run_python(code, NUMBA_CACHE_DIR=cache_directory)


def test_only_first_run_announces_compilation(tmp_path):
    arguments = [*COMMAND, "segment", EXAMPLE, *RULE_FLAGS, "-o"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, second = (
        subprocess.run(
            [*arguments, name], env=environment, capture_output=True, text=True, check=True
        )
        for name in ("first.png", "second.png")
    )
    assert first.stderr.count("first run compiles") == 1
    assert second.stderr == ""


def test_edit_to_callee_in_another_file_invalidates_cache(tmp_path):
    shutil.copytree(ROOT / "src/skinmask", tmp_path / "skinmask")
    code = """
import numpy as np
from skinmask.color.spaces import convert_to_lab
print(round(convert_to_lab(np.full(3, 255))[0]))
"""
    environment = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path)}
    assert run_python(code, **environment) == "100"
    assert list(Path("cache").rglob("*color.spaces*.nbc"))
    callee = tmp_path / "skinmask/jit/simd/math.py"
    callee.write_text(callee.read_text().replace("return estimate *", "return 2 * estimate *"))
    assert run_python(code, **environment) == str(116 * 2 - 16)  # L* with a doubled cube root.


def test_only_long_unused_cache_directories_are_pruned(tmp_path):
    old, recent, foreign = (tmp_path / f"kernels-{name}" for name in ("a" * 16, "b" * 16, "mine"))
    for directory, age_days in ((old, 31), (recent, 29), (foreign, 31)):
        directory.mkdir()
        (directory / "kernel.nbc").touch()
        os.utime(directory, (0, time.time() - age_days * 86400))
    run_map_labels("int8", str(tmp_path))
    (current,) = set(tmp_path.iterdir()) - {recent, foreign}
    assert (recent.exists(), foreign.exists(), old.exists()) == (True, True, False)
    os.utime(current, (0, 0))
    run_map_labels("int8", str(tmp_path))
    assert current.stat().st_mtime > recent.stat().st_mtime


def test_unwritable_cache_is_logged_once():
    Path("file").touch()  # Not even root can create a directory below a file.
    code = """
import logging, sys
import numpy as np
from skinmask.labeling.stats import map_labels
logging.basicConfig(stream=sys.stdout, format="%(name)s %(levelname)s %(message)s")
for dtype in (np.int8, np.int16):
    print(map_labels(np.array([[2, 0, 1]], dtype), np.array([5, 6, 7], np.float32)))
"""
    warning, *results = run_python(code, NUMBA_CACHE_DIR="file/cache").splitlines()
    assert warning.startswith("skinmask.jit.cache WARNING cannot write the kernel cache file/cache")
    assert results == [MAPPED_LABELS] * 2


def test_overloads_from_concurrent_processes_do_not_collide():
    assert run_map_labels("int8", "first") == run_map_labels("int16", "second") == MAPPED_LABELS
    for path in Path("second").rglob("*.nbc"):  # Simulates a second writer of the same cache.
        path.replace("first" / path.relative_to("second"))
    assert len(list(Path("first").rglob("*.nbc"))) == 2
    assert run_map_labels("int8", "first") == run_map_labels("int16", "first") == MAPPED_LABELS


def test_corrupt_cache_file_is_recompiled():
    assert run_map_labels("int8", "cache") == MAPPED_LABELS
    (path,) = Path("cache").rglob("*.nbc")
    content = path.read_bytes()
    offset = 64 + (content.index(b"\x7fELF") if b"\x7fELF" in content else len(content) // 4)
    zeroed_code = content[:offset] + bytes(1024) + content[offset + 1024 :]
    for corrupt_content in (b"", content[:100], zeroed_code):
        path.write_bytes(corrupt_content)
        assert run_map_labels("int8", "cache") == MAPPED_LABELS
        assert path.read_bytes() != corrupt_content
