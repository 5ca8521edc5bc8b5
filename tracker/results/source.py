"""Which video a result belongs to."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from tracker.media.folder import list_recording
from tracker.media.selection import Selection
from tracker.media.source import Video
from tracker.shapes import Size

_SAMPLE = 1 << 16  # bytes read at each place, so that a fingerprint is instant for any video
_PLACES = 8


@dataclass(frozen=True, slots=True)
class Source:
    path: str
    """An absolute path; for a live source, its camera or its address without any password."""
    size: Size
    rate: float | None = None
    """Frames a second on average; None where the source has no timing."""
    fingerprint: str = ""
    """Empty for a live source, which cannot be read again."""
    selection: Selection = field(default_factory=Selection)
    """The position, slice and channels of a microscope's recording."""

    @classmethod
    def of(cls, video: Video) -> "Source":
        path = str(video.path.resolve())
        return cls(path, video.size, video.rate, fingerprint(video.path), video.selection)


def fingerprint(path: Path) -> str:
    """Tells a video file, or a folder of images, from another or from an edited copy."""
    files = list_recording(path) if path.is_dir() else [path]
    digest = hashlib.sha256(str([file.stat().st_size for file in files]).encode())
    for file in files[:: -(-len(files) // _PLACES) or 1]:
        with file.open("rb") as stream:
            last = max(file.stat().st_size - _SAMPLE, 0)
            for place in range(_PLACES):
                stream.seek(last * place // (_PLACES - 1))
                digest.update(stream.read(_SAMPLE))
    return digest.hexdigest()[:32]
