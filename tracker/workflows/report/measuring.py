"""The options for measuring that `export` and `plot` share, and what they lead to."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from tracker.errors import TrackerError
from tracker.media.source import Frames
from tracker.parsing import parse_when
from tracker.results import Header
from tracker.results.measures import Setup
from tracker.results.measures.camera import camera_motion
from tracker.results.measures.motion import WINDOW
from tracker.results.measures.places import parse_places, parse_plane
from tracker.shapes import Curves
from tracker.workflows import OnProgress
from tracker.workflows.report.reopening import Reopened

MOTION = frozenset({"scale", "fps", "plane", "moving_camera", "at", "anchor", "window"})
PLACES = frozenset({"zones", "lines"})


@dataclass(frozen=True, slots=True)
class Measuring:
    """As the user gave them; docs/measure.md describes each."""

    scale: str | None = None
    fps: float | None = None
    plane: str | None = None
    zones: str | Iterable[str] | None = None
    lines: str | Iterable[str] | None = None
    moving_camera: bool = False
    at: int | str | None = None
    anchor: str | None = None
    window: int | None = None

    @property
    def given(self) -> set[str]:
        values = {name: getattr(self, name) for name in MOTION | PLACES}
        return {
            name for name, value in values.items() if value or (value == 0 and value is not False)
        }


class Survey:
    """One result with its options for measuring, which are checked here before any work."""

    def __init__(self, source: Reopened, options: Measuring) -> None:
        self.source = source
        self.header: Header = source.header(options.scale, options.fps)
        size = self.header.source.size
        self.places = parse_places(options.zones or (), options.lines or (), size)
        plane = None if options.plane is None else parse_plane(options.plane, size)
        # Only what touches the ground lies in its plane; from above, the middle is over that.
        anchor = "foot" if plane and not plane.overhead else "centre"
        anchor = (options.anchor or anchor).lower().replace("center", "centre")
        window = WINDOW if options.window is None else options.window
        self._still = Setup(plane, None, anchor, window)
        if anchor == "foot" and not options.anchor:
            source.notes.append(
                "The ground is seen at a slant, so each object is placed by its foot;"
                " for flat things, give --anchor centre."
            )
        self.moving_camera = options.moving_camera
        self.video = source.video() if options.moving_camera or options.at is not None else None
        self.reference = source.first
        """The frame on which zones and the plane are drawn."""
        if self.video and options.at is not None:
            self.reference = self.video.index_at(parse_when(options.at, "--at"))

    def setup(self, progress: OnProgress | None = None) -> Setup:
        """With a moving camera, this reads the video."""
        if not (self.moving_camera and self.video):
            return self._still
        source, video, reference = self.source, self.video, self.reference
        first, last = min(source.first, reference), max(source.last, reference)
        camera: dict[int, np.ndarray] = {}
        for frames in (video.frames(reference, last + 1), video.backwards(reference, first - 1)):
            with closing(frames):
                shown = self._with_objects(frames, len(camera), last + 1 - first, progress)
                camera |= camera_motion(shown, perspective=self._still.plane is not None)
        if len(camera) == 1 and first < last:
            raise TrackerError(
                f"the camera's motion cannot be measured from frame {reference}: its background"
                " has too little detail; choose another with --at, or leave out --moving-camera"
            )
        if missing := [frame for frame in source.file.frames.tolist() if frame not in camera]:
            source.notes.append(
                f"Frames in which the camera's motion could not be measured ({len(missing):,}, the"
                f" first being {missing[0]}) have no position. To measure past a cut, use --at."
            )
        return replace(self._still, camera=camera)

    def _with_objects(
        self, frames: Frames, done: int, total: int, progress: OnProgress | None
    ) -> Iterator[tuple[int, np.ndarray, list[Curves]]]:
        """Every object is left out of the background, be it chosen or not."""
        objects: list[Curves] = []
        for count, frame in enumerate(frames, done + 1):
            if (results := self.source.file.get(frame.index)) is not None:
                objects = [result.curves for result in results]
            yield frame.index, frame.rgb(), objects
            if progress:
                progress(min(count, total), total)


def refuse_others(given: set[str], chosen: str, takers: dict[str, frozenset[str]]) -> None:
    """Refuse an option that the chosen format or plot would pass over."""
    for name in sorted(given - takers[chosen]):
        option = "--" + (name.removesuffix("s") if name in PLACES else name.replace("_", "-"))
        others = ", ".join(other for other, options in takers.items() if name in options)
        raise TrackerError(f"{option} is for {others}, not {chosen}; leave it out")
