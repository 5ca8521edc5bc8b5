"""A window of one size that follows the objects smoothly."""

from collections.abc import Iterable

import cv2
import numpy as np

from tracker.errors import TrackerError
from tracker.picture import Picture
from tracker.render.canvas import planes, with_planes
from tracker.render.tracks import Track
from tracker.shapes import Size

_STEADINESS = 0.4  # seconds: the standard deviation of the smoothing
_ROOM = 1.2  # the window's size over the objects'
_SMALLEST = 32


class SteadyCrop:
    """By default the window is just large enough for the objects throughout. Across a gap it
    glides from one end to the other, and it never leaves the picture."""

    def __init__(
        self,
        tracks: Iterable[Track],
        frames: range,
        rate: float,
        picture: Size,
        size: Size | None,
    ) -> None:
        self._first = frames.start
        sides = _sides(tracks, frames)
        low, high = sides[:, :2], sides[:, 2:]
        middle = _smoothed((low + high) / 2, _STEADINESS * rate)
        if size is None:
            needed = _ROOM * 2 * np.quantile(np.maximum(high - middle, middle - low), 0.98, axis=0)
            width, height = np.minimum(np.maximum(needed, _SMALLEST), picture) // 2 * 2
            size = max(int(width), 1), max(int(height), 1)
        elif size[0] > picture[0] or size[1] > picture[1]:
            raise TrackerError(
                f"--size {size[0]}x{size[1]} is larger than the picture; give up to "
                f"{picture[0]}x{picture[1]}"
            )
        self.size = size
        self._corners = np.clip(middle - np.divide(size, 2), 0, np.subtract(picture, size))

    def apply(self, picture: Picture, frame: int) -> Picture:
        """Between pixels, since whole steps would judder."""
        x, y = self._corners[frame - self._first]
        parts = []
        for plane, scale in zip(planes(picture), (1, 2, 2), strict=False):
            size = -(-self.size[0] // scale), -(-self.size[1] // scale)
            shift = np.array([[1, 0, -x / scale], [0, 1, -y / scale]])
            parts.append(
                cv2.warpAffine(
                    plane, shift, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
                )
            )
        return with_planes(picture, parts)


def _sides(tracks: Iterable[Track], frames: range) -> np.ndarray:
    """The left, top, right and bottom of all the objects together, in each frame."""
    sides = np.full((len(frames), 4), np.nan)
    for track in tracks:
        rows = track.rows[slice(*np.searchsorted(track.rows["frame"], (frames.start, frames.stop)))]
        places = rows["frame"] - frames.start
        sides[places, :2] = np.fmin(sides[places, :2], rows["sides"][:, :2])
        sides[places, 2:] = np.fmax(sides[places, 2:], rows["sides"][:, 2:])
    known = np.flatnonzero(~np.isnan(sides[:, 0]))
    if not len(known):
        raise TrackerError("no object is seen in these frames, so a crop has nothing to follow")
    everywhere = np.arange(len(frames))
    return np.column_stack([np.interp(everywhere, known, side[known]) for side in sides.T])


def _smoothed(path: np.ndarray, sigma: float) -> np.ndarray:
    """The ends are continued by turning the path about them, so steady motion has no lag."""
    reach = int(3 * sigma) + 1
    padded = np.pad(path, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return cv2.GaussianBlur(padded, (1, 2 * reach + 1), 0, sigmaY=sigma)[reach:-reach]
