"""From a box, a rough outline or a few clicks to the outline of the object there."""

import math

import cv2
import numpy as np

from tracker.imaging.sampler import FrameSampler
from tracker.parsing import Point
from tracker.segmentation import weights
from tracker.segmentation.fast.detail import coarse_outline, fine_outline
from tracker.segmentation.fast.field import Field
from tracker.segmentation.fast.flooding import plain_region
from tracker.segmentation.fast.hints import from_box, from_clicks, from_outline
from tracker.segmentation.prompt import Prompt
from tracker.segmentation.ranking import Candidate, ranked, weakest_edge
from tracker.segmentation.recent import FirstClicks
from tracker.segmentation.regions import clicked_pieces, depth_at, ellipse, grown, without_specks
from tracker.shapes import Box, Curves
from tracker.shapes.overlap import box_overlap, region_overlap

VIEWS = (0.06, 0.13, 0.25, 0.45, 0.8, 1.4)
"""A click does not say how large its object is, so views of these shares of the frame are tried."""
_CHOICES = 3  # outlines that a click offers
_GROWTH = 0.06  # of its size, on each side: the first guess at an object tends to be too small
_REFRAMINGS = 3
# A region of one colour competes with the best guess if their boxes overlap this much, and then
# their outlines: they are two readings of one thing, such as a cup with and without some hand.
# Less will do if the guess runs out of the picture, as it does along the arm.
_RELATED, _MOSTLY, _PARTLY = 0.15, 0.6, 0.35
_DETACHED = 0.5  # of an outline's size
_SPECK = 0.03  # of the largest piece


class FastSegmenter:
    def __init__(self) -> None:
        self._first_clicks = FirstClicks(_choices)

    def prepare(self, frame: FrameSampler) -> None:
        """Nothing is worth doing ahead of the prompt."""

    def segment(
        self, frame: FrameSampler, prompt: Prompt, later: FrameSampler | None
    ) -> list[Curves]:
        if prompt.box:
            field = from_box(frame, later, prompt.box, prompt)
            return [_outline(field, prompt, weights.DRAWN, ellipse(prompt.box))]
        if prompt.outline and prompt.exact:
            return [prompt.outline]  # `heeding_clicks` does the rest, as for any outline
        if prompt.outline:
            field = from_outline(frame, later, prompt.outline, prompt)
            return [_outline(field, prompt, weights.DRAWN, prompt.outline)]
        # Further clicks correct what the first one gave, so that the outline does not leap about.
        choices = self._first_clicks.get(frame, prompt, later)
        if not choices or len(prompt.point + prompt.exclude) == 1:
            return choices
        return [min(choices, key=lambda rings: len(prompt.missed_by(rings)))]


def _choices(frame: FrameSampler, prompt: Prompt, later: FrameSampler | None) -> list[Curves]:
    """What a first click may mean, the likeliest first."""
    fields = candidates(frame, later, prompt)
    choices = ranked(frame, later, prompt, [*fields], weights.FAST_CHOICE)[:_CHOICES]
    if not choices:
        return []
    first = _reframed(frame, later, prompt, choices[0].outline, 1)
    plain = plain_region(frame, prompt.point[0])
    if plain and box_overlap(plain.box, first.box) > _RELATED:
        plain = _reframed(frame, later, prompt, plain, _REFRAMINGS)
        leaves = np.minimum(first.points, frame.size - first.points).min() < 1
        if region_overlap(plain, first) > (_PARTLY if leaves else _MOSTLY):
            first = max(first, plain, key=lambda rings: weakest_edge(frame, rings))
    others = (_outline(fields[each], prompt, weights.CLICKED) for each in choices[1:])
    return [first, *(clicked_pieces(rings, prompt.point) for rings in others)]


def _reframed(
    frame: FrameSampler, later: FrameSampler | None, prompt: Prompt, rings: Curves, times: int
) -> Curves:
    """The object found again in a box round a first guess, which shows it better than a view round
    a click does. Where it reaches a side of that box, it may go on, so this may be repeated."""
    for _ in range(times):
        box = grown(rings.box, _GROWTH, frame.size)
        found = _outline(from_box(frame, later, box, prompt), prompt, weights.DRAWN, rings)
        before, rings = rings, clicked_pieces(found, prompt.point) or rings
        if box_overlap(before.box, rings.box) > 1 - _GROWTH / 2:
            break
    return rings


def second_opinion(
    frame: FrameSampler, later: FrameSampler | None, rings: Curves, prompt: Prompt, click: Point
) -> Curves:
    """The object found afresh round an outline that a click contradicts, or round the click
    alone if that is on a piece far from the rest."""
    if -depth_at(rings, click) > _DETACHED * math.sqrt(max(rings.area, 0)):
        return next(iter(_choices(frame, Prompt(point=(click,)), later)), rings)
    return _outline(from_outline(frame, later, rings, prompt), prompt, weights.CORRECTED, rings)


def candidates(
    frame: FrameSampler, later: FrameSampler | None, prompt: Prompt
) -> dict[Candidate, Field]:
    """What stands out round the clicks in each view."""
    found = {}
    for share in VIEWS:
        view = view_round(prompt, share * math.sqrt(math.prod(frame.size)) / 2)
        field = from_clicks(frame, later, view, prompt)
        chances = field.chances(weights.CLICKED)
        rings = clicked_pieces(coarse_outline(field.scene, chances), prompt.point)
        if rings.area > 0:
            near = cv2.dilate((chances > 0.5).view(np.uint8), np.ones((9, 9), np.uint8)) > 0
            found[Candidate(rings, float(np.abs(2 * chances[near] - 1).mean()))] = field
    return found


def view_round(prompt: Prompt, reach: float) -> Box:
    x, y, w, h = Curves.of([np.array(prompt.point)]).box
    return x - reach, y - reach, w + 2 * reach, h + 2 * reach


def _outline(
    field: Field, prompt: Prompt, model: dict[str, float], guess: Curves | None = None
) -> Curves:
    rings = fine_outline(field.scene, field.chances(model), weights.PIXELS, guess)
    return without_specks(rings, _SPECK, prompt.point + prompt.exclude)
