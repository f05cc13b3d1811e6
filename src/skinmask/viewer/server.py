"""Serving the viewer on the loopback interface."""

import socket
import threading
import webbrowser
from pathlib import Path

from skinmask.config.methods import METHOD_NAMES
from skinmask.config.segmentation import SegmentationConfig
from skinmask.errors import attach_filename
from skinmask.optional import require_extra
from skinmask.pipeline import warm_up_pipeline

with require_extra("view", "The viewer"):
    import uvicorn

    from skinmask.viewer.app import Viewer

_HOST = "127.0.0.1"


class Server:
    """An HTTP server in a background thread. It listens from construction; port 0 is any port."""

    def __init__(self, viewer: Viewer, port: int) -> None:
        listener = socket.create_server((_HOST, port))
        # Nagle's algorithm would delay each small response by 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port: int = listener.getsockname()[1]
        self.url = f"http://{_HOST}:{self.port}/"
        config = uvicorn.Config(
            viewer.create_app(self.port), log_level="error", lifespan="off", ws="none"
        )
        self._server = uvicorn.Server(config)
        # Outside the main thread Uvicorn handles no signals, so no job can delay an interrupt.
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Block until the server has stopped."""
        while self._thread.is_alive():
            self._thread.join(0.5)  # On Windows, a signal cannot interrupt a join.

    def stop(self) -> None:
        """Finish the requests in progress, and close the socket."""
        self._server.should_exit = True
        self.wait()


def serve_viewer(image_path: Path | None, port: int, open_browser: bool) -> None:
    """Print the URL of the viewer, and serve it until the process is interrupted."""
    viewer, fragment = Viewer(), ""
    if image_path:
        with attach_filename(str(image_path)):
            open_image = viewer.workspace.add_image(str(image_path), image_path.read_bytes())
        fragment = f"#image={open_image.key}"
    server = Server(viewer, port)
    print(url := server.url + fragment, flush=True)
    threading.Thread(target=_load_kernels, daemon=True).start()
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    server.wait()


def _load_kernels() -> None:
    """Compile or load the kernels of each method before the user selects it."""
    for method in METHOD_NAMES:
        for classifier in ("network", "kovac"):
            warm_up_pipeline(SegmentationConfig(method, classifier)).render("overlay")
