"""Is the object still there? A verdict and a confidence for every frame."""

import math
from enum import Enum, auto

from tracker.tracking.statistics import FitStatistics, resemblance

# Logistic weights on `features`, for an overlap with the truth above a half.
CONFIDENCE = (-5.19, 0.93, -1.57, 2.3, 1.59, -1.02, 4.42, 4.01, -4.47, 1.9)
CAUTION = 1.3
"""Taken off those log odds in what users see, since their clips are harder than a benchmark's."""
_PLAIN = 4.0  # a separation of colours
_UNCHANGED = 0.85  # an overlap with the remembered shape that only a rigid outline keeps up
SMOOTHING = 0.4  # the newest frame's share in the confidence
_SUSPECT, _SURE, _FAIR, _HOPELESS = 0.7, 0.5, 0.3, 0.05  # chances
_AMBIGUOUS = 0.5  # above this, the colours never knew the object, so their silence means nothing
_USUAL_EVERY, _USUAL_RATE = 3, 0.17  # how often, and how fast, what is usual follows
_FORGETTING = 0.96  # a frame: in time, what stays in view becomes the object
_HIDDEN_FRAMES = 40  # after this long, a predicted position means nothing
_BRIEFLY = 5  # frames
_DOUBTFUL_FRAMES = 4  # an outline that is hopeless for longer is on something else
_GONE = 0.06  # of the object's area: a smaller remnant is noise
_PARTLY = 0.45  # of its usual area
# How much of the object is still in the picture: it has left under `_OUT`, or under `_LEAVING` if
# it is not to be seen. A picture that goes blank is a covered lens only above `_IN`.
_OUT, _IN, _LEAVING = 0.1, 0.3, 0.6
_BLANK, _NO_RESPONSE = 0.2, 0.3  # of the usual detail, and the filter's response, for that
_MISPREDICTED = 0.7  # an overlap with the prediction that suggests a jump


class Verdict(Enum):
    SEEN = auto()
    PARTLY_HIDDEN = auto()
    HIDDEN = auto()
    JUMPED = auto()
    """Gone from one frame to the next, which is too quick for having been covered."""
    LEFT = auto()
    """By an edge of the picture."""
    VANISHED = auto()
    """In a cut, or behind a covered lens."""
    FADED = auto()
    """Hidden, or doubtful, for too long."""

    @property
    def is_loss(self) -> bool:
        return self in (Verdict.LEFT, Verdict.VANISHED, Verdict.FADED)


class Visibility:
    """Each frame is compared with what has been usual for this object."""

    def __init__(self, exact: bool, first: FitStatistics) -> None:
        self.exact, self.usual = exact, first
        # One frame cannot show that the scene was calm, so the next is no sudden change from it.
        self.last = first._replace(residual_outside=math.inf)
        self._first = first.histograms[0]
        self._rate = 1.0  # the start, compared with itself, looks better than any frame will
        self._odds: float | None = None
        self._hidden = self._doubts = self._unsure = self._seen = 0

    @property
    def confidence(self) -> float:
        return 1.0 if self._odds is None else 1 / (1 + math.exp(CAUTION - self._odds))

    @property
    def chance(self) -> float:
        """The confidence without caution, which the engine's own decisions go by."""
        return 1.0 if self._odds is None else 1 / (1 + math.exp(-self._odds))

    def judge(self, fit: FitStatistics) -> Verdict:
        was_sure = self.chance > _SURE and not self._hidden
        odds = sum(w * x for w, x in zip(CONFIDENCE, features(fit, self.exact), strict=True))
        self._odds = odds if self._odds is None else self._odds + SMOOTHING * (odds - self._odds)
        hopeless = not self._hidden and self._is_hopeless(fit)
        self._doubts = self._doubts + 1 if hopeless else 0
        verdict = self._verdict(fit, self.last, self.usual, was_sure)
        self._hidden = self._hidden + 1 if verdict is Verdict.HIDDEN else 0
        self._unsure = self._unsure + 1 if self._hidden or self.chance < _FAIR else 0
        self.last = fit
        if verdict is Verdict.SEEN and self.chance > _FAIR:
            self._seen += 1
            if self._seen % _USUAL_EVERY == 1:
                self.usual, self._rate = self.usual.towards(fit, self._rate), _USUAL_RATE
        elif verdict is Verdict.PARTLY_HIDDEN:
            self.usual = self.usual._replace(visible=_FORGETTING * self.usual.visible)
        return verdict

    def is_surprised(self, fit: FitStatistics) -> bool:
        """Whether the fit went much worse than in the last frame."""
        worse = fit.residual_inside > 2 * self.last.residual_inside + _NOISE
        return worse or fit.predicted_overlap < _MISPREDICTED

    def would_keep(self, fit: FitStatistics) -> bool:
        """Whether an object found with this fit would not at once count as hidden again."""
        return not _is_unlike(fit, self.usual, _TO_STAY)

    def resume(self, fit: FitStatistics) -> None:
        """Start afresh from a frame in which the object was found again."""
        # That fit was at rest, and shows no motion.
        fit = fit._replace(flow_inside=self.usual.flow_inside, flow_outside=self.usual.flow_outside)
        self.last, self._odds = fit, None
        self._hidden = self._doubts = 0
        self.judge(fit)

    def _is_hopeless(self, fit: FitStatistics) -> bool:
        """An outline of a fair size that is very doubtful, or doubtful and of other colours."""
        if fit.area_ratio < _PARTLY or fit.ambiguity > _AMBIGUOUS or self.chance > _SUSPECT:
            return False
        return self.chance < _HOPELESS or resemblance(fit.histograms[0], self._first) < _RELATED

    def _verdict(
        self, now: FitStatistics, last: FitStatistics, usual: FitStatistics, was_sure: bool
    ) -> Verdict:
        blank = now.detail < _BLANK * usual.detail and now.response < _NO_RESPONSE
        blank = blank and resemblance(now.histograms[1], last.histograms[1]) < _RELATED
        if blank or _is_cut(now, last, adrift=self._hidden > 0 or now.ambiguity > _AMBIGUOUS):
            return Verdict.VANISHED if now.in_view > _IN else Verdict.LEFT
        unlike = _is_unlike(now, usual, _TO_RETURN if self._hidden else _TO_STAY)
        gone = now.area_ratio < _GONE or (
            unlike and not (was_sure and _is_glint(now)) and now.ambiguity < _AMBIGUOUS
        )
        if now.in_view < (_LEAVING if gone else _OUT):
            # One that was hidden or doubtful inside the picture is only supposed to have gone out.
            return Verdict.LEFT if self._unsure <= _BRIEFLY else Verdict.FADED
        if self._doubts > _DOUBTFUL_FRAMES or (gone and self._hidden >= _HIDDEN_FRAMES):
            return Verdict.FADED
        if gone:
            return Verdict.HIDDEN
        partly = now.visible < _PARTLY * min(usual.visible, 1)
        return Verdict.PARTLY_HIDDEN if partly else Verdict.SEEN


