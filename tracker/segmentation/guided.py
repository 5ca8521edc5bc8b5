"""Outlining a rough start with the guide, which proposes; what the user marked decides."""

import hashlib
from collections import OrderedDict
from threading import Lock

import numpy as np

from tracker import guide
from tracker.guide.network import Encoding
from tracker.guide.view import View
from tracker.imaging.frame import Frame
from tracker.picture import Planes
from tracker.segmentation.prompt import Prompt
from tracker.segmentation.regions import patched, without_specks
from tracker.shapes import Curves

_SIDE = 896


class GuidedSegmenter:
    def __init__(self) -> None:
        self._encodings: OrderedDict[object, Encoding] = OrderedDict()
        self._lock = Lock()

    def prepare(self, frame: Frame) -> None:
        self._encode(frame)

    def segment(self, frame: Frame, prompt: Prompt, later: Frame | None) -> list[Curves]:
        encoding = self._encode(frame)
        view, given = encoding.view, prompt.outline
        box = prompt.box or (given.box if given and not prompt.exact else None)
        mask = view.logits(given) if given else None
        masks = guide.load().decode(encoding, prompt.point, prompt.exclude, box, mask)
        found = [without_specks(view.outline(logits), prompt.point) for logits in masks.logits]
        if given and prompt.exact:
            for click in prompt.point + prompt.exclude:
                given = patched(given, found[0], click, click in prompt.point)
            return [given]
        if box or len(prompt.point + prompt.exclude) > 1:
            return found[:1]
        return sorted(found[1:], key=lambda rings: -rings.area)

    def _encode(self, frame: Frame) -> Encoding:
        view = View((0, 0, *frame.size), (_SIDE, _SIDE))
        picture = frame.picture
        digest = hashlib.sha1(frame.colours.tobytes(), usedforsecurity=False)
        for plane in (
            (picture.y, picture.u, picture.v) if isinstance(picture, Planes) else [picture]
        ):
            digest.update(np.ascontiguousarray(plane))
        key = digest.digest(), view
        with self._lock:
            if key not in self._encodings:
                self._encodings[key] = guide.load().encode(frame, view)
                if len(self._encodings) > 4:
                    self._encodings.popitem(last=False)
            self._encodings.move_to_end(key)
            return self._encodings[key]
