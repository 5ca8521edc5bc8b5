"""From fitted candidates to matches: one for each object, and none that another explains."""

import math
from dataclasses import replace
from itertools import islice

import numpy as np

from tracker.localisation.evidence import score_of
from tracker.localisation.hypotheses import Hypothesis
from tracker.localisation.match import Match
from tracker.localisation.pattern import SIZE, Pattern
from tracker.localisation.polish import polish
from tracker.localisation.pyramid import EdgePyramid
from tracker.localisation.settings import Search
from tracker.localisation.suppression import overlaps
from tracker.shapes import Template
from tracker.shapes.overlap import box_overlap
from tracker.shapes.pose import as_complex

_SAME_BOX = 0.5  # fits whose boxes overlap by more than this are on one object
_NEARNESS = 16.0  # log odds for filling the box that `near` gives
_FINISHED = 12  # of the best hypotheses go on to a pattern's own last stage, whatever their scores
_RIVALS = 4  # candidates for one object that a rigid fit may start from
_SAME_EDGE = 2.0  # level pixels: outlines this close lie on one edge
_SAME_OBJECT = 0.7  # a hypothesis with this share of its edges on one better match repeats it


def select(
    pattern: Pattern, pyramid: EdgePyramid, hypotheses: list[Hypothesis], search: Search
) -> list[Match]:
    """The matches among `hypotheses`, best first."""

    def merit(each: Hypothesis) -> float:
        nearness = search.near and box_overlap(each.template.curves.box, search.near)
        return each.log_odds + _NEARNESS * (nearness or 0)

    hypotheses = sorted(hypotheses, key=merit, reverse=True)
    if pattern.model_for(search) is not None:
        count = max(math.ceil(_FINISHED * search.effort), search.most or 0)
        best = hypotheses[:count]
        for each in hypotheses[count:]:  # and one for each further object, so that a crowd is whole
            box, boxes = each.template.curves.box, (other.template.curves.box for other in best)
            if each.log_odds > 0 and all(box_overlap(box, other) < _SAME_BOX for other in boxes):
                best.append(each)
        return finish(pattern, pyramid, [(h.template, score_of(h.log_odds)) for h in best], search)
    winners: list[Hypothesis] = []
    matches: list[Match] = []
    for hypothesis in hypotheses:
        score = score_of(hypothesis.log_odds)
        ahead = sum(match.score >= score or search.near is not None for match in matches)
        if score < search.threshold or ahead >= (search.most or np.inf):
            break
        match = Match.of(pattern, hypothesis.template, score, hypothesis.objective, pyramid.size)
        if overlaps(match.region, [other.region for other in matches], search.overlap):
            continue
        score = score_of(hypothesis.log_odds - _borrowed(pattern, hypothesis, winners))
        if score < search.threshold or score == 0:
            continue
        if search.polish:
            rivals = (
                t for t in hypotheses if box_overlap(t.template.curves.box, match.box) > _SAME_BOX
            )
            poses = [hypothesis.template.pose, *(h.start.pose for h in islice(rivals, _RIVALS))]
            fitted, pose = polish(
                pattern, hypothesis.template, poses, pyramid, search, hypothesis.is_line
            )
            match = Match.of(pattern, fitted, score, hypothesis.objective, pyramid.size, pose)
        winners.append(hypothesis)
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


def _borrowed(pattern: Pattern, hypothesis: Hypothesis, winners: list[Hypothesis]) -> float:
    """The log odds that a hypothesis loses for lying on the edges of better matches.

    Equals lose nothing by sharing a side, as tiles do, but one object is not found twice.
    """
    points, box = as_complex(hypothesis.template.curves.points), hypothesis.template.curves.box
    reach = _SAME_EDGE * hypothesis.template.pose.scale * pattern.size / SIZE
    shares = hypothesis.support / (hypothesis.support.sum() + 1e-9)
    lead = np.zeros(len(points))
    for winner in winners:
        theirs = winner.template.curves
        if winner.log_odds > 0 and box_overlap(box, theirs.box) > 0:
            gaps = np.abs(points[:, None] - as_complex(theirs.resampled(reach).points)).min(axis=1)
            if shares @ (gaps < reach) > _SAME_OBJECT:
                return np.inf
            lead = np.maximum(lead, (gaps < reach) * (winner.log_odds - hypothesis.log_odds))
    return float(lead @ shares)


def finish(
    pattern: Pattern, pyramid: EdgePyramid, starts: list[tuple[Template, float]], search: Search
) -> list[Match]:
    """Matches by the pattern's own last stage, from templates with their scores so far."""
    assert pattern.appearance_model is not None
    matches = []
    for start, score in starts:
        done = pattern.appearance_model.fit(pyramid.image, start, score)
        match = Match.of(pattern, done.template, done.score, 1 - done.score, pyramid.size)
        matches.append(
            match if done.landmarks is None else replace(match, landmarks=done.landmarks)
        )
    return distinct(sorted(matches, key=lambda match: -match.score), search)