def features(fit: FitStatistics, exact: bool) -> tuple[float, ...]:
    # A guessed outline that never changes is more often held in place than borne out, unless
    # its colours set it plainly apart.
    held = 0 if exact else 7 * max(fit.prior_overlap - _UNCHANGED, 0)
    held *= min(max(_PLAIN - fit.separation, 0), 1)
    edge = math.log((fit.edge + 2) / (fit.detail + 2))
    cues = fit.colour_inside / 3, fit.flow_inside, fit.flow_outside, fit.response
    return 1, min(fit.visible, 1), not exact, *cues, fit.prior_overlap, held, edge


# Shares of the usual colour evidence and filter response. Coming back takes better proof.
_TO_STAY, _TO_RETURN = (0.25, 0.5), (0.5, 0.7)


def _is_unlike(now: FitStatistics, usual: FitStatistics, proof: tuple[float, float]) -> bool:
    """Neither the colours nor the correlation filter know it."""
    colour, response = proof
    return (
        now.colour_inside < colour * usual.colour_inside
        and now.response < response * usual.response
    )


_WHOLE, _AS_PREDICTED, _DISTINCT = 0.7, 0.85, 0.3  # area ratio, overlap and contrast


def _is_glint(now: FitStatistics) -> bool:
    """A glint changes the colours of an object that is still whole, and where the flow put it."""
    placed = now.area_ratio > _WHOLE and now.predicted_overlap > _AS_PREDICTED
    return placed and now.contrast > _DISTINCT


_NOISE = 5.0  # levels of residual that any video has
_RECOGNISED = 0.4  # with this response from the filter, there was no cut
_UNEXPLAINED = 0.65  # of two frames' detail: the residual between unrelated pictures
_SAME, _RELATED, _FOREIGN = 0.8, 0.62, 0.4  # resemblances of colour histograms
_SUDDEN, _VERY_SUDDEN = 2.0, 3.5  # times the last residual


def _is_cut(now: FitStatistics, last: FitStatistics, adrift: bool) -> bool:
    """No flow explains the surroundings, and they have other colours or were calm until now."""
    explained = now.residual_outside < _UNEXPLAINED * (now.detail + last.detail + _NOISE)
    if explained or now.response > _RECOGNISED:
        return False
    inside, outside = map(resemblance, now.histograms, last.histograms)
    if inside > _SAME:
        return False
    if adrift:  # the window of a hidden object slides over things that the flow has not met
        return outside < _FOREIGN
    leap = now.residual_outside / (last.residual_outside + 3)
    return outside < _RELATED or leap > (_VERY_SUDDEN if outside > _SAME else _SUDDEN)
