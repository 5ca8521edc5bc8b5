"""Small things that stand alone on a plain ground, where a search costs little."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from tracker.localisation.coarse import level_for
from tracker.localisation.pattern import Pattern, size_of
from tracker.localisation.pyramid import EdgePyramid
from tracker.localisation.settings import Search

_GAINS = np.array([[1.0, 2.0, 2.0]])  # of the steps in Y, Cr and Cb
_EDGE = 13  # their sum on an edge: more than the grain of a plain ground
_COARSER = 1.5  # islands are sought at the level for objects this many times the default's least
_SMALLEST, _SMALLEST_SEEN = 16.0, 10.0  # px across: in the picture, and in that level
_CLEAR = 0.9  # an island has this share of the edges within half its size of it
_SLACK = 1.15  # an object is its island's size within this factor
_BLUR = 3.0  # level pixels by which an island is wider than its object


def islands(pattern: Pattern, pyramid: EdgePyramid, search: Search) -> Iterator[Search]:
    """`search` narrowed to each island that is too small for its default scales, largest first."""
    lowest, _ = search.scale_range(pattern.size, pyramid.size)
    level = pyramid.level(level_for(pattern, _COARSER * lowest))
    steps = cv2.morphologyEx(cv2.blur(level.colours, (3, 3)), cv2.MORPH_GRADIENT, None)
    edges = (cv2.transform(steps, _GAINS) > _EDGE).view(np.uint8)
    shores, _ = cv2.findContours(edges, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    back, found = level.pose.inverse(), []
    least = max(_SMALLEST * level.pose.scale, _SMALLEST_SEEN)
    for shore in (shore for shore in shores if len(shore) > 3):
        x, y, w, h = cv2.boundingRect(shore)
        if max(w, h) < least or cv2.contourArea(shore, oriented=True) > 0:  # or it is a hole
            continue
        size = size_of(shore) - _BLUR
        scale, margin = size * back.scale / pattern.size, int(size / 2)
        if size < least or scale >= lowest:
            continue
        around = edges[max(y - margin, 0) : y + h + margin, max(x - margin, 0) : x + w + margin]
        if edges[y : y + h, x : x + w].sum() >= _CLEAR * around.sum():
            found.append((scale, back.at(complex(x + w / 2, y + h / 2))))
    for scale, centre in sorted(found, key=lambda island: -island[0]):
        if search.covers(centre, pyramid.size):
            reach = 0.3 * scale * pattern.size
            region = centre.real - reach, centre.imag - reach, 2 * reach, 2 * reach
            yield replace(search, region=region, scales=(scale / _SLACK, scale * _SLACK))
