"""Find every instance of a pattern: propose places, fit and judge each, keep the best."""

import math
from typing import Any

import numpy as np

from tracker.fitting import energy
from tracker.localisation.coarse import Candidate, level_indices, propose
from tracker.localisation.deformation import bendable, carried, placed, reposed, settle
from tracker.localisation.match import Match
from tracker.localisation.pattern import Pattern
from tracker.localisation.pyramid import EdgePyramid
from tracker.localisation.settings import Search
from tracker.shapes import Curves, Pose, fill


def locate(template: Pattern, image: np.ndarray | EdgePyramid, **options: Any) -> list[Match]:
    """Every instance of `template` in `image`, best first. The options are `Search`'s fields."""
    search = Search(**options)
    pyramid = image if isinstance(image, EdgePyramid) else EdgePyramid(image)
    count = math.ceil(search.effort * (40 + (search.angles[1] - search.angles[0]) / 2))
    return refine(template, pyramid, propose(template, pyramid, search, count), search)


def refine(
    pattern: Pattern, pyramid: EdgePyramid, candidates: list[Candidate], search: Search
) -> list[Match]:
    """Fit each candidate, and return the distinct matches among them, best first."""
    rest = bendable(pattern, search.basis, search.stiffness)
    fits = []
    for c in candidates:
        level = pyramid.level(level_indices(pattern, (c.pose.scale, c.pose.scale))[0])
        fitted = settle(placed(rest, pattern, level.pose @ c.pose, c.stretch), level.edges)
        merit = np.sqrt(-energy(fitted, level.edges)).mean() + 0.5 * c.score
        score = 1 / (1 + math.exp(-20 * (merit - 0.85)))
        if pattern.appearance is not None:
            fitted_region = carried(pattern.region, reposed(fitted, level.pose.inverse()))
            score *= pattern.appearance.likeness(pattern.appearance.of(level, fitted_region)) ** 0.5
        fits.append((score, reposed(fitted, level.pose.inverse()), None))
    fits.sort(key=lambda f: -f[0])
    if pattern.finisher is not None:
        done = [
            pattern.finisher.finish(pyramid.image, t, s)
            for s, t, _ in fits[: pattern.finisher.tries]
        ]
        fits = sorted(((d.score, d.template, d.landmarks) for d in done), key=lambda f: -f[0])
    matches: list[Match] = []
    for score, t, landmarks in fits:
        if score < search.min_score or len(matches) == search.max_matches:
            break
        region = carried(pattern.region, t)
        if all(_shared(region, m.region) <= search.overlap for m in matches):
            c = t.pose.at(pattern.centre)
            matches.append(
                Match(
                    score,
                    carried(pattern.curves, t),
                    region,
                    (c.real, c.imag),
                    t.pose.angle,
                    t.pose.scale,
                    pyramid.size,
                    False,
                    landmarks,
                )
            )
    return matches


def _shared(a: Curves, b: Curves) -> float:
    x, y, w, h = a.box
    zoom = 48 / max(w, h)
    pose = Pose(complex(zoom), -zoom * complex(x, y))
    own = fill(a.moved(pose), (48, 48))
    return (own & fill(b.moved(pose), (48, 48))).sum() / max(own.sum(), 1)
