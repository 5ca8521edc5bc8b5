"""Find every instance of a pattern: propose places, fit and weigh each, keep the best."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from tracker.fitting import energy
from tracker.jit import is_cached
from tracker.localisation.coarse import (
    candidates,
    level_for,
    propose,
    surroundings,
)
from tracker.localisation.deformation import carried, placed, reposed, settle
from tracker.localisation.evidence import weigh
from tracker.localisation.histograms import Histograms
from tracker.localisation.inspection import inspected
from tracker.localisation.islands import islands
from tracker.localisation.match import Match
from tracker.localisation.parts import PartSearch
from tracker.localisation.pattern import SIZE, Candidate, Pattern
from tracker.localisation.pyramid import EdgePyramid
from tracker.localisation.scan import _score_places
from tracker.localisation.selection import Hypothesis, distinct, finish, select
from tracker.localisation.settings import Search

_FITS, _FITS_PER_DEGREE = 18, 0.18  # candidates that are always fitted
_MORE_PER_OBJECT = 0.15  # and this share more for each object found, so that a crowd is found whole
_ISLANDS = 6  # that are searched in vain, and as many more for each that holds an object
_ISLAND_FITS = 3
_UNMIRRORED = 0.02  # of score: a symmetric object matches both ways, and is called unmirrored
_LIKENESS = (0.0, 0.4, 1.0), (-18.0, -4.2, 3.0)  # of appearance, and the log odds that it adds
_SHADING, _CHANCE_SHADING = 25.0, 0.6  # log odds for correlation above what chance gives
_CHANCE_RANK = 15  # the coarse score of this failure in order shows what chance achieves
_CHANCE, _USUAL_CHANCE, _MOST_CHANCE = 30.0, 0.355, 2.5  # log odds lost for it
_SUPPORT, _USUAL_SUPPORT = 4.0, 0.9  # log odds for the part bundles' check, and where they are 0


def locate(template: Pattern, image: np.ndarray | EdgePyramid, **options: Any) -> list[Match]:
    """Every instance of `template` in an RGB or grey `image`, best first.

    The options are the fields of `Search`, such as `angles=(-20, 20)`.
    """
    search = Search(**options)
    pyramid = image if isinstance(image, EdgePyramid) else EdgePyramid(image)
    search.check_within(pyramid.size)
    matches = _find(template, pyramid, search)
    if search.mirror:
        flipped = _find(template, pyramid.mirrored, search.flipped(pyramid.size))
        matches += [match.flipped() for match in flipped]
        matches = distinct(
            sorted(matches, key=lambda m: m.mirrored * _UNMIRRORED - m.score), search
        )
    if search.tolerance is None:
        return matches
    return [_inspect(template, pyramid, match, matches, search) for match in matches]


def refine(
    pattern: Pattern, pyramid: EdgePyramid, places: Iterable[Candidate], search: Search
) -> list[Match]:
    """Fit each candidate, and return the distinct matches among them, best first."""
    if (model := pattern.model_for(search)) is not None and not model.needs_edges:
        starts = [(placed(pattern, search, c.pose), c.score) for c in places]
        return finish(pattern, pyramid, starts, search)
    hypotheses = [_try(pattern, pyramid, place, search) for place in places]
    return select(pattern, pyramid, hypotheses, search)


def is_compiled() -> bool:
    """Whether an earlier run has left its machine code, so that this one starts at once."""
    return is_cached(_score_places)


def _inspect(
    pattern: Pattern, pyramid: EdgePyramid, match: Match, matches: list[Match], search: Search
) -> Match:
    others = [other for other in matches if other is not match]
    if not match.mirrored:
        return inspected(pattern, pyramid, match, [other.region for other in others], search)
    regions, search = [other.flipped().region for other in others], search.flipped(pyramid.size)
    return inspected(pattern, pyramid.mirrored, match.flipped(), regions, search).flipped()


def _find(pattern: Pattern, pyramid: EdgePyramid, search: Search) -> list[Match]:
    scope = pattern.narrowed(search)
    if (model := pattern.model_for(search)) is not None and not model.needs_edges:
        return refine(pattern, pyramid, candidates(pattern, pyramid, scope), search)
    fits = search.effort * (_FITS + _FITS_PER_DEGREE * (search.angles[1] - search.angles[0]))
    hypotheses: list[Hypothesis] = []
    found = np.empty(0, np.complex128)
    for place in candidates(pattern, pyramid, scope):
        hypotheses.append(hypothesis := _try(pattern, pyramid, place, search))
        if hypothesis.log_odds > 0 and len(found) < (search.most or math.inf):
            pose = hypothesis.template.pose
            centre = pose.at(pattern.centre)
            if (np.abs(found - centre) > 0.2 * pattern.size * pose.scale).all():
                found = np.append(found, centre)
        if len(hypotheses) >= fits * (1 + _MORE_PER_OBJECT * len(found)):
            break
    if search.parts:
        parts = PartSearch(pattern, pyramid, scope)
        hypotheses += [_try(pattern, pyramid, place, search) for place in parts.candidates()]
        gains = (_SUPPORT * (parts.support(t.template) - _USUAL_SUPPORT) for t in hypotheses)
        hypotheses = [
            replace(t, log_odds=t.log_odds + g) for t, g in zip(hypotheses, gains, strict=True)
        ]
    hypotheses = _less_chance(hypotheses)
    if scope.scales is None and len(found) < (search.most or math.inf):
        hypotheses += _on_islands(pattern, pyramid, scope, search)
    return select(pattern, pyramid, hypotheses, search)


def _on_islands(
    pattern: Pattern, pyramid: EdgePyramid, scope: Search, search: Search
) -> list[Hypothesis]:
    """Fits to small things that stand alone, for as long as they go on holding objects."""
    hypotheses, patience = [], _ISLANDS * search.effort
    for island in islands(pattern, pyramid, scope):
        places = propose(pattern, pyramid, island, _ISLAND_FITS)
        own = [_try(pattern, pyramid, place, search) for place in places]
        hypotheses += own
        patience += _ISLANDS if any(hypothesis.log_odds > 0 for hypothesis in own) else -1
        if patience <= 0:
            break
    return hypotheses


def _less_chance(hypotheses: list[Hypothesis]) -> list[Hypothesis]:
    """Where many places that fail look nearly right, as in crisp clutter, a match means less."""
    failures = sorted((t.start.score for t in hypotheses if t.log_odds < 0), reverse=True)
    if len(failures) < _CHANCE_RANK:
        return hypotheses
    loss = min(_CHANCE * max(failures[_CHANCE_RANK - 1] - _USUAL_CHANCE, 0), _MOST_CHANCE)
    return [replace(hypothesis, log_odds=hypothesis.log_odds - loss) for hypothesis in hypotheses]


def _try(pattern: Pattern, pyramid: EdgePyramid, place: Candidate, search: Search) -> Hypothesis:
    centre, scale = place.pose.at(pattern.centre), place.pose.scale
    box = surroundings(pattern, scale, (centre.real, centre.imag, 0, 0))
    level = pyramid.level(level_for(pattern, scale), box)
    start = placed(pattern, search, level.pose @ place.pose, place.coefficients)
    fitted = settle(pattern, start, level, search)
    evidence = weigh(pattern, fitted, level, place.score)
    template, log_odds = reposed(fitted, level.pose.inverse()), evidence.log_odds
    likeness = 1.0
    if pattern.histograms is not None:
        seen = Histograms.of(level, carried(pattern.region, template))
        likeness = pattern.histograms.likeness(seen)
        log_odds += float(np.interp(likeness, *_LIKENESS))
    if pattern.shading is not None:
        firm = replace(search, stiffness=1)
        rigid = settle(pattern, placed(pattern, firm, start.pose), level, search)
        correlation = max(pattern.shading.correlation(level, t.pose) for t in (fitted, rigid))
        log_odds += _SHADING * max(correlation - _CHANCE_SHADING, 0) * min(2 * likeness, 1)
    support = -energy(fitted, level.edges)
    prior = fitted.deformation_cost * (SIZE / pattern.size) ** 2 / len(fitted.curves.points)
    objective = 1 - float(support.mean()) + 0.1 * prior
    return Hypothesis(template, place, log_odds, objective, support, evidence.is_line)
