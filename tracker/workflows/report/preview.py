"""Single frames of an effect, as `render` would write them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Protocol

import numpy as np

from tracker.errors import TrackerError
from tracker.media.pixels import to_rgb
from tracker.media.video import Video
from tracker.render.effects import Effect
from tracker.render.painters import Painter
from tracker.render.tracks import Span
from tracker.render.tweening import every_frame
from tracker.results import FrameResults, Header


class Results(Protocol):
    """A result file, or one that is being edited."""

    @property
    def header(self) -> Header: ...
    @property
    def frames(self) -> np.ndarray: ...
    def __iter__(self) -> Iterator[FrameResults]: ...
    def __getitem__(self, frame: int) -> FrameResults: ...


class EffectPreview:
    """Hiding and cropping read every result once, so keep it until they or the effect change."""

    def __init__(
        self, results: Results, video: Video, effect: Effect, objects: Iterable[int] | None = None
    ) -> None:
        self._results, self._video = results, video
        header = results.header
        self._ids = {subject.id for subject in header.objects} if objects is None else set(objects)
        header = replace(header, objects=tuple(s for s in header.objects if s.id in self._ids))
        self._frames = range(results.frames[0], results.frames[-1] + 1)
        self._painter = Painter(effect, results, header, self._frames, video.playback_rate)

    def picture(self, frame: int) -> np.ndarray:
        """RGB; RGBA for a transparent cut-out, and grey for a matte."""
        if frame not in self._frames:
            raise TrackerError(
                f"frame {frame} was not tracked; give {self._frames[0]} to {self._frames[-1]}"
            )
        row = int(np.searchsorted(self._results.frames, frame))
        around = (
            self._results[i] for i in self._results.frames[max(row - 1, 0) : row + 1].tolist()
        )
        step = self._results.header.options.step or len(self._frames)
        results = next(every_frame(around, range(frame, frame + 1), step))
        chosen = [result for result in results if result.object in self._ids]
        return to_rgb(self._painter.step(self._video.frame(frame).picture, frame, chosen)())

    @property
    def doubtful(self) -> dict[int, list[Span]]:
        """By object, the first and last frame of each span that is worth a look."""
        return self._painter.doubtful

    @property
    def notes(self) -> list[str]:
        """The same in words."""
        return list(self._painter.notes())

    def close(self) -> None:
        self._painter.close()
