"""Reading request bodies within limits on their size and duration."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

MAX_UPLOAD_BYTES = 256 << 20
MAX_SETTINGS_BYTES = 1 << 20
MAX_BUFFERED_BYTES = 2 * MAX_UPLOAD_BYTES  # The total over all requests.
IDLE_TIMEOUT_SECONDS = 60


class BodyReader:
    """Bounds the bytes that have arrived, so that an incomplete body blocks no other request."""

    def __init__(self) -> None:
        self.buffered_byte_count = 0

    @asynccontextmanager
    async def read(self, request: Request, max_bytes: int) -> AsyncIterator[bytes]:
        """Yield the body, which counts toward `MAX_BUFFERED_BYTES` until the block ends."""
        _validate_size(int(request.headers.get("content-length", 0)), max_bytes)
        chunks: list[bytes] = []
        stream, byte_count = request.stream(), 0
        try:
            while chunk := await _read_chunk(stream):
                byte_count += len(chunk)
                self.buffered_byte_count += len(chunk)
                _validate_size(byte_count, max_bytes)
                if self.buffered_byte_count > MAX_BUFFERED_BYTES:
                    reason = "too many uploads are in progress; try again"
                    raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, reason)
                chunks.append(chunk)
            body = b"".join(chunks)
            chunks.clear()
            yield body
        finally:
            chunks.clear()
            self.buffered_byte_count -= byte_count


def _validate_size(byte_count: int, max_bytes: int) -> None:
    if byte_count > max_bytes:
        reason = f"the upload exceeds the limit of {max_bytes >> 20} MB"
        raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)


async def _read_chunk(stream: AsyncIterator[bytes]) -> bytes:
    """Return the next chunk, or b"" at the end of the body."""
    try:
        async with asyncio.timeout(IDLE_TIMEOUT_SECONDS):
            return await anext(stream, b"")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, "the upload is incomplete") from None
