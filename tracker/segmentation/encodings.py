"""The guide's latest encodings, remembered by what was in the picture.

Callers therefore need pass nothing along for further clicks and other objects to be quick, and a
buffer that a camera has filled again is never taken for the picture that it held before.
"""

import zlib
from collections import OrderedDict
from threading import Lock

import numpy as np

from tracker import guide
from tracker.guide.network import Encoding
from tracker.guide.view import View
from tracker.imaging.frame import Frame
from tracker.picture import Planes

_BUDGET = 3 * 1024 * 1024  # pixels of all views together, at 16 bytes each
_ENCODINGS: OrderedDict[tuple[object, ...], Encoding] = OrderedDict()
_LOCK = Lock()  # held while encoding, so that a click waits for a `prepare` that is under way


def encoded(frame: Frame, view: View) -> Encoding:
    picture = frame.picture
    planes = (picture.y, picture.u, picture.v) if isinstance(picture, Planes) else (picture,)
    sums = (zlib.crc32(np.ascontiguousarray(array).data) for array in (*planes, frame.colours))
    key = view, frame.size, *sums
    with _LOCK:
        if key not in _ENCODINGS:
            _ENCODINGS[key] = guide.load().encode(frame, view)
        _ENCODINGS.move_to_end(key)
        while sum(np.prod(kept.view.size) for kept in _ENCODINGS.values()) > _BUDGET:
            _ENCODINGS.popitem(last=False)
        return _ENCODINGS[key]
