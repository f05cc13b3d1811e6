"""The Typer application."""

from typing import Annotated

import typer

from skinmask import __version__
from skinmask.cli import cluster, compare, compile, evaluate, segment, sweep, view
from skinmask.cli.console import handle_errors

app = typer.Typer(no_args_is_help=True, rich_markup_mode="rich", pretty_exceptions_enable=False)
for command, examples in (
    (segment.segment, segment.EXAMPLES),
    (cluster.cluster, cluster.EXAMPLES),
    (compare.compare, None),
    (evaluate.evaluate, evaluate.EXAMPLES),
    (sweep.sweep, sweep.EXAMPLES),
    (view.view, None),
    (compile.compile, None),
):
    app.command(epilog=examples)(handle_errors(command))


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"skinmask {__version__}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Find human skin in photos and video."""
