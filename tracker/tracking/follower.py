"""The steps by which one object is followed from frame to frame, and the state that they share."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tracker.cues.background import remember
from tracker.cues.evidence import Cues, RegionSettings, weigh
from tracker.imaging.frame import Frame
from tracker.imaging.motion import Motion, difference, measure_motion
from tracker.imaging.photometry import Tone
from tracker.imaging.pixels import packed, warp
from tracker.imaging.window import Window, crop, step_for
from tracker.potentials.fused import FusedPotential, fuse
from tracker.shapes import Curves, Pose
from tracker.tracking.appearance import Appearance
from tracker.tracking.correlation import CELLS, Scout
from tracker.tracking.disputes import objection
from tracker.tracking.motion_model import Course, Guess
from tracker.tracking.outline import Outline, fit_outline
from tracker.tracking.statistics import Signs, survey
from tracker.tracking.stiffness import Stiffness
from tracker.tracking.tuning import Tuning

_FINEST = 0.6  # picture pixels to a window pixel: a small object is not enlarged more than this
_SCOUT_EVERY = 8  # frames, while the flow alone copes
_JOLT = 4  # window pixels a frame: a smaller change of speed is well within the flow's reach
_SETTLING = (2, 5)  # after these frames, motion has shown what a rough start really meant
_STILL = Guess(0j, 0j, 0.0)


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    """What one frame shows, before anything is made of it."""

    window: Window
    motion: Motion
    anchor: Pose
    grid: np.ndarray
    response: float
    potential: FusedPotential
    factors: np.ndarray
    colour: np.ndarray
    flow: np.ndarray
    shape: np.ndarray
    backdrop: np.ndarray


class Follower:
    """`curves` is the last outline in the frame's pixels, and `outline` the same in `window`'s."""

    def __init__(
        self, frame: Frame, curves: Curves, exact: bool, stiffness: float | None, tuning: Tuning
    ) -> None:
        self.tuning, self._exact = tuning, exact
        self._stiffness = Stiffness(stiffness, exact, tuning.stiffness)
        self._age, self._step = 0, 0.0
        self.phase = 0
        """Objects with different phases use their scouts on different frames."""
        _, _, width, height = curves.box
        size = math.sqrt(width * height)
        anchor = Pose(complex(size), complex(*curves.centroid))
        self.place(frame, curves, anchor)
        self.tone = Tone(self.window.pixels, self.outline.depth, tuning.tone)
        frame = self.tone.applied(frame)
        self.place(frame, curves, anchor)
        self._memorise()
        self.scout = Scout((width / size, height / size), tuning.scout)
        self._teach_scout(frame)

    @property
    def anchor(self) -> Pose:
        return self.course.anchor

    @property
    def settling(self) -> bool:
        return not self._exact and self._age < _SETTLING[-1]

    @property
    def stiffness(self) -> float:
        return self._stiffness.value(self.settling)

    def place(self, frame: Frame, curves: Curves, anchor: Pose) -> None:
        """Put the object here, at rest, keeping what it looks like."""
        self.curves, self.course, self.share = curves, Course(anchor), 1.0
        self._camera, self._calm, self._response = Pose(), False, 1.0
        self.window = window = self.crop(frame, _STILL)
        # A polygon's few corners would be too few for the flow to carry.
        self.outline = Outline.of(curves.moved(window.pose.inverse()).resampled(1), window.size)
        unknown = np.zeros_like(window.pixels)
        self._backdrop = remember(unknown, window.pixels, self.outline.depth, 1, 1)

    def placed(self, frame: Frame, curves: Curves, anchor: Pose) -> "Follower":
        """A copy that is put here. Until it learns, trying it out changes nothing."""
        twin = copy.copy(self)
        twin._step = 0.0
        twin.place(frame, curves, anchor)
        return twin

    def predict(self, frame: Frame, pace: float) -> Guess:
        """`pace` is the time since the last frame, over the time between the two before."""
        s, ahead = self.tuning.anchor, self.course.velocity * pace
        if self._calm and (self._age + self.phase) % _SCOUT_EVERY:
            return Guess(ahead, ahead, self._response, scouted=False)
        ahead *= s.lead
        start = Pose(self.anchor.turn, self.anchor.shift + ahead)
        centre, response, merit = self.scout.find(frame, start, self.appearance.colours.likeness)
        shift, self._response = centre - self.anchor.shift, response
        if merit < s.plausible * (1 if self.share else 2):
            shift = ahead
        return Guess(shift, shift if response > s.sure else ahead, response)

    def alert(self) -> None:
        """Have the scout look at the next frame."""
        self._calm = False

    def crop(self, frame: Frame, guess: Guess) -> Window:
        s, size = self.tuning.window, self.anchor.scale
        region = self.curves if self.share > 0.3 else self.whole()
        if 0.3 < self.share < 0.7 / min(self.course.shrinkage, 1):  # parts may come back
            region = Curves.of([region.points, self.whole().points])
        x, y, w, h = region.box
        wide, tall = max(w, h / 4, size / 2), max(h, w / 4, size / 2)
        side = s.side * (1 - 0.35 * self.stiffness**4)  # a held outline needs less detail
        step = max(step_for(wide, tall, side, s.margin), _FINEST)
        if not self._step:
            self._step = step
        elif not 0.92 < self._step / step < 1.08:  # a steady step keeps the pixels comparable
            self._step *= min(max(step / self._step, 0.93), 1.07)
        middle, spread = (guess.shift + guess.otherwise) / 2, guess.shift - guess.otherwise
        wide, tall = wide + min(abs(spread.real), wide), tall + min(abs(spread.imag), tall)
        left, top = x + (w - wide) / 2 + middle.real, y + (h - tall) / 2 + middle.imag
        return crop(frame, (left, top, wide, tall), self._step, s.margin)

    def observe(
        self, window: Window, guess: Guess, rivals: Sequence[Curves] = (), moving: bool = True
    ) -> Sighting:
        """Measure the motion since the last window, and build this one's potential."""
        t, last, stiffness = self.tuning, self.window, self.stiffness
        if not moving:
            t = t.with_cues(("gradient", "colour"))
        back, pixels = last.pose.inverse(), window.levels[0]
        guesses = [
            back @ pose @ window.pose
            for pose in (Pose(1, -guess.shift), self._camera, Pose(1, -guess.otherwise))
        ]
        motion = measure_motion(window.levels, last.levels, self.outline.depth, guesses, t.motion)
        flow = window.pose @ motion.object.inverse() @ back
        anchor = self.course.carried(flow, guess, stiffness, t.anchor)
        grid = self.appearance.grid(window, anchor)
        colour, plain = self.appearance.colours.evidence(pixels, grid)
        shape = self.appearance.shape(window, grid, stiffness)
        if self.settling:
            colour *= t.stiffness.doubt
        if rivals:
            colour -= objection(rivals, window, motion, shape)
        backdrop = warp(self._backdrop, motion.background.matrix, window.size, 0)
        cues = Cues(
            pixels,
            colour,
            motion.carry(self.outline.depth),
            shape,
            difference(window.pixels, warp(last.pixels, motion.object.matrix, window.size, 0)),
            difference(window.pixels, backdrop),
            packed(backdrop),
        )
        evidence, kinship = weigh(cues, motion, self._with_prior(t.region, stiffness))
        distance = self.appearance.distance.measure(window.levels[1], grid, cues.depth)
        factors = fuse(pixels, cues.against_backdrop, distance, t.fusion)
        potential = FusedPotential(evidence, factors[3], cues.depth, t.fusion)
        return Sighting(
            window,
            motion,
            anchor,
            grid,
            guess.response,
            potential,
            factors,
            plain,
            kinship,
            shape,
            backdrop,
        )

    def observe_at_rest(self, response: float) -> Sighting:
        """The potential where the object has just been placed, when there is no motion to go by."""
        return self.observe(self.window, Guess(0j, 0j, response), moving=False)

    def fit(self, seen: Sighting) -> Outline:
        """Warm-start from the last converged spline, carried by the flow."""
        start = seen.motion.advance(self.outline.rings, self.tuning.window.inset)
        return fit_outline(start, seen.potential, self.stiffness, seen.grid, self.tuning.outline)

    def signs(self, frame: Frame, seen: Sighting, outline: Outline) -> Signs:
        area = outline.rings.moved(seen.window.pose).within(frame.size).area
        whole = self._area * seen.anchor.scale**2
        expected = self._in_view(frame, seen.anchor)[0]
        share = (
            area / max(expected, 0.3 * whole) / (1 + self.stiffness * self.appearance.hollowness)
        )
        maps = (
            seen.potential,
            seen.colour,
            seen.flow,
            seen.shape,
            seen.motion.misfit,
            seen.window.levels[0],
        )
        return Signs(
            share,
            share * min(self.course.shrinkage, 1),
            expected / whole,
            seen.response,
            seen.motion.rigidity,
            self.stiffness,
            *survey(outline.depth, *maps),
        )

    def move(
        self, frame: Frame, seen: Sighting, outline: Outline, signs: Signs, whole: bool = True
    ) -> None:
        """Take this sighting, of the `whole` object or of a part, as the new state."""
        t, window, before = self.tuning, seen.window, self.course
        self._camera = self.window.pose @ seen.motion.background @ window.pose.inverse()
        self.window, self.outline, self.share = window, outline, signs.share
        self.curves = outline.rings.moved(window.pose).within(frame.size)
        rate, keep = t.window.backdrop_rate, 1 - t.window.backdrop_fade
        self._backdrop = remember(seen.backdrop, window.pixels, outline.depth, rate, keep)
        if whole or signs.rigidity < 0.3:  # with no consensus, the flow alone would lose the anchor
            offset = complex(*self.curves.centroid) - self._in_view(frame, seen.anchor)[1]
            self.course = before.pulled(seen.anchor, offset, signs, self.stiffness, t.anchor)
        else:
            self.course = before.covered(seen.anchor)
        steady = abs(self.course.velocity - before.velocity) < _JOLT * window.pose.scale
        self._calm = steady and self.stiffness < 0.2 and signs.share > 0.6 and signs.agreement > 0.8

    def coast(self, seen: Sighting, outline: Outline) -> None:
        """Carry on as before while the object is hidden, and keep watching there."""
        self.window, self.outline, self.share = seen.window, outline, 0.0
        self.course, self._calm = self.course.coasted(), False
        self._backdrop = remember(seen.backdrop, seen.window.pixels, outline.depth, 1, 1)

    def learn(self, frame: Frame, signs: Signs) -> None:
        self._age += 1
        if not self._exact and self._age in _SETTLING:
            self._memorise()
        self.appearance.learn(self.window, self.outline.depth, self.anchor)
        every = _SCOUT_EVERY if self._calm else 2
        if (self._age + self.phase) % every == every - 1 and signs.in_view > 0.6:
            advice = self._teach_scout(frame)
            self.course = self.course.twisted(advice, self.stiffness, self.tuning.anchor)
        self._stiffness.learn(signs)
        self.tone.learn(signs.luma)

    def give_way(self, curves: Curves) -> None:
        """Keep only this much of the outline: the rest is another object's."""
        rings = curves.moved(self.window.pose.inverse())
        self.outline = Outline.of(rings, self.window.size)

    def whole(self) -> Curves:
        """The remembered shape where the object is now, hidden parts and all."""
        return self.appearance.prototype.moved(self.anchor)

    def _in_view(self, frame: Frame, anchor: Pose) -> tuple[float, complex]:
        """The area and centre of as much of the remembered shape as would be in the frame."""
        x, y = anchor.shift.real, anchor.shift.imag
        if min(x, y, frame.size[0] - x, frame.size[1] - y) > self._radius * anchor.scale:
            return self._area * anchor.scale**2, anchor.at(self._centre)
        part = self.appearance.prototype.moved(anchor).within(frame.size)
        return part.area, complex(*part.centroid)

    def _with_prior(self, region: RegionSettings, stiffness: float) -> RegionSettings:
        s, growth = self.tuning.stiffness, math.log(min(max(self.share, 0.5), 2))
        return region._replace(
            shape=region.shape
            + s.hold * stiffness**2 / (1.02 - stiffness)
            + s.proven * self._stiffness.conviction,
            conviction=self._stiffness.conviction,
            bias=region.bias - growth * (s.swelling if growth > 0 else s.shrinking),
        )

    def _memorise(self) -> None:
        t, outline = self.tuning, self.outline
        self.appearance = Appearance(
            self.window, outline, self.anchor, self._exact, t.colour, t.shape
        )
        prototype = self.appearance.prototype
        self._area, self._centre = max(prototype.area, 1e-6), complex(*prototype.centroid)
        self._radius = float(np.hypot(*prototype.points.T).max())

    def _teach_scout(self, frame: Frame) -> complex:
        view, corner = self.scout.view(self.anchor), self.window.pose.shift
        view[:, 2] -= corner.real, corner.imag
        depth = warp(self.outline.depth, view / self.window.pose.scale, (CELLS, CELLS), -30)
        cell = math.hypot(view[0, 0], view[1, 0]) / self.window.pose.scale
        return self.scout.learn(frame, self.anchor, (depth / (3 * cell) + 0.8).clip(0, 1))
