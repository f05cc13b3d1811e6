"""The routes of the viewer."""

import mimetypes
from collections.abc import Callable
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from skinmask.output.encoding import encode_image
from skinmask.output.provenance import Provenance
from skinmask.viewer.bodies import MAX_SETTINGS_BYTES, MAX_UPLOAD_BYTES, BodyReader
from skinmask.viewer.jobs import JobRunner
from skinmask.viewer.responses import REQUEST_ERRORS, create_error_response, create_json_response
from skinmask.viewer.schema import describe_controls
from skinmask.viewer.security import SameOriginMiddleware
from skinmask.viewer.settings import Settings
from skinmask.viewer.summary import describe_image, summarize_result
from skinmask.viewer.tiles import Tile
from skinmask.viewer.workspace import OpenImage, Workspace

EXAMPLE_PATH = Path(__file__).with_name("astronaut.jpg")
MAX_JOB_COUNT = 4  # Per runner.

Handler = Callable[[Request, bytes], Response]


class Viewer:
    """The handlers and their state. Each handler gets a request and its body, in a thread."""

    def __init__(self) -> None:
        self.workspace, self.body_reader = Workspace(), BodyReader()
        # With a runner each, slow results delay neither an upload nor the loading of the page.
        self.page_runner = JobRunner(MAX_JOB_COUNT)
        self.upload_runner = JobRunner(MAX_JOB_COUNT)
        self.result_runner = JobRunner(MAX_JOB_COUNT)

    def create_app(self, port: int) -> Starlette:
        """Return the ASGI application for a server that listens on `port`."""
        page = partial(self._create_route, "GET", self.page_runner, 0)
        upload = partial(self._create_route, "POST", self.upload_runner, MAX_UPLOAD_BYTES)
        result = partial(self._create_route, "POST", self.result_runner, MAX_SETTINGS_BYTES)
        mimetypes.add_type("text/javascript", ".js")  # The Windows registry may say text/plain.
        routes = [
            page("/schema", self._get_schema),
            page("/images/{key}", self._get_image_info),
            page("/images/{key}/tile", self._get_image_tile),
            upload("/images", self._add_image),
            upload("/example", self._add_example),
            upload("/ground-truths", self._add_ground_truth),
            result("/images/{key}/summary", self._compute_summary),
            result("/images/{key}/layers/{layer}/tile", self._render_layer_tile),
            result("/images/{key}/download", self._encode_output),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ]
        return Starlette(routes=routes, middleware=[Middleware(SameOriginMiddleware, port=port)])

    def _create_route(
        self, method: str, runner: JobRunner, max_bytes: int, path: str, handler: Handler
    ) -> Route:
        async def handle_request(request: Request) -> Response:
            try:
                async with self.body_reader.read(request, max_bytes) as body:
                    return await runner.run(request, partial(handler, request, body))
            except REQUEST_ERRORS as error:
                return create_error_response(error)

        return Route(path, handle_request, methods=[method])

    def _find_image(self, request: Request) -> OpenImage:
        return self.workspace.get_image(request.path_params["key"])

    def _get_schema(self, request: Request, body: bytes) -> Response:
        schema = {"controls": describe_controls(), "max_upload_bytes": MAX_UPLOAD_BYTES}
        return create_json_response(schema)

    def _get_image_info(self, request: Request, body: bytes) -> Response:
        return create_json_response(describe_image(self._find_image(request)))

    def _get_image_tile(self, request: Request, body: bytes) -> Response:
        image = self._find_image(request).image
        pixels = image.source.pixels if image.source else image.rgb
        content, media_type = Tile.from_query(request.query_params).encode(pixels)
        return Response(content, media_type=media_type)

    def _add_image(self, request: Request, body: bytes) -> Response:
        name = request.query_params.get("name") or "image"
        return create_json_response(describe_image(self.workspace.add_image(name, body)))

    def _add_example(self, request: Request, body: bytes) -> Response:
        open_image = self.workspace.add_image(str(EXAMPLE_PATH), EXAMPLE_PATH.read_bytes())
        return create_json_response(describe_image(open_image))

    def _add_ground_truth(self, request: Request, body: bytes) -> Response:
        return create_json_response({"key": self.workspace.add_mask_file(body)})

    def _compute_summary(self, request: Request, body: bytes) -> Response:
        open_image, settings = self._find_image(request), Settings.from_json(body)
        return create_json_response(summarize_result(self.workspace, open_image, settings))

    def _render_layer_tile(self, request: Request, body: bytes) -> Response:
        open_image, settings = self._find_image(request), Settings.from_json(body)
        pixels = self.workspace.render_layer(open_image, settings, request.path_params["layer"])
        content, media_type = Tile.from_query(request.query_params).encode(pixels)
        return Response(content, media_type=media_type)

    def _encode_output(self, request: Request, body: bytes) -> Response:
        open_image, settings = self._find_image(request), Settings.from_json(body)
        result = open_image.compute_result(settings.config).segmentation
        output = result.render_output(settings.output_kind)
        return Response(encode_image(output, ".png", Provenance()), media_type="image/png")
