"""Outlining a rough start with the guide. The network proposes, and the user's marks decide."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tracker import guide
from tracker.guide.network import Encoding
from tracker.guide.view import View
from tracker.imaging.sampler import FrameSampler
from tracker.segmentation import weights
from tracker.segmentation.corrections import corrected
from tracker.segmentation.fast.segmenter import FastSegmenter
from tracker.segmentation.prompt import Prompt
from tracker.segmentation.ranking import Candidate, ranked
from tracker.segmentation.recent import FirstClicks, Recent, checksum
from tracker.segmentation.regions import (
    clipped,
    grown,
    heart_of,
    near_clicks,
    rectangle,
    without_specks,
)
from tracker.shapes import Box, Curves
from tracker.shapes.overlap import box_overlap, region_overlap, shared_area

_WHOLE = 1024  # pixels each way, as the network was trained; at 896 a click is 0.03 worse in J
_CLOSE = 512  # pixels each way of a closer view, for a small object
_SMALL = 40  # pixels of the whole view: the network draws its masks at a quarter of that
_CONTEXT = 4  # a closer view is this many objects wide or more; tight crops confuse the network
_NARROWEST = 256  # frame pixels across a closer view: enlarged further, blur looks like a halo
_TINY = 20  # frame pixels: the network outlines a smaller thing less well than its colour does
_SPECK = 0.01  # of the largest piece
_UNSURE = 0.4  # an answer that the network expects to overlap the truth less than this is no use
_FIRST_ANSWER = 0.15  # its head start: the first of the four answers is the one trained for boxes
_BOX_SLACK, _POLYGON_SLACK = 0.03, 0.1  # of their size, by which they may cut into the object

_ENCODINGS: dict[int, Recent[Encoding]] = {_WHOLE: Recent(3), _CLOSE: Recent(4)}  # 64 MB in all


@dataclass(frozen=True, slots=True, eq=False)
class Answer(Candidate):
    view: View


class GuidedSegmenter:
    def __init__(self) -> None:
        self._first_clicks, self._fallback = FirstClicks(_choices), FastSegmenter()

    def prepare(self, frame: FrameSampler) -> None:
        _encoded(frame, _whole(frame))

    def segment(
        self, frame: FrameSampler, prompt: Prompt, later: FrameSampler | None
    ) -> list[Curves]:
        if prompt.outline and prompt.exact:
            view = _view_for(frame, prompt.outline.box, prompt)
            return [_refined(frame, view, prompt.outline, prompt)]
        drawn = rectangle(prompt.box) if prompt.box else prompt.outline
        found = _within(frame, drawn, prompt) if drawn else self._clicked(frame, prompt, later)
        return found or self._fallback.segment(frame, prompt, later)

    def _clicked(
        self, frame: FrameSampler, prompt: Prompt, later: FrameSampler | None
    ) -> list[Curves]:
        """Further clicks correct what the first gave: two alone often outline just two parts."""
        choices = self._first_clicks.get(frame, prompt, later)
        if not choices or len(prompt.point + prompt.exclude) == 1:
            return [choice.outline for choice in choices]
        base = min(choices, key=lambda choice: len(prompt.missed_by(choice.outline)))
        view = base.view if _shows(base.view, prompt) else _whole(frame)
        return [_refined(frame, view, base.outline, prompt)]


def candidates(frame: FrameSampler, later: FrameSampler | None, prompt: Prompt) -> list[Answer]:
    """The network's readings of one click. They seldom span a rider and a bicycle, so it is also
    asked for what fills the box of whatever moves with the click."""
    found = _answers(frame, _whole(frame), prompt, None, None, slice(1, 4))
    if later and (moving := FastSegmenter().segment(frame, prompt, later)):
        box = grown(moving[0].box, _BOX_SLACK, frame.size)
        found += _answers(frame, _view_for(frame, box, prompt), prompt, box, None, slice(1))
    return [answer for answer in found if answer.outline.area > 0]


def _choices(frame: FrameSampler, prompt: Prompt, later: FrameSampler | None) -> list[Answer]:
    """What a first click may mean, the likeliest first; nothing where the network is no use."""
    choices = ranked(frame, later, prompt, candidates(frame, later, prompt), weights.GUIDED_CHOICE)
    if not choices or _is_tiny(choices[0].outline):
        return []
    if (view := _view_for(frame, choices[0].outline.box, prompt)) != choices[0].view:
        closer = _answers(frame, view, prompt, None, None, slice(1, 4))
        choices[0] = max(closer, key=lambda a: region_overlap(a.outline, choices[0].outline))
    return choices if any(each.certainty > _UNSURE for each in choices) else []


def _within(frame: FrameSampler, drawn: Curves, prompt: Prompt) -> list[Curves]:
    """The object in a box or a rough polygon, and no more: a boxed face does not become a head."""
    if _is_tiny(drawn):
        return []
    view = _view_for(frame, drawn.box, prompt)
    answers = _answers(frame, view, prompt, drawn.box, None, slice(4))

    def merit(answer: Answer) -> tuple[int, float]:
        rings = answer.outline
        inside = shared_area(rings, drawn) / max(rings.area, 1)
        spans = box_overlap(rings.box, drawn.box) if rings else 0
        fit = inside + spans / 2 if prompt.box else 2 * region_overlap(rings, drawn)
        score = answer.certainty + fit + _FIRST_ANSWER * (answer is answers[0])
        return -len(prompt.contradicted_by(rings)), score

    best = max(answers, key=merit)
    if best.certainty < _UNSURE or best.outline.area <= 0:
        return []
    slack = (_BOX_SLACK if prompt.box else _POLYGON_SLACK) * math.sqrt(drawn.area)
    rings = clipped(best.outline, drawn, slack)
    for click in prompt.point:  # a click beyond what was drawn is the user's later word
        rings = corrected(rings, best.outline, prompt, click)
    return [rings]


def _refined(frame: FrameSampler, view: View, rings: Curves, prompt: Prompt) -> Curves:
    """`rings`, with the network's word taken only for the parts that the clicks are on."""
    if not prompt.contradicted_by(rings):
        return rings
    # Told only what the object is not, the network lets go of it altogether.
    held = replace(prompt, point=(*prompt.point, heart_of(rings, prompt.exclude)))
    (answer,) = _answers(frame, view, held, None, view.logits(rings), slice(1))
    for click in prompt.point + prompt.exclude:
        if click in prompt.contradicted_by(rings):
            rings = corrected(rings, answer.outline, prompt, click)
    return rings


