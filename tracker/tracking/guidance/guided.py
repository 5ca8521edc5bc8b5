"""The template engine with the guide beside it: when to look, and what to make of the answer."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tracker.cues.guide import OutlineCue, distance_into
from tracker.imaging.sampler import FrameSampler
from tracker.imaging.window import crop, step_for
from tracker.picture import Planes
from tracker.shapes import Box, Curves
from tracker.shapes.overlap import shared_area
from tracker.tracking.engine import Engine
from tracker.tracking.guidance.effort import Effort
from tracker.tracking.guidance.identity import Search
from tracker.tracking.guidance.looking import Guide, Look, clearer, size_of, surroundings
from tracker.tracking.guidance.trust import Trust
from tracker.tracking.result import Result, State
from tracker.tracking.visibility import CAUTION, Verdict

_WEIGHT = 12.0  # the log odds of a look that is certain; the other cues add up to about 8
_MEMORABLE = 0.75  # a certainty; a poorer outline would mislead later looks
_CLEAR, _TOO_WIDE = 0.9, 1.3  # a certainty, and the size of a view over that which was needed
_PLAY = 0.6  # cells of its mask, or pixels if those are larger: the guide's own imprecision
_SAME_THING = 0.3  # of the smaller outline: two that share less are on different things
_SURE = 1 / (1 + math.exp(CAUTION))  # the confidence that an even chance is reported as
_DENIED = 0.2  # the most confidence that an outline has while the guide sees no object there
_GONE = -3.0  # a presence that outweighs any confidence of the template
_STARTLING = 1.6  # a change of area since the last look that calls for another
_WHOLE = 0.75  # of its recent size: a smaller outline is only a part of the object
_FADING = 0.88  # of the largest recent width and height, at each look
_BACK_OFF = 2.0  # the most by which one look lengthens the interval
_RETRY = 1.25  # the interval grows by this while the object stays missing
_MOST_FRAMES, _MOST_BYTES = 48, 250e6  # of the frames that are kept until a look is answered
_FINE, _RIM = 200, 4  # pixels of the window in which two outlines are compared


class Finding(Enum):
    """What a look says about the template."""

    CONFIRMED = auto()
    CORRECTED = auto()
    FOUND = auto()
    """The object was missing, or the template was on something else."""
    UNSURE = auto()
    ABSENT = auto()


class Opinion(NamedTuple):
    finding: Finding
    look: Look
    drift: float = 0.0
    """The share of the object that the template had wrong."""

    @property
    def sighted(self) -> bool:
        """Whether the guide saw the object."""
        return self.finding not in (Finding.UNSURE, Finding.ABSENT)


class Guided:
    """Takes an `Engine` from frame to frame, starting in `frame`, and has the guide check it."""

    def __init__(self, engine: Engine, frame: FrameSampler, effort: Effort) -> None:
        self.engine, self._effort = engine, effort
        self._marked = copy.deepcopy(frame), engine.result.curves  # callers reuse their buffers
        self._interval, self._since = float(effort.first), 0
        self._checked = engine.result
        self._last_box: Box = engine.result.curves.box
        self._extent = np.array(self._last_box[2:])
        self._search: Search | None = None
        self._denials = 0
        self._returned = False
        """Whether the template has found a lost object, and the guide has yet to agree."""
        self._trust = Trust()

    def update(self, frame: FrameSampler, pace: float, taken: Sequence[Curves]) -> Result:
        self._follow(frame, pace, taken)
        if self._is_due():
            self._heed(frame, self._consult(frame, self.engine.result, taken))
        return self._reported()

    def marked(self, frame: FrameSampler) -> None:
        """The user has given the engine's latest outline, as a part of the same object."""
        self._checked, self._search = self.engine.result, None
        self._since, self._denials, self._returned = 0, 0, False

    @cached_property
    def _guide(self) -> Guide:
        """It is made at the first look, since a start is often replaced before then."""
        return Guide(*self._marked, self._effort)

    def _follow(self, frame: FrameSampler, pace: float, taken: Sequence[Curves]) -> None:
        before = self.engine.result
        result = self.engine.update(frame, pace, taken)
        self._since += 1
        if len(result.curves) and not (self._denials or result.refound):
            self._last_box = result.curves.box
        if self._trust.denied:
            return
        if len(before.curves) and not len(result.curves) and not self._search:
            self._search = Search(self.engine, self._last_box)
            self._interval = self._effort.soonest
        if result.refound:
            self._interval = self._effort.soonest
            self._returned |= before.state is State.LOST

    def _is_due(self) -> bool:
        now, then = self.engine.result, self._checked
        if self._returned:
            return True
        if self._since < self._effort.soonest:
            return False
        if self._since >= self._interval or self._trust.denied or not len(now.curves):
            return self._since >= self._interval
        change = abs(math.log(max(now.area, 1) / max(then.area, 1)))
        doubt = now.confidence < _SURE <= then.confidence
        return doubt or change > math.log(_STARTLING)

    def _consult(self, frame: FrameSampler, result: Result, taken: Sequence[Curves]) -> Opinion:
        """The costly step. It changes what the guide knows, and nothing about the template."""
        opinion = self._check(frame, result) if len(result.curves) else None
        # A confident template is not moved to something else on the strength of one look.
        shaken = self._denials or result.confidence < _SURE
        if opinion is None or (opinion.finding is Finding.ABSENT and shaken and not self._returned):
            opinion = self._seek(frame, taken)
        if opinion.sighted and opinion.look.certainty > _MEMORABLE:
            self._guide.remember(opinion.look)
        return opinion

    def _check(self, frame: FrameSampler, result: Result) -> Opinion:
        curves, trust = result.curves, self._trust
        look = self._guide.look(frame, self._expected_box(curves), curves)
        # In a view that is much too wide, the object has too few pixels for the guide to be sure.
        snug = Curves.of([curves.points, *([look.curves.points] if look.found else [])]).box
        wide = size_of(look.encoding.view.box) > _TOO_WIDE * size_of(surroundings(snug))
        if wide and look.certainty < _CLEAR and trust.held:
            look = clearer(look, self._guide.look(frame, snug, curves))
        stranger = self._returned and not self._is_proved(frame, look)
        if stranger or not (look.found and same_thing(look.curves, curves)):
            return Opinion(Finding.ABSENT if trust.believes(look) else Finding.UNSURE, look)

        trust.learn(look)
        if not (look.usable and trust.held):
            return Opinion(Finding.UNSURE, look)
        drift = drift_from(frame, curves, look)
        if result.confidence >= _SURE and not trust.allows(look, drift):
            return Opinion(Finding.UNSURE, look)
        negligible = drift < self._effort.tolerance
        return Opinion(Finding.CONFIRMED if negligible else Finding.CORRECTED, look, drift)

    def _seek(self, frame: FrameSampler, taken: Sequence[Curves]) -> Opinion:
        search = self._search = self._search or Search(self.engine, self._last_box)
        look = self._guide.scan(frame, search.next_box(frame))
        scanned = look.presence
        if not self._trust.believes(look):
            return Opinion(Finding.UNSURE, look)
        if look.found:
            look = clearer(look, self._guide.look(frame, look.curves.box, look.curves))
        free = not any(same_thing(look.curves, other) for other in taken)
        proved = free and self._is_proved(
            frame, look._replace(presence=max(scanned, look.presence))
        )
        return Opinion(Finding.FOUND, look, 1.0) if proved else Opinion(Finding.ABSENT, look)

    def _is_proved(self, frame: FrameSampler, look: Look) -> bool:
        """Whether what has turned up is the missing object."""
        alike = self._search is None or self._search.proves(frame, look)
        return alike and self._trust.recognises(look)

    def _is_whole(self, look: Look) -> bool:
        return size_of(look.curves.box) > _WHOLE * math.sqrt(self._extent.prod())

    def _expected_box(self, curves: Curves) -> Box:
        """The outline's box, with room on either side for what it has lately lost.

        A part that was shed, or went behind something, may be there to see again.
        """
        x, y, w, h = curves.box
        wider, taller = np.maximum(self._extent - (w, h), 0).tolist()
        return x - wider, y - taller, w + 2 * wider, h + 2 * taller

    def _heed(self, frame: FrameSampler, opinion: Opinion) -> None:
        engine, (finding, look, _) = self.engine, opinion
        if finding in (Finding.CORRECTED, Finding.FOUND):
            self._adopt(frame, look)
        if finding is Finding.UNSURE and len(engine.result.curves):
            self._search, self._denials = None, 0
        elif opinion.sighted:
            self._search, self._denials, self._last_box = None, 0, look.curves.box
            self._extent = np.maximum(_FADING * self._extent, self._last_box[2:])
            if look.certainty > _CLEAR:
                engine.vouch()
        elif finding is Finding.ABSENT and len(engine.result.curves):
            self._denials += 1
            hopeless = self._denials > 1 and engine.result.confidence < _SURE
            if self._returned or hopeless or look.presence < _GONE:
                engine.lose(Verdict.FADED)
                # Otherwise the template would take up the same thing again in the next frame.
                engine.veto = lambda _: bool(self._denials) and self._since + 1 < self._interval
        self._returned = False
        self._checked, self._elapsed, self._since = engine.result, max(self._since, 1), 0
        self._schedule(opinion)

    def _adopt(self, frame: FrameSampler, look: Look) -> None:
        self._refit(self.engine, frame, look)

    def _refit(self, engine: Engine, frame: FrameSampler, look: Look) -> None:
        cue = OutlineCue(look.curves, _WEIGHT * look.certainty)
        engine.refit(frame, look.curves, [cue], anew=self._is_whole(look))

    def _schedule(self, opinion: Opinion) -> None:
        effort = self._effort
        match opinion.finding:
            case Finding.CORRECTED:
                ideal = effort.interval_for(opinion.drift / self._elapsed)
                interval = min(ideal, _BACK_OFF * self._interval)
            case Finding.FOUND:
                interval = effort.first
            case Finding.CONFIRMED:
                interval = self._interval * _BACK_OFF
            case Finding.UNSURE:
                later = min(self._interval * _BACK_OFF, effort.latest / 2)
                interval = effort.first if self._trust.held else later
            case Finding.ABSENT:
                denied = self._denials == 1 and len(self.engine.result.curves)
                fresh = denied or (self._search and self._search.warm)
                interval = effort.soonest if fresh else self._interval * _RETRY
        self._interval = float(np.clip(interval, effort.soonest, effort.latest))

    def _reported(self) -> Result:
        unproved = self._denials or self._returned
        return doubted(self.engine.result) if unproved else self.engine.result


def doubted(result: Result) -> Result:
    return replace(result, confidence=min(result.confidence, _DENIED))


def frames_that_fit(frame: FrameSampler) -> int:
    """How many frames like this one may be kept."""
    size = frame.size[0] * frame.size[1] * (1.5 if isinstance(frame.picture, Planes) else 3)
    return int(np.clip(_MOST_BYTES / size, 2, _MOST_FRAMES))


def same_thing(a: Curves, b: Curves) -> bool:
    return shared_area(a, b) > _SAME_THING * min(a.area, b.area)


def drift_from(frame: FrameSampler, curves: Curves, look: Look) -> float:
    """The share of the two outlines' union on which they differ by more than the guide can tell."""
    if not len(curves):
        return 1.0
    box = Curves.of([curves.points, look.curves.points]).box
    window = crop(frame, box, step_for(box[2], box[3], _FINE, _RIM), _RIM)
    ours, theirs = distance_into(curves, window), distance_into(look.curves, window)
    play = _PLAY * max(look.cell, 1) / window.pose.scale
    wrong = ((ours > 0) & (theirs < -play)) | ((theirs > 0) & (ours < -play))
    return int(wrong.sum()) / max(int(np.sum((ours > 0) | (theirs > 0))), 1)
