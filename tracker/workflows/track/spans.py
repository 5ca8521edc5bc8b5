"""Which frames are tracked from which keyframes, in each direction."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracker.results import Header, Keyframe, ResultFile, Subject
from tracker.tracking import State

FORWARD, BACKWARD = 1, -1
NO_END = 1 << 62


@dataclass(frozen=True, slots=True, eq=False)
class Stretch:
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
class Leg:
    """One object followed one way: from its first keyframe, through the rest, to `stop`."""

    subject: Subject
    keyframes: tuple[Keyframe, ...]
    stop: int


def stretches(header: Header) -> list[Stretch]:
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
                found.append(Stretch(subject, low, high, inside))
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


def legs(plan: list[Stretch], direction: int) -> list[Leg]:
    if direction == FORWARD:
        return [Leg(s.subject, s.keyframes, s.last) for s in plan]
    # Nothing is gained where every frame up to the last keyframe is a keyframe itself.
    needed = [s for s in plan if s.keyframes[-1].frame - s.first >= len(s.keyframes)]
    return [Leg(s.subject, s.keyframes[::-1], s.first) for s in needed]


def resumed(whole: list[Leg], direction: int, earlier: ResultFile, reached: int) -> list[Leg]:
    """What is left of the legs after frame `reached`; each sets out from its last good outline."""
    left = []
    for leg in whole:
        passed = [k for k in leg.keyframes if (k.frame - reached) * direction <= 0]
        if not passed:
            left.append(leg)
        elif (leg.stop - reached) * direction > 0:
            restart = _last_good(earlier, passed[-1], reached, direction)
            left.append(replace(leg, keyframes=(restart, *leg.keyframes[len(passed) :])))
    return left


def _last_good(earlier: ResultFile, keyframe: Keyframe, reached: int, direction: int) -> Keyframe:
    for frame in range(reached, keyframe.frame, -direction):
        results = earlier.get(frame)
        result = results.find(keyframe.object) if results else None
        if result and result.state is State.TRACKED and result.confidence >= 0.5:
            return Keyframe(frame, keyframe.object, result.curves, exact=True)
    return keyframe
