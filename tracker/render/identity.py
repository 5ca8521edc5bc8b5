"""Which of a track's outlines are known to be on the object that the user marked.

A tracker that has lost its object may settle on a lookalike, and be sure of it. So a track is cut
into runs of unbroken following, and a run counts only if it holds a mark of the user's, or if it
carries on from a run that counts.
"""

import numpy as np

SURE = 0.25
"""The confidence from which an outline is believed. The tracker states it cautiously, and this is
where its own odds are about even."""

_HOPELESS = 0.04  # below this confidence an outline says nothing of where the object is
_PATIENCE = 2.0  # seconds of full doubt, or longer of less, after which the same is true
_JUMP = 1.0  # sizes by which one step must exceed twice those on either side, to break a run
_CORRECTION = 0.3  # the same beside a mark, which may have moved the outline off a neighbour
_SHED, _KEPT = 1.25, 0.75  # a dropped part's width, over the marked object's and over the rest's
_LONGEST_GAP = 2.0  # seconds, after which anything might have taken the object's place
_GLIMPSE = 0.2  # seconds; a shorter run tells neither the object's size nor its velocity
_BLINK = 0.3  # seconds; across a shorter gap, the two outlines are simply compared
_PACE = 0.5  # seconds over which the velocity before a gap is measured
_HASTE = 1.4  # the object may stop in a gap, or go on at up to this many times that velocity
_ASTRAY = 0.45  # of its width or height; a neighbour beside it is over twice as far
_WHOLE = 0.85  # of its usual size; a smaller outline is partly hidden, or on something else
_SWOLLEN = 1.5  # likewise; a larger one takes in something else


def doubt_of(rows: np.ndarray) -> np.ndarray:
    """For each row, from 0 where the outline is believed to 1 where it is worth nothing."""
    doubt = (SURE - rows["confidence"] * rows["outlined"]) / (SURE - _HOPELESS)
    return np.clip(doubt, 0, 1) * ~(rows["marked"] & rows["outlined"])


def seen_in(rows: np.ndarray, rate: float) -> np.ndarray:
    """For each row, whether it has an outline that is worth anything."""
    doubt = doubt_of(rows)
    spells = np.cumsum(doubt == 0)
    weights = doubt * np.diff(rows["frame"], prepend=rows["frame"][0] - 1) / rate
    return (doubt == 0) | ((doubt < 1) & (np.bincount(spells, weights)[spells] < _PATIENCE))


def centres(sides: np.ndarray) -> np.ndarray:
    return (sides[..., :2] + sides[..., 2:]) / 2


def extents(sides: np.ndarray) -> np.ndarray:
    """Widths and heights, of at least a pixel."""
    return np.maximum(sides[..., 2:] - sides[..., :2], 1)


def sizes(extent: np.ndarray) -> np.ndarray:
    """The side of a square of the same area."""
    return np.sqrt(extent[..., 0] * extent[..., 1])


def unbroken(rows: np.ndarray, rate: float) -> np.ndarray:
    """For each row but the last, whether the tracker simply followed the object to the next."""
    seen = seen_in(rows, rate)
    steps = np.nan_to_num(np.hypot(*np.diff(centres(rows["sides"]), axis=0).T))
    around = np.maximum(np.append(steps, 0)[1:], np.append(0, steps)[:-1])
    marked = rows["marked"]
    leeway = np.where(marked[:-1] != marked[1:], _CORRECTION, _JUMP)
    jumped = steps > 2 * around + leeway * sizes(extents(rows["sides"][1:]))
    # Frames before a keyframe are tracked backwards, so a re-find may face either way.
    followed = seen & (marked | ~rows["refound"])
    return followed[:-1] & followed[1:] & ~jumped & ~_shed(rows)


def _shed(rows: np.ndarray) -> np.ndarray:
    """For each row but the last, whether the outline then drops a part that could be the object.
    One that has merged with a neighbour does so when they part, and may keep the wrong one."""
    shed = np.zeros(max(len(rows) - 1, 0), bool)
    for way in (1, -1):  # away from the marks, as the tracker went
        run = rows[::way]
        drawn = ~np.isnan(run["drawn"][:, 0])
        mark = np.maximum.accumulate(np.where(drawn, np.arange(len(run)), 0))[:-1]
        extent = extents(run["sides"])
        least = np.maximum(_SHED * extents(run["drawn"][mark]), _KEPT * extent[1:])
        dropped = (extent[:-1] - extent[1:] > least).any(axis=1)
        shed |= (dropped & run["outlined"][:-1] & run["outlined"][1:])[::way]
    return shed