def _answers(
    frame: FrameSampler,
    view: View,
    prompt: Prompt,
    box: Box | None,
    mask: np.ndarray | None,
    which: slice,
) -> list[Answer]:
    masks = guide.load().decode(_encoded(frame, view), prompt.point, prompt.exclude, box, mask)
    answers = []
    for logits, overlap in zip(masks.logits[which], masks.overlaps[which], strict=True):
        rings = without_specks(view.outline(logits), _SPECK, prompt.point + prompt.exclude)
        if not box and mask is None:
            rings = near_clicks(rings, prompt.point, frame.size)
        answers.append(Answer(rings, float(overlap), view, boxed=bool(box)))
    return answers


def _encoded(frame: FrameSampler, view: View) -> Encoding:
    key = checksum(frame), view
    return _ENCODINGS[view.size[0]].get(key, lambda: guide.load().encode(frame, view))


def _whole(frame: FrameSampler) -> View:
    return View((0, 0, *frame.size), (_WHOLE, _WHOLE))


def _view_for(frame: FrameSampler, box: Box, prompt: Prompt) -> View:
    """The whole frame, whose encoding all objects share, unless this one would be small in it."""
    if math.sqrt(box[2] * box[3] / math.prod(frame.size)) * _WHOLE >= _SMALL:
        return _whole(frame)
    # Closer views lie on a grid, so that neighbours and slightly different marks share one.
    side = 2 ** math.ceil(math.log2(max(_CONTEXT * max(box[2:]), _NARROWEST)))
    size = np.minimum(side, frame.size)
    corner = np.round((np.add(box[:2], np.divide(box[2:], 2)) / side - 0.5) * 4) * side / 4
    x, y = corner.clip(0, frame.size - size).tolist()
    view = View((x, y, *size.tolist()), (_CLOSE, _CLOSE))
    closer = size.prod() / _CLOSE**2 < math.prod(frame.size) / _WHOLE**2
    return view if closer and _shows(view, prompt) else _whole(frame)


def _is_tiny(rings: Curves) -> bool:
    return math.prod(rings.box[2:]) < _TINY**2


def _shows(view: View, prompt: Prompt) -> bool:
    return bool(
        (np.abs(view.fractions(np.array(prompt.point + prompt.exclude)) - 0.5) <= 0.5).all()
    )
