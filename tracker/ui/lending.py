"""Showing one session in the studio, until the user is done with it."""

import sys
from collections.abc import Callable

from tracker.session.base import Session
from tracker.session.folder import Folder
from tracker.studio.server import Server
from tracker.studio.workspace import Workspace


def show(session: Session, folder: Folder, check: Callable[[], object] = lambda: None) -> None:
    """It closes the session, however it ends. Standard output is left to the program."""
    with Server(Workspace(folder, lent=session)) as server:
        print(server.address, server.invite(), sep="\n", file=sys.stderr, flush=True)
        server.wait(session.finished, check)
