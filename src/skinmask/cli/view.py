"""skinmask view"""

from pathlib import Path
from typing import Annotated

import typer

from skinmask.cli.console import prepare_runtime
from skinmask.cli.flags import ThreadsFlag


def view(
    image: Annotated[Path | None, typer.Argument(help="An image to start with.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 selects a free port.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the viewer in a browser.")] = True,
    threads: ThreadsFlag = None,
) -> None:
    """Try methods and options in a local web page."""
    prepare_runtime(threads)
    from skinmask.viewer.server import serve_viewer

    serve_viewer(image, port, browser)
