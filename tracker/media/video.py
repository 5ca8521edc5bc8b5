"""Opening anything that holds a sequence of frames."""

import os
from pathlib import Path

from tracker.errors import TrackerError
from tracker.media.addresses import redacted
from tracker.media.container import ContainerVideo
from tracker.media.folder import folder_stack
from tracker.media.images import file_stacks, is_dicom, is_tiff
from tracker.media.selection import Selection
from tracker.media.source import Frame, Video, check_frame_size
from tracker.media.stack import Stack, chosen_position
from tracker.media.stills import StackVideo

__all__ = ["VIDEO_SUFFIXES", "Frame", "Selection", "Video", "open_video"]

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".flv", ".gif", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg"}
    | {".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm"}
    | {".wmv", ".y4m", ".btf", ".dcm", ".dicom", ".lsm", ".stk", ".tf8", ".tif", ".tiff"}
)
"""For listing a folder's videos. A file is read by its contents, whatever its name."""

_MAKERS_FORMATS = (".czi", ".ims", ".lif", ".nd2", ".oib", ".oir", ".vsi")


def open_video(path: str | os.PathLike[str], selection: Selection | None = None) -> Video:
    """A video file, a GIF, a TIFF stack, a DICOM file or a folder of pictures.

    It has at least one frame. `selection` chooses among a microscope's positions, slices and
    channels; where a choice is needed and missing, a `ChoiceError` lists what there is.
    """
    path, selection = Path(path), selection or Selection()
    _check_readable(path)
    video: Video
    if path.is_dir():
        stack, names = folder_stack(path, selection)
        video = _played(path, stack, selection)
        if len(names) == video.count():
            video.names = names
        elif len(names) > 1 and not selection:
            video.notes.append(f"The {len(names)} stacks in {path} are played one after another.")
    elif stacks := _stacks(path):
        video = _played(path, chosen_position(path, stacks, selection.position), selection)
    elif selection:
        raise TrackerError(
            f"{path} is a video, and --position, --slice and --channels are for stacks and folders;"
            " leave them out"
        )
    else:
        video = ContainerVideo(path)
    video.selection = selection
    return video


def _played(path: Path, stack: Stack, selection: Selection) -> Video:
    check_frame_size(path, stack.size)  # before any picture is decoded
    return StackVideo(path, stack, selection)


def _check_readable(path: Path) -> None:
    if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises on some names)
        if (shown := redacted(path)) != str(path):
            raise TrackerError(f"{shown} is not a file; download it, or use tracker live")
        raise TrackerError(f"{path} does not exist; check the name")
    if path.is_dir():
        return
    if not path.is_file():
        raise TrackerError(f"{path} can be read only once; save it to a file, or use tracker live")
    if not path.stat().st_size:
        raise TrackerError(f"{path} is empty; give a video file or a folder of images")
    if path.suffix.lower() in _MAKERS_FORMATS:
        raise TrackerError(f"{path} is in its maker's own format; export it as OME-TIFF, in Fiji")


def _stacks(path: Path) -> list[Stack]:
    """Empty unless the file begins as TIFF or DICOM does. A DICOM file may begin as both."""
    if is_dicom(path):
        from tracker.media.dicom import dicom_stack  # pydicom is slow to import

        return [dicom_stack(path)[0]]
    return file_stacks(path) if is_tiff(path) else []
