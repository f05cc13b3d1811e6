"""The middleware that keeps other web sites from using the server."""

from http import HTTPStatus

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skinmask.viewer.responses import create_json_response

_RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class SameOriginMiddleware:
    """Rejects a foreign Host (DNS rebinding) or Origin, and adds headers to every response."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        headers, app = Headers(scope=scope), self._app
        host, origin = headers.get("host"), headers.get("origin")
        if host not in self._hosts or origin not in (None, f"http://{host}"):
            content = {"error": "the Host or Origin header is not that of the viewer"}
            app = create_json_response(content, HTTPStatus.FORBIDDEN)
        await app(scope, receive, send_with_headers)
