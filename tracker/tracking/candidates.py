"""Places where a lost object might be. Each source looks at a bounded number of pixels."""

import math
from collections.abc import Callable
from contextlib import suppress

import cv2
import numpy as np

from tracker.errors import TrackerError
from tracker.imaging.pixels import F32
from tracker.imaging.sampler import FrameSampler
from tracker.shapes import Pose
from tracker.tracking.exemplar import Exemplar

_ACROSS = 12  # thumbnail pixels across the object
_THUMBNAIL = 160  # its longest side; a larger frame is covered in tiles
_HOME_EVERY = 4
_SHAPE_ACROSS, _SHAPE_TILE = 40, 160


class Candidates:
    """`last` is the object's last pose, whose size and angle are looked for; `tile` counts up."""

    def __init__(self, exemplar: Exemplar) -> None:
        self.curves = exemplar.curves.moved(exemplar.pose.inverse())
        view, self._cover = exemplar.framed(_ACROSS)
        self._corner = (exemplar.pose.inverse() @ view).shift
        self._luma = exemplar.picture(view, self._cover.shape[::-1])[..., 0].astype(np.uint8)

    def by_appearance(
        self,
        frame: FrameSampler,
        last: Pose,
        tile: int,
        likeness: Callable[[np.ndarray], np.ndarray],
    ) -> list[complex]:
        """The best two places by colour, and the best two by the pattern of light and dark."""
        view, size = _tile(frame, last.shift, last.scale / _ACROSS, _THUMBNAIL, tile, _ACROSS)
        pixels = frame.glance(view.matrix, size)
        height, width = self._cover.shape
        pad = height // 2, height // 2, width // 2, width // 2
        chances = cv2.copyMakeBorder(likeness(pixels) - F32(0.5), *pad, cv2.BORDER_CONSTANT)
        luma = cv2.copyMakeBorder((pixels & 255).astype(np.uint8), *pad, cv2.BORDER_REPLICATE)
        maps = (
            cv2.matchTemplate(chances, self._cover - F32(0.2), cv2.TM_CCORR),
            cv2.matchTemplate(luma, self._luma, cv2.TM_CCOEFF_NORMED),
        )
        centre = -self._corner * _ACROSS - complex(width // 2, height // 2)
        places = []
        for merit in maps:
            for _ in range(2):
                x, y = cv2.minMaxLoc(merit)[3]
                places.append(view.at(complex(x, y) + centre))
                cv2.circle(merit, (x, y), _ACROSS * 2 // 3, -1e9, -1)
        return places

    def by_shape(self, frame: FrameSampler, last: Pose, tile: int) -> list[complex]:
        """Where the localiser finds the outline."""
        from tracker.localisation import EdgePyramid, Search, from_rings, propose

        view, size = _tile(
            frame, last.shift, last.scale / _SHAPE_ACROSS, _SHAPE_TILE, tile, _SHAPE_ACROSS
        )
        pixels = frame.glance(view.matrix, size).view(np.uint8).reshape(size[1], size[0], 4)
        picture = cv2.cvtColor(pixels[..., (0, 2, 1)], cv2.COLOR_YCrCb2RGB)
        with suppress(TrackerError):  # a sliver is too small for the localiser
            pattern = from_rings(self.curves.moved(Pose(last.turn / view.turn)))
            found = propose(pattern, EdgePyramid(picture), Search(angles=(0, 0), scales=(1, 1)), 1)
            return [view.at(candidate.pose.shift) for candidate in found[:1]]
        return []


def _tile(
    frame: FrameSampler, centre: complex, step: float, side: int, index: int, overlap: int
) -> tuple[Pose, tuple[int, int]]:
    """One of the overlapping tiles that cover the frame at `step` pixels to one.

    Every `_HOME_EVERY`th, from the first on, lies round `centre` instead.
    """
    corner, size, home = [], [], index % _HOME_EVERY == 0
    index -= index // _HOME_EVERY
    for length, middle in zip(frame.size, (centre.real, centre.imag), strict=True):
        whole = max(math.ceil(length / step), 8)
        count = max(math.ceil((whole - overlap) / (side - overlap)), 1)
        index, place = divmod(index, count)
        size.append(min(math.ceil((whole - overlap) / count) + overlap, whole))
        spare = whole - size[-1]
        near = min(max(middle / step - size[-1] / 2, 0), spare)
        corner.append(near if home else spare * place / max(count - 1, 1))
    return Pose(complex(step), complex(*corner) * step), (size[0], size[1])
