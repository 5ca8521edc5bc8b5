"""Everything that a user can ask of `track_video` and `track_live`, as it was given."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from tracker.formats.starts import with_shapes
from tracker.guide import settle_quality
from tracker.media.outputs import PathLike
from tracker.media.video import Selection, Video
from tracker.parsing import parse_scale
from tracker.render.style import Style
from tracker.results import Keyframe, Options
from tracker.shapes import Size
from tracker.tracking import CUES, Start
from tracker.workflows import OnProgress
from tracker.workflows.track.sinks import Outputs

When = int | str
"""A frame, or text such as `"120"`, `"4.5s"` or `"1:04.5"`."""

Choose = Callable[[Video, int, int | None, int | None, int | None], tuple[list[Start], int]]
"""Asks for starts where none was given: from the video, the frames `first`, `last` and `at`, and
the number of objects that are named, to the starts and their frame."""


class TimedStart(NamedTuple):
    """A start with an `at`, `first` and `last` of its own, as a row of a jobs file has."""

    start: Start
    at: When | None = None
    first: When | None = None
    last: When | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """The keywords that both take. Each is the command's option of that name."""

    mask: ArrayLike | PathLike | None = None
    box: ArrayLike | None = None
    outline: ArrayLike | None = None
    """`--polygon`."""
    point: ArrayLike | None = None
    exclude: ArrayLike | None = None
    """Clicks off the object."""
    template: Any = None
    names: Sequence[str] = ()
    labels: Sequence[str] = ()

    position: int | str | None = None
    slice: int | str | None = None
    channels: int | str | Sequence[int | str] | None = None

    quality: str | None = None
    """By default `balanced`, or `fast` where the guide cannot be had."""
    stiffness: float | None = None
    cues: str | Sequence[str] = CUES
    scale: str | None = None
    """By default the pixel size that the file declares."""

    output: PathLike | None = None
    result: PathLike | None = None
    csv: PathLike | None = None
    masks: PathLike | None = None
    style: Style | None = None
    crf: float | None = None
    show_potential: bool = False
    overwrite: bool = False
    notify: Callable[[str], None] | None = None
    """Hears at once, on any thread, of a download, a fall back to `fast` or a dropped stream."""

    @property
    def selection(self) -> Selection:
        return Selection(self.position, self.slice, self.channels)

    def with_shapes(self, starts: Start | Iterable[Start]) -> list[Start]:
        """The starts, and one for each shape that is given by keyword."""
        shapes = {kind: getattr(self, kind) for kind in ("mask", "box", "outline", "point")}
        return with_shapes(starts, self.exclude, **shapes, template=self.template)

    def options(self, video: Video | None, **frames: Any) -> Options:
        """What the result records and the engine takes; the quality has yet to be settled."""
        declared = video.scale if video else None
        scale = declared if self.scale is None else parse_scale(self.scale)
        cues: Any = self.cues
        return Options(self.stiffness, cues, self.quality or "fast", scale=scale, **frames)

    def settled_quality(self, notes: list[str]) -> dict[str, Any]:
        """The fields of `Options` that say what runs. Without `notify`, lines go to `notes`."""
        quality = settle_quality(self.quality, self.notify or notes.append)
        return {"quality": quality, "fallback": self.quality is None and quality == "fast"}

    def outputs(self) -> Outputs:
        paths = (self.output, self.csv, self.masks, self.result)
        video, csv, masks, result = (None if path is None else Path(path) for path in paths)
        style = self.style or Style()
        return Outputs(video, csv, masks, result, style, self.crf, self.show_potential)


@dataclass(frozen=True, slots=True, kw_only=True)
class VideoRequest(Request):
    """The keywords of `track_video`."""

    keyframes: PathLike | Iterable[Keyframe] | None = None
    at: When | None = None
    first: When | None = None
    """`--from`."""
    last: When | None = None
    """`--to`."""
    step: int = 1
    smooth: float = 0
    fps: float | None = None
    resume: bool = False
    progress: OnProgress | None = None
    choose: Choose | None = None

    timed_starts: Sequence[TimedStart] = ()
    """For a batch: starts that differ in their frames. They set `first` and `last`."""
    without_guide: bool = False
    """For a batch: the guide is already known to be unavailable, and the user has been told."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LiveRequest(Request):
    """The keywords of `track_live`."""

    size: str | Size | None = None
    rate: float | None = None
    ca_file: PathLike | None = None
    save_template: PathLike | None = None
    effect: str | None = None
    strength: float | None = None
    grow: float | None = None
    feather: float | None = None
    background: Any = None
