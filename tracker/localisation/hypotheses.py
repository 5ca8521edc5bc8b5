"""Fitting the coarse search's candidates, and weighing each."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tracker.localisation.coarse import candidates, level_for, surroundings
from tracker.localisation.deformation import carried, placed, reposed, settle
from tracker.localisation.evidence import BIAS, WEIGHTS, Evidence, weigh
from tracker.localisation.histograms import Histograms
from tracker.localisation.pattern import SIZE, Candidate, Pattern
from tracker.localisation.pyramid import EdgePyramid
from tracker.localisation.settings import Search
from tracker.shapes import Template

_FITS, _FITS_PER_DEGREE = 20, 0.015  # candidates that are fitted in vain before the search ends
_MORE_PER_OBJECT = 0.2  # and this share more for each object found, so that a crowd is found whole
_APART = 0.2  # of their size: objects whose centres are closer are counted as one
_LIKENESS = (0.0, 0.4, 1.0), (-24.0, -5.6, 4.0)  # of colours, and the log odds that it adds
_SHADING, _CHANCE_SHADING = 33.0, 0.6  # log odds for correlation above what chance gives
_UPRIGHT = 40.0  # degrees: the range of angles for which the weights were fitted
_PRIOR = 0.1  # the weight of the deformation cost in the objective


@dataclass(frozen=True, slots=True, eq=False)
class Hypothesis:
    """A candidate after its fit."""

    template: Template
    """In the picture's pixels."""
    start: Candidate
    evidence: Evidence
    log_odds: float
    objective: float
    support: np.ndarray
    """(N,) the strength of the edge under each point."""
    is_line: bool


def fit_best(pattern: Pattern, pyramid: EdgePyramid, search: Search) -> list[Hypothesis]:
    """Fits to the best candidates, for as long as they go on holding objects."""
    fits = search.effort * (_FITS + _FITS_PER_DEGREE * (search.angles[1] - search.angles[0]))
    fitted, spent, found = [], 0, np.empty(0, np.complex128)
    for place in candidates(pattern, pyramid, pattern.narrowed(search)):
        fitted.append(fit_candidate(pattern, pyramid, place, search))
        if fitted[-1].log_odds <= 0 or len(found) >= (search.most or math.inf):
            spent += 1
        else:
            pose = fitted[-1].template.pose
            centre = pose.at(pattern.centre)
            if (np.abs(found - centre) > _APART * pattern.size * pose.scale).all():
                found = np.append(found, centre)
        if spent >= fits * (1 + _MORE_PER_OBJECT * len(found)):
            break
    return fitted


def fit_candidate(
    pattern: Pattern, pyramid: EdgePyramid, place: Candidate, search: Search
) -> Hypothesis:
    centre, scale = place.pose.at(pattern.centre), place.pose.scale
    box = surroundings(pattern, scale, (centre.real, centre.imag, 0, 0))
    level = pyramid.level(level_for(pattern, scale), box)
    start = placed(pattern, search, level.pose @ place.pose, place.coefficients)
    fitted = settle(pattern, start, level, search)
    evidence, support, is_line = weigh(pattern, start, fitted, level, place.score)
    template, log_odds = reposed(fitted, level.pose.inverse()), np.dot(evidence, WEIGHTS) + BIAS
    # The more angles are searched, the more tries chance has.
    log_odds -= math.log(max(min(np.ptp(search.angles), pattern.period) / _UPRIGHT, 1))
    likeness = 1.0
    if pattern.histograms is not None:
        seen = Histograms.of(level, carried(pattern.region, template))
        likeness = pattern.histograms.likeness(seen)
        log_odds += np.interp(likeness, *_LIKENESS)
    if pattern.shading is not None:
        firm = replace(search, stiffness=1)
        rigid = settle(pattern, placed(pattern, firm, start.pose), level, search)
        correlation = max(pattern.shading.correlation(level, t.pose) for t in (fitted, rigid))
        log_odds += _SHADING * max(correlation - _CHANCE_SHADING, 0) * min(2 * likeness, 1)
    prior = fitted.deformation_cost * (SIZE / pattern.size) ** 2 / len(support)
    objective = 1 - float(support.mean()) + _PRIOR * prior
    return Hypothesis(template, place, evidence, float(log_odds), objective, support, is_line)