def proved(rows: np.ndarray, rate: float, known: np.ndarray) -> np.ndarray:
    """For each row, whether its outline is on the object, given the rows `known` to be."""
    seen, breaks = seen_in(rows, rate), ~unbroken(rows, rate)
    firsts = np.flatnonzero(np.append(True, breaks) & seen)
    stops = np.flatnonzero(np.append(breaks, True) & seen) + 1
    runs = [slice(first, stop) for first, stop in zip(firsts, stops, strict=True)]
    result, shed = np.zeros(len(rows), bool), np.pad(_shed(rows), 1)
    for way in (1, -1):
        last = None
        for run in runs[::way]:
            now = rows[run][::way]
            if shed[run.start if way == 1 else run.stop]:  # both parts are in the expected place
                last = None
            proof = known[run].any() or (last is not None and _carries_on(last, now, rate))
            result[run] |= proof
            # A run without proof may be on a lookalike, which could then walk into the place
            # where the object is expected. So nothing after it is proved by place.
            if known[run].any() or _lasts(now) > _GLIMPSE * rate:
                last = now if proof else None
    return result


def _lasts(run: np.ndarray) -> int:
    return abs(int(run["frame"][-1] - run["frame"][0]))


def _carries_on(before: np.ndarray, after: np.ndarray, rate: float) -> bool:
    """Whether a run begins soon after another, where and as large as that one's object would be.

    An occluder shifts an outline's centre, so the two are compared where each was sure and whole.
    """
    if abs(after["frame"][0] - before["frame"][-1]) > _LONGEST_GAP * rate:
        return False
    leaving, arriving = (_opening(run, _LONGEST_GAP * rate) for run in (before[::-1], after))
    if _resumes(leaving, arriving[0], rate):
        return True
    usual = np.median(extents(leaving["sides"]), axis=0)
    whole = [
        (sizes(extents(run["sides"])) >= _WHOLE * sizes(usual)) & (doubt_of(run) == 0)
        for run in (leaving, arriving)
    ]
    if not (whole[0].any() and whole[1].any()):
        return False
    approach, found = (
        _opening(leaving[whole[0].argmax() :], _PACE * rate),
        arriving[whole[1].argmax()],
    )
    if sizes(extents(found["sides"])) > _SWOLLEN * sizes(usual):
        return False
    last = approach[0]
    # The side that meets an occluder stops, so the faster side has the object's velocity.
    near, far = (last["sides"] - approach[-1]["sides"]).reshape(2, 2) / max(_lasts(approach), 1)
    velocity = np.where(np.abs(near) > np.abs(far), near, far)
    way = _HASTE * abs(found["frame"] - last["frame"]) * velocity / usual
    moved = (centres(found["sides"]) - centres(last["sides"])) / usual
    along = np.clip(moved @ way / (way @ way + 1e-9), 0, 1)
    return bool(np.abs(moved - along * way).max() < _ASTRAY)


def _resumes(leaving: np.ndarray, found: np.void, rate: float) -> bool:
    """Whether an outline is the last one of a moment ago, give or take the camera's shake."""
    gap = abs(found["frame"] - leaving["frame"][0])
    if gap > _BLINK * rate or len(leaving) < 2:
        return False
    was, now = extents(leaving["sides"][0]), extents(found["sides"])
    steps = np.diff(centres(leaving["sides"]), axis=0) / np.diff(leaving["frame"])[:, None]
    extent = np.minimum(was, now)
    shake = np.minimum(gap * np.quantile(np.abs(steps), 0.9, axis=0), _ASTRAY * extent)
    moved = np.abs(centres(found["sides"]) - centres(leaving["sides"][0]))
    alike = 1 / _SWOLLEN < sizes(now) / sizes(was) < _SWOLLEN
    return bool(alike and (moved < _ASTRAY * extent + shake).all())


def _opening(run: np.ndarray, frames: float) -> np.ndarray:
    """The rows within so many frames of a run's first."""
    run = run[: int(frames) + 1]
    return run[np.abs(run["frame"] - run["frame"][0]) <= frames]
