"""The region of one colour round a click, such as a cup apart from the hand that moves with it."""

import cv2
import numpy as np

from tracker.imaging.sampler import FrameSampler
from tracker.parsing import Point
from tracker.segmentation.fast.scene import window_round
from tracker.segmentation.regions import clicked_pieces
from tracker.shapes import Curves, trace

_ACROSS = 360  # window pixels, over the whole frame
_TOLERANCES = 8 * 1.25 ** np.arange(12)  # levels of colour
_STABLE = 0.75  # the least ratio of its areas at two tolerances, one 1.56 times the other
_FEWEST = 30  # window pixels; the closest view round a click finds smaller things
_MOST = 0.4  # of the frame: more of one colour is the background


def plain_region(frame: FrameSampler, click: Point) -> Curves | None:
    """The maximally stable region (Matas et al. 2002) of the clicked colour, if there is one."""
    window = window_round(frame, (0, 0, *frame.size), _ACROSS, 0)
    colours = cv2.medianBlur(window.pixels, 3)[..., :3].astype(np.float32)
    place = window.pose.inverse().apply(np.array([click]))[0].astype(int)
    x, y = place.clip(0, np.subtract(window.size, 1)).tolist()
    gaps = np.sqrt(cv2.transform(np.square(colours - colours[y, x]), np.ones((1, 3), np.float32)))
    areas = np.array(
        [cv2.floodFill((gaps < most).view(np.uint8), None, (x, y), 2)[0] for most in _TOLERANCES]
    )
    sized = (areas[1:-1] >= _FEWEST) & (areas[1:-1] < _MOST * gaps.size)
    stability = sized * areas[:-2] / areas[2:]
    if stability.max() < _STABLE:
        return None
    rings = trace(-gaps, -_TOLERANCES[1 + stability.argmax()]).moved(window.pose)
    # Its holes are mostly print and reflections.
    return clicked_pieces(rings.select(rings.areas > 0), [click])
