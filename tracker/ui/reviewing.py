"""Reviewing and correcting a result."""

from collections.abc import Callable
from pathlib import Path

from tracker.render.style import Style
from tracker.session.editing import Editing
from tracker.session.folder import Folder
from tracker.session.opening import later_edit
from tracker.session.video import VideoSession
from tracker.studio.viewer import require_viewer
from tracker.ui.lending import show

_REMEDY = "correct the result with `tracker track --keyframes`, or `edit_result` in Python"


def review(
    editing: Editing, *, style: Style | None = None, check: Callable[[], object] = lambda: None
) -> None:
    """Let the user correct a result, until they are done. `check` is called often, and may raise.

    Each change is saved as it is made: see `editing.saved`.
    """
    require_viewer(_REMEDY)
    folder = Folder(Path())
    session = VideoSession(editing, folder, None, style)
    if newer := later_edit(editing.path):
        session.say(f"There are later edits in {newer.name}; to go on with them, edit that file")
    show(session, folder, check)
