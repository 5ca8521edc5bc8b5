"""Outlines for formats that know only simple polygons, or only pixels."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from tracker.shapes import Curves, Size, fill
from tracker.shapes.raster import encloses


def rings_of(curves: Curves, size: Size, tolerance: float) -> list[np.ndarray]:
    """The pieces and holes, held inside the picture and simplified."""
    return simplified((np.clip(piece, 0, size) for piece in curves.pieces), tolerance)


def simplified(rings: Iterable[np.ndarray], tolerance: float) -> list[np.ndarray]:
    """Douglas and Peucker's. A ring that would be left without area stays as it is."""
    if not tolerance:
        return list(rings)
    pairs = ((ring, cv2.approxPolyDP(ring.astype(np.float32), tolerance, True)) for ring in rings)
    return [fewer[:, 0].astype(float) if len(fewer) >= 3 else ring for ring, fewer in pairs]


def with_holes(curves: Curves) -> list[list[np.ndarray]]:
    """Each piece, followed by its own holes."""
    rings = sorted(zip(curves.areas, curves.pieces, strict=True), key=lambda pair: pair[0])
    groups = [[ring] for area, ring in rings if area >= 0]
    for area, hole in rings:
        if area < 0 and groups:  # the smallest piece round it is its own
            next((group for group in groups if encloses(group[0], hole)), groups[-1]).append(hole)
    return groups


def bridged(rings: Sequence[np.ndarray]) -> np.ndarray:
    """One polygon of the same area: each ring is reached and left by one line of no width."""
    polygon, *others = sorted(rings, key=len, reverse=True)
    for ring in others:
        # Large rings are compared at every few points, so that the cost stays bounded.
        skip, hop = len(polygon) // 512 + 1, len(ring) // 64 + 1
        gaps = ((polygon[::skip, None] - ring[None, ::hop]) ** 2).sum(axis=2)
        i, j = np.multiply(np.unravel_index(gaps.argmin(), gaps.shape), (skip, hop))
        polygon = np.concatenate([polygon[: i + 1], ring[j:], ring[: j + 1], polygon[i:]])
    return polygon


def patch_of(curves: Curves, size: Size) -> tuple[np.ndarray, int, int]:
    """The mask within the outline's box, with the column and row where it starts."""
    x, y, w, h = curves.box
    left, top = np.clip((x, y), 0, np.subtract(size, 1)).astype(int).tolist()
    right, bottom = np.clip((x + w + 1, y + h + 1), 1, size).astype(int).tolist()
    return fill(curves.at(curves.points - (left, top)), (right - left, bottom - top)), left, top
