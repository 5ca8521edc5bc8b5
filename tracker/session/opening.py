"""From a name in the page to the session that fits it."""

import json
import os
import re
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from tracker.errors import TrackerError
from tracker.media.selection import Selection
from tracker.media.video import Video, open_video
from tracker.results import Source, codec, open_result
from tracker.session.base import Session
from tracker.session.editing import edit_result, edit_video
from tracker.session.folder import Folder, kind_of, work_beside
from tracker.session.saving import edited_names, free_name
from tracker.session.video import VideoSession

# Any other scheme, such as `file`, could read outside the folder.
_LIVE = re.compile(r"[0-9]{1,4}|/dev/video[0-9]+|(rtsps?|rtmps?|https?|udp|tcp|srt)://.+", re.I)


def open_path(name: str, folder: Folder, quality: str | None, selection: Selection) -> Session:
    path = folder.resolve_all(name)
    kind = kind_of(path)
    if kind == "result":
        return _open_result(path, folder, quality)
    video = None if kind == "picture" else open_video(path, selection)
    if video is None or (kind != "folder" and not video.has(1) and _is_picture(path)):
        from tracker.session.pictures import PictureSession

        return PictureSession(path, folder, quality)
    return _open_video(video, folder, quality)


def open_stream(source: str, folder: Folder, quality: str | None) -> Session:
    from tracker.session.live import LiveSession
    from tracker.workflows.track.live import track_live

    if not _LIVE.fullmatch(source := source.strip()):
        raise TrackerError("that is no stream; begin it with rtsp:// or http://, or give a number")
    return LiveSession(track_live(source, quality=quality), folder, quality)


def open_camera(first: np.ndarray, folder: Folder, quality: str | None) -> Session:
    """For the browser's own camera, whose pictures the page sends."""
    from tracker.media.devices import PushedFrames
    from tracker.session.live import LiveSession
    from tracker.workflows.track.live import track_live

    camera = PushedFrames("This camera", first)
    return LiveSession(track_live(camera, quality=quality), folder, quality, camera, mirror=True)


def later_edit(result: Path) -> Path | None:
    """The newest file in which an earlier session saved its changes to this result."""
    edits = [*takewhile(Path.exists, edited_names(result))]
    return edits[-1] if edits and edits[-1].name != result.name else None


def _is_picture(path: Path) -> bool:
    from tracker.media.images import IMAGE_SUFFIXES

    return path.suffix.lower() in IMAGE_SUFFIXES


def _open_video(
    video: Video, folder: Folder, quality: str | None, work: Path | None = None
) -> VideoSession:
    editing = edit_video(video, work or _work_file(video, folder))
    editing.notes = list(video.notes)
    return VideoSession(editing, folder, quality, owned=True)


def _work_file(video: Video, folder: Folder) -> Path:
    """The file with the work on this very video, or else a free name for it."""
    wish, source = work_beside(video.path), Source.of(video)
    if video.path == folder.root or not os.access(wish.parent, os.W_OK):
        wish = folder.root / wish.name
    for number in count(1):
        path = wish.with_name(f"{wish.stem}{f'-{number}' * (number > 1)}.jsonl")
        if not os.path.lexists(path) or _is_work_on(path, source):
            return path
    raise AssertionError


def _is_work_on(path: Path, source: Source) -> bool:
    """It reads only the header, since an hour's result takes a second to open."""
    try:
        with path.open("rb") as stream:
            other = codec.load_header(json.loads(stream.readline())).source
    except (OSError, ValueError, LookupError, TypeError, TrackerError):
        return False
    same = (other.fingerprint, other.selection) == (source.fingerprint, source.selection)
    return same and not path.is_symlink()


def _open_result(path: Path, folder: Folder, quality: str | None) -> VideoSession:
    file = open_result(path)
    folder.allow_through(path, file.video())
    video = folder.resolve_all(file.video())
    if re.search(r"\.studio(-\d+)?$", path.stem):  # the studio's own work goes on in place
        return _open_video(open_video(video, file.header.source.selection), folder, quality, path)
    output = None if os.access(path.parent, os.W_OK) else free_name(folder.root / path.name)
    session = VideoSession(edit_result(file, output), folder, quality, owned=True)
    if (newer := later_edit(path)) and folder.holds(newer):
        session.newer = folder.name_of(newer)
    return session
