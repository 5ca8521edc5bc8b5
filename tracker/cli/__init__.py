"""The `tracker` command. Each command is the function `command` of the module with its name."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

from tracker import __version__
from tracker.cli.console import use_utf8
from tracker.errors import TrackerError

COMMANDS = (
    "studio", "track", "live", "edit", "render", "export", "plot", "locate", "learn", "index",
    "search", "batch", "download",
)  # fmt: skip


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Follow an object's outline through video, and find shapes in pictures."""


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_options)
    for name in COMMANDS:
        app.command(name)(import_module(f"tracker.cli.{name}").command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run a command; bad input ends in one line on standard error and a non-zero exit."""
    words = sys.argv[1:] if arguments is None else arguments  # Typer forgets their order
    use_utf8()
    atexit.register(gc.freeze)  # a last collection of numba's objects would only delay the exit
    try:
        build_app()(arguments, prog_name="tracker", obj=words)
    except TrackerError as error:
        sys.exit(f"error: {error}")
