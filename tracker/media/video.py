"""Opening anything that holds a sequence of frames."""

import os
from pathlib import Path

from tracker.errors import TrackerError
from tracker.media.addresses import redacted
from tracker.media.container import ContainerVideo
from tracker.media.selection import Selection
from tracker.media.source import Frame, Video
from tracker.media.stills import Folder

__all__ = ["VIDEO_SUFFIXES", "Frame", "Selection", "Video", "open_video"]

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".flv", ".gif", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg"}
    | {".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm"}
    | {".wmv", ".y4m", ".btf", ".dcm", ".dicom", ".lsm", ".stk", ".tf8", ".tif", ".tiff"}
)
"""For listing a folder's videos. A file is read by its contents, whatever its name."""


def open_video(path: str | os.PathLike[str], selection: Selection | None = None) -> Video:
    """A video file, a GIF, a TIFF stack or a folder of pictures. It has at least one frame."""
    video = _open(Path(path))
    video.selection = selection or Selection()
    return video


def _open(path: Path) -> Video:
    if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises on some names)
        if (shown := redacted(path)) != str(path):
            raise TrackerError(f"{shown} is not a file; download it, or use tracker live")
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
