"""How far, and where, a part departs from its template.

The template is placed rigidly and blurred as the picture is, so that its corners round off as a
good part's do. The two outlines are then compared both ways (their Hausdorff distance).
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from tracker.localisation.deformation import placed
from tracker.localisation.match import Defect, Match
from tracker.localisation.material import expected_material, material
from tracker.localisation.pattern import Pattern
from tracker.localisation.polish import rigid_fit
from tracker.localisation.pyramid import EdgePyramid, sample
from tracker.localisation.settings import Search
from tracker.shapes import Curves, Pose, fill, trace
from tracker.shapes.overlap import boxes_meet

_MARGIN = 0.15  # of the part's size, and 12 px more: extra material is measured this far out
_BLURS = (0.3, 0.6, 0.9, 1.2, 1.5, 2.0, 2.6, 3.5)  # px: the lens is taken to be one of these
_NOISE = 0.05  # of the contrast: smoothing brings noise down to this, so that it makes no specks
_LEAST_SMOOTHING = 0.5  # px
_SPACING = 0.25  # px between the points of an outline
_ATTACHED = 3.0  # px: a fleck farther from the outline is dirt on the ground, and no burr
_CLEARANCE = 4  # px round a neighbouring part in which nothing is judged
_ONE_DEFECT = 5  # px: faulty points this close belong together
_TURNS, _OTHER_TURNS = 360, 2  # at which a part that fails is compared, and how many are fitted


@dataclass(frozen=True, slots=True, eq=False)
class _Comparison:
    pose: Pose
    deviation: float
    defects: tuple[Defect, ...]
    mismatch: float
    """The area, in pixels, that is in one of part and template and not the other."""
    turns: list[Pose]
    """Other poses in which the template lies nearly as well, or better."""


def inspected(
    pattern: Pattern, pyramid: EdgePyramid, match: Match, others: Sequence[Curves], search: Search
) -> Match:
    """`match` as the rigid template, with its deviation. `others` are its neighbours' regions."""
    assert search.tolerance is not None
    turn = cmath.rect(match.scale, math.radians(match.angle))
    pose = Pose(turn, complex(*match.centre) - turn * pattern.centre)
    best = first = _compare(pattern, pyramid, pose, others, search.tolerance)
    # A gear with a keyway matches almost as well one tooth round, and must not fail for that.
    for start in first.turns if first.defects else ():
        if search.allows(start.angle):
            pose = rigid_fit(pattern, start, pyramid, search)
            other = _compare(pattern, pyramid, pose, others, search.tolerance)
            best = other if other.mismatch < 0.9 * best.mismatch else best
    rigid = placed(pattern, replace(search, stiffness=1), best.pose)
    match = Match.of(pattern, rigid, match.score, match.objective, match.size)
    return replace(match, deviation=best.deviation, passed=not best.defects, defects=best.defects)


def _compare(
    pattern: Pattern, pyramid: EdgePyramid, pose: Pose, others: Sequence[Curves], tolerance: float
) -> _Comparison:
    x, y, w, h = pattern.curves.moved(pose).box
    margin = _MARGIN * pattern.size * pose.scale + 12 + min(tolerance, max(w, h))
    box = x, y, w, h = int(x - margin), int(y - margin), int(w + 2 * margin), int(h + 2 * margin)
    inward = Pose(shift=-complex(x, y))
    pixels = cv2.warpAffine(pyramid.image, inward.matrix, (w, h), borderMode=cv2.BORDER_REPLICATE)
    colours = cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb).astype(np.float32)
    expected, unknown = expected_material(pattern, inward @ pose, colours)
    for region in others:
        if boxes_meet(region.box, box):
            unknown |= fill(region.moved(inward), (w, h))
    unknown = cv2.dilate(unknown.view(np.uint8), None, iterations=_CLEARANCE)
    seen = material(colours, expected)
    in_picture = np.zeros_like(seen)  # what the picture does not show cannot pass
    in_picture[max(-y, 0) : pyramid.size[1] - y, max(-x, 0) : pyramid.size[0] - x] = 1
    seen, expected = _equally_blurred(seen * in_picture, expected)
    points, depths = _departures(seen, expected)
    if len(points):
        judged = sample(unknown, points) == 0
        points, depths = points[judged], depths[judged]
    defects = _defects(points, depths, tolerance, (w, h), complex(x, y))
    mismatch = int(np.count_nonzero(np.abs(seen - expected) > 0.5))
    turns = [inward.inverse() @ turn @ inward @ pose for turn in _turns(seen, expected)]
    return _Comparison(pose, float(np.abs(depths).max(initial=0)), defects, mismatch, turns)


