import threading
from contextlib import closing

import pytest

from skinmask.parallel.prefetch import prefetch


def test_interrupt_in_consumer_does_not_wait_for_next_item():
    started, released, finished = (threading.Event() for _ in range(3))

    def produce_items():
        yield 1
        started.set()
        released.wait(20)
        finished.set()
        yield 2

    with pytest.raises(KeyboardInterrupt), closing(prefetch(produce_items(), 1)) as items:
        assert next(items) == 1
        assert started.wait(20)
        raise KeyboardInterrupt
    assert not finished.is_set()
    released.set()
