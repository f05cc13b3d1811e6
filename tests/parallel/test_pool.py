import pytest

from skinmask.parallel.pool import map_ordered, parallel_for
from skinmask.parallel.threads import get_thread_count, override_threads


@override_threads(4)
def test_chunks_cover_range_in_order():
    chunks = parallel_for(range, 1001, ns_per_item=1e6)
    assert len(chunks) >= 4
    assert [index for chunk in chunks for index in chunk] == list(range(1001))


@override_threads(4)
def test_error_in_last_chunk_is_raised():
    with pytest.raises(ZeroDivisionError):
        parallel_for(lambda start, stop: 1 / (stop - 1001), 1001, ns_per_item=1e6)


def test_map_ordered_preserves_order_and_gives_each_call_one_thread():
    results = map_ordered(lambda index: (index, get_thread_count()), range(50), 3)
    assert list(results) == [(index, 1) for index in range(50)]
