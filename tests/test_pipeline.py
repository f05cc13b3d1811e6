"""Option validation, forks, threads and memory use of `segment`."""

import gc
import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import skinmask as sm
from tests.helpers import (
    EXAMPLE,
    ROOT,
    list_files,
    make_two_color_image,
    parametrize_methods,
    run_python,
)

SETUP_CODE = f"""
import sys, zlib
sys.path.insert(0, {str(ROOT)!r})
import skinmask as sm
image = sm.read_image({str(EXAMPLE)!r})
"""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 2}, "threshold must be"),
        ({"threshold": True}, "threshold must be"),
        ({"threshold": [1.0]}, "threshold must be"),
        ({"decision": "centroid"}, "requires a color classifier"),
        ({"classifier": "kovacs"}, "classifier must be"),
        ({"method": "k-means"}, "method must be"),
        ({"channels": "gbr"}, "channels must be"),
        ({"classifier": lambda rgb: rgb[..., 0]}, r"must be in 0\.\.1"),
        ({"classifier": lambda rgb: rgb / 255}, "2-D map"),
        ({"classifier": __file__}, "not a usable ONNX model"),
    ],
)
def test_invalid_option_error_names_its_cause(options, message):
    with pytest.raises(sm.OptionError, match=message):
        sm.segment(make_two_color_image(), **options)


def test_segment_needs_no_writable_home_and_opens_no_connection(astronaut):
    Path("file").touch()  # Not even root can create a directory below a file.
    home = str(Path("file/home").absolute())
    code = """
sys.addaudithook(lambda event, _: event == "socket.connect" and sys.exit(event))
print(sm.segment(image).mask.sum())
"""
    stdout = run_python(SETUP_CODE + code, HOME=home, XDG_CACHE_HOME=home, NUMBA_CACHE_DIR="")
    assert int(stdout) == sm.segment(astronaut).mask.sum()
    assert list_files(".") == ["file"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="requires fork")
def test_forked_pool_returns_same_masks_as_parent():
    code = """
import multiprocessing
from tests.helpers import METHODS
def hash_mask(name):
    return zlib.crc32(sm.segment(image, METHODS[name], threads=2).mask)
expected = list(map(hash_mask, METHODS))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(hash_mask, METHODS) == expected)
"""
    assert run_python(SETUP_CODE + code) == "True"


@parametrize_methods
def test_concurrent_calls_return_same_mask(method, astronaut):
    with ThreadPoolExecutor(3) as pool:
        masks = list(pool.map(lambda _: sm.segment(astronaut, method, threads=2).mask, range(3)))
    assert np.array_equal(masks, [sm.segment(astronaut, method).mask] * 3)


def test_thread_count_of_one_leaves_other_threads_idle():
    code = """
import psutil
from tests.helpers import METHODS
def get_background_cpu_time():
    return sum(thread.user_time + thread.system_time for thread in psutil.Process().threads()[1:])
for _ in range(2):
    start_time = get_background_cpu_time()
    for method in METHODS.values():
        sm.segment(image, method)
print(get_background_cpu_time() - start_time)
"""
    assert float(run_python(SETUP_CODE + code, SKINMASK_THREADS="1")) < 0.02


@parametrize_methods
def test_repeated_calls_retain_no_arrays(method, astronaut):
    image, call_count = astronaut[40:168, 160:288], 20

    def measure_traced_bytes():
        for _ in range(call_count):
            assert sm.segment(image.copy(), method).regions
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    assert sm.segment(image.copy(), method).regions  # Compilation is slow while tracing.
    tracemalloc.start()
    try:
        initial_bytes = measure_traced_bytes()
        leaked_bytes = measure_traced_bytes() - initial_bytes
    finally:
        tracemalloc.stop()
    mask_bytes = image.size // 3
    assert leaked_bytes / call_count < mask_bytes / 4


def test_resident_memory_is_bounded_over_500_calls():
    """This covers native libraries too. A new process has no free memory that could hide a leak."""
    code = """
import itertools, psutil
from tests.helpers import METHODS
def measure_resident_bytes(call_count):
    for method in itertools.islice(itertools.cycle(METHODS.values()), call_count):
        assert sm.segment(image[:256, 100:356].copy(), method, threads=1).regions
    return psutil.Process().memory_info().rss
initial_bytes = measure_resident_bytes(100)
print((measure_resident_bytes(400) - initial_bytes) / 400)
"""
    mask_bytes = 256 * 256
    assert float(run_python(SETUP_CODE + code)) < mask_bytes / 2
