"""Running the blocking part of a request in a thread, until its client disconnects."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from http import HTTPStatus

import anyio
from starlette.requests import Request
from starlette.responses import Response

from skinmask.parallel.cancellation import cancel_on
from skinmask.viewer.responses import REQUEST_ERRORS, create_error_response

Job = Callable[[], Response]


class JobRunner:
    """Runs at most `max_job_count` jobs at once.

    The client aborts a request when its result becomes obsolete. A job that is queued then never
    starts, and one that is running stops after its current kernel call.
    """

    def __init__(self, max_job_count: int) -> None:
        self.limiter = anyio.CapacityLimiter(max_job_count)

    async def run(self, request: Request, job: Job) -> Response:
        """Return the response of `job`. The body of `request` must have been read."""
        cancel_event, scope = threading.Event(), anyio.CancelScope()

        async def cancel_on_disconnect() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                continue
            cancel_event.set()
            scope.cancel()

        watcher = asyncio.create_task(cancel_on_disconnect())
        try:
            with scope:  # A running job keeps its slot in the limiter until it returns.
                return await anyio.to_thread.run_sync(
                    _run_job, job, cancel_event, limiter=self.limiter
                )
        finally:
            watcher.cancel()
        return Response(status_code=HTTPStatus.NO_CONTENT)


def _run_job(job: Job, cancel_event: threading.Event) -> Response:
    # An exception that left the thread would keep the job's arrays in a reference cycle.
    try:
        with cancel_on(cancel_event):
            return job()
    except CancelledError:
        return Response(status_code=HTTPStatus.NO_CONTENT)
    except REQUEST_ERRORS as error:
        return create_error_response(error)
