"""The camera's motion, from corners of the background that are followed through the video."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from tracker.shapes import Curves, Pose, fill

_SIDE = 640  # px: larger frames are shrunk to this, which still places the scene to 0.1 px of it
_CORNERS = 300
_LEAST_CORNERS = 12  # that agree; fewer may do so by chance
_LEAST_AGREEMENT = 0.2  # of the corners in view; after a cut, a few still seem to agree
_RENEWAL = 0.6  # of a base frame's corners: when fewer agree, the present frame takes its place
_TOLERANCE = 1.0  # px from the fitted motion
_PATCH = 21  # px: the side of the patch that is followed round each corner
_PATIENCE = 10  # frames for which blur or a passer-by may hide the background


@dataclass(frozen=True, slots=True, eq=False)
class _Base:
    """A frame that later ones are matched to, so that errors do not add up frame by frame."""

    grey: np.ndarray
    corners: np.ndarray
    to_first: np.ndarray


def camera_motion(
    frames: Iterable[tuple[int, np.ndarray, list[Curves]]], perspective: bool
) -> dict[int, np.ndarray]:
    """By frame, the homography that takes its pixels to those of the first.

    `frames` gives each frame's number, RGB picture and objects, in the order to follow them.
    Without `perspective` the camera only shifts, turns and zooms the picture, which stays true to
    scale over a long pan. A frame whose background cannot be matched is left out, as are all
    after a cut.
    """
    found: dict[int, np.ndarray] = {}
    base: _Base | None = None
    to_base, change, failures = np.eye(3), np.eye(3), 0
    for index, picture, objects in frames:
        grey, background, shrink = _prepared(picture, objects)
        if base is None:
            base = _base(grey, background, np.eye(3))
            found[index] = np.eye(3)
            continue
        # The camera is expected to go on as it was going; failing that, to have stopped.
        match = _match(base, grey, background, to_base @ change, perspective)
        if not (match := match or _match(base, grey, background, to_base, perspective)):
            if (failures := failures + 1) > _PATIENCE:
                break
            continue
        change = np.eye(3) if failures else np.linalg.inv(to_base) @ match[0]
        (to_base, agreeing), failures = match, 0
        to_first = base.to_first @ to_base
        found[index] = np.linalg.inv(shrink) @ to_first @ shrink
        if agreeing < _RENEWAL * len(base.corners):
            base, to_base = _base(grey, background, to_first), np.eye(3)
    return found


def _prepared(picture: np.ndarray, objects: list[Curves]) -> tuple[np.ndarray, ...]:
    """A small grey picture, its background, and the matrix into OpenCV's coordinates in it."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    if (scale := min(_SIDE / max(grey.shape), 1)) < 1:
        grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    covered = np.zeros(grey.shape, bool)
    for curves in objects:
        covered |= fill(curves.moved(Pose(scale)), grey.shape[::-1])
    near = cv2.dilate(covered.view(np.uint8), np.ones((_PATCH, _PATCH), np.uint8))
    return grey, 1 - near, np.array([[scale, 0, -0.5], [0, scale, -0.5], [0, 0, 1]])


def _base(grey: np.ndarray, background: np.ndarray, to_first: np.ndarray) -> _Base:
    spacing = max(grey.shape) / 50  # spreads them, so that no one busy thing outvotes the scene
    corners = cv2.goodFeaturesToTrack(grey, _CORNERS, 0.001, spacing, mask=background, blockSize=7)
    return _Base(grey, np.empty((0, 2)) if corners is None else corners[:, 0], to_first)


def _match(
    base: _Base, grey: np.ndarray, background: np.ndarray, guess: np.ndarray, perspective: bool
) -> tuple[np.ndarray, int] | None:
    """The homography from this frame to the base, and how many corners agree with it."""
    if len(base.corners) < _LEAST_CORNERS:
        return None
    size = grey.shape[::-1]
    # Warping by the guess leaves only a small shift, which is all that Lucas–Kanade can follow.
    warped = cv2.warpPerspective(grey, guess, size, borderMode=cv2.BORDER_REPLICATE)
    usable = cv2.warpPerspective(background, guess, size, flags=cv2.INTER_NEAREST)
    usable = cv2.erode(usable, np.ones((_PATCH // 2,) * 2, np.uint8))
    columns, rows = base.corners.astype(int).T
    corners = base.corners[usable[rows, columns] > 0]
    if len(corners) < _LEAST_CORNERS:
        return None
    # Cameras change their exposure as they pan.
    gain = cv2.mean(base.grey, usable)[0] / max(cv2.mean(warped, usable)[0], 1)
    warped = cv2.convertScaleAbs(warped, alpha=gain)
    moved, followed, _ = cv2.calcOpticalFlowPyrLK(
        base.grey, warped, corners, None, winSize=(_PATCH, _PATCH), maxLevel=4
    )
    if np.count_nonzero(followed := followed[:, 0] > 0) < _LEAST_CORNERS:
        return None
    here = cv2.perspectiveTransform(moved[None, followed], np.linalg.inv(guess))[0]
    fit = cv2.findHomography if perspective else cv2.estimateAffinePartial2D
    matrix, agree = fit(
        here, corners[followed], method=cv2.RANSAC, ransacReprojThreshold=_TOLERANCE
    )
    if matrix is None or agree.sum() < max(_LEAST_CORNERS, _LEAST_AGREEMENT * len(corners)):
        return None
    return matrix if perspective else np.vstack([matrix, (0, 0, 1)]), int(agree.sum())
