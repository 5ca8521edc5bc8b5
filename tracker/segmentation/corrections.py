"""Making an outline agree with every click, by changing it only round those that it contradicts."""

import math

from tracker.imaging.sampler import FrameSampler
from tracker.parsing import Point
from tracker.segmentation.fast.segmenter import second_opinion
from tracker.segmentation.prompt import Prompt
from tracker.segmentation.regions import depth_at, disc, patched, stamped
from tracker.shapes import Curves

_DAB = 0.06  # of the object's size: the radius that a click changes where nothing else tells
_LEAST_DAB = 1.5  # pixels


def corrected(rings: Curves, opinion: Curves, prompt: Prompt, click: Point) -> Curves:
    """`rings` with the part at `click` taken from `opinion`, unless that spoils another click."""
    changed = patched(rings, opinion, click, add=click in prompt.point)
    wrong = set(prompt.contradicted_by(changed))
    return changed if changed.area > 0 and wrong < set(prompt.contradicted_by(rings)) else rings


def heeding_clicks(
    frame: FrameSampler, later: FrameSampler | None, rings: Curves, prompt: Prompt
) -> Curves:
    for click in prompt.contradicted_by(rings):
        if click in prompt.contradicted_by(rings):
            opinion = second_opinion(frame, later, rings, prompt, click)
            rings = corrected(rings, opinion, prompt, click)
        if click in prompt.contradicted_by(rings):
            on = click in prompt.point
            rivals = [math.dist(click, other) for other in (prompt.exclude if on else prompt.point)]
            # Close to the outline, the dab reaches it, and so makes no island or hole.
            usual = _DAB * math.sqrt(max(rings.area, 0))
            radius = max(min(usual, abs(depth_at(rings, click)) + usual / 2), _LEAST_DAB)
            rings = stamped(rings, disc(click, min([radius, *(gap / 2 for gap in rivals)])), on)
    return rings
