"""The object's pose: its origin is the object's centre, and its unit the object's size.

Everything remembered about the object is laid out in these coordinates.
"""

import cmath
from typing import NamedTuple

from tracker.shapes import Pose

_MOST_TWIST = 0.03  # in one step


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
    centring: float = 0.3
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


def carried(anchor: Pose, flow: Pose, guess: Guess, stiffness: float, s: AnchorSettings) -> Pose:
    """The anchor moved by the similarity that fits the object's `flow`, and by the scout."""
    centre, slack = flow.at(anchor.shift), 1 - stiffness
    if guess.scouted and guess.response > s.faint:
        centre += (anchor.shift + guess.shift - centre) * min(
            stiffness + s.trust * guess.response, 1
        )
    turn = cmath.rect(flow.scale**slack, cmath.phase(flow.turn) * s.spin * slack)
    return Pose(anchor.turn * turn, centre)


def pulled(
    anchor: Pose,
    offset: complex,
    share: float,
    rigidity: float,
    stiffness: float,
    s: AnchorSettings,
) -> Pose:
    """The anchor drawn towards an outline that lies `offset` from it, with `share` of its area."""
    pull = (1 - stiffness) * (1 - s.steadiness * rigidity)
    return Pose(
        anchor.turn * share ** (s.growth * pull / 2), anchor.shift + s.centring * pull * offset
    )


def twisted(anchor: Pose, advice: complex, stiffness: float, s: AnchorSettings) -> Pose:
    """The anchor grown and turned as the scout advises."""
    twist = advice * (s.twist + s.stiff_twist * stiffness)
    return Pose(anchor.turn * (1 + twist / max(1, abs(twist) / _MOST_TWIST)), anchor.shift)
