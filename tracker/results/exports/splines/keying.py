"""Choosing the keyframes that an editor's own interpolation needs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import shapely

from tracker.results.exports.labels import Labels
from tracker.results.exports.splines.pieces import Piece, PieceFollower
from tracker.results.records import FrameResults
from tracker.results.rings import as_points
from tracker.shapes import Curves
from tracker.shapes.overlap import region_overlap
from tracker.tracking import Result, State

_LONGEST_SPAN = 250  # frames between keyframes, which bounds the memory
_PEAK = 2.0  # times the allowed error, which is a mean, for the worst frame of a span
_PATIENCE = 6  # longer spans that are tried after one fails, since an outline jitters
_GROWTH = 1.1  # from one span that is tried to the next


class Editor(Protocol):
    """How another program holds a shape, and what it draws between two of them."""

    slits: bool
    """Whether holes must be joined to their pieces."""
    marks_occlusion: bool
    fills_loops: bool
    """Whether it can be trusted with a shape that crosses itself; Blender may leave one empty."""

    def shape(self, piece: Piece) -> np.ndarray: ...

    def between(self, first: np.ndarray, last: np.ndarray) -> Callable[[float], np.ndarray]:
        """From a share of the way to the ring that is drawn there."""


@dataclass(frozen=True, slots=True, eq=False)
class SplineKey:
    object: int
    track: int
    frame: int
    shape: np.ndarray
    hole: bool = False
    occluded: bool = False
    outside: bool = False
    """Whether the piece is gone from here on; the shape is then its last."""


@dataclass(slots=True, eq=False)
class _Candidate:
    """One object in a frame that may become a keyframe."""

    frame: int
    occluded: bool
    keys: dict[int, SplineKey]
    """By the id of each piece's first point."""
    outline: Curves
    floor: float
    """The error that more keyframes would not mend: that of the few points, or of flicker."""


def keys_of(
    frames: Iterator[tuple[FrameResults, list[Result]]], labels: Labels, editor: Editor
) -> Iterator[SplineKey]:
    """Each track's keyframes in order, with the tracks interleaved."""
    keyers = {subject.id: _Keyer(labels, editor) for subject in labels.header.objects}
    last = 0
    for results, seen in frames:
        outlined = {result.object: result for result in seen}
        for object, keyer in keyers.items():
            if object not in outlined or not labels.continues(last, results.frame):
                yield from keyer.end()
            if object in outlined:
                yield from keyer.add(results.frame, outlined[object])
        last = results.frame
    for keyer in keyers.values():
        yield from keyer.end()


class _Keyer:
    """Keys all pieces of one object on the same frames, as a person would. A piece is drawn between
    two keyframes only if both have it, so one that comes and goes at once may be passed over."""

    def __init__(self, labels: Labels, editor: Editor) -> None:
        assert labels.points
        self._labels, self._editor = labels, editor
        self._follower = PieceFollower(labels.points, editor.slits)
        self._run: list[_Candidate] = []  # from the latest keyframe on

    def add(self, frame: int, result: Result) -> Iterator[SplineKey]:
        editor = self._editor
        occluded = editor.marks_occlusion and result.state is State.OCCLUDED
        keys = {
            one.first_id: SplineKey(
                result.object, one.track, frame, editor.shape(one), one.hole, occluded
            )
            for one in self._follower.follow(result)
        }
        rings = [editor.between(key.shape, key.shape)(0) for key in keys.values()]
        self._run.append(
            _Candidate(frame, occluded, keys, result.curves, _error(rings, result.curves))
        )
        if len(self._run) >= 3:  # what a frame does not share with its neighbours is flicker
            middle, flicker = self._run[-2], next(self._errors(self._run[-3:]))
            middle.floor = max(middle.floor, min(flicker, self._labels.max_error))
        if len(self._run) > _LONGEST_SPAN:
            yield from self._advance()

    def end(self) -> Iterator[SplineKey]:
        while self._run:
            yield from self._advance()

    def _advance(self) -> Iterator[SplineKey]:
        """Give the keys of the run's first frame, and move on to the next keyframe."""
        first = self._run[0]
        del self._run[: self._reach()]
        following = self._run[0].keys if self._run else {}
        taken = {key.track for key in following.values() if key.frame == first.frame + 1}
        for id, key in first.keys.items():
            yield key
            if (
                id not in following
                and key.track not in taken
                and key.frame + 1 < self._labels.length
            ):
                yield replace(key, frame=key.frame + 1, occluded=False, outside=True)

    def _reach(self) -> int:
        """How far along the run interpolation can go."""
        run = self._run
        changes = (i for i, one in enumerate(run) if one.occluded != run[0].occluded)
        limit = next(changes, len(run) - 1)
        best, span, failures = 1, 1, 0
        while span < limit and failures <= _PATIENCE:
            span = min(max(span + 1, int(span * _GROWTH)), limit)
            best, failures = (span, 0) if self._spans(run[: span + 1]) else (best, failures + 1)
        return best

    def _spans(self, frames: list[_Candidate]) -> bool:
        allowed, total = self._labels.max_error, 0.0
        for one, error in zip(frames[1:], self._errors(frames), strict=False):
            added = error - one.floor
            total += added
            if added > _PEAK * allowed or total > allowed * (len(frames) - 1):
                return False
        return True

    def _errors(self, frames: list[_Candidate]) -> Iterator[float]:
        """Of each frame between the first and the last, if only those two are keyframes."""
        first, *inner, last = frames
        shared = first.keys.keys() & last.keys.keys()
        pieces = [self._editor.between(first.keys[id].shape, last.keys[id].shape) for id in shared]
        for one in inner:
            share = (one.frame - first.frame) / (last.frame - first.frame)
            rings = [piece(share) for piece in pieces]
            simple = (shapely.linearrings(as_points(ring)).is_simple for ring in rings)
            yield _error(rings, one.outline) if self._editor.fills_loops or all(simple) else np.inf


def _error(rings: list[np.ndarray], outline: Curves) -> float:
    """One less the intersection over union."""
    return 1 - region_overlap(Curves.of(map(as_points, rings)), outline)
