"""Marking the objects in a video before it is tracked."""

from pathlib import Path

from tracker.errors import TrackerError
from tracker.media.video import Video
from tracker.session.choosing import ChoosingSession
from tracker.session.folder import Folder
from tracker.studio.viewer import require_viewer
from tracker.tracking import Start
from tracker.ui.lending import show

_REMEDY = "mark an object with --box, --point, --polygon, --mask, --template or --keyframes"


def choose_starts(
    video: Video,
    first: int = 0,
    last: int | None = None,
    at: int | None = None,
    wanted: int | None = None,
    *,
    quality: str | None = None,
) -> tuple[list[Start], int]:
    """Let the user mark objects in a frame from `first` to `last`; give them, and that frame.

    If a number is `wanted`, the studio stays open until just so many are marked.
    """
    require_viewer(_REMEDY)
    session = ChoosingSession(video, first, last, at, wanted, quality)
    show(session, Folder(Path()))
    if not session.starts:
        raise TrackerError(f"nothing was chosen; press Track in the studio, or {_REMEDY}")
    return session.starts, session.at
