"""Part bundles (Lu et al. 2010): fragments of the template vote for where the whole of it lies.

The template is cut into a few bundles of overlapping fragments. At most one fragment of a bundle
takes part in a hypothesis, and a bundle may be missing.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from tracker.localisation.coarse import propose
from tracker.localisation.fragments import align, edge_chains, fragments_of, resampled
from tracker.localisation.pattern import Candidate, Pattern
from tracker.localisation.pyramid import STEPS, EdgePyramid
from tracker.localisation.settings import Search
from tracker.shapes import Pose, Template
from tracker.shapes.pose import as_complex

_BUNDLES = 4
_MOST_FRAGMENTS = 40
_WORKING_SIZES = (360, 180)  # px across the picture, where its fragments are found
_VOTES = 3  # by each fragment of the template
_NEIGHBOURS = 20  # votes that may join a vote's hypothesis
_AGREEING = 0.35  # votes agree when their poses differ by less than this share of the size
_HYPOTHESES = 8
_ON_OUTLINE = 0.04  # of the object's size: an edge this near supports it
_RINGS, _WEDGES, _VIEWPOINTS = 4, 8, 16  # of shape contexts


@dataclass(frozen=True, slots=True, eq=False)
class _Vote:
    score: float
    bundle: int
    pose: Pose
    source: np.ndarray
    """Complex points of the template's fragment that found a partner."""
    target: np.ndarray


class PartSearch:
    """One pattern's bundles against one picture's edge fragments."""

    def __init__(self, pattern: Pattern, pyramid: EdgePyramid, search: Search) -> None:
        self._pattern, self._pyramid, self._search = pattern, pyramid, search
        across = math.sqrt(math.prod(pyramid.size))
        indices = (max(round(STEPS * math.log2(across / size)), 0) for size in _WORKING_SIZES)
        self._chains = [c for i in sorted(set(indices)) for c in edge_chains(pyramid.level(i))]
        self._points = np.concatenate([np.empty(0, np.complex128), *(c[::2] for c in self._chains)])

    def candidates(self) -> list[Candidate]:
        """The best hypotheses by shape context, each moved to the nearest coarse peak."""
        own = as_complex(self._pattern.samples.points)
        ranked = sorted(
            _hypotheses(self._votes(), self._pattern),
            key=lambda pair: -shape_context_likeness(own * pair[0].turn + pair[0].shift, pair[1]),
        )
        return [place for pose, _ in ranked[:_HYPOTHESES] for place in self._peak_near(pose)]

    def support(self, fitted: Template) -> float:
        """From 0 to 1: how like the whole outline the edge fragments that lie along it are."""
        outline, (x, y, w, h) = as_complex(fitted.curves.points), fitted.curves.box
        reach = _ON_OUTLINE * self._pattern.size * fitted.pose.scale
        away = self._points - complex(x + w / 2, y + h / 2)
        near = self._points[(abs(away.real) < w / 2 + reach) & (abs(away.imag) < h / 2 + reach)]
        covered = np.abs(outline[:, None] - near).min(axis=1, initial=np.inf) < reach
        return shape_context_likeness(outline, outline[covered])

    def _votes(self) -> list[_Vote]:
        stretches = [c[part] for c in self._chains for part in fragments_of(c, False, 20, 3)]
        if not stretches:
            return []
        seen = resampled(stretches)
        seen = np.concatenate([seen, seen[:, ::-1]])
        votes: list[_Vote] = []
        for bundle, model in bundles(self._pattern):
            scores, partners = align(model, seen)
            cast = 0
            for k in np.argsort(-scores)[: 10 * _VOTES]:
                paired = partners[k] >= 0
                if cast == _VOTES or paired.sum() < len(model) / 2:
                    break
                source, target = model[paired], seen[k, partners[k, paired]]
                if self._is_allowed(pose := _between(source, target)):
                    votes.append(_Vote(scores[k], bundle, pose, source, target))
                    cast += 1
        return votes

    def _is_allowed(self, pose: Pose) -> bool:
        low, high = self._search.angles
        least, most = self._search.scale_range(self._pattern.size, self._pyramid.size)
        inside = self._search.covers(pose.at(self._pattern.centre), self._pyramid.size)
        return inside and least <= pose.scale <= most and (pose.angle - low) % 360 <= high - low

    def _peak_near(self, pose: Pose) -> list[Candidate]:
        if not self._is_allowed(pose):
            return []
        centre, reach = pose.at(self._pattern.centre), 0.08 * self._pattern.size * pose.scale
        nearby = replace(
            self._search,
            angles=(pose.angle, pose.angle),
            scales=(pose.scale, pose.scale),
            region=(centre.real - reach, centre.imag - reach, 2 * reach, 2 * reach),
        )
        return propose(self._pattern, self._pyramid, nearby, 1)


