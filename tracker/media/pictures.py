"""Saving frames as still pictures."""

from pathlib import Path

from PIL import Image

from tracker.media.pixels import to_rgb
from tracker.picture import Picture

NUMBERED_PNGS = tuple("[0-9]" * digits + ".png" for digits in (5, 6, 7))
"""Globs for `00000.png`, ..., which an earlier run may have left in a folder."""


def save_picture(picture: Picture, path: Path) -> None:
    """Planes, grey, RGB or RGBA, in the format of the extension; quick, and with little loss."""
    Image.fromarray(to_rgb(picture)).save(path, quality=95, compress_level=1)
