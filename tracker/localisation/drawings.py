"""Telling a drawing, a silhouette and a photo apart, and reading the first two."""

from functools import reduce

import cv2
import numpy as np

from tracker.errors import TrackerError
from tracker.localisation.chains import centred, joined, link
from tracker.localisation.pattern import Pattern
from tracker.localisation.pyramid import as_rgb
from tracker.localisation.sources import from_curves, from_photo, from_rings, outline_of
from tracker.shapes import Curves, Pose

_LARGEST = 1000  # px: a drawing is read at this size at most
_FAINTEST = 16  # grey levels between ink and paper
_FRINGE = np.ones((7, 7), np.uint8)  # the reach of an edge's blur and ringing
_STRAY = 0.1  # strokes shorter than this share of a silhouette's outline are slips
_SMALLEST_GAPS = 0.15  # of a picture: a smaller shape in its corner is an object, not a gap
_WIDEST_STROKE = 0.075  # of the drawing's extent: anything wider is a filled shape


def from_picture(image: np.ndarray, alpha: np.ndarray | None = None) -> Pattern:
    """From a drawing or silhouette in any colours, a photo of one on paper, or any other photo.

    `image` is RGB or grey, and `alpha` its opacity from 0 to 255.
    """
    image = as_rgb(image)
    shrink = -(-max(image.shape) // _LARGEST)
    if alpha is not None and alpha.min() < 128 and not alpha.max() < _FAINTEST:
        opaque = alpha > alpha.max() // 2
        ink = _shrunk(alpha, shrink).astype(np.float32) / alpha.max()
        if _is_flat(image, opaque.view(np.uint8)) or _only_strokes(ink):
            return _from_ink(ink, shrink)
        if opaque.mean() < 0.9:
            return from_photo(image, opaque)
    small = _shrunk(image, shrink)
    blank = alpha is not None and alpha.max() < _FAINTEST
    if blank or max(map(np.ptp, cv2.split(cv2.blur(small, (3, 3))))) < _FAINTEST:
        raise TrackerError("the template is blank or one solid colour; give a shape or an object")
    for read in (_ink_on_plain_ground, _ink_on_paper):
        if (found := read(small)) is not None:
            return _from_ink(found, shrink)
    return from_photo(image)


def _shrunk(image: np.ndarray, shrink: int) -> np.ndarray:
    if min(image.shape[:2]) < 3 * shrink:
        raise TrackerError("the template is too small to hold a shape; give a larger picture")
    if shrink == 1:
        return image
    return cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)


def _difference(image: np.ndarray, other: np.ndarray | tuple[float, ...]) -> np.ndarray:
    """The largest difference over the channels."""
    return reduce(cv2.max, cv2.split(cv2.absdiff(image, other)))


def _is_flat(image: np.ndarray, where: np.ndarray) -> bool:
    return bool(cv2.meanStdDev(image, mask=where)[1].max() < 0.6 * _FAINTEST)


def _ink_on_plain_ground(image: np.ndarray) -> np.ndarray | None:
    """Ink from 0 to 1, if the picture is one flat colour with strokes or flat shapes on it."""
    border = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    corners = np.sort(image[[0, 0, -1, -1], [0, -1, 0, -1]], axis=0)
    # A silhouette cropped tight may hold most of the border, but seldom most corners.
    ground = np.median(corners if (corners[2] - corners[1]).max() < 8 else border, axis=0)
    away = _difference(image, (*ground.tolist(), 0.0))
    ink = _scaled(away)
    if ink is None:
        return None
    solid = (ink > 0.5).view(np.uint8)
    clear = ink[cv2.dilate(solid, _FRINGE) == 0]
    if np.count_nonzero(clear > 0.1) > 0.03 * len(clear):
        return None
    if _only_strokes(ink):
        return ink
    core = cv2.erode(solid, _FRINGE)
    if not _is_flat(image, core if core.any() else solid):
        return None
    return 1 - ink if _is_cut_tight(solid, ground, cv2.mean(image, solid)[:3]) else ink


def _is_cut_tight(solid: np.ndarray, border: np.ndarray, inner: tuple[float, ...]) -> bool:
    """Whether `solid`, of the colour `inner`, is only the gaps in a part that was cut out on its
    exact box and so holds most of the border itself."""

    def sides(mask: np.ndarray) -> int:
        return sum(bool(side.any()) for side in (mask[0], mask[-1], mask[:, 0], mask[:, -1]))

    count, pieces = cv2.connectedComponents(solid)
    touched = [n for label in range(1, min(count, 100)) if (n := sides(pieces == label))]
    if not touched or max(touched) == 4 or sides(1 - solid) < 4:
        return False
    if cv2.connectedComponents(1 - solid)[0] > 2:  # a part is one piece
        return False
    # An object that leaves its picture at one place looks the same, so there the darker is taken
    # for the part; but masks are white on black.
    is_darker = _FAINTEST < sum(border) < sum(inner)
    return is_darker or (sum(touched) > 1 and solid.mean() > _SMALLEST_GAPS)


