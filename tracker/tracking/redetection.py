"""Finding a lost object again, a little of the search on each frame."""

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from tracker.imaging.frame import Frame
from tracker.shapes import Curves, Pose
from tracker.tracking.candidates import Candidates
from tracker.tracking.exemplar import Glimpse, same_markings
from tracker.tracking.follower import Follower, Sighting
from tracker.tracking.outline import Outline
from tracker.tracking.statistics import Signs, resemblance
from tracker.tracking.visibility import Verdict

# Logistic weights on `traits`, for a trial being the object; see `scripts/tuning/calibrate.py`.
MATCH = (-5.9, 5.3, 7.2, 2.9, 5.5, 2.7)
_SIZES = (0.75, 1.33, 0.55, 1.8, 0.87)  # other sizes, of which one is tried each frame
_CLEARLY = 0.05  # how much better the scout must like that one
_SOON = 50  # frames
_SHAPE_EVERY = 4  # frames; the localiser costs more than the other sources together


class Trial(NamedTuple):
    follower: Follower
    seen: Sighting
    outline: Outline
    signs: Signs
    markings: float


class Recovery:
    """`glimpses` are the first and the latest good views, and `place` where it was last seen."""

    def __init__(
        self, glimpses: list[Glimpse], place: complex, usual: Signs, cause: Verdict
    ) -> None:
        self._glimpses, self._usual, self._cause = glimpses, usual, cause
        self._anchor = Pose(glimpses[-1].anchor.turn, place)
        self._candidates = Candidates(glimpses[-1])
        self._frames = 0

    def search(self, frame: Frame, follower: Follower, taken: Sequence[Curves]) -> Trial | None:
        """Try the likeliest place that is not `taken` by another object."""
        trial = self.trial(frame, follower, taken)
        if trial is None:
            return None
        odds = sum(w * x for w, x in zip(MATCH, self.traits(trial), strict=True))
        distance = abs(trial.seen.anchor.shift - self._anchor.shift) / self._anchor.scale
        least_odds, least_markings = self._proof(distance, follower.course.speed)
        return trial if odds > least_odds and trial.markings > least_markings else None

    def _proof(self, distance: float, speed: float) -> tuple[float, float]:
        """The odds and the markings that are needed: more, the likelier a lookalike is."""
        if self._cause is Verdict.HIDDEN:  # the scene is the same, and it cannot have gone far
            return -1.5 + 4 * max(distance - 0.6 - (0.08 + 1.5 * speed) * self._frames, 0), -1
        if self._cause is Verdict.VANISHED and self._frames < _SOON:
            return 0.5, -1
        if self._cause is not Verdict.LEFT:
            return 1.5, 0.55
        # What comes into a scene that the object walked out of is, as a rule, something else.
        # Only if it steps straight back may it have changed its pose, and so its markings.
        return 4, 0.4 if distance < 1 and self._frames < _SOON / 2 else 0.8

    def trial(self, frame: Frame, follower: Follower, taken: Sequence[Curves]) -> Trial | None:
        count, likeness = self._frames, follower.appearance.colours.likeness
        self._frames += 1
        turn = self._anchor.turn
        places = [self._anchor.shift, *self._candidates.by_appearance(frame, turn, count, likeness)]
        if count % _SHAPE_EVERY == _SHAPE_EVERY - 1:
            places += self._candidates.by_shape(frame, turn, count // _SHAPE_EVERY)

        def scouted(near: Pose) -> tuple[float, float, Pose]:
            centre, response, merit = follower.scout.find(frame, near, likeness)
            free = not any(_holds(curves, centre) for curves in taken)
            return merit if free else -math.inf, response, Pose(near.turn, centre)

        distinct = (
            place
            for i, place in enumerate(places)
            if all(abs(place - other) > 0.4 * abs(turn) for other in places[:i])
        )
        best = max((scouted(Pose(turn, place)) for place in distinct), key=itemgetter(0))
        resized = scouted(Pose(turn * _SIZES[count % len(_SIZES)], best[2].shift))
        merit, response, anchor = resized if resized[0] > best[0] + _CLEARLY else best
        if merit == -math.inf:
            return None
        twin = follower.placed(frame, self._candidates.curves.moved(anchor), anchor)
        seen = twin.observe_at_rest(response)
        outline = twin.fit(seen)
        signs = twin.signs(frame, seen, outline)
        if signs.in_view < 0.5 or signs.share < 0.15:
            return None
        glimpse = Glimpse(seen.window, outline.rings.moved(seen.window.pose), anchor)
        markings = max(same_markings(known, glimpse) for known in self._glimpses)
        return Trial(twin, seen, outline, signs, markings)

    def traits(self, trial: Trial) -> tuple[float, ...]:
        now, usual = trial.signs, self._usual
        return (
            1,
            min(now.response, 1),
            resemblance(now.palettes[0], usual.palettes[0]),
            resemblance(now.palettes[1], usual.palettes[1]),
            min(now.contrast - usual.contrast, 0),
            trial.markings,
        )


def _holds(curves: Curves, point: complex) -> bool:
    x, y, w, h = curves.box
    return math.hypot((point.real - x) / max(w, 1) - 0.5, (point.imag - y) / max(h, 1) - 0.5) < 0.35
