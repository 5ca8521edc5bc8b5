"""The object's pose: its origin is the object's centre, and its unit the object's size.

Everything remembered about the object is laid out in these coordinates.
"""

import cmath
import math
from typing import NamedTuple

from tracker.shapes import Pose
from tracker.tracking.statistics import Signs

_MOST_TWIST = 0.03  # in one step
_FORGIVE = 0.95  # a frame: how soon a pull on the anchor counts as having been right


class AnchorSettings(NamedTuple):
    """The anchor follows the flow and the outline or, as stiffness rises, the scout."""

    lead: float = 0.7
    """The share of the last displacement that is expected again."""
    faint: float = 0.12
    """A weaker response from the scout is ignored."""
    plausible: float = 0.2
    """With the colours' say added, this much is worth a look; above `sure`, it is all the guess."""
    sure: float = 0.45
    trust: float = 0.2
    """The pull towards the scout's position, times its response, at no stiffness."""
    spin: float = 0.5
    """The share of the flow's rotation that is followed."""
    centring: float = 0.4
    """The pull towards the outline's centre; likewise `growth`, towards its size."""
    growth: float = 0.13
    steadiness: float = 0.4
    """How much a rigid flow, which measures both well, weakens those pulls."""
    twist: float = 0.002
    """The gain on the scout's advice about size and angle; likewise `stiff_twist`."""
    stiff_twist: float = 0.01


class Guess(NamedTuple):
    """How far the object has probably moved, and the scout's response there."""

    shift: complex
    otherwise: complex
    """A second opinion; the window covers both, and the flow decides."""
    response: float
    scouted: bool = True
    """Whether the scout looked at this frame; otherwise `response` is its last."""


class Course(NamedTuple):
    """The anchor, and how it has been moving."""

    anchor: Pose
    velocity: complex = 0j
    drift: complex = 0j
    """The velocity, averaged while the object was in plain view."""
    speed: float = 0.0
    """Its average size, in units of the object's."""
    drag: complex = 0j
    """How far the outline has pulled the anchor of late; likewise `shrinkage`, by area."""
    shrinkage: float = 1.0

    def carried(self, flow: Pose, guess: Guess, stiffness: float, s: AnchorSettings) -> Pose:
        """The anchor moved by the similarity that fits the object's `flow`, and by the scout."""
        centre, slack = flow.at(self.anchor.shift), 1 - stiffness
        if guess.scouted and guess.response > s.faint:
            trust = min(stiffness + s.trust * guess.response, 1)
            centre += trust * (self.anchor.shift + guess.shift - centre)
        turn = cmath.rect(flow.scale**slack, cmath.phase(flow.turn) * s.spin * slack)
        return Pose(self.anchor.turn * turn, centre)

    def pulled(
        self, anchor: Pose, offset: complex, signs: Signs, stiffness: float, s: AnchorSettings
    ) -> "Course":
        """Move to `anchor`, then towards an outline that lies `offset` from where it should."""
        velocity = anchor.shift - self.anchor.shift
        pull = (1 - stiffness) * (1 - s.steadiness * signs.rigidity)
        growth, shift = signs.share ** (s.growth * pull), s.centring * pull * offset
        return Course(
            Pose(anchor.turn * math.sqrt(growth), anchor.shift + shift),
            velocity,
            self.drift + 0.15 * min(signs.fullness, 1) * (velocity - self.drift),
            self.speed + 0.15 * (abs(velocity) / anchor.scale - self.speed),
            self.drag * _FORGIVE + shift,
            self.shrinkage**_FORGIVE * growth,
        )

    def covered(self, anchor: Pose) -> "Course":
        """Move to `anchor`, and take back the pulls of an outline that was being covered.

        The flow of a part says little of size and angle, so those are kept.
        """
        restored = Pose(
            self.anchor.turn / math.sqrt(min(self.shrinkage, 1)), anchor.shift - self.drag
        )
        return Course(restored, anchor.shift - self.anchor.shift, self.drift, self.speed)

    def coasted(self) -> "Course":
        drift = 0.99 * self.drift
        return Course(Pose(self.anchor.turn, self.anchor.shift + drift), drift, drift, self.speed)

    def twisted(self, advice: complex, stiffness: float, s: AnchorSettings) -> "Course":
        """The anchor grown and turned as the scout advises."""
        twist = advice * (s.twist + s.stiff_twist * stiffness)
        turn = self.anchor.turn * (1 + twist / max(1, abs(twist) / _MOST_TWIST))
        return self._replace(anchor=Pose(turn, self.anchor.shift))
