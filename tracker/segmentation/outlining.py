"""From a start to its first outline."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from tracker.errors import TrackerError
from tracker.imaging.sampler import FrameSampler
from tracker.imaging.window import crop
from tracker.picture import Picture
from tracker.segmentation.corrections import heeding_clicks
from tracker.segmentation.fast.segmenter import FastSegmenter
from tracker.segmentation.matting import matted
from tracker.segmentation.prompt import prompt_of
from tracker.segmentation.ranking import distinct
from tracker.segmentation.regions import rectangle
from tracker.segmentation.segmenter import Segmenter
from tracker.segmentation.start import Start, resolve  # noqa: F401
from tracker.shapes import Curves, Spline
from tracker.shapes.overlap import shared_box

_FEWEST = 15  # pixels: less than a traced 4x4 square has no shape
_LEAST_SHARE = 0.04  # of what was drawn: less than this is a speck in it, not the object
_FLAT = 3.0  # levels: a region with no stronger detail shows only noise and shading


def first_outlines(
    frame: FrameSampler | Picture,
    start: Start,
    quality: str = "fast",
    later: FrameSampler | Picture | None = None,
) -> list[Curves]:
    """The object's outline in `frame`, followed by any others that the start may mean.

    A mask or an exact outline comes back as it is. `fast` uses no network. With the other
    qualities, the guide's encodings of the last few pictures are remembered, so further clicks and
    other objects in the same picture are quick. Motion towards a `later` frame helps to tell the
    object from its surroundings.
    """
    if start.snapped is not None:
        return [start.snapped]
    frame = _as_frame(frame)
    prompt = prompt_of(start, frame.size)
    if prompt.box:
        prompt = replace(prompt, box=shared_box(prompt.box, (0, 0, *frame.size)))
    drawn = rectangle(prompt.box) if prompt.box else prompt.outline
    if drawn:
        _check_holds(frame, "box" if prompt.box else "outline", drawn)
        if prompt.exact and not prompt.contradicted_by(drawn):
            return [drawn]
    elif not prompt.point:
        raise TrackerError("a template has no outline until it is found; use `locate`")
    later = None if later is None else _as_frame(later)
    if later and later.size != frame.size:
        later = None
    found = _segmenter(quality != "fast").segment(frame, prompt, later)
    least = max(_FEWEST, _LEAST_SHARE * drawn.area if drawn and not prompt.exact else 0)
    found = [rings if prompt.exact else matted(frame, rings) for rings in found if rings.area > 0]
    outlines = distinct([rings for rings in found if rings.area >= least])
    if drawn:
        # Where next to nothing stands out, what the user drew is the best outline that there is.
        outlines = outlines or [drawn.resampled(1)]
    elif outlines:
        _check_holds(frame, "object at that point", outlines[0])
    else:
        raise TrackerError("nothing stands out at that point; drag a box round the object")
    return [heeding_clicks(frame, later, rings, prompt).within(frame.size) for rings in outlines]


def prepare(frame: FrameSampler | Picture, quality: str) -> None:
    """Do the slow part of `first_outlines` for this picture now, before the user has clicked."""
    _segmenter(quality != "fast").prepare(_as_frame(frame))


def is_exact(start: Start) -> bool:
    """Whether a start gives the outline itself, so that nothing is snapped."""
    given = start.mask is not None or isinstance(start.outline, Spline)
    clicked = any(np.size(c) for c in (start.point, start.exclude) if c is not None)
    return (given or (start.exact and start.outline is not None)) and not clicked


@cache
def _segmenter(guided: bool) -> Segmenter:
    if not guided:
        return FastSegmenter()
    from tracker.segmentation.guided import GuidedSegmenter  # `fast` never loads the network

    return GuidedSegmenter()


def _as_frame(frame: FrameSampler | Picture) -> FrameSampler:
    return frame if isinstance(frame, FrameSampler) else FrameSampler.of(frame)


def _check_holds(frame: FrameSampler, what: str, rings: Curves) -> None:
    """Refuse a region that has too few pixels, or too little in them, to be followed."""
    if rings.area < _FEWEST or min(rings.box[2:]) < 2:
        raise TrackerError(f"the {what} is too small to hold on to; mark at least 4x4 pixels")
    window = crop(frame, rings.box, max(max(rings.box[2:]) / 60, 1), 4)
    pixels = window.pixels[..., :3].astype(np.float32)
    fine, broad = (cv2.GaussianBlur(pixels, (0, 0), width) for width in (1.2, 4))
    if np.abs(fine - broad).max() < _FLAT:
        raise TrackerError(
            f"the {what} lies on a flat region with nothing to hold on to; mark an object"
        )
