"""From fitted candidates to matches: one for each object, and none that another explains."""

import math
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from tracker.localisation.coarse import Candidate
from tracker.localisation.evidence import score_of
from tracker.localisation.match import Match
from tracker.localisation.pattern import SIZE, Pattern
from tracker.localisation.polish import polish
from tracker.localisation.pyramid import EdgePyramid
from tracker.localisation.settings import Search
from tracker.localisation.suppression import box_overlap, overlaps
from tracker.shapes import Template
from tracker.shapes.pose import as_complex

_NEARNESS = 12.0  # log odds for filling the box that `near` gives
_FINISHED = 12  # of the best trials go on to a pattern's own last stage, whatever their scores
_RIVALS = 4  # candidates for one object that a rigid fit may start from
_SAME_EDGE = 2.0  # level pixels: outlines this close lie on one edge
_SAME_OBJECT = 0.7  # a trial with this share of its edges on one better match repeats it


@dataclass(frozen=True, slots=True, eq=False)
class Trial:
    """A candidate after its fit."""

    template: Template
    """In the picture's pixels."""
    start: Candidate
    log_odds: float
    objective: float
    support: np.ndarray
    """(N,) the strength of the edge under each point."""
    is_line: bool


def select(
    pattern: Pattern, pyramid: EdgePyramid, trials: list[Trial], search: Search
) -> list[Match]:
    """The matches among `trials`, best first."""

    def merit(trial: Trial) -> float:
        if search.near is None:
            return trial.log_odds
        return trial.log_odds + _NEARNESS * box_overlap(trial.template.curves.box, search.near)

    trials = sorted(trials, key=merit, reverse=True)
    if search.finisher(pattern) is not None:
        count = max(math.ceil(_FINISHED * search.effort), search.most or 0)
        best = trials[:count]
        for trial in trials[count:]:  # and one for each further object, so that a crowd is whole
            box = trial.template.curves.box
            if trial.log_odds > 0 and all(
                box_overlap(box, other.template.curves.box) < 0.5 for other in best
            ):
                best.append(trial)
        return finish(pattern, pyramid, [(t.template, score_of(t.log_odds)) for t in best], search)
    winners: list[Trial] = []
    matches: list[Match] = []
    for trial in trials:
        score = score_of(trial.log_odds)
        ahead = sum(match.score >= score or search.near is not None for match in matches)
        if score < search.threshold or ahead >= (search.most or np.inf):
            break
        match = Match.of(pattern, trial.template, score, trial.objective, pyramid.size)
        if overlaps(match.region, [other.region for other in matches], search.overlap):
            continue
        score = score_of(trial.log_odds - _borrowed(pattern, trial, winners))
        if score < search.threshold or score == 0:
            continue
        if search.polish:
            rivals = (t for t in trials if box_overlap(t.template.curves.box, match.box) > 0.5)
            poses = [trial.template.pose, *(rival.start.pose for rival in islice(rivals, _RIVALS))]
            fitted, pose = polish(pattern, trial.template, poses, pyramid, search, trial.is_line)
            match = Match.of(pattern, fitted, score, trial.objective, pyramid.size, pose)
        winners.append(trial)
        matches.append(replace(match, score=score))
    return distinct(sorted(matches, key=lambda match: -match.score), search)


def distinct(ranked: list[Match], search: Search) -> list[Match]:
    """Those that pass the threshold and overlap none before them, by falling score."""
    kept: list[Match] = []
    for match in ranked:
        regions = [other.region for other in kept]
        if match.score >= search.threshold and not overlaps(match.region, regions, search.overlap):
            kept.append(match)
    return sorted(kept, key=lambda match: -match.score)[: search.most]


def _borrowed(pattern: Pattern, trial: Trial, winners: list[Trial]) -> float:
    """The log odds that a trial loses for lying on the edges of better matches.

    Equals lose nothing by sharing a side, as tiles do, but one object is not found twice.
    """
    points, box = as_complex(trial.template.curves.points), trial.template.curves.box
    reach = _SAME_EDGE * trial.template.pose.scale * pattern.size / SIZE
    shares = trial.support / (trial.support.sum() + 1e-9)
    lead = np.zeros(len(points))
    for winner in winners:
        theirs = winner.template.curves
        if winner.log_odds > 0 and box_overlap(box, theirs.box) > 0:
            gaps = np.abs(points[:, None] - as_complex(theirs.resampled(reach).points)).min(axis=1)
            if shares @ (gaps < reach) > _SAME_OBJECT:
                return np.inf
            lead = np.maximum(lead, (gaps < reach) * (winner.log_odds - trial.log_odds))
    return float(lead @ shares)


def finish(
    pattern: Pattern, pyramid: EdgePyramid, starts: list[tuple[Template, float]], search: Search
) -> list[Match]:
    """Matches by the pattern's own last stage, from templates with their scores so far."""
    assert pattern.finisher is not None
    matches = []
    for start, score in starts:
        done = pattern.finisher.finish(pyramid.image, start, score)
        match = Match.of(pattern, done.template, done.score, 1 - done.score, pyramid.size)
        matches.append(
            match if done.landmarks is None else replace(match, landmarks=done.landmarks)
        )
    return distinct(sorted(matches, key=lambda match: -match.score), search)
