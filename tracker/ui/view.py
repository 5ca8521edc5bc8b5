"""Which part of a picture the window shows, and where."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from tracker.media.pixels import to_rgb
from tracker.picture import Picture, Planes
from tracker.render.canvas import encoded, planes, with_planes
from tracker.render.mixing import shrunk
from tracker.shapes import Curves, Size
from tracker.tracking import Result

BACKDROP = (14, 15, 18)
_MOST_SCALE = 24  # screen pixels to one of the picture's


@dataclass(frozen=True, slots=True)
class View:
    size: Size
    """Of the picture."""
    area: Size
    """Of its place in the window; both sides are even."""
    zoom: float = 1
    """At 1 the whole picture fits."""
    centre: tuple[float, float] | None = None
    """The point of the picture that is in the middle, as far as its edges allow."""
    mirrored: bool = False

    @property
    def scale(self) -> float:
        return self.zoom * min(self.area[0] / self.size[0], self.area[1] / self.size[1])

    def to_screen(self, points: ArrayLike) -> np.ndarray:
        return (np.asarray(points) - self._middle()) * self._steps() + np.divide(self.area, 2)

    def to_picture(self, points: ArrayLike) -> np.ndarray:
        return (np.asarray(points) - np.divide(self.area, 2)) / self._steps() + self._middle()

    def zoomed(self, factor: float, at: ArrayLike) -> "View":
        """The picture stays where it is under the screen's point `at`."""
        most = max(_MOST_SCALE * self.zoom / self.scale, 1)
        closer = replace(self, zoom=min(max(self.zoom * factor, 1), most))
        offset = (np.asarray(at) - np.divide(self.area, 2)) / closer._steps()
        return replace(closer, centre=tuple(self.to_picture(at) - offset))

    def panned(self, by: ArrayLike) -> "View":
        return replace(self, centre=tuple(self._middle() - np.asarray(by) / self._steps()))

    def placed(self, result: Result) -> Result:
        """The result in the screen's pixels, so that lines stay fine and lettering reads."""
        predicted = None
        if result.predicted:
            x, y, w, h = result.predicted
            predicted = Curves.of([self.to_screen([(x, y), (x + w, y + h)])]).box
        curves = result.curves.at(self.to_screen(result.curves.points))
        return replace(result, size=self.area, curves=curves, predicted=predicted)

    def render(self, picture: Picture) -> np.ndarray:
        """RGB. Planes are scaled first, so that a large video costs little more than a small."""
        if self.area == self.size and self.zoom == 1:
            rgb = _coloured(to_rgb(picture))
            return cv2.flip(rgb, 1) if self.mirrored else rgb
        if not isinstance(picture, Planes):
            return self._warped(_coloured(picture), 1, BACKDROP)
        parts = zip(planes(picture), (1, 2, 2), encoded(BACKDROP, picture).tolist(), strict=True)
        return to_rgb(with_planes(picture, [self._warped(*part) for part in parts]))

    def _warped(self, plane: np.ndarray, step: int, border: object) -> np.ndarray:
        small = shrunk(plane, max(int(1 / self.scale + 1e-6), 1))  # against aliasing
        steps = self._steps() * np.divide(plane.shape[1::-1], small.shape[1::-1])
        # OpenCV counts from the middle of the first pixel, and we from its corner.
        shift = self.to_screen((0, 0)) / step + steps / 2 - 0.5
        matrix = np.column_stack([np.diag(steps), shift])
        size = self.area[0] // step, self.area[1] // step
        return cv2.warpAffine(small, matrix, size, borderValue=border)

    def _steps(self) -> np.ndarray:
        return np.array((-self.scale if self.mirrored else self.scale, self.scale))

    def _middle(self) -> np.ndarray:
        whole = np.array(self.size, float)
        reach = np.minimum(np.divide(self.area, self.scale), whole) / 2
        return np.clip(whole / 2 if self.centre is None else self.centre, reach, whole - reach)


def _coloured(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.ndim == 2 else image
