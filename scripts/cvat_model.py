"""What CVAT shows of an uploaded "CVAT 1.1" file, in every frame, without running CVAT.

It follows the steps of polygon interpolation in CVAT's `dataset_manager/annotation.py` (commit
01b6b0e), and shares no code with the export that it checks.
"""

from collections import defaultdict
from itertools import groupby, pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from pycocotools import mask as rle


def shown(path: Path) -> dict[tuple[int, int], list[np.ndarray]]:
    """By frame and object, the polygons on screen."""
    root = ElementTree.parse(path).getroot()
    length, polygons = int(root.findtext("meta/task/size")), defaultdict(list)
    for track in root.iter("track"):
        object = int(track.get("group_id"))
        keys = [shape for shape in track if shape.get("keyframe") == "1"]
        for key, following in pairwise([*keys, None]):
            if key.get("outside") == "1":
                continue
            first, corners = int(key.get("frame")), corners_of(key)
            last = length if following is None else int(following.get("frame"))
            target = corners if following is None else corners_of(following)
            polygons[first, object].append(corners)
            for frame in range(first + 1, last):
                share = (frame - first) / (last - first)
                polygons[frame, object].append(interpolated(corners, target, share))
    return dict(polygons)


def mask_of(polygons: list[np.ndarray], size: tuple[int, int]) -> np.ndarray:
    """Filled by pycocotools, as CVAT's mask exports are."""
    flat = [polygon.ravel().tolist() for polygon in polygons if len(polygon) > 2]
    if not flat:
        return np.zeros(size[::-1], bool)
    return rle.decode(rle.merge(rle.frPyObjects(flat, size[1], size[0]))) > 0


def corners_of(shape: ElementTree.Element) -> np.ndarray:
    return np.array([point.split(",") for point in shape.get("points").split(";")], float)


def interpolated(left: np.ndarray, right: np.ndarray, share: float) -> np.ndarray:
    """Both polygons are opened at their first corner, which is repeated at the end."""
    left, right = np.vstack([left, left[0]]), np.vstack([right, right[0]])
    ours, theirs = _travelled(left), _travelled(right)
    apart = np.abs(ours[:, None] / ours[-1] - theirs / theirs[-1])
    partners = [[int(row.argmin())] for row in apart]
    for j in sorted(set(range(len(right))) - {own[0] for own in partners}):
        partners[apart[:, j].argmin()].append(j)
    partners = [sorted(own) for own in partners]

    def blend(i: int, j: int) -> np.ndarray:
        return left[i] + share * (right[j] - left[i])

    # Corners that fan out from one corner, or in to one, are thinned while they are close.
    corners = []
    for _, run in groupby(
        range(len(left)), lambda i: -1 - i if partners[i][1:] else partners[i][0]
    ):
        run = list(run)
        own = partners[run[0]]
        points = [blend(i, j) for i in run for j in own]
        if len(own) > 1:
            corners += _thinned(points, (theirs[own[-1]] - theirs[own[0]]) / (own[-1] - own[0] + 1))
        elif len(run) > 1:
            corners += _thinned(points, (ours[run[-1]] - ours[run[0]]) / len(run))
        else:
            corners += points
    return np.array(corners[:-1])


def _travelled(points: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])


def _thinned(points: list[np.ndarray], spacing: float) -> list[np.ndarray]:
    kept = points[:1]
    for point in points[1:-1]:
        if np.hypot(*(point - kept[-1])) >= spacing / 2:
            kept.append(point)
    if len(kept) == 1 and np.hypot(*(points[-1] - points[0])) < spacing / 2:
        return [(points[0] + points[-1]) / 2]
    return [*kept, points[-1]]
