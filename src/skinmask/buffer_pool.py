"""A pool of memory for arrays that are too large for malloc to reuse.

Newly mapped pages must be zeroed, which slows clustering by up to half at 48 megapixels.
"""

import math
import mmap
import sys
import weakref
from collections import deque
from contextlib import suppress

import numpy as np
from numpy.typing import DTypeLike

from skinmask.array_types import Array

_MIN_POOLED_BYTES = 12 << 20  # glibc often unmaps larger blocks, and always from 32 MB.
_MADV_FREE, _MADV_HUGEPAGE = 8, 14  # Linux values; Python built on old headers lacks the names.

_free_blocks: deque[mmap.mmap] = deque(maxlen=4)


def allocate_pooled(shape: tuple[int, ...], dtype: DTypeLike = np.uint8) -> Array:
    """Return an uninitialized array whose memory is pooled once its last view is released."""
    byte_count = math.prod(shape) * np.dtype(dtype).itemsize
    if byte_count < _MIN_POOLED_BYTES or sys.platform != "linux":
        return np.empty(shape, dtype)
    block = _acquire_block(byte_count)
    array = np.frombuffer(block, dtype)
    weakref.finalize(array, _release_block, block).atexit = False
    return array.reshape(shape)


def _acquire_block(byte_count: int) -> mmap.mmap:
    for block in _free_blocks.copy():
        with suppress(ValueError):  # Another thread removed it first.
            if len(block) == byte_count:
                _free_blocks.remove(block)
                return block
    _free_blocks.clear()
    try:
        block = mmap.mmap(-1, byte_count, mmap.MAP_PRIVATE)
    except OSError as error:
        raise MemoryError(f"cannot allocate {byte_count:,} bytes") from error
    with suppress(OSError):  # Huge pages are optional.
        block.madvise(_MADV_HUGEPAGE)
    return block


def _release_block(block: mmap.mmap) -> None:
    """Add `block` to the pool, and let the operating system reclaim its pages on demand."""
    with suppress(OSError):
        block.madvise(_MADV_FREE)
        _free_blocks.append(block)
