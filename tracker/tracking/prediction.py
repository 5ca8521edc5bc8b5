"""The first steps of a frame: where the object has probably gone, and the window round there."""

from tracker.imaging.sampler import FrameSampler
from tracker.imaging.window import Window, crop
from tracker.shapes import Curves, Pose
from tracker.tracking.appearance import FILTER_EVERY, Appearance
from tracker.tracking.motion_model import Prediction
from tracker.tracking.state import TrackState, padded, window_step

# Area ratios. Under the first, the window holds the remembered shape, and under the second both
# it and the outline, since hidden parts may come back.
_SLIVER, _PART = 0.3, 0.7
# The window's step holds within this ratio of the ideal, and then changes by no more in a frame,
# since a steady step keeps one window's pixels comparable with the next's.
_STEADY = 1.08
_DART = 0.5  # sizes a frame: from where it was, a faster object is out of the filter's sight


def predict(
    frame: FrameSampler, state: TrackState, appearance: Appearance, pace: float
) -> Prediction:
    """`pace` is the time since the last frame, over the time between the two before."""
    s, pose, ahead = appearance.tuning.pose, state.pose, state.motion.velocity * pace
    if state.calm and appearance.beat % FILTER_EVERY:
        return Prediction(ahead, ahead, state.response, searched=False)
    # The last displacement of an object that nothing tells apart was mostly noise.
    ambiguity = state.reliability.ambiguity(appearance.tuning.reliability)
    ahead *= s.lead * (1 - ambiguity)
    near = Pose(pose.turn, pose.shift + ahead)
    centre, response, merit = appearance.filter.find(frame, near, appearance.colours.likeness)
    if abs(ahead) > _DART * pose.scale and response < s.sure:  # it may as well have stopped
        resting = appearance.filter.find(frame, pose, appearance.colours.likeness)
        if resting[2] > merit:
            (centre, response, merit), ahead = resting, 0j
    plausible = merit >= s.plausible * (1 + ambiguity if state.area_ratio else 2)
    shift = centre - pose.shift if plausible else ahead
    return Prediction(shift, shift if response > s.sure else ahead, response)


def window_for(
    frame: FrameSampler, state: TrackState, appearance: Appearance, prediction: Prediction
) -> Window:
    s, region = appearance.tuning.window, state.curves
    if state.area_ratio <= _SLIVER or not len(region):
        region = appearance.whole(state.pose)
    elif state.area_ratio < _PART / min(state.motion.shrinkage, 1):
        region = Curves.of([region.points, appearance.whole(state.pose).points])
    x, y, w, h = box = padded(region.box, state.pose)
    step = state.window.pose.scale
    change = window_step(box, appearance.stiffness, s) / step
    if not 1 / _STEADY < change < _STEADY:
        step *= min(max(change, 1 / _STEADY), _STEADY)
    middle = (prediction.shift + prediction.alternative) / 2
    spread = prediction.shift - prediction.alternative
    wider, taller = min(abs(spread.real), w), min(abs(spread.imag), h)
    box = x - wider / 2 + middle.real, y - taller / 2 + middle.imag, w + wider, h + taller
    return crop(frame, box, step, s.margin)
