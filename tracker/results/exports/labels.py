"""The part of a result that is exported, and what all formats agree on about it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tracker.media.source import Video
from tracker.results.measures import Setup
from tracker.results.records import FrameResults, Header, Subject
from tracker.shapes import Size
from tracker.tracking import Result

DEFAULT_CLASS = "object"
_LIVE_STEP = 5  # frames: a live run that skips more has stalled

SaveImage = Callable[[int, Path], None]
"""Saves a frame of the video under a name. Frames are asked for in order."""


@dataclass(slots=True, eq=False)
class Labels:
    header: Header
    """Its objects are the chosen ones."""
    frames: Iterator[FrameResults]
    """In order, and to be read once."""
    length: int
    """How many frames the video is known to have."""
    tolerance: float = 0
    """How far, in pixels, a simplified polygon may stray."""
    points: int | None = None
    """On each piece of an editable outline; None for all of them, in every frame."""
    max_error: float = 0
    """The share of an object's area that interpolation between keyframes may add to its error."""
    lost_as_absent: bool = False
    setup: Setup = field(default_factory=Setup)
    video: Video | None = None
    """Given where it can be found."""
    save_image: SaveImage | None = None
    """Given where the output is a dataset with its pictures."""
    unknown: int = 0
    """How many frames so far had an object with no outline."""

    @property
    def size(self) -> Size:
        return self.header.source.size

    @property
    def classes(self) -> list[str]:
        return list(dict.fromkeys(map(class_of, self.header.objects)))

    def continues(self, before: int, frame: int) -> bool:
        """Whether an editor may interpolate from one processed frame to the next: over those that
        `--step` or a live run skipped, but not over a span that was left out."""
        return frame - before <= (self.header.options.step or _LIVE_STEP)

    def outlined(self) -> Iterator[tuple[FrameResults, list[Result], bool]]:
        """Each frame, the objects in it with an outline, and whether the rest is known to be
        background, which it is not while an object is lost or only predicted."""
        for results in self.frames:
            seen = [result for result in results if len(result.curves)]
            known = self.lost_as_absent or len(seen) == len(results)
            self.unknown += not known
            yield results, seen, known

    def whole(self) -> Iterator[tuple[int, list[Result]]]:
        """The frames that are fully labelled. In others, a missing object is a negative."""
        return ((results.frame, seen) for results, seen, known in self.outlined() if known)


def class_of(subject: Subject | Result) -> str:
    return subject.label or DEFAULT_CLASS


def stem_of(frame: int) -> str:
    """As CVAT names a video's frames."""
    return f"frame_{frame:06d}"
