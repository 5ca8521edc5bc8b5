"""Which frames are tracked from which keyframes, in each direction."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracker.results import Header, Keyframe, ResultFile, Subject
from tracker.tracking import Result, State

FORWARD, BACKWARD, BOTH = 1, -1, 0
NO_END = 1 << 62
_SOUND = 0.5  # the confidence from which an outline is more likely right than wrong


@dataclass(frozen=True, slots=True, eq=False)
class Span:
    """Frames `first` to `last`, throughout which an object is present, and its keyframes there."""

    subject: Subject
    first: int
    last: int
    keyframes: tuple[Keyframe, ...]

    def around(self, frame: int) -> tuple[Keyframe | None, Keyframe | None]:
        """The nearest keyframe at or before `frame`, and the nearest after it."""
        after = bisect_right(self.keyframes, frame, key=lambda keyframe: keyframe.frame)
        return (
            self.keyframes[after - 1] if after else None,
            self.keyframes[after] if after < len(self.keyframes) else None,
        )


@dataclass(frozen=True, slots=True, eq=False)
class Segment:
    """One object followed one way: from its first keyframe, through the rest, to `stop`."""

    subject: Subject
    keyframes: tuple[Keyframe, ...]
    stop: int


def spans(header: Header) -> list[Span]:
    """Each object's life within the run, split where it is absent. Keyframes outside are unused."""
    last = NO_END if header.options.last is None else header.options.last
    found = []
    for subject in header.objects:
        own = sorted((k for k in header.keyframes if k.object == subject.id), key=lambda k: k.frame)
        begin = max(header.options.first, subject.begin or 0)
        end = last if subject.end is None else min(last, subject.end)
        for low, high in _presences(own):
            low, high = max(low, begin), min(high, end)
            if inside := tuple(k for k in own if low <= k.frame <= high and not k.absent):
                found.append(Span(subject, low, high, inside))
    return found


def _presences(keyframes: list[Keyframe]) -> Iterator[tuple[int, int]]:
    low: int | None = 0
    for keyframe in keyframes:
        if keyframe.absent:
            if low is not None:
                yield low, keyframe.frame - 1
            low = None if keyframe.until is None else keyframe.until + 1
        elif low is None:
            low = keyframe.frame
    if low is not None:
        yield low, NO_END


def segments(plan: list[Span], direction: int) -> list[Segment]:
    if direction == FORWARD:
        return [Segment(s.subject, s.keyframes, s.last) for s in plan]
    # Nothing is gained where every frame up to the last keyframe is a keyframe itself.
    needed = [s for s in plan if s.keyframes[-1].frame - s.first >= len(s.keyframes)]
    return [Segment(s.subject, s.keyframes[::-1], s.first) for s in needed]


def resumed(
    whole: list[Segment], direction: int, earlier: ResultFile, reached: int
) -> list[Segment]:
    """What is left after frame `reached`; each segment sets out from its last sound outline."""
    left = []
    for segment in whole:
        passed = [k for k in segment.keyframes if (k.frame - reached) * direction <= 0]
        if not passed:
            left.append(segment)
        elif (segment.stop - reached) * direction > 0:
            restart = _last_sound(earlier, passed[-1], reached, direction)
            left.append(replace(segment, keyframes=(restart, *segment.keyframes[len(passed) :])))
    return left


def keyframe_from(result: Result, frame: int) -> Keyframe:
    """An outline that has been tracked, as a place to set out from again with the same ids."""
    return Keyframe(frame, result.object, result.curves, exact=True, spline=result.spline)


def _last_sound(earlier: ResultFile, keyframe: Keyframe, reached: int, direction: int) -> Keyframe:
    for frame in range(reached, keyframe.frame, -direction):
        results = earlier.get(frame)
        result = results.find(keyframe.object) if results else None
        if result and result.state is State.TRACKED and result.confidence >= _SOUND:
            return keyframe_from(result, frame)
    return keyframe
