"""Finding a lost object again, a little of the search on each frame."""

import math
from typing import NamedTuple

from tracker.shapes import Curves, Pose
from tracker.tracking.anchor import Guess
from tracker.tracking.candidates import Keepsake
from tracker.tracking.follower import Follower, Sighting
from tracker.tracking.frame import Frame
from tracker.tracking.outline import Outline
from tracker.tracking.signs import Signs, resemblance
from tracker.tracking.window import Window

# Logistic weights on `traits`, for a trial being the object; see `scripts/calibrate.py`.
MATCH = (-11.7, 5.1, -1.4, 9.4, 6.6, 2.6, -2.3, 2.8)
_SIZES = (1, 1, 0.75, 1.33, 1, 1, 0.55, 1.8)  # tried in turn
_SHAPE_EVERY = 4  # frames; the localiser costs more than the other sources together


class Glimpse(NamedTuple):
    """The last frame in which the object was seen well."""

    window: Window
    curves: Curves
    anchor: Pose


class Trial(NamedTuple):
    follower: Follower
    seen: Sighting
    outline: Outline
    signs: Signs


class Recovery:
    def __init__(self, glimpse: Glimpse, usual: Signs | None) -> None:
        self._anchor, self._usual = glimpse.anchor, usual
        own = glimpse.curves.moved(glimpse.anchor.inverse())
        self._keepsake = Keepsake(
            glimpse.window.pixels, glimpse.window.pose.inverse() @ glimpse.anchor, own
        )
        self._frames = 0
        self.exit: tuple[complex, complex] | None = None

    def leaves(self, place, size):
        self.exit = place

    def search(self, frame: Frame, follower: Follower, taken: list[Curves]) -> Trial | None:
        """Try the likeliest place that is not `taken` by another object."""
        trial = self.trial(frame, follower, taken)
        if trial is None:
            return None
        odds = sum(w * x for w, x in zip(MATCH, self.traits(trial), strict=True))
        return trial if odds > self._doubt(trial) else None

    def trial(self, frame: Frame, follower: Follower, taken: list[Curves]) -> Trial | None:
        count, likeness = self._frames, follower.appearance.colours.likeness
        self._frames += 1
        turn = self._anchor.turn * _SIZES[count % len(_SIZES)]
        # A tile count that shares a factor with the sizes' cycle would never meet some of them.
        tile = count + count // len(_SIZES)
        places = [self._anchor.shift, *self._keepsake.by_appearance(frame, turn, tile, likeness)]
        if count % _SHAPE_EVERY == _SHAPE_EVERY - 1:
            places += self._keepsake.by_shape(frame, self._anchor.turn, count // _SHAPE_EVERY)
        found: list[tuple[float, complex, float]] = []
        for i, place in enumerate(places):
            if all(abs(place - other) > 0.4 * abs(turn) for other in places[:i]):
                centre, response, merit = follower.scout.find(frame, Pose(turn, place), likeness)
                if not any(_holds(curves, centre) for curves in taken):
                    found.append((merit, centre, response))
        if not found:
            return None
        _, centre, response = max(found, key=lambda entry: entry[0])
        anchor = Pose(turn, centre)
        twin = follower.placed(frame, self._keepsake.curves.moved(anchor), anchor)
        seen = twin.observe(twin.window, Guess(0j, response), moving=False)
        outline = twin.fit(seen)
        return Trial(twin, seen, outline, twin.signs(frame, seen, outline))

    def traits(self, trial: Trial) -> tuple[float, ...]:
        now, usual = trial.signs, self._usual or trial.signs
        return (
            1,
            now.response,
            usual.response,
            resemblance(now.palettes[0], usual.palettes[0]),
            resemblance(now.palettes[1], usual.palettes[1]),
            min(now.contrast - usual.contrast, 0),
            now.agreement,
            min(now.in_view, 1),
        )

    def _doubt(self, trial: Trial) -> float:
        return 0


def _holds(curves: Curves, point: complex) -> bool:
    x, y, w, h = curves.box
    return math.hypot((point.real - x) / max(w, 1) - 0.5, (point.imag - y) / max(h, 1) - 0.5) < 0.35
