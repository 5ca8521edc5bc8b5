"""Showing the guide one object: where to crop, what it answers, and what it remembers."""

import math
from collections import deque
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from tracker.guide import load
from tracker.guide.view import View
from tracker.imaging.sampler import FrameSampler
from tracker.shapes import Box, Curves
from tracker.shapes.overlap import mask_overlap, shared_box
from tracker.tracking.guidance.effort import Effort

if TYPE_CHECKING:
    from tracker.guide.network import Encoding, Memory

_MARGIN = 0.13  # of the object's size, on each side; a wider view leaves it fewer pixels
_LEAST_VIEW = 128  # pixels; the guide does not recognise a blur that is enlarged any further
_CUT_OFF = 0.15  # of the object's size: so much of it along the view's edge means that it goes on
_WIDER, _TRIES = 0.4, 3  # each further try adds this share of the view, on the sides that cut it
# An outline's error grows with its length, and a view's cost with its area. Their sum is least
# where the view's side follows the cube root of the intricacy, which is 4 for a square.
# Errors also show more on a large object than on one whose own pixels are coarser than the view's.
_ORDINARY_INTRICACY, _ORDINARY_SIZE, _SIDES = 11.0, 250, (0.7, 1.2)
_SPECK = 3  # cells of the guide's mask
_USABLE = 0.6  # a certainty, below which the template is the better judge
# Of its four answers, the one with the most merit counts: the overlap that the guide expects, a
# share of its agreement with the template, and a little for the first, which is usually the finest.
_AGREEMENT, _FIRST_CHOICE = 0.3, np.array([0.02, 0, 0, 0])
_GENEROSITY = 0.15  # log odds; the network leaves out a little more than it adds
_UNSURE = 1.0  # log odds


class Look(NamedTuple):
    """The guide's answer for one view."""

    curves: Curves
    presence: float
    """The log odds that the object is there."""
    certainty: float
    """From 0 to 1: the overlap that the guide expects of `curves`, less where they are speckle."""
    encoding: "Encoding"
    logits: np.ndarray
    pointer: np.ndarray

    @property
    def found(self) -> bool:
        return self.presence > 0 and len(self.curves) > 0

    @property
    def usable(self) -> bool:
        return self.found and self.certainty >= _USABLE

    @property
    def cell(self) -> float:
        """The side of one of the mask's cells, in the frame's pixels."""
        _, _, width, height = self.encoding.view.box
        return math.sqrt(width * height / self.logits.size)


class Guide:
    """The network, with its memory of one object: the `marked` outline and a few later looks."""

    def __init__(self, frame: FrameSampler, marked: Curves, effort: Effort) -> None:
        self._network, self._effort = load(), effort
        self._recent: deque[Memory] = deque(maxlen=effort.memories)
        self._side = self._side_for(marked)
        encoding = self._encode(frame, surroundings(marked.box))
        view = encoding.view
        pointer = self._network.decode(encoding, mask=view.logits(marked)).pointers[0]
        self._marked = self._network.memorise(encoding, view.coverage(marked), pointer)

    def look(self, frame: FrameSampler, box: Box, expected: Curves | None = None) -> Look:
        """Outline the object, which is thought to fill `box` and to have an `expected` outline."""
        box = surroundings(box)
        for _ in range(_TRIES):
            look = self.scan(frame, box, expected)
            box = _widened(look, frame)
            if not look.found or box == look.encoding.view.box:
                break
        return look

    def scan(self, frame: FrameSampler, box: Box, expected: Curves | None = None) -> Look:
        """Outline whatever in `box` is most like the object."""
        encoding = self._encode(frame, box)
        masks = self._network.recall(encoding, [self._marked], self._recent)
        merits = masks.overlaps + _FIRST_CHOICE
        if expected is not None:
            region = encoding.view.coverage(expected, 4) > 0.5
            merits += [_AGREEMENT * mask_overlap(logits > 0, region) for logits in masks.logits]
        choice = int(merits.argmax())
        logits = masks.logits[choice] + _GENEROSITY
        sure, possible = (int(np.sum(logits > level)) for level in (_UNSURE, -_UNSURE))
        certainty = min(float(masks.overlaps[choice]), 0.3 + sure / max(possible, 1))
        look = Look(
            encoding.view.outline(logits),
            masks.presence,
            certainty,
            encoding,
            logits,
            masks.pointers[choice],
        )
        solid = np.abs(look.curves.areas) > _SPECK * look.cell**2
        return look._replace(curves=look.curves.select(solid))

    def remember(self, look: Look) -> None:
        mask = 0.5 + 0.5 * np.tanh(cv2.resize(look.logits, look.encoding.view.size) / 2)
        self._recent.appendleft(self._network.memorise(look.encoding, mask, look.pointer))
        self._side = self._side_for(look.curves)

    def _encode(self, frame: FrameSampler, box: Box) -> "Encoding":
        view = View.of(shared_box(box, (0, 0, *frame.size)), self._side)
        return self._network.encode(frame, view, snug=True)

    def _side_for(self, curves: Curves) -> float:
        length = sum(cv2.arcLength(ring.astype(np.float32), True) for ring in curves.pieces)
        intricacy = length * size_of(curves.box) / max(curves.area, 1)
        need = intricacy / _ORDINARY_INTRICACY * math.sqrt(size_of(curves.box) / _ORDINARY_SIZE)
        return self._effort.side * float(np.clip(need ** (1 / 3), *_SIDES))


def clearer(a: Look, b: Look) -> Look:
    return max(a, b, key=lambda look: (look.found, look.certainty))


def grown(box: Box, margin: float) -> Box:
    x, y, w, h = box
    return x - margin, y - margin, w + 2 * margin, h + 2 * margin


def size_of(box: Box) -> float:
    return math.sqrt(box[2] * box[3])


def surroundings(box: Box) -> Box:
    return grown(box, max(_MARGIN * size_of(box), (_LEAST_VIEW - size_of(box)) / 2))


def _widened(look: Look, frame: FrameSampler) -> Box:
    """The look's view, with more on each side where it, and not the frame, cuts the object off."""
    inside, box = look.logits > 0, look.encoding.view.box
    edges = inside[:, 0], inside[0], inside[:, -1], inside[-1]
    x, y, w, h = box
    room = np.array([x, y, frame.size[0] - x - w, frame.size[1] - y - h])
    cut = np.array([edge.sum() for edge in edges]) > _CUT_OFF * math.sqrt(inside.sum())
    more = np.minimum(room, _WIDER * size_of(box)) * (cut & (room > look.cell))
    left, top, right, bottom = more.tolist()
    return x - left, y - top, w + left + right, h + top + bottom
