"""Watching a live run."""

from collections.abc import Callable
from pathlib import Path

from tracker.session.folder import Folder
from tracker.session.live import LiveSession
from tracker.studio.viewer import require_viewer
from tracker.ui.lending import show
from tracker.workflows.track.live import Live


def watch(live: Live, mirror: bool = False, *, check: Callable[[], object] = lambda: None) -> None:
    """Show a live run until its source ends or the user is done, and then close it.

    `check` is called often, and may raise to stop.
    """
    with live:
        require_viewer("iterate over the run instead")
        folder = Folder(Path())
        session = LiveSession(live, folder, live.header.options.quality, mirror=mirror)
        show(session, folder, check)
    if session.failure:
        raise session.failure
