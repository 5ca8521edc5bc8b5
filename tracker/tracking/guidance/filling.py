"""Fitting the frames between two looks again, with the evidence of both."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tracker.cues import Cue
from tracker.cues.evidence import EvidenceSettings, combine
from tracker.cues.guide import BorderColourCue, CarriedOutline, OutlineCue
from tracker.imaging.motion import Motion, MotionSettings, measure_motion
from tracker.imaging.sampler import FrameSampler
from tracker.imaging.window import Window, crop, step_for
from tracker.shapes import Curves, Pose, Spline, trace
from tracker.shapes.overlap import boxes_meet, mask_overlap
from tracker.tracking.result import Result, State

_MARGIN = 0.08  # of a window's side
_FINEST = 0.6  # frame pixels to a window pixel
# Weights, where a carried outline has up to 1. The template's own outline earns half of its weight
# `_NEAR` frames from a look, since any nearer the carried one is the finer.
_TEMPLATE, _NEAR, _COLOUR = 0.45, 3, 0.12
_EVIDENCE = EvidenceSettings(saturation=3.0, reach=5.0, contrast=10.0, detail=0.08)
_SPECK = 6  # window pixels
_INSET = 2.0  # a control point moves with the flow this many window pixels inside it
_SPANS = 48  # between control points, to a window's side
# Confidence is a half where the looks' certainty, times their overlap with the outline, is `_EVEN`.
_EVEN, _SLOPE = 0.71, 14.0


class Key(NamedTuple):
    """An outline that is known at one end of a span, with a certainty from 0 to 1."""

    curves: Curves
    certainty: float


class Moment(NamedTuple):
    """One frame of a span, and the template's two tracks through it, which may be one."""

    frame: FrameSampler
    camera: Pose
    """From this frame back to the one before."""
    forward: Result
    backward: Result


class _Carried(NamedTuple):
    odds: np.ndarray
    motion: Motion | None
    """The flow back to the frame from which it has just come."""