def _equally_blurred(seen: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    blurred = (cv2.GaussianBlur(expected, (0, 0), blur) for blur in _BLURS)
    expected = min(blurred, key=lambda each: cv2.norm(each, seen, cv2.NORM_L1))
    noise = 1.5 * float(np.median(np.abs(seen - expected)))
    smoothing = min(max(noise / _NOISE / (2 * math.sqrt(math.pi)), _LEAST_SMOOTHING), _BLURS[-1])
    return cv2.GaussianBlur(seen, (0, 0), smoothing), cv2.GaussianBlur(expected, (0, 0), smoothing)


def _departures(seen: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Complex points of both outlines, and how far each is from the other: negative where material
    is missing. A chip shows on the part's outline, and a lost tip on the template's."""
    from scipy.spatial import KDTree

    own, ideal = (trace(each).resampled(_SPACING) for each in (seen, expected))
    if not len(ideal):
        return np.empty(0, np.complex128), np.empty(0)
    to_ideal, points, depths = KDTree(ideal.points), [], []
    for ring in own.pieces:
        places, gaps = ring @ (1, 1j), to_ideal.query(ring)[0]
        within = sample(expected, places) > 0.5
        if gaps.min() > _ATTACHED:
            if not within.any():
                continue
            gaps[:] = np.ptp(ring, axis=0).max()  # a hole is as bad as it is wide
        points.append(places)
        depths.append(np.where(within, -gaps, gaps))
    places = ideal.points @ (1, 1j)
    gaps = KDTree(own.points).query(ideal.points)[0].clip(0, max(seen.shape))
    signs = np.where(sample(seen, places) > 0.5, 1, -1)
    return np.concatenate([*points, places]), np.concatenate([*depths, signs * gaps])


def _defects(
    points: np.ndarray, depths: np.ndarray, tolerance: float, size: tuple[int, int], origin: complex
) -> tuple[Defect, ...]:
    """The groups of points that are out of tolerance, worst first."""
    found = []
    for kind, own in (("missing", -depths), ("extra", depths)):
        if not (own > tolerance).any():
            continue
        places, own = points[own > tolerance / 2], own[own > tolerance / 2]
        cells = (
            places.imag.astype(int).clip(0, size[1] - 1),
            places.real.astype(int).clip(0, size[0] - 1),
        )
        marks = np.zeros(size[::-1], np.uint8)
        marks[cells] = 1
        groups = cv2.connectedComponents(cv2.dilate(marks, np.ones((_ONE_DEFECT,) * 2)))[1][cells]
        for group in np.unique(groups[own > tolerance]):
            members, depth = places[groups == group] + origin, own[groups == group]
            hull = cv2.convexHull(members.astype(np.complex64).view(np.float32).reshape(-1, 2))
            worst = complex(members[depth.argmax()])
            outline = hull[:, 0].astype(np.float64)
            found.append(Defect(kind, float(depth.max()), (worst.real, worst.imag), outline))
    return tuple(sorted(found, key=lambda defect: -defect.depth))


def _turns(seen: np.ndarray, expected: np.ndarray) -> list[Pose]:
    """Turns about the template's middle, other than none, that lay it about as well on the part."""
    solid = cv2.findNonZero((expected > 0.5).view(np.uint8))
    if solid is None:
        return []
    (x, y), radius = cv2.minEnclosingCircle(solid)
    own, ideal = (
        cv2.warpPolar(
            each, (64, _TURNS), (x, y), radius + 2, cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
        )
        for each in (seen, expected)
    )
    spectrum = (np.fft.rfft(own, axis=0) * np.fft.rfft(ideal, axis=0).conj()) @ np.arange(64)
    likeness = np.fft.irfft(spectrum)
    peaks = np.flatnonzero((likeness >= np.roll(likeness, 1)) & (likeness > np.roll(likeness, -1)))
    peaks = peaks[(likeness[peaks] > 0.97 * likeness[0]) & (peaks > 2) & (peaks < _TURNS - 2)]
    centre = complex(x + 0.5, y + 0.5)
    turns = np.exp(2j * np.pi / _TURNS * peaks[np.argsort(-likeness[peaks])[:_OTHER_TURNS]])
    return [Pose(turn, centre - turn * centre) for turn in turns.tolist()]
