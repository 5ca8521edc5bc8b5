"""Find every instance of a pattern: propose places, fit and weigh each, keep the best."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from tracker.jit import is_cached
from tracker.localisation.coarse import candidates, propose
from tracker.localisation.deformation import placed
from tracker.localisation.hypotheses import Hypothesis, fit_best, fit_candidate
from tracker.localisation.inspection import inspected
from tracker.localisation.islands import islands
from tracker.localisation.match import Match
from tracker.localisation.parts import fit_bundles
from tracker.localisation.pattern import Candidate, Pattern
from tracker.localisation.pyramid import EdgePyramid
from tracker.localisation.scan import _score_places
from tracker.localisation.selection import distinct, finish, select
from tracker.localisation.settings import Search

_ISLANDS = 6  # that are searched in vain, and as many more for each that holds an object
_ISLAND_FITS = 3
_ALONE = 6.0  # log odds for being an island, of which a picture offers chance few
_UNMIRRORED = 0.02  # of score: a symmetric object matches both ways, and is called unmirrored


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
    hypotheses = [fit_candidate(pattern, pyramid, place, search) for place in places]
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
    hypotheses = fit_best(pattern, pyramid, search)
    if search.parts:
        hypotheses += fit_bundles(pattern, pyramid, search)
    if scope.scales is None:
        hypotheses += _on_islands(pattern, pyramid, scope, search)
    return select(pattern, pyramid, hypotheses, search)


def _on_islands(
    pattern: Pattern, pyramid: EdgePyramid, scope: Search, search: Search
) -> list[Hypothesis]:
    """Fits to small things that stand alone, for as long as they go on holding objects."""
    hypotheses, patience = [], _ISLANDS * search.effort
    for island in islands(pattern, pyramid, scope):
        places = propose(pattern, pyramid, island, _ISLAND_FITS)
        own = [fit_candidate(pattern, pyramid, place, search) for place in places]
        own = [replace(each, log_odds=each.log_odds + _ALONE) for each in own]
        hypotheses += own
        patience += _ISLANDS if any(hypothesis.log_odds > 0 for hypothesis in own) else -1
        if patience <= 0:
            break
    return hypotheses
