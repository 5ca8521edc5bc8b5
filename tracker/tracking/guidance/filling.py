"""Fitting the frames between two looks again, with the evidence of both."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tracker.cues.evidence import EvidenceSettings, combine
from tracker.cues.guide import CarriedOutline, OutlineCue
from tracker.imaging.frame import Frame
from tracker.imaging.motion import Motion, MotionSettings, measure_motion
from tracker.imaging.window import Window, crop, step_for
from tracker.shapes import Curves, Pose, Spline, trace
from tracker.shapes.overlap import boxes_meet
from tracker.tracking.result import Result, State

_MARGIN = 0.08  # of a window's side
_FINEST = 0.6  # frame pixels to a window pixel
_TEMPLATE = 0.3  # the weight of the template's own outline, where a carried one has up to 1
_EVIDENCE = EvidenceSettings(bias=0.06, saturation=3.0, reach=3.0, contrast=20.0, detail=0.2)
_SPECK = 6  # window pixels
_INSET = 2.0  # a control point moves with the flow this many window pixels inside it
_SPANS = 48  # between control points, to a window's side


class Moment(NamedTuple):
    """One frame of a span, and the template's two tracks through it."""

    frame: Frame
    camera: Pose
    """From this frame back to the one before."""
    forward: Result
    backward: Result


def fill(span: Sequence[Moment], first: Curves, last: Curves, side: float) -> list[Result]:
    """The results for all but the first frame of a span, whose ends have these outlines.

    The control points of the first frame's forward result are carried through it with their ids.
    """
    along = np.linspace(0, 1, len(span))
    leads = [_lead(moment, t) for moment, t in zip(span, along, strict=True)]
    leads[0], leads[-1] = span[0].forward, span[-1].backward
    ends = {0: first, len(span) - 1: last}
    windows = [
        _window(moment, lead, ends.get(i), side)
        for i, (moment, lead) in enumerate(zip(span, leads, strict=True))
    ]
    order = range(len(span))
    ahead, motions = _carried(span, leads, windows, first, order)
    behind, _ = _carried(span, leads, windows, last, order[::-1])

    results, spline = [leads[0]], leads[0].spline or Spline()
    for i in order[1:]:
        lead, window, t = leads[i], windows[i], along[i]
        if window is None:
            results.append(lead)
            continue
        sides = [(1 - t, ahead.get(i), span[i].forward), (t, behind.get(i), span[i].backward)]
        odds = [weight * carried for weight, carried, _ in sides if carried is not None]
        for weight, _, track in sides:
            curves = ends.get(i, (track if len(track.curves) else lead).curves)
            odds.append(OutlineCue(curves, _TEMPLATE * weight).log_odds(window))
        evidence = combine(odds, window, 0, _EVIDENCE)
        rings = trace(evidence, 0)
        rings = rings.select(np.abs(rings.areas) > _SPECK).moved(window.pose)
        if i in motions:
            spline = _advanced(spline, motions[i], windows[i - 1], window)
        spline = spline.refitted(
            rings if len(rings) else lead.curves, side / _SPANS * window.pose.scale
        )
        refound = results[-1].state is State.LOST or (lead.refound and i not in motions)
        curves = spline.curves().within(lead.size)
        results.append(replace(lead, curves=curves, spline=spline, refound=refound))
    return results[1:]


def _lead(moment: Moment, along: float) -> Result:
    """The track that is nearer its look and surer."""
    ahead, behind = (
        nearness * (track.confidence + 0.01) * (track.state is not State.LOST)
        for track, nearness in ((moment.forward, 1 - along), (moment.backward, along))
    )
    return moment.backward if behind > ahead else moment.forward


def _window(moment: Moment, lead: Result, known: Curves | None, side: float) -> Window | None:
    if not len(lead.curves):
        return None
    outlines = [moment.forward.curves, moment.backward.curves, known or lead.curves]
    near = (c.points for c in outlines if len(c) and boxes_meet(c.box, lead.curves.box))
    box, margin = Curves.of(near).box, _MARGIN * side
    return crop(moment.frame, box, max(step_for(box[2], box[3], side, margin), _FINEST), margin)


def _carried(
    span: Sequence[Moment],
    leads: Sequence[Result],
    windows: Sequence[Window | None],
    curves: Curves,
    order: range,
) -> tuple[dict[int, np.ndarray], dict[int, Motion]]:
    """By frame, as far as the object stays in view: the log odds of `curves`, carried from the
    frame that comes first in `order`, and the flow back to the frame before in that order."""
    odds: dict[int, np.ndarray] = {}
    motions: dict[int, Motion] = {}
    if (last := windows[order[0]]) is None or not len(curves):
        return odds, motions
    outline = CarriedOutline(curves, last)
    odds[order[0]] = outline.log_odds(last)
    for before, now in pairwise(order):
        if (window := windows[now]) is None:
            break
        camera = span[now].camera if now > before else span[before].camera.inverse()
        shift = _shift(span[now], span[before], leads[now], leads[before])
        guesses = [last.pose.inverse() @ pose @ window.pose for pose in (Pose(1, shift), camera)]
        motions[now] = measure_motion(
            window.levels, last.levels, outline.distance, guesses, MotionSettings()
        )
        outline.carry(motions[now], window)
        odds[now], last = outline.log_odds(window), window
    return odds, motions


def _shift(now: Moment, before: Moment, lead: Result, last_lead: Result) -> complex:
    """From the object's place now to its place before, along one track if that has both."""
    earlier = before.forward if lead is now.forward else before.backward
    return complex(*(earlier.centroid or last_lead.curves.centroid)) - complex(
        *lead.curves.centroid
    )


def _advanced(spline: Spline, motion: Motion, last: Window, window: Window) -> Spline:
    controls = motion.advance(spline.controls.moved(last.pose.inverse()), _INSET)
    return spline.at(controls.moved(window.pose).points)
