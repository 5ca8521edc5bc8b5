"""`tracker studio`."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from tracker.cli import groups
from tracker.cli.console import interruptible, say
from tracker.errors import TrackerError


def command(
    path: Annotated[
        Path | None,
        typer.Argument(
            help="A folder to work in, or a video, picture or result to open.",
            show_default="this folder",
        ),
    ] = None,
    port: Annotated[
        int, typer.Option("--port", metavar="N", min=0, max=65535, show_default="a free one")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    quality: groups.Quality = None,
) -> None:
    """Mark, track, correct and export in your browser.

    The first line of standard output is the address. Work is saved as it is done.
    """
    from tracker.guide import QUALITIES
    from tracker.session.folder import Folder
    from tracker.studio.server import Server
    from tracker.studio.workspace import Workspace

    if quality is not None and quality not in QUALITIES:
        raise TrackerError(f"there is no quality {quality!r}; choose from {', '.join(QUALITIES)}")
    if path is not None and not path.exists():
        raise TrackerError(f"{path} does not exist; check the name")
    file = path.resolve() if path and not path.is_dir() else None
    workspace = Workspace(Folder(Path(), [file]) if file else Folder(path or Path()), quality)
    if file:
        workspace.open_soon(file)
    else:
        workspace.preload()
    with suppress(KeyboardInterrupt), interruptible() as check, Server(workspace, port) as server:
        print(server.address, flush=True)
        say(server.invite(browser=not no_browser))
        say("Press Ctrl-C here to stop it.")
        server.wait(threading.Event(), check)
