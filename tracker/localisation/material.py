"""How much of each pixel is the part and how much its ground, in a picture and in a template."""

from functools import lru_cache

import cv2
import numpy as np

from tracker.localisation.pattern import Pattern, Photo
from tracker.shapes import Curves, Pose, Size, coverage, oriented

_LIGHT = 5.0  # px: the colours of part and ground are averaged over about this far
_CLEAR = 2  # px from any edge, where a pixel shows a colour unmixed
_FAINTEST = 0.35  # of the usual contrast: where there is less, no edge is to be seen
_CUT = 0.1  # of a photo's border: with more material on it, the part goes on beyond
_PEN = 2  # px: the width that is expected of an object drawn in lines


def material(colours: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """From 0 for ground to 1 for part, in float32 `colours` where the part should cover `expected`.

    Both colours are measured locally, so that uneven light does not move an edge.
    """
    inside = expected > 0.5
    usual = _usual_colours(colours, inside)
    seen = _between(colours, usual[0], usual[1], 1e-3) > 0.5
    local = []
    for colour, pure in zip(usual, (inside & seen, ~inside & ~seen), strict=True):
        weights = _core(pure).astype(np.float32)
        sums = cv2.GaussianBlur(np.dstack([colours * weights[..., None], weights]), (0, 0), _LIGHT)
        local.append((sums[..., :3] + 0.02 * colour) / (sums[..., 3:] + 0.02))
    return _between(colours, local[0], local[1], _FAINTEST * np.linalg.norm(usual[0] - usual[1]))


def expected_material(
    pattern: Pattern, pose: Pose, colours: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What the template at `pose` covers of the picture `colours`, and where it cannot tell."""
    size: Size = colours.shape[1], colours.shape[0]
    if pattern.photo is not None:
        own = _photographed(pattern.photo, pattern.region)
        half = Pose(shift=0.5 + 0.5j)  # OpenCV counts from the middle of the first pixel
        matrix = (half.inverse() @ pose @ pattern.photo.level.pose.inverse() @ half).matrix
        cover = cv2.warpAffine(own, matrix, size, borderMode=cv2.BORDER_REPLICATE)
        beyond = cv2.warpAffine(np.ones_like(own), matrix, size) < 0.5
        is_whole = _border(own).mean() < _CUT  # or the crop is a window on something larger
        return cover, beyond & (cover > 0.1) if is_whole else beyond
    rings = pattern.region
    if rings is not pattern.curves and pattern.curves.closed.all():
        rings = oriented(pattern.curves)  # a plan of a part: the rings within it are holes
    strokes = np.zeros(size[::-1], np.uint8)
    for piece, closed in zip(pattern.curves.moved(pose).pieces, pattern.curves.closed, strict=True):
        points = np.rint((piece - 0.5) * 16).astype(np.int32)
        cv2.polylines(strokes, [points], bool(closed), 255, _PEN, cv2.LINE_AA, 4)
    filled, drawn = coverage(rings.moved(pose), size), strokes / np.float32(255)
    solid, line = (
        np.linalg.norm(np.subtract(*_usual_colours(colours, each > 0.5)))
        for each in (filled, drawn)
    )
    return drawn if line > 2 * solid else filled, np.zeros(size[::-1], np.bool_)


@lru_cache(maxsize=4)
def _photographed(photo: Photo, region: Curves) -> np.ndarray:
    """The material in a template's own photo. Unless it is outlined, the part is the light or the
    dark, whichever has less of the border."""
    colours = photo.level.colours.astype(np.float32)
    if photo.is_outlined:
        rough = coverage(region.moved(photo.level.pose), (colours.shape[1], colours.shape[0]))
        # The ground may hold anything, so only the outline's own place is taken from the photo.
        band = cv2.morphologyEx(rough, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > 0.5
        return np.where(band | (rough > 0.5), material(colours, rough), rough)
    flat = colours.reshape(-1, 3)
    tones = cv2.PCAProject(flat, *cv2.PCACompute(flat, None, maxComponents=1))
    tones = cv2.normalize(tones, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    rough = cv2.threshold(tones, 0, 1, cv2.THRESH_OTSU)[1].reshape(colours.shape[:2])
    return material(colours, 1 - rough if _border(rough).mean() > 0.5 else rough)


def _border(picture: np.ndarray) -> np.ndarray:
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def _usual_colours(colours: np.ndarray, inside: np.ndarray) -> list[np.ndarray]:
    """Of the part and of its ground, near where they meet."""
    kernel = np.ones((8 * _CLEAR + 1,) * 2, np.uint8)
    near = cv2.morphologyEx(inside.view(np.uint8), cv2.MORPH_GRADIENT, kernel) > 0
    samples = (colours[_core(side) & near] for side in (inside, ~inside))
    return [np.median(each, axis=0) if len(each) else colours[0, 0] for each in samples]


def _core(mask: np.ndarray) -> np.ndarray:
    """The pixels well within `mask`, or its deepest ones if it is thin."""
    depth = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)
    return mask & (depth > min(_CLEAR, 0.7 * depth.max()))


def _between(
    colours: np.ndarray, part: np.ndarray, ground: np.ndarray, faintest: float
) -> np.ndarray:
    contrast = part - ground
    square = np.maximum(np.vecdot(contrast, contrast), faintest**2 + 1e-6)
    return np.clip(np.vecdot(colours - ground, contrast) / square, -0.5, 1.5).astype(np.float32)
