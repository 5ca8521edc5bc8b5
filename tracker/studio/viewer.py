"""Whether anybody could see the studio. It loads nothing heavy, so a command can fail at once."""

import os
import sys
import webbrowser

from tracker.errors import TrackerError


def has_browser() -> bool:
    """Whether a graphical browser would open in front of the user."""
    desktop = sys.platform in ("darwin", "win32") or any(
        map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY"))
    )
    if not os.getenv("BROWSER") and (os.getenv("SSH_CONNECTION") or not desktop):
        return False
    try:
        webbrowser.get()
    except webbrowser.Error:
        return False
    return True


def require_viewer(remedy: str) -> None:
    """Refuse to wait for a user who has neither a browser nor a terminal to read the address in."""
    if not has_browser() and not (sys.stderr and sys.stderr.isatty()):
        raise TrackerError(f"there is no screen or terminal for the studio; {remedy}")
