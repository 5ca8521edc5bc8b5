"""Reading small pictures out of a frame, in the tracker's pixel format."""

from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np

from tracker.errors import TrackerError
from tracker.imaging.pixels import F32, add_texture, recoloured, with_gradient
from tracker.imaging.sampling import probe, scatter, shrink
from tracker.picture import Picture, Planes
from tracker.shapes import Box, Pose, Size

_CHROMA = 2.2  # chroma varies far less than luma, and says more about what a thing is


@dataclass(frozen=True, slots=True, eq=False)
class FrameSampler:
    """A picture, and the map from its channels to the tracker's."""

    picture: Picture
    size: Size
    colours: np.ndarray
    """The 3x4 affine map from the picture's channels to luma and stretched chroma."""
    grey: bool = False
    """Whether `read` puts texture in place of the second chroma."""

    @classmethod
    def of(cls, picture: Picture, bgr: bool = False) -> "FrameSampler":
        if isinstance(picture, Planes):
            colours = _from_yuv(picture.bt709, picture.full_range)
        else:
            picture, colours = _checked(picture), _from_rgb(bgr)
        return cls(picture, (picture.shape[1], picture.shape[0]), colours)

    def toned(self, tone: tuple[float, ...], grey: bool) -> "FrameSampler":
        """The same frame with a 3x4 affine map, given row by row, applied to its colours."""
        return FrameSampler(self.picture, self.size, _product(tone, self.colours.tobytes()), grey)

    def rgb(self) -> np.ndarray:
        """The whole frame, for the localiser."""
        picture = self.picture
        if isinstance(picture, Planes):
            chroma = (cv2.resize(plane, self.size) for plane in (picture.u, picture.v))
            picture = cv2.merge((picture.y, *chroma))
        elif picture.ndim == 2:
            picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
        to_rgb = np.linalg.inv(np.vstack([_from_rgb(False), (0, 0, 0, 1)]))[:3]
        return cv2.transform(picture, to_rgb @ np.vstack([self.colours, (0, 0, 0, 1)]))

    def read(self, box: Box, size: Size) -> np.ndarray:
        """(H, W, 4) interpolated pixels of an upright box."""
        pixels = with_gradient(recoloured(shrink(self.picture, box, size), self.colours))
        if self.grey:
            add_texture(pixels)
        return pixels

    def at(self, places: np.ndarray, pose: Pose) -> np.ndarray:
        """(N, K) packed pixels at the frame's own resolution, where `pose` puts the `places`.

        Grey video gives its luma alone, since the magnified levels clip, which would shift edges.
        """
        pixels = recoloured(probe(self.picture, places, pose), self.colours)
        return pixels & self.channels if self.grey else pixels

    @property
    def channels(self) -> np.uint32:
        """The bits of a packed pixel that `at` fills."""
        return np.uint32(0xFF if self.grey else 0xFFFFFF)

    def glance(self, matrix: np.ndarray, size: Size) -> np.ndarray:
        """(H, W) packed pixels without a gradient, from where the affine `matrix` puts them.

        It is rougher than `read`, and far quicker for a wide view.
        """
        return recoloured(scatter(self.picture, matrix, size), self.colours)


def _checked(picture: np.ndarray) -> np.ndarray:
    array = np.asarray(picture)
    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))
    if array.dtype != np.uint8 or not shaped or not array.size:
        found = "None" if picture is None else f"{array.dtype} of shape {array.shape}"
        raise TrackerError(f"a frame must be a uint8 RGB or grey array, not {found}; convert it")
    if array.ndim == 3:
        return array[..., 0] if array.shape[2] == 1 else array[..., :3]
    return array


def _to_yuv(red: float, blue: float) -> np.ndarray:
    luma = np.array([red, 1 - red - blue, blue])
    return np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])


def _conversion(to_rgb: np.ndarray, zero: tuple[int, int, int]) -> np.ndarray:
    matrix = np.diag((1, _CHROMA, _CHROMA)) @ _to_yuv(0.299, 0.114) @ to_rgb
    return np.column_stack([matrix, (0, 128, 128) - matrix @ zero]).astype(F32)


@lru_cache(maxsize=64)
def _product(tone: tuple[float, ...], colours: bytes) -> np.ndarray:
    first = np.vstack([np.frombuffer(colours, F32).reshape(3, 4), (0, 0, 0, 1)])
    return (np.reshape(tone, (3, 4)) @ first).astype(F32)


@cache
def _from_rgb(bgr: bool) -> np.ndarray:
    return _conversion(np.eye(3)[:: -1 if bgr else 1], (0, 0, 0))


@cache
def _from_yuv(bt709: bool, full_range: bool) -> np.ndarray:
    to_rgb = np.linalg.inv(_to_yuv(0.2126, 0.0722) if bt709 else _to_yuv(0.299, 0.114))
    gain = (1, 1, 1) if full_range else (255 / 219, 255 / 224, 255 / 224)
    return _conversion(to_rgb * gain, (0 if full_range else 16, 128, 128))
