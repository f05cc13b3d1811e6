from concurrent.futures import CancelledError
from threading import Event

import pytest

import skinmask as sm
from skinmask.clustering.kmeans import algorithm, lloyd
from skinmask.parallel.cancellation import cancel_on
from skinmask.parallel.pool import parallel_for
from skinmask.parallel.threads import override_threads


@override_threads(1)
def test_no_chunk_starts_after_cancellation():
    event, starts = Event(), []

    def cancel_in_chunk(start, _):
        starts.append(start)
        event.set()

    with cancel_on(event), pytest.raises(CancelledError):
        parallel_for(cancel_in_chunk, 10, ns_per_item=1e9)
    assert starts == [0]


def test_cancellation_ends_with_its_block():
    (event := Event()).set()
    with cancel_on(event), pytest.raises(CancelledError):
        parallel_for(range, 1, ns_per_item=1)
    assert parallel_for(range, 1, ns_per_item=1) == [range(1)]


@pytest.mark.parametrize("kernel_name", ["seed_centers", "run_iterations"])
def test_kmeans_stops_between_kernel_calls(face, monkeypatch, kernel_name):
    event, kernel = Event(), getattr(lloyd, kernel_name)

    def cancel_in_kernel(*arguments):
        assert not event.is_set()
        event.set()
        return kernel(*arguments)

    monkeypatch.setattr(algorithm, "_MAX_DISTANCES_PER_CALL", 1)
    monkeypatch.setattr(lloyd, kernel_name, cancel_in_kernel)
    with cancel_on(event), pytest.raises(CancelledError):
        sm.cluster(face, sm.KMeans(exact=True))
