"""Each object's whereabouts over a whole result, for effects that must look ahead."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tracker.results import FrameResults, Keyframe
from tracker.shapes import Box, Curves
from tracker.tracking.result import State

_ANGLES = np.arange(16) * np.pi / 8
DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
RIGHT, DOWN, LEFT, UP = 0, 4, 8, 12
_OPPOSITE = np.roll(np.arange(len(_ANGLES)), LEFT)


@dataclass(frozen=True, slots=True, eq=False)
class Course:
    """One object, with a row for each processed frame in which it is not known to be absent.

    A shape is kept as its reach in each of `DIRECTIONS` (its support function). The hull of two
    shapes is then their larger reach, and a margin is a sum.
    """

    frames: np.ndarray
    reach: np.ndarray
    """(rows, 16), of the outline or else the predicted box; NaN where the object is lost."""
    confidence: np.ndarray
    tracked: np.ndarray
    """Where the state is `tracked`."""
    present: np.ndarray
    """(spans, 2): first and last frames of the spans between absences, skipped frames included."""
    marks: dict[int, np.ndarray]
    """By the frame of each keyframe, the reach of the box or outline that the user drew."""

    @property
    def placed(self) -> np.ndarray:
        return ~np.isnan(self.reach[:, 0])


def courses_of(frames: Iterable[FrameResults], keyframes: Iterable[Keyframe]) -> dict[int, Course]:
    rows: dict[int, bytearray] = {}
    spans: dict[int, list[list[int]]] = {}
    before: set[int] = set()
    last = None
    for results in frames:
        for result in results:
            reach = _reach(result.curves, result.predicted)
            row = [results.frame, result.confidence, result.state is State.TRACKED, *reach]
            rows.setdefault(result.object, bytearray()).extend(np.array(row, np.float32).data)
            if result.object not in before:
                begins = results.frame if last is None else last + 1
                spans.setdefault(result.object, []).append([begins, results.frame])
        now = {result.object for result in results}
        for object in before | now:
            spans[object][-1][1] = results.frame - (object not in now)
        before, last = now, results.frame
    marks: dict[int, dict[int, np.ndarray]] = {object: {} for object in rows}
    for key in keyframes:
        if key.object in marks and (key.outline or key.box):
            marks[key.object][key.frame] = _reach(key.outline, key.box)
    courses = {}
    for object, packed in rows.items():
        table = np.frombuffer(packed, np.float32).reshape(-1, 3 + len(DIRECTIONS))
        courses[object] = Course(
            table[:, 0].astype(int),
            table[:, 3:],
            table[:, 1],
            table[:, 2] > 0,
            np.array(spans[object]),
            marks[object],
        )
    return courses


def _reach(curves: Curves | None, box: Box | None) -> np.ndarray:
    if curves:
        return (DIRECTIONS @ curves.points.T).max(axis=1)
    x, y, w, h = box or (np.nan,) * 4
    return (DIRECTIONS @ [[x, x + w, x, x + w], [y, y, y + h, y + h]]).max(axis=1)


def centres(reach: np.ndarray) -> np.ndarray:
    """Of the shapes' boxes."""
    return (reach[..., [RIGHT, DOWN]] - reach[..., [LEFT, UP]]) / 2


def widths(reach: np.ndarray) -> np.ndarray:
    """From side to side, along each direction."""
    return reach + reach[..., _OPPOSITE]


def corners(reach: np.ndarray) -> np.ndarray:
    """The polygon whose sides lie at this reach."""
    step = _ANGLES[1]
    along = (np.roll(reach, -1) - reach * np.cos(step)) / np.sin(step)
    return DIRECTIONS * reach[:, None] + DIRECTIONS[:, ::-1] * (-1, 1) * along[:, None]


def spans_of(frames: np.ndarray, flags: np.ndarray) -> list[tuple[int, int]]:
    """The first and last frame of each run of flagged rows."""
    changes = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return list(zip(frames[changes[::2]].tolist(), frames[changes[1::2] - 1].tolist(), strict=True))
