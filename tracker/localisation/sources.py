"""Patterns from curves, silhouettes and photos."""

import math

import cv2
import numpy as np

from tracker.errors import TrackerError
from tracker.fitting import Pass, energy, fit
from tracker.localisation.chains import joined, lengths, link
from tracker.localisation.histograms import Histograms, Shading
from tracker.localisation.pattern import SIZE, Pattern, Photo, size_of
from tracker.localisation.polish import sharp_view, zooms
from tracker.localisation.pyramid import EdgePyramid
from tracker.localisation.regions import enclosed
from tracker.shapes import Curves, Template, fill, trace
from tracker.shapes.spline import spline_basis

_DETAIL = 1.5 * SIZE  # px across an object when its edges are chosen
_EDGE_LENGTH = 8.0  # times its size: the total length of the edges kept, at most
_FAINTEST = 24.0  # Sobel units
_RIM = 16  # px of a photo that are kept round its object
_SNAP = (Pass(2, 0.5, inertia=0.003, ridge=0.03, contrast=0.03, pose_damping=(1e6, 1e6, 1e6)),) * 2


def from_curves(curves: Curves) -> Pattern:
    """From strokes, open or closed. The region is whatever they enclose."""
    Pattern(curves, curves)  # refuses what `enclosed` cannot draw
    if len(curves) == 1 and curves.closed[0]:
        (ring,), (area,) = curves.pieces, curves.areas
        if abs(area) > 0.1 * math.prod(curves.box[2:]) > 0:
            return from_rings(Curves.of([ring if area > 0 else ring[::-1]]))
    return Pattern(curves, enclosed(curves))


def from_rings(rings: Curves) -> Pattern:
    """From the outline of a region, as `shapes.trace` or a tracking result gives it."""
    return Pattern(rings, rings)


def from_mask(mask: np.ndarray) -> Pattern:
    """From a silhouette: non-zero on the object."""
    return from_rings(outline_of((np.asarray(mask) != 0).astype(np.float32)))


def from_photo(image: np.ndarray, mask: np.ndarray | None = None) -> Pattern:
    """From an example: the outline of `mask`, the clearest edges within it, and its appearance.

    Without a mask, the clearest edges of the whole RGB or grey `image` are the object.
    """
    pyramid = EdgePyramid(image)
    if mask is None:
        edges = _clearest_edges(pyramid, None, _EDGE_LENGTH)
        if not len(edges):
            raise TrackerError("the template is blank: it has no edges; give a shape or an object")
        hull = Curves.of([cv2.convexHull(edges.points.astype(np.float32))])
        curves = edges
        region = hull.resampled(max(hull.box[2:]) / 40) if hull.areas[0] > 1 else enclosed(edges)
    else:
        if np.shape(mask) != image.shape[:2]:
            raise TrackerError("the mask is not the size of its picture; give one that is")
        region = from_mask(mask).region
        inner = _clearest_edges(pyramid, region, _EDGE_LENGTH / 3)
        curves = joined(region, inner) if len(inner) else region
    level = pyramid.view(SIZE / size_of(curves.points), region.box)
    x, y, w, h = region.box
    whole = pyramid.view(1, (x - _RIM, y - _RIM, w + 2 * _RIM, h + 2 * _RIM))
    histograms, shading = Histograms.of(level, region), Shading.of(level, region)
    return Pattern(
        curves, region, histograms, shading=shading, photo=Photo(whole, mask is not None)
    )


def histograms_of(image: np.ndarray, alpha: np.ndarray | None = None) -> Histograms:
    """Of an example cut out by `alpha`, or else cropped close, so that its middle is the object."""
    pyramid = EdgePyramid(image)
    if alpha is not None and alpha.min() < 128:
        region = from_mask(alpha >= 128).region
    else:
        around = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        region = Curves.of([(0.5 + 0.45 * np.c_[np.cos(around), np.sin(around)]) * pyramid.size])
    return Histograms.of(pyramid.view(SIZE / size_of(region.points), region.box), region)


def outline_of(coverage: np.ndarray) -> Curves:
    """Smooth rings round the pixels of a float32 map that are over a half, without specks."""
    rings = trace(cv2.GaussianBlur(coverage, (0, 0), 0.7))
    if not len(rings):
        raise TrackerError("the template is blank; give a drawing, a silhouette or an object")
    areas = np.abs(rings.areas)
    return rings.select(areas >= 0.002 * areas.max())


def _clearest_edges(pyramid: EdgePyramid, region: Curves | None, allowance: float) -> Curves:
    """The longest and strongest edges, inside `region` if there is one."""
    box = (0.0, 0.0, *pyramid.size) if region is None else region.box
    size = math.sqrt(max(box[2] * box[3], max(box[2:]) ** 2 / 25))
    level = pyramid.view(_DETAIL / size, box)
    thin = _canny(level.colours)
    if region is not None:
        inside = fill(region.moved(level.pose), thin.shape[::-1]).view(np.uint8)
        thin *= cv2.erode(inside, np.ones((7, 7), np.uint8), borderValue=0)
    edges = link(thin, 10)
    if not len(edges):
        return edges
    each, edges = lengths(edges), edges.moved(level.pose.inverse())
    # Edges are ranked as the search will see them, and placed as the polishing will.
    coarse = pyramid.view(SIZE / size, box)
    support = -energy(_bendable(edges.moved(coarse.pose)), coarse.edges)
    order = np.argsort(-np.add.reduceat(support**2, edges.starts[:-1]) / each**0.75)
    keep = np.zeros(len(edges), np.bool_)
    keep[order] = np.cumsum(each[order]) - each[order] < allowance * _DETAIL
    edges = edges.select(keep)
    for zoom in zooms(SIZE / size):
        sharp = sharp_view(pyramid, zoom, box)
        start = _bendable(edges.moved(sharp.pose).resampled(1.5))
        edges = fit(start, sharp.edges, _SNAP).curves.moved(sharp.pose.inverse())
    return edges


def _bendable(curves: Curves) -> Template:
    return Template.of(curves, spline_basis(curves, points_per_span=2))


def _canny(colours: np.ndarray) -> np.ndarray:
    smooth = cv2.GaussianBlur(colours, (0, 0), 0.8, borderType=cv2.BORDER_REPLICATE)
    gains = np.array([1, 2, 2], np.int16)
    dx, dy = (cv2.Sobel(smooth, cv2.CV_16S, *order) * gains for order in ((1, 0), (0, 1)))
    high = max(0.3 * float(np.percentile(np.hypot(dx, dy), 99.5)), _FAINTEST)
    return cv2.Canny(dx, dy, high / 2, high, L2gradient=True)
