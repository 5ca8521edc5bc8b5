"""Which of a track's outlines are known to be on the object that the user marked.

A tracker that has lost its object may settle on a lookalike, and be sure of it. So a track is cut
into runs of unbroken following, and a run counts only if it holds a mark of the user's, or if it
carries on from a run that counts.
"""

import numpy as np

HOPELESS = 0.15
"""Below this confidence an outline says nothing of where the object is."""

_JUMP = 1.0  # sizes by which one step must exceed twice those on either side, to break a run
_LONGEST_GAP = 2.0  # seconds, after which anything might have taken the object's place
_SETTLING = 0.2  # seconds at each end of a run, in which the object may be partly hidden
_PACE = 0.5  # seconds over which the velocity before a gap is measured
_HASTE = 1.5  # the object may stop in a gap, or go on at up to this many times that velocity
_ASTRAY = 0.5  # of its width or height; a neighbour that it does not overlap is twice as far
_RESIZED = 1.6  # the most by which its size may differ across a gap


def seen_in(rows: np.ndarray) -> np.ndarray:
    """For each row, whether it has an outline that is worth anything."""
    return rows["outlined"] & ((rows["confidence"] >= HOPELESS) | rows["marked"])


def centres(sides: np.ndarray) -> np.ndarray:
    return (sides[..., :2] + sides[..., 2:]) / 2


def extents(sides: np.ndarray) -> np.ndarray:
    """Widths and heights, of at least a pixel."""
    return np.maximum(sides[..., 2:] - sides[..., :2], 1)


def sizes(extent: np.ndarray) -> np.ndarray:
    """The side of a square of the same area."""
    return np.sqrt(extent[..., 0] * extent[..., 1])


def unbroken(rows: np.ndarray) -> np.ndarray:
    """For each row but the last, whether the tracker simply followed the object to the next."""
    seen = seen_in(rows)
    steps = np.nan_to_num(np.hypot(*np.diff(centres(rows["sides"]), axis=0).T))
    around = np.maximum(np.append(steps, 0)[1:], np.append(0, steps)[:-1])
    jumped = steps > 2 * around + _JUMP * sizes(extents(rows["sides"][1:]))
    # Frames before a keyframe are tracked backwards, so a re-find may face either way.
    followed = seen & ~rows["refound"]
    return followed[:-1] & followed[1:] & ~jumped


def proved(rows: np.ndarray, rate: float, known: np.ndarray) -> np.ndarray:
    """For each row, whether its outline is on the object, given the rows `known` to be."""
    seen = seen_in(rows)
    firsts = np.flatnonzero(np.append(True, ~unbroken(rows)) & seen)
    stops = np.flatnonzero(np.append(~unbroken(rows), True) & seen) + 1
    runs = [slice(first, stop) for first, stop in zip(firsts, stops, strict=True)]
    result = np.zeros(len(rows), bool)
    for way in (1, -1):
        last = None
        for run in runs[::way]:
            now = rows[run][::way]
            proof = known[run].any() or (last is not None and _carries_on(last, now, rate))
            result[run] |= proof
            # A glimpse tells neither size nor velocity. A longer run without proof may be on a
            # lookalike, which could then walk into the place where the object is expected.
            if known[run].any() or _lasts(now) > _SETTLING * rate:
                last = now if proof else None
    return result


def _lasts(run: np.ndarray) -> int:
    return abs(int(run["frame"][-1] - run["frame"][0]))


def _carries_on(before: np.ndarray, after: np.ndarray, rate: float) -> bool:
    """Whether a run begins soon after another, where and as large as that one's object would be."""
    if abs(after["frame"][0] - before["frame"][-1]) > _LONGEST_GAP * rate:
        return False
    leaving, arriving = before[::-1], after
    return any(
        _fits(_into(leaving, wait + _PACE * rate), _into(leaving, wait), _into(arriving, wait))
        for wait in (0, _SETTLING * rate)
    )


def _into(run: np.ndarray, frames: float) -> np.void:
    """The row so many frames into a run, or its last."""
    near = np.abs(run["frame"][: int(frames) + 1] - run["frame"][0]) <= frames
    return run[np.count_nonzero(near) - 1]


def _fits(earlier: np.void, last: np.void, found: np.void) -> bool:
    was, now = extents(last["sides"]), extents(found["sides"])
    if not 1 / _RESIZED < sizes(now) / sizes(was) < _RESIZED:
        return False
    extent = np.minimum(was, now)
    start, end, arrival = (centres(row["sides"]) / extent for row in (earlier, last, found))
    time = abs(found["frame"] - last["frame"]) / max(abs(last["frame"] - earlier["frame"]), 1)
    way, moved = _HASTE * time * (end - start), arrival - end
    along = np.clip(moved @ way / (way @ way + 1e-9), 0, 1)
    return bool(np.abs(moved - along * way).max() < _ASTRAY)
