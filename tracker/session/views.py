"""Outlines and timelines as JSON, no more detailed than a screen can show."""

import cv2
import numpy as np

from tracker.session.base import Json
from tracker.session.marks import Mark
from tracker.session.versions import ResultVersion
from tracker.shapes import Curves
from tracker.tracking import Result

_TOLERANCE = 0.1  # pixels by which a ring may be simplified
_LEVELS = np.frombuffer(b"0123456789- ", "S1")
_ABSENT, _UNTRACKED = 10, 11


def rings_view(curves: Curves) -> list[list[list[float]]]:
    simplified = (
        cv2.approxPolyDP(piece.astype(np.float32), _TOLERANCE, closed)
        for piece, closed in zip(curves.pieces, curves.closed.tolist(), strict=True)
    )
    return [piece.reshape(-1, 2).astype(float).round(2).tolist() for piece in simplified]


def result_view(result: Result) -> Json:
    return {
        "object": result.object,
        "rings": rings_view(result.curves),
        "state": result.state.value,
        "confidence": round(float(result.confidence), 2),
        "predicted": result.predicted and [float(value) for value in result.predicted],
    }


def mark_view(object: int, mark: Mark) -> Json:
    chosen = [place for place, other in enumerate(mark.alternatives) if other is mark.outline]
    return {
        "object": object,
        "rings": rings_view(mark.outline),
        "marked": True,
        "on": mark.on,
        "off": mark.off,
        "alternatives": [rings_view(other) for other in mark.alternatives],
        "chosen": chosen[0] if chosen else 0,
    }


def timeline_view(version: ResultVersion, first: int, last: int, bins: int) -> Json:
    """For each object, a letter for each of at most `bins` equal parts of a span.

    A digit is the lowest confidence in tenths, so that one bad frame shows in an hour's worth.
    """
    length = max(last - first + 1, 1)
    bins, frames = min(max(bins, 1), length), version.frames
    edges = frames.searchsorted(first + np.ceil(np.arange(bins + 1) * length / bins))
    filled = edges[:-1] < edges[1:]
    keyframes: dict[int, dict[int, int]] = {subject.id: {} for subject in version.subjects}
    for keyframe in version.keyframes:
        if first <= keyframe.frame <= last and not keyframe.absent:
            keyframes[keyframe.object][(keyframe.frame - first) * bins // length] = keyframe.frame
    rows = {}
    for id, keyed in keyframes.items():
        levels, confidence = np.full(bins, _UNTRACKED), version.confidence(id)
        if filled.any() and (keyed or not np.isnan(confidence).all()):
            lowest = np.fmin.reduceat(confidence[: edges[-1]], edges[:-1][filled])
            levels[filled] = np.nan_to_num(np.minimum(10 * lowest, 9), nan=_ABSENT)
        rows[id] = {"levels": _LEVELS[levels].tobytes().decode(), "keyframes": [*keyed.values()]}
    return {"span": (first, last), "rows": rows}
