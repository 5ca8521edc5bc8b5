"""The object's pose and how it has been moving.

The pose's origin is the object's centre, and its unit the object's size. Everything that is
remembered about the object is laid out in these coordinates.
"""

import cmath
import math
from typing import NamedTuple

from tracker.shapes import Pose

_MOST_TWIST = 0.03  # in one step
_FORGIVE = 0.95  # a frame: how soon a pull on the pose counts as having been right
_AVERAGING = 0.15  # a frame, for the drift and the speed
_FRICTION = 0.99  # a frame: a hidden object is expected to slow down a little


class PoseSettings(NamedTuple):
    """The pose follows the flow and the outline or, as stiffness rises, the correlation filter."""

    lead: float = 0.7
    """The share of the last displacement that is expected again."""
    faint: float = 0.12
    """A weaker response from the filter is ignored."""
    plausible: float = 0.2
    """With the colours' say added, this much is worth a look; above `sure`, it alone counts."""
    sure: float = 0.45
    trust: float = 0.2
    """The pull towards the filter's position, times its response, at no stiffness."""
    spin: float = 0.5
    """The share of the flow's rotation that is followed."""
    zoom: float = 0.8
    """The least share of its change of size that is, since a stiff object may still approach."""
    centring: float = 0.4
    """The pull towards the outline's centre; likewise `growth`, towards its size."""
    growth: float = 0.13
    steadiness: float = 0.4
    """How much a rigid flow, which measures both well, weakens those pulls."""
    rigid: float = 0.5
    occlusion: float = 10.0
    """Above that rigidity, how much each missing share of the outline weakens them further."""
    resizing: float = 0.6
    """The least that is left of the pull on size, since an object may also turn edge-on."""
    twist: float = 0.002
    """The gain on the filter's advice about size and angle; likewise `stiff_twist`."""
    stiff_twist: float = 0.01


class Prediction(NamedTuple):
    """How far the object has probably moved, and the correlation filter's response there."""

    shift: complex = 0j
    alternative: complex = 0j
    """A second opinion; the window covers both, and the flow decides."""
    response: float = 1.0
    searched: bool = True
    """Whether the filter looked at this frame; otherwise `response` is its last."""


class MotionModel(NamedTuple):
    pose: Pose
    velocity: complex = 0j
    drift: complex = 0j
    """The velocity against its surroundings, averaged while the object was in plain view."""
    speed: float = 0.0
    """Its average size, in units of the object's."""
    drag: complex = 0j
    """How far the outline has pulled the pose of late; likewise `shrinkage`, by area."""
    shrinkage: float = 1.0

    def carried(
        self, flow: Pose, prediction: Prediction, stiffness: float, s: PoseSettings
    ) -> Pose:
        """The pose moved by the similarity that fits the object's `flow`, and by the filter."""
        centre, slack = flow.at(self.pose.shift), 1 - stiffness
        if prediction.searched and prediction.response > s.faint:
            trust = min(stiffness + s.trust * prediction.response, 1)
            centre += trust * (self.pose.shift + prediction.shift - centre)
        turn = cmath.rect(flow.scale ** max(slack, s.zoom), cmath.phase(flow.turn) * s.spin * slack)
        return Pose(self.pose.turn * turn, centre)

    def pulled(
        self, pose: Pose, shift: complex, growth: float, visible: float, scene: complex
    ) -> "MotionModel":
        """Move to `pose`, then by the `shift` and `growth` in area that the outline asks for."""
        velocity = pose.shift - self.pose.shift
        return MotionModel(
            Pose(pose.turn * math.sqrt(growth), pose.shift + shift),
            velocity,
            self.drift + _AVERAGING * min(visible, 1) * (velocity - scene - self.drift),
            self.speed + _AVERAGING * (abs(velocity) / pose.scale - self.speed),
            self.drag * _FORGIVE + shift,
            self.shrinkage**_FORGIVE * growth,
        )

    def covered(self, pose: Pose) -> "MotionModel":
        """Move to `pose`, and take back the pulls of an outline that was being covered.

        The flow of a part says little of size and angle, so those are kept.
        """
        restored = Pose(self.pose.turn / math.sqrt(min(self.shrinkage, 1)), pose.shift - self.drag)
        return MotionModel(restored, pose.shift - self.pose.shift, self.drift, self.speed)

    def coasted(self, scene: complex) -> "MotionModel":
        """Go on unseen, while the surroundings move by `scene`."""
        drift = _FRICTION * self.drift
        pose = Pose(self.pose.turn, self.pose.shift + scene + drift)
        return MotionModel(pose, scene + drift, drift, self.speed)

    def twisted(self, advice: complex, stiffness: float, s: PoseSettings) -> "MotionModel":
        """The pose grown and turned as the correlation filter advises."""
        twist = advice * (s.twist + s.stiff_twist * stiffness)
        turn = self.pose.turn * (1 + twist / max(1, abs(twist) / _MOST_TWIST))
        return self._replace(pose=Pose(turn, self.pose.shift))

    def reversed(self) -> "MotionModel":
        """For going back in time."""
        return self._replace(velocity=-self.velocity, drift=-self.drift)
