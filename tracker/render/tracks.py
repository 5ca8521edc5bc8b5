"""Each object's box and state over a whole result, for effects that look back and ahead."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tracker.results import FrameResults, Header, Keyframe, Subject
from tracker.shapes import Box
from tracker.tracking.result import Result, State

Span = tuple[int, int]
"""The first and the last frame."""

ROW = np.dtype(
    [
        ("frame", np.int64),
        ("sides", np.float32, 4),  # left, top, right, bottom; NaN where the object is lost
        ("drawn", np.float32, 4),  # on a keyframe, the same of what the user marked
        ("confidence", np.float32),
        ("tracked", bool),
        ("outlined", bool),
        ("refound", bool),
        ("marked", bool),  # the user has said that this is the object
    ]
)
"""One object in one frame that the tracker examined."""


@dataclass(frozen=True, slots=True, eq=False)
class Track:
    rows: np.ndarray
    """A `ROW` for each examined frame from which the object is not absent."""
    absences: np.ndarray
    """(spans, 2): first and last frames, perhaps infinite, in which it is known to be absent."""

    def present(self, frames: range) -> np.ndarray:
        """For each of `frames`, whether the object may be in the picture."""
        present = np.ones(len(frames), bool)
        spans = np.clip(self.absences + (0, 1) - frames.start, 0, len(frames)).astype(int)
        for first, stop in spans[spans[:, 0] < spans[:, 1]]:
            present[first:stop] = False
        examined = self.rows["frame"]
        inside = slice(*np.searchsorted(examined, (frames.start, frames.stop)))
        present[examined[inside] - frames.start] = True
        return present


def row_of(frame: int, result: Result, marked: bool = False) -> np.ndarray:
    """An array of one `ROW`."""
    flags = result.state is State.TRACKED, len(result.curves) > 0, result.refound, marked
    return np.array([(frame, sides_of(result.box), sides_of(None), result.confidence, *flags)], ROW)


def sides_of(box: Box | None) -> tuple[float, float, float, float]:
    x, y, w, h = box or (math.nan,) * 4
    return x, y, x + w, y + h


def tracks_of(frames: Iterable[FrameResults], header: Header) -> dict[int, Track]:
    """By object, for each of the header's."""
    subjects = {subject.id: subject for subject in header.objects}
    packed = {object: bytearray() for object in subjects}
    examined = []
    for results in frames:
        examined.append(results.frame)
        for result in results:
            if subject := subjects.get(result.object):
                approved = subject.is_approved(results.frame)
                packed[subject.id] += row_of(results.frame, result, approved).tobytes()
    tables = {object: np.frombuffer(rows, ROW) for object, rows in packed.items()}
    earliest = min((rows["frame"][0] for rows in tables.values() if len(rows)), default=-1)
    tracks = {}
    for object, rows in tables.items():
        keyframes = [key for key in header.keyframes if key.object == object]
        missing = ~np.isin(examined, rows["frame"])
        begin = subjects[object].begin or 0
        if header.options.step is None and earliest in rows["frame"][:1]:
            # A live run has no object until someone marks one, which may have been in view before.
            missing[: examined.index(earliest)], begin = False, 0
        gaps = spans_of(np.array(examined), missing)
        _mark(rows, keyframes, gaps)
        stated = _stated_absences(begin, subjects[object], keyframes)
        tracks[object] = Track(rows, np.array([*gaps, *stated], float))
    return tracks


def _mark(rows: np.ndarray, keyframes: list[Keyframe], gaps: list[Span]) -> None:
    frames = rows["frame"]
    for key in keyframes:
        row = np.searchsorted(frames, key.frame)
        if not key.absent and row < len(rows) and frames[row] == key.frame:
            rows["marked"][row] = True
            box = key.outline.box if key.outline else key.box
            rows["drawn"][row] = sides_of(box) if box else rows["sides"][row]
    # An object that was searched for, or marked live, has no keyframe where it is first seen.
    for stay in np.split(rows, np.searchsorted(frames, [first for first, _ in gaps])):
        if stay["outlined"].any() and not (stay["marked"] & stay["outlined"]).any():
            stay["marked"][stay["outlined"].argmax()] = True


def _stated_absences(
    begin: int, subject: Subject, keyframes: list[Keyframe]
) -> Iterator[tuple[float, float]]:
    """What the user said, which also holds in frames that were not examined."""
    yield -math.inf, begin - 1
    if subject.end is not None:
        yield subject.end + 1, math.inf
    for key in keyframes:
        if key.absent:
            later = (other.frame - 1 for other in keyframes if other.frame > key.frame)
            yield key.frame, min(later, default=math.inf) if key.until is None else key.until


def spans_of(frames: np.ndarray, flags: np.ndarray) -> list[Span]:
    """The first and last frame of each run of flagged rows."""
    changes = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return list(zip(frames[changes[::2]].tolist(), frames[changes[1::2] - 1].tolist(), strict=True))
