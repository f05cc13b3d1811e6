"""The memory of a large array is reused, but only after its last view is released."""

import multiprocessing
import sys

import numpy as np
import pytest

import skinmask as sm
from skinmask.buffer_pool import allocate_pooled

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="memory is pooled on Linux only")

SHAPE = (6000, 6000)


def test_memory_is_reused_only_after_last_view_is_released():
    first = allocate_pooled(SHAPE)
    first[:] = 7
    view = memoryview(first.view(bool)[::2].T[:5].view("u1"))
    del first
    second = allocate_pooled(SHAPE)
    second[:] = 9
    assert set(view.tobytes()) == {7}
    del view
    assert allocate_pooled(SHAPE)[0, 0] == 7


def test_forked_child_writes_to_private_copy():
    array = allocate_pooled(SHAPE)
    array[:] = 7
    child = multiprocessing.get_context("fork").Process(target=array.fill, args=[9])
    child.start()
    child.join()
    assert child.exitcode == 0
    assert (array == 7).all()


def test_failed_allocation_raises_memory_error():
    with pytest.raises(MemoryError):
        allocate_pooled((1 << 60,))


@pytest.mark.parametrize("method", ["kmeans", "slic", "mean-shift", "ccd"])
def test_large_labels_are_independent_of_other_calls(method, astronaut):
    image = astronaut.repeat(7, 0).repeat(7, 1)
    first_labels = sm.cluster(image, method).labels
    expected = first_labels.copy()
    sm.cluster(image[::-1].copy(), method)
    assert np.array_equal(sm.cluster(image, method).labels, expected)
    assert np.array_equal(first_labels, expected)
