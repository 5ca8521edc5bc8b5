"""Applying an effect to the frames of a result, and saying which of them are worth a look."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from tracker.errors import TrackerError
from tracker.picture import Picture
from tracker.render.backdrops import Backdrop
from tracker.render.covers import Cover
from tracker.render.crop import SteadyCrop
from tracker.render.cutouts import blur_background, composite, cut_out, matte
from tracker.render.effects import Effect
from tracker.render.hiding import hide
from tracker.render.tracks import Span, Track, spans_of, tracks_of
from tracker.results import FrameResults, Header
from tracker.shapes import Size
from tracker.tracking.result import Result

Draw = Callable[[], Picture]
"""Makes one output picture, on any thread."""


class OutlinePainter:
    """For the effects that need only a frame's own outlines."""

    def __init__(self, effect: Effect, size: Size) -> None:
        self._effect = effect
        source = effect.backdrop()
        self._backdrop = None if source is None else Backdrop(source, size)

    def step(self, picture: Picture, results: Sequence[Result], seconds: float) -> Draw:
        """`seconds` is the time since the output began."""
        if self._backdrop:
            behind = self._backdrop.at(seconds, picture)
            return partial(composite, picture, results, self._effect, behind)
        apply = {"cutout": cut_out, "matte": matte, "blur-background": blur_background}
        return partial(apply[self._effect.name], picture, results, self._effect)

    def close(self) -> None:
        if self._backdrop:
            self._backdrop.close()


class Painter:
    """For `frames` of a result, in any order. `results` is read once, when it is first needed."""

    def __init__(
        self,
        effect: Effect,
        results: Iterable[FrameResults],
        header: Header,
        frames: range,
        rate: float,
    ) -> None:
        self._effect, self._results, self._header = effect, results, header
        self._frames, self._rate = frames, rate
        size = header.source.size
        self._covers = dict(self._covering()) if effect.hides else {}
        self._crop = None
        if effect.name == "crop":
            self._crop = SteadyCrop(self._tracks.values(), frames, rate, size, effect.size)
        self._outlines = OutlinePainter(effect, size)

    def step(self, picture: Picture, frame: int, results: Sequence[Result]) -> Draw:
        if self._effect.hides:
            patches = [patch for cover in self._covers.values() if (patch := cover.at(frame))]
            return partial(hide, picture, patches, self._effect)
        if self._crop:
            return partial(self._crop.apply, picture, frame)
        return self._outlines.step(picture, results, (frame - self._frames.start) / self._rate)

    def close(self) -> None:
        self._outlines.close()

    @cached_property
    def doubtful(self) -> dict[int, list[Span]]:
        """By object, the spans that the user should look at."""
        if self._effect.hides:
            flags = {id: cover.doubtful(self._frames) for id, cover in self._covers.items()}
        else:
            flags = {
                id: np.isin(self._frames, track.rows["frame"][~track.rows["tracked"]])
                for id, track in self._tracks.items()
            }
        return {id: self._spans(flagged) for id, flagged in flags.items() if flagged.any()}

    def notes(self) -> Iterator[str]:
        """The same in words, with what to do about it."""
        for subject in self._header.objects:
            cover = self._covers.get(subject.id)
            unbounded = self._spans(cover.unbounded(self._frames)) if cover else []
            doubtful = self.doubtful.get(subject.id, [])
            yield from doubt_notes(subject.title, self._effect, doubtful, unbounded)
        if any(cover.unbounded(self._frames).any() for cover in self._covers.values()):
            yield (
                "To hide less, open the result with `tracker edit`: mark an object absent where it "
                "has gone, and mark it again where it is back."
            )

    @cached_property
    def _tracks(self) -> dict[int, Track]:
        return tracks_of(self._results, self._header)

    def _covering(self) -> Iterator[tuple[int, Cover]]:
        for subject in self._header.objects:
            track = self._tracks[subject.id]
            if track.rows["outlined"].any():
                yield subject.id, Cover(track, self._rate, self._header.source.size)
            elif track.present(self._frames).any():
                raise TrackerError(
                    f"{subject.title} was never found, so it cannot be hidden; track it again, "
                    "or leave it out with --objects"
                )

    def _spans(self, flags: np.ndarray) -> list[Span]:
        """A single frame between two flagged ones joins them, so that the list stays readable."""
        joined = flags.copy()
        joined[1:-1] |= flags[:-2] & flags[2:]
        return spans_of(np.array(self._frames), joined)


def doubt_notes(
    title: str, effect: Effect, doubtful: Sequence[Span], unbounded: Sequence[Span]
) -> Iterator[str]:
    if doubtful:
        action = "a wider area is hidden" if effect.hides else "its outline is partial or missing"
        yield f"Check frames {_listed(doubtful)}: {title} is in doubt, so {action}."
    if unbounded:
        yield (
            f"The whole picture is hidden in frames {_listed(unbounded)}: {title} is lost, or what "
            "was found may be something else, so it could be anywhere."
        )


def _listed(spans: Sequence[Span]) -> str:
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)
