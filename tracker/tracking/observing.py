"""Measuring the motion since the last window, and building this one's potential."""

import math
from collections.abc import Sequence

import numpy as np

from tracker.cues import Cue
from tracker.cues.background import BackgroundCue
from tracker.cues.colour import ColourCue
from tracker.cues.evidence import combine
from tracker.cues.motion import MotionCue
from tracker.cues.prior import PriorCue
from tracker.cues.reliability import separation
from tracker.imaging.motion import Motion, measure_motion
from tracker.imaging.pixels import warp
from tracker.imaging.sampler import FrameSampler
from tracker.imaging.window import Window
from tracker.potentials.fused import FusedPotential
from tracker.shapes import Curves, Pose
from tracker.shapes.overlap import boxes_meet
from tracker.tracking.appearance import Appearance
from tracker.tracking.disputes import RivalCue
from tracker.tracking.motion_model import Prediction
from tracker.tracking.observation import Observation
from tracker.tracking.state import TrackState

_UNBENDING = 1.02  # just above the greatest stiffness, where the shape then outweighs every cue


def observe(
    frame: FrameSampler,
    state: TrackState,
    appearance: Appearance,
    window: Window,
    prediction: Prediction,
    rivals: Sequence[Curves] = (),
    more: Sequence[Cue] = (),
    trust: float = 1.0,
) -> Observation:
    """`rivals` are the regions that other objects hold, `more` are further cues, and `trust` is the
    weight of the shape prior.

    Where `window` is the state's own, there is no motion to go by.
    """
    t, stiffness, moving = appearance.tuning, appearance.stiffness, window is not state.window
    motion = _motion(state, window, prediction, appearance)
    flow = window.pose @ motion.object.inverse() @ state.window.pose.inverse()
    pose = state.motion.carried(flow, prediction, stiffness, t.pose)
    grid = appearance.prior.grid(window, pose)
    shape = appearance.prior.shape(window, grid, stiffness)
    distance = motion.carry(state.outline.distance)
    background = warp(state.background, motion.background.matrix, window.size, 0)
    colour, overall = appearance.colours.evidence(window.levels[0], grid)

    # What the picture says, each cue as far as it has told this object from its surroundings.
    cues: list[Cue] = [ColourCue(colour, shape, appearance.conviction * trust)]
    if moving:
        cues.append(MotionCue(motion, background, t.flow))
        cues.append(BackgroundCue(background, motion.residual, distance, t.background))
    odds, reliability = [cue.log_odds(window) for cue in cues], state.reliability
    if moving:
        reliability = reliability.learned([separation(o, distance) for o in odds], t.reliability)
    weights = [*reliability.weights(t.reliability)[: len(odds)]]
    weights[0] *= t.stiffness.doubt if appearance.settling else 1
    ambiguity = reliability.ambiguity(t.reliability)
    flow_odds = odds[1] if moving else np.zeros_like(colour)

    # What is known besides.
    hold, bias = _restraint(state, appearance, ambiguity)
    cues = [PriorCue(distance, motion.residual, shape, hold, t.prior), *more]
    if near := [rival for rival in rivals if boxes_meet(rival.box, window.box)]:
        cues.append(RivalCue(near, motion, shape, ambiguity))
    odds += [cue.log_odds(window) for cue in cues]
    weights += [trust * (1 - t.prior.vague * ambiguity), *[1] * (len(cues) - 1)]

    evidence = combine(odds, weights, bias, ambiguity, window, t.evidence)
    fusion = t.fusion if moving else t.fusion._replace(motion_half=0.0)
    gaps = appearance.colour_distance
    potential = FusedPotential(frame, window.pose, evidence, background, gaps, grid, fusion)
    return Observation(
        window, prediction, motion, pose, grid, potential, distance, shape, overall, flow_odds,
        background, stiffness, reliability, ambiguity,
    )  # fmt: skip


def observe_at_rest(
    frame: FrameSampler,
    state: TrackState,
    appearance: Appearance,
    response: float,
    more: Sequence[Cue] = (),
    trust: float = 1.0,
) -> Observation:
    """The potential where the object has just been placed."""
    return observe(
        frame, state, appearance, state.window, Prediction(0j, 0j, response), (), more, trust
    )


def _motion(
    state: TrackState, window: Window, prediction: Prediction, appearance: Appearance
) -> Motion:
    last, s = state.window, appearance.tuning.motion
    if window is last:
        still = np.zeros_like(state.outline.distance)
        return Motion(still, still, still, Pose(), Pose(), 1.0)
    back = last.pose.inverse()
    guesses = [
        back @ pose @ window.pose
        for pose in (Pose(1, -prediction.shift), state.camera, Pose(1, -prediction.alternative))
    ]
    motion = measure_motion(window.levels, last.levels, state.outline.distance, guesses, s)
    ambiguity = state.reliability.ambiguity(appearance.tuning.reliability)
    return motion.smoothed(s.vagueness * ambiguity) if ambiguity else motion


def _restraint(state: TrackState, appearance: Appearance, ambiguity: float) -> tuple[float, float]:
    """The weight that is added to the remembered shape, and the log odds that restore its area."""
    t, stiffness = appearance.tuning, appearance.stiffness
    s, growth = t.stiffness, math.log(min(max(state.area_ratio, 0.5), 2))
    hold = s.hold * stiffness**2 / (_UNBENDING - stiffness) + s.proven * appearance.conviction
    restoring = (s.swelling if growth > 0 else s.shrinking) + s.vague_restoring * ambiguity
    return hold + s.vague_hold * ambiguity, t.evidence.bias * (1 - ambiguity) - restoring * growth