def _ink_on_paper(image: np.ndarray) -> np.ndarray | None:
    """Ink from 0 to 1, if the picture is thin strokes on a ground that is unevenly lit."""
    smooth = cv2.GaussianBlur(image, (0, 0), 0.8)
    paper = cv2.medianBlur(smooth, max(max(image.shape) // 24, 2) * 2 + 1)
    away = _difference(smooth, paper)
    light = _difference(paper, (0.0,) * 4).astype(np.float32) + 20
    if smooth.mean() < paper.mean():  # a shadow dims dark ink's contrast along with the paper
        away = cv2.convertScaleAbs(away * (light.mean() / light))
    ink = _scaled(away)
    if ink is None:
        return None
    clear = ink[cv2.dilate((ink > 0.5).view(np.uint8), _FRINGE) == 0]
    if len(clear) < 0.6 * ink.size or np.percentile(clear, 95) > 0.2:
        return None
    # Paper has no sharp steps of its own, as an object against a wall has.
    steps = cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8)).max(axis=2)
    if np.mean(steps[ink > 0.5] > 0.5 * away[ink > 0.5]) > 0.2:
        return None
    count, pieces = cv2.connectedComponents((ink > 0.35).view(np.uint8))
    is_ink = np.bincount(pieces[ink > 0.7], minlength=count) > 0
    return np.where(is_ink[pieces], np.minimum(ink * 1.43, 1), 0)


def _scaled(away: np.ndarray) -> np.ndarray | None:
    """Differences from the ground, over what is usual for ink."""
    level, _ = cv2.threshold(away, 0, 1, cv2.THRESH_OTSU)
    counts = cv2.calcHist([away], [0], None, [256], [0, 256]).ravel()
    counts[: int(max(level, _FAINTEST / 2)) + 1] = 0
    if not counts.any():
        return None
    usual = np.searchsorted(counts.cumsum(), 0.75 * counts.sum())
    return cv2.LUT(away, np.minimum(np.arange(256) / usual, 1).astype(np.float32))


def _split(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Masks of the strokes and of the filled shapes, without specks, and the strokes' width."""
    solid = (ink > 0.4).view(np.uint8)
    count, pieces, boxes, _ = cv2.connectedComponentsWithStats(solid)
    extents = boxes[:, 2:4].max(axis=1)
    extents[0] = 0
    kept = extents >= max(0.04 * extents.max(), 3)
    extent = max(cv2.boundingRect(kept.take(pieces).view(np.uint8))[2:])
    depth = cv2.distanceTransform(np.pad(solid, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    deep = np.bincount(pieces[2 * depth - 1 > max(_WIDEST_STROKE * extent, 3)], minlength=count)
    filled = kept & (deep > 0.01 * boxes[:, 4])
    strokes = (kept & ~filled).take(pieces)
    return strokes, filled.take(pieces), 4 * float(depth[strokes].mean()) if strokes.any() else 0.0


def _only_strokes(ink: np.ndarray) -> bool:
    return not _split(ink)[1].any()


def _from_ink(ink: np.ndarray, shrink: int) -> Pattern:
    strokes, filled, width = _split(ink)
    rings = lines = Curves.of([])
    if filled.any():
        rings = outline_of(ink * cv2.dilate(filled.view(np.uint8), np.ones((3, 3), np.uint8)))
    if np.count_nonzero(strokes) > _STRAY * width * len(rings.points):
        lines = _centre_lines(strokes, ink, width)
    if len(lines):
        return from_curves(joined(rings, lines).moved(Pose(complex(shrink))))
    if len(rings):
        return from_rings(rings.moved(Pose(complex(shrink))))
    raise TrackerError("the template holds only specks; give a drawing or a silhouette")


def _centre_lines(strokes: np.ndarray, ink: np.ndarray, width: float) -> Curves:
    from skimage.morphology import thin  # slow to load, and only drawings need it

    lines = link(thin(strokes), round(max(4, 1.5 * width)))
    if not len(lines):
        return lines
    return centred(lines, cv2.GaussianBlur(ink, (0, 0), max(0.7, width / 4)), max(1.5, width / 2))