class Interval:
    """Consecutive frames, with a key in the first and in the last."""

    def __init__(self, moments: Sequence[Moment], first: Key, last: Key, side: float) -> None:
        self._moments, self._first, self._last, self._side = moments, first, last, side
        self._end = end = len(moments) - 1
        self._leads = [_lead(moment, i / end) for i, moment in enumerate(moments)]
        self._leads[0], self._leads[end] = moments[0].forward, moments[end].backward
        self._keys = {0: first.curves, end: last.curves}
        self._windows = {i: self._window(i) for i, r in enumerate(self._leads) if len(r.curves)}
        self._ahead = self._carried(range(end + 1))

    def foreseen(self) -> Curves:
        """The first key, as the flow alone carries it into the last frame."""
        if self._end not in self._ahead:
            return Curves.of([])
        return trace(self._ahead[self._end].odds, 0).moved(self._windows[self._end].pose)

    def results(self) -> list[Result]:
        """For all but the first frame, whose control points are carried on with their ids."""
        behind = self._carried(range(self._end, -1, -1))
        known = [(key, self._windows[i]) for i, key in self._keys.items() if i in self._windows]
        colours = BorderColourCue(known, _COLOUR)
        results, spline = [self._leads[0]], self._leads[0].spline or Spline()
        for i, lead in list(enumerate(self._leads))[1:]:
            if (window := self._windows.get(i)) is None:
                results.append(lead)
                continue
            along, ahead = i / self._end, self._ahead.get(i)
            sides = (1 - along, self._first, ahead), (along, self._last, behind.get(i))
            carried = [(weight, key, side.odds) for weight, key, side in sides if side]
            cues: list[Cue] = [colours, *self._tracks(i, bool(carried))]
            odds = [cue.log_odds(window) for cue in cues]
            weights = [1.0] * len(odds) + [weight for weight, _, _ in carried]
            odds += [side for _, _, side in carried]
            evidence = combine(odds, weights, 0, 0, window, _EVIDENCE)
            spline = self._fitted(spline, i, evidence, ahead and ahead.motion)
            refound = results[-1].state is State.LOST or (lead.refound and not ahead)
            results.append(
                replace(
                    lead,
                    curves=spline.curves().within(lead.size),
                    spline=spline,
                    confidence=_confidence(carried, evidence > 0) or lead.confidence,
                    refound=refound,
                )
            )
        return results[1:]

    def _window(self, i: int) -> Window:
        moment, lead = self._moments[i], self._leads[i].curves
        outlines = moment.forward.curves, moment.backward.curves, self._keys.get(i, lead)
        box = Curves.of(c.points for c in outlines if len(c) and boxes_meet(c.box, lead.box)).box
        margin = _MARGIN * self._side
        step = max(step_for(box[2], box[3], self._side, margin), _FINEST)
        return crop(moment.frame, box, step, margin)

    def _carried(self, order: range) -> dict[int, _Carried]:
        """The key that comes first in `order`, in each frame for as long as the object shows."""
        if (last := self._windows.get(order[0])) is None:
            return {}
        outline = CarriedOutline(self._keys[order[0]], last)
        carried = {order[0]: _Carried(outline.log_odds(last), None)}
        for before, now in pairwise(order):
            if (window := self._windows.get(now)) is None:
                break
            guesses = [last.pose.inverse() @ g @ window.pose for g in self._guesses(now, before)]
            levels = window.levels, last.levels
            motion = measure_motion(*levels, outline.distance, guesses, MotionSettings())
            outline.carry(motion, window)
            carried[now], last = _Carried(outline.log_odds(window), motion), window
        return carried

    def _guesses(self, now: int, before: int) -> tuple[Pose, Pose]:
        """The object's and the camera's maps from one frame to its neighbour."""
        here, there, lead = self._moments[now], self._moments[before], self._leads[now]
        track = there.forward if lead is here.forward else there.backward
        origin = track.centroid or self._leads[before].curves.centroid
        camera = here.camera if now > before else there.camera.inverse()
        return Pose(1, complex(*origin) - complex(*lead.curves.centroid)), camera

    def _tracks(self, i: int, carried: bool) -> list[OutlineCue]:
        """The template's outlines as cues; they decide alone where no key reaches."""
        moment, along, gap = self._moments[i], i / self._end, min(i, self._end - i)
        weight = _TEMPLATE * gap / (gap + _NEAR) if carried else 1
        forward, backward = moment.forward.curves, moment.backward.curves
        if forward is backward or not (len(forward) and len(backward)):
            return [OutlineCue(self._leads[i].curves, weight)]
        return [OutlineCue(forward, weight * (1 - along)), OutlineCue(backward, weight * along)]

    def _fitted(self, spline: Spline, i: int, evidence: np.ndarray, flow: Motion | None) -> Spline:
        """The last frame's spline, carried by the flow and brought onto the evidence."""
        window = self._windows[i]
        if flow:
            controls = spline.controls.moved(self._windows[i - 1].pose.inverse())
            spline = spline.at(flow.advance(controls, _INSET).moved(window.pose).points)
        rings = trace(evidence, 0)
        rings = rings.select(np.abs(rings.areas) > _SPECK).moved(window.pose)
        spacing = self._side / _SPANS * window.pose.scale
        return spline.refitted(rings if len(rings) else self._leads[i].curves, spacing)


def _lead(moment: Moment, along: float) -> Result:
    """The track that is nearer its look and surer."""
    ahead, behind = (
        nearness * (track.confidence + 0.01) * (track.state is not State.LOST)
        for track, nearness in ((moment.forward, 1 - along), (moment.backward, along))
    )
    return moment.backward if behind > ahead else moment.forward


def _confidence(carried: Sequence[tuple[float, Key, np.ndarray]], inside: np.ndarray) -> float:
    """How well the keys bear an outline out; 0 where none reaches it."""
    if not (weight := sum(weight for weight, _, _ in carried)):
        return 0
    support = sum(w * key.certainty * mask_overlap(odds > 0, inside) for w, key, odds in carried)
    return 1 / (1 + math.exp(_SLOPE * (_EVEN - support / weight)))
