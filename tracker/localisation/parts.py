"""Part bundles (after Lu et al. 2010), for objects that are half hidden or bent in the middle.

The template is cut into overlapping halves, and each is searched for as a template of its own. A
half votes for the whole object. Two opposite halves whose cuts meet vote together, however they
are turned; or one may stand alone, with the other missing.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from tracker.fitting import Pass, project
from tracker.localisation.deformation import carried, placed
from tracker.localisation.evidence import score_of
from tracker.localisation.hypotheses import Hypothesis, fit_best
from tracker.localisation.pattern import Pattern
from tracker.localisation.pyramid import EdgePyramid
from tracker.localisation.settings import Search
from tracker.shapes import Curves, Pose
from tracker.shapes.pose import as_complex

_CUTS = 3  # through the template's middle, each of which gives two halves
_FEWEST_POINTS = 12  # a half with fewer is no shape
_SWING = 25.0  # degrees that a half may turn beyond the search's angles
_EFFORT = 0.3  # of the search's, for each half
_ALONE = (
    5.0  # log odds that a half loses for standing alone: there are six, so chance has more tries
)
_TOGETHER = 3.0  # log odds that two halves gain for meeting
_GAP, _UNLIKE = 0.15, 1.3  # the most that they may be apart, of the size, and differ in scale
_FOLD = 80.0  # degrees between them, at most
_FOLLOW = (Pass(0, ridge=0.05, grip=1),) * 2


@dataclass(frozen=True, slots=True, eq=False)
class _Half:
    pattern: Pattern
    side: complex
    """The direction from the whole template's middle in which it lies."""


def fit_bundles(pattern: Pattern, pyramid: EdgePyramid, search: Search) -> list[Hypothesis]:
    """The whole template, wherever one of its halves or a pair of them is found."""
    scope = pattern.narrowed(search)
    (low, high), scales = scope.angles, scope.scale_range(pattern.size, pyramid.size)
    if scales[0] > scales[1] or scales[1] * pattern.size < 2 * _FEWEST_POINTS:
        return []
    swing = min(_SWING * (search.stiffness < 1), (360 - high + low) / 2)
    wider = replace(
        scope,
        angles=(low - swing, high + swing),
        scales=scales,
        region=None,
        effort=_EFFORT * search.effort,
    )
    middle, teams = _middle(pattern), []
    for one, other in _halves(pattern):
        firsts, seconds = (
            [(half, h) for h in fit_best(half.pattern, pyramid, wider)] for half in (one, other)
        )
        teams += [[vote] for vote in firsts + seconds]
        teams += [
            [a, b] for a in firsts for b in seconds if _meet(a[1], b[1], middle, pattern.size)
        ]
    found = []
    for team in teams:
        log_odds = sum(h.log_odds for _, h in team) + (_TOGETHER if len(team) > 1 else -_ALONE)
        if len(team) > 1:  # a pair is no likelier than its weaker half allows
            log_odds = min(log_odds, min(h.log_odds for _, h in team) + 2 * _TOGETHER)
        if score_of(log_odds) >= search.threshold:
            whole = _joined(pattern, team, search, log_odds)
            pose = whole.template.pose
            if search.allows(pose.angle) and scope.covers(pose.at(pattern.centre), pyramid.size):
                found.append(whole)
    return found


def _meet(a: Hypothesis, b: Hypothesis, middle: complex, size: float) -> bool:
    first, second = a.template.pose, b.template.pose
    between = first @ second.inverse()
    if not (1 / _UNLIKE < between.scale < _UNLIKE and abs(between.angle) < _FOLD):
        return False
    return abs(first.at(middle) - second.at(middle)) < _GAP * size * first.scale


def _joined(
    pattern: Pattern, team: list[tuple[_Half, Hypothesis]], search: Search, log_odds: float
) -> Hypothesis:
    """The whole template, drawn to where the team's halves lie."""
    whole = placed(pattern, search, Pose())
    points = as_complex(whole.prototype.points) - _middle(pattern)
    targets, seen = np.zeros((len(points), 2)), np.zeros(len(points))
    for half, hypothesis in team:
        own = (points * half.side.conjugate()).real >= 0
        own |= not seen.any()  # the first also says where the rest would be
        targets[own] = carried(whole.prototype, hypothesis.template).points[own]
        seen[(points * half.side.conjugate()).real >= 0] = 1
    whole = placed(
        pattern, search, Pose.between(whole.prototype.points[seen > 0], targets[seen > 0])
    )
    for settings in _FOLLOW if len(team) > 1 else (replace(_FOLLOW[0], ridge=1),):
        whole = project(whole, targets, settings, seen)
    first = team[0][1]
    start = replace(first.start, pose=whole.pose, coefficients=())
    return replace(first, template=whole, start=start, log_odds=log_odds, support=seen)


def _middle(pattern: Pattern) -> complex:
    return complex(as_complex(pattern.samples.points).mean())


@lru_cache(maxsize=8)
def _halves(pattern: Pattern) -> list[tuple[_Half, _Half]]:
    """Opposite halves; the first cut is across the template's length."""
    middle = _middle(pattern)
    along = np.angle(np.mean((as_complex(pattern.samples.points) - middle) ** 2)) / 2
    pairs = []
    for side in np.exp(1j * (along + np.pi / _CUTS * np.arange(_CUTS))).tolist():
        one, other = (_half(pattern, middle, way) for way in (side, -side))
        if one is not None and other is not None:
            pairs.append((one, other))
    return pairs


def _half(pattern: Pattern, middle: complex, side: complex) -> _Half | None:
    runs = []
    for piece, closed in zip(pattern.samples.pieces, pattern.samples.closed, strict=True):
        kept = ((as_complex(piece) - middle) * side.conjugate()).real >= 0
        first = int(kept.argmin()) if closed else 0  # a ring is opened where it is cut away
        piece, kept = np.roll(piece, -first, axis=0), np.roll(kept, -first)
        cuts = np.flatnonzero(np.diff(kept)) + 1
        both = zip(np.split(piece, cuts), np.split(kept, cuts), strict=True)
        runs += [run for run, flags in both if flags[0] and len(run) > 2]
    if sum(map(len, runs)) < _FEWEST_POINTS:
        return None
    # What lies beyond the cut is pressed flat onto it.
    points = as_complex(pattern.region.points)
    points = points - side * np.minimum(((points - middle) * side.conjugate()).real, 0)
    region = pattern.region.at(np.c_[points.real, points.imag])
    return _Half(Pattern(Curves.of(runs, closed=False), region, pattern.histograms), side)
