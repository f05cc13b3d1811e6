"""JSON responses, and the HTTP status of each error that a request can cause."""

import json
from http import HTTPStatus
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import Response

from skinmask.errors import MissingExtraError, format_error
from skinmask.viewer.workspace import UnknownImageError

REQUEST_ERRORS = (
    HTTPException,
    UnknownImageError,
    ValueError,
    TypeError,
    MissingExtraError,
    MemoryError,
)


def create_json_response(content: Any, status: int = HTTPStatus.OK) -> Response:
    """Unlike `JSONResponse`, this accepts the surrogates of a file name that is not UTF-8."""
    return Response(json.dumps(content), status, media_type="application/json")


def create_error_response(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return create_json_response({"error": error.detail}, error.status_code)
    status = HTTPStatus.GONE if isinstance(error, UnknownImageError) else HTTPStatus.BAD_REQUEST
    return create_json_response({"error": format_error(error)}, status)
