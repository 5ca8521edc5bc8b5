"""Opening anything that holds a sequence of frames."""

import os
from pathlib import Path

from tracker.errors import TrackerError
from tracker.media.container import ContainerVideo
from tracker.media.source import Frame, Video
from tracker.media.stills import Folder

__all__ = ["Frame", "Video", "open_video"]


def open_video(path: str | os.PathLike[str]) -> Video:
    """A video file, a GIF, a TIFF stack or a folder of pictures. It has at least one frame."""
    path = Path(path)
    if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises on some names)
        raise TrackerError(f"{path} does not exist; check the name")
    if path.is_dir():
        return Folder(path)
    if not path.is_file():
        raise TrackerError(f"{path} can be read only once; save it to a file, or use tracker live")
    if not path.stat().st_size:
        raise TrackerError(f"{path} is empty; give a video file or a folder of images")
    if path.suffix.lower() in (".tif", ".tiff", ".btf"):
        from tracker.media.tiff import TiffStack  # tifffile is slow to import

        return TiffStack(path)
    return ContainerVideo(path)