@lru_cache(maxsize=16)
def bundles(pattern: Pattern) -> list[tuple[int, np.ndarray]]:
    """The template's fragments, each with its bundle: the quarter of the outline that holds its
    middle. Straight ones say nothing of where they lie, and are left out."""
    curves = pattern.samples
    found = []
    for first, piece, closed in zip(curves.starts, curves.pieces, curves.closed, strict=False):
        laps = np.tile(as_complex(piece), 2)
        for part in fragments_of(as_complex(piece), closed, 10, 3):
            stretch = laps[part]
            if abs(stretch[-1] - stretch[0]) < 0.97 * np.abs(np.diff(stretch)).sum():
                middle = first + (part.start + part.stop) // 2 % len(piece)
                found.append((int(middle * _BUNDLES // len(curves.points)), stretch))
    found = found[:: len(found) // _MOST_FRAGMENTS + 1]
    return [(bundle, resampled([stretch])[0]) for bundle, stretch in found]


def shape_context_likeness(model: np.ndarray, seen: np.ndarray) -> float:
    """One less the mean χ² between log-polar histograms of two sets of complex points, seen from
    the same places on the first (Belongie, Malik and Puzicha 2002)."""
    if not len(seen):
        return 0.0
    viewpoints = model[np.arange(_VIEWPOINTS) * len(model) // _VIEWPOINTS, None]
    unit = np.abs(model - model.mean()).mean() / 4
    contexts = []
    for points in (model, seen):
        away = (points - viewpoints) / unit
        ring = np.minimum(np.log2(np.maximum(np.abs(away), 1)), _RINGS - 1).astype(int)
        wedge = (np.angle(away) * (_WEDGES / (2 * np.pi)) + _WEDGES).astype(int) % _WEDGES
        bins = (np.arange(_VIEWPOINTS)[:, None] * _RINGS + ring) * _WEDGES + wedge
        contexts.append(
            np.bincount(bins.ravel(), minlength=_VIEWPOINTS * _RINGS * _WEDGES) / bins.size
        )
    return 1 - float((np.subtract(*contexts) ** 2 / (np.add(*contexts) + 1e-12)).sum()) / 2


def _hypotheses(votes: list[_Vote], pattern: Pattern) -> list[tuple[Pose, np.ndarray]]:
    """Each vote with the best agreeing vote of every other bundle: their pose and their points."""
    turns = np.array([vote.pose.turn for vote in votes])
    centres = np.array([vote.pose.at(pattern.centre) for vote in votes])
    teams = set()
    for i, vote in enumerate(votes):
        apart = abs(centres - centres[i]) / pattern.size + abs(turns - turns[i]) / 2
        apart /= abs(turns[i])
        near = [j for j in np.argsort(apart)[:_NEIGHBOURS].tolist() if apart[j] < _AGREEING]
        best = {votes[j].bundle: j for j in sorted(near, key=lambda j: votes[j].score)}
        teams.add(tuple(sorted((best | {vote.bundle: i}).values())))
    hypotheses = []
    for team in sorted(teams):
        target = np.concatenate([votes[j].target for j in team])
        hypotheses.append(
            (_between(np.concatenate([votes[j].source for j in team]), target), target)
        )
    return hypotheses


def _between(source: np.ndarray, target: np.ndarray) -> Pose:
    return Pose.between(*(np.c_[points.real, points.imag] for points in (source, target)))
