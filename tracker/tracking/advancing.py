"""The last step of a frame: from a fit to the next state."""

from tracker.cues.background import remember
from tracker.shapes import Pose, Size
from tracker.tracking.appearance import Appearance
from tracker.tracking.motion_model import PoseSettings
from tracker.tracking.observation import Observation
from tracker.tracking.state import Outline, TrackState
from tracker.tracking.statistics import FitStatistics

_PLAIN = 5.0  # from this separation of its colours on, an object's outline beats its flow
_ATTACHED = 0.35  # a stiffness
_PLAY = 0.2  # of the object's size: how far bending alone may shift its centre
_CONSENSUS = 0.3  # with less rigidity, the flow alone would lose the pose
# The correlation filter rests while the object's speed changes by less than `_JOLT` window pixels
# a frame, it is soft and mostly there, and the flow has predicted it well.
_JOLT, _SOFT, _THERE, _PREDICTED = 4, 0.2, 0.6, 0.8


def advance(
    state: TrackState,
    appearance: Appearance,
    seen: Observation,
    outline: Outline,
    fit: FitStatistics,
    size: Size,
    whole: bool = True,
) -> TrackState:
    """Take this outline, of the `whole` object or of a part, as the new state."""
    t, window, curves = appearance.tuning, seen.window, outline.curves
    camera = _camera(state, seen)
    if whole or fit.rigidity < _CONSENSUS:
        offset = complex(*curves.centroid) - appearance.prior.in_view(seen.pose, size)[1]
        pulls, scene = _pulls(offset, seen.pose, fit, t.pose), _scene_shift(camera, state)
        motion = state.motion.pulled(seen.pose, *pulls, fit.visible, scene)
    else:
        motion = state.motion.covered(seen.pose)
    steady = abs(motion.velocity - state.motion.velocity) < _JOLT * window.pose.scale
    easy = seen.stiffness < _SOFT and fit.area_ratio > _THERE and fit.predicted_overlap > _PREDICTED
    s = t.background
    return TrackState(
        window,
        outline,
        curves,
        motion,
        remember(seen.background, window.pixels, outline.distance, s.rate, s.fade),
        state.photometry.adapted(fit.luma) if whole else state.photometry,
        camera,
        fit.area_ratio,
        fit.response,
        steady and easy,
        seen.reliability if whole else state.reliability,
    )


def _pulls(
    offset: complex, pose: Pose, fit: FitStatistics, s: PoseSettings
) -> tuple[complex, float]:
    """The shift of the pose towards an outline that lies `offset` from it, and its growth."""
    pull = (1 - fit.stiffness) * (1 - s.steadiness * fit.rigidity)
    # Where the object moves as one, its flow is right, and what the outline lacks is hidden.
    as_one = max(fit.rigidity - s.rigid, 0) / (1 - s.rigid)
    freedom = max(1 - s.occlusion * as_one * max(1 - fit.visible, 0), 0)
    # But no hidden or extra part explains an outline that is further off than this.
    explained = (_PLAY + abs(1 - fit.visible)) * pose.scale
    plain = min(max(fit.separation / _PLAIN - 1, 0), 1)
    centring = max(max(s.centring * pull, plain) * freedom, 1 - explained / (abs(offset) + 1e-9))
    resizing = s.growth * pull * max(freedom, s.resizing) * (1 - fit.ambiguity)
    return centring * offset, fit.area_ratio**resizing


def coast(state: TrackState, seen: Observation, outline: Outline, fit: FitStatistics) -> TrackState:
    """Carry on as before while the object is hidden, and keep watching there.

    A stiff object is a part of something, as a face is of a head. If that still moves as one, the
    part has turned away, and goes along with it.
    """
    motion, model = state.motion, state.outline.model
    if fit.stiffness > _ATTACHED and fit.rigidity > _CONSENSUS:
        motion = motion.covered(seen.pose)
    else:
        motion = motion.coasted(_scene_shift(_camera(state, seen), state))
    return state._replace(
        window=seen.window,
        outline=outline._replace(
            model=model
            and model.moved(state.window.pose, state.pose, seen.window.pose, motion.pose)
        ),
        motion=motion,
        background=remember(seen.background, seen.window.pixels, outline.distance, 1, 0),
        area_ratio=0.0,
        response=seen.prediction.response,
        calm=False,
    )


def _camera(state: TrackState, seen: Observation) -> Pose:
    return state.window.pose @ seen.motion.background @ seen.window.pose.inverse()


def _scene_shift(camera: Pose, state: TrackState) -> complex:
    return state.pose.shift - camera.at(state.pose.shift)
