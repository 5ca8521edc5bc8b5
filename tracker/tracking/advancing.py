"""The last step of a frame: from a fit to the next state."""

from tracker.cues.background import remember
from tracker.shapes import Size
from tracker.tracking.appearance import Appearance
from tracker.tracking.observation import Observation
from tracker.tracking.state import Outline, TrackState
from tracker.tracking.statistics import FitStatistics, in_frame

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
    t, window, curves = appearance.tuning, seen.window, in_frame(outline, seen, size)
    if whole or fit.rigidity < _CONSENSUS:
        offset = complex(*curves.centroid) - appearance.prior.in_view(seen.pose, size)[1]
        pull = (1 - seen.stiffness) * (1 - t.pose.steadiness * fit.rigidity)
        # Where the object moves as one, its flow is right, and what the outline lacks is hidden.
        hidden = (
            max(1 - fit.area_ratio, 0) * max(fit.rigidity - t.pose.rigid, 0) / (1 - t.pose.rigid)
        )
        pull *= max(1 - t.pose.occlusion * hidden, 0)
        growth = fit.area_ratio ** (t.pose.growth * pull * (1 - seen.ambiguity))
        motion = state.motion.pulled(
            seen.pose, t.pose.centring * pull * offset, growth, fit.visible
        )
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
        state.window.pose @ seen.motion.background @ window.pose.inverse(),
        fit.area_ratio,
        fit.response,
        steady and easy,
        seen.reliability if whole else state.reliability,
    )


def coast(state: TrackState, seen: Observation, outline: Outline) -> TrackState:
    """Carry on as before while the object is hidden, and keep watching there."""
    motion, model = state.motion.coasted(), state.outline.model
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
