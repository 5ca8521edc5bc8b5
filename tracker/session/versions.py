"""A result as it stands after some changes, and the changes that need no tracking."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tracker.errors import TrackerError
from tracker.render.tracks import spans_of
from tracker.results import FrameResults, Header, Keyframe, Options, ResultFile, Source, polyline
from tracker.session.drawings import Drawing
from tracker.session.layers import SURE, Layers
from tracker.session.marks import Mark, Version

_SESSION_VERSION = 1


@dataclass(frozen=True, eq=False, kw_only=True)
class ResultVersion(Version):
    """It reads like a result file: iterate over it, or index it by frame."""

    source: Source
    options: Options
    keyframes: tuple[Keyframe, ...] = ()
    layers: Layers = field(default_factory=Layers)
    drawings: tuple[Drawing, ...] = ()
    unfinished: frozenset[int] = frozenset()
    """Objects whose first tracking was stopped."""
    cut_short: bool = False
    """Whether it began as the result of a run that did not finish."""

    @classmethod
    def of(cls, file: ResultFile, source: Source) -> Self:
        header, kept = file.header, file.header.session
        try:
            if kept.get("version", 1) > _SESSION_VERSION:
                raise TrackerError(f"{file.path} is from a newer studio; upgrade to open it")
            return cls(
                file.objects,
                {(m["frame"], m["object"]): _load_mark(m) for m in kept.get("marks", ())},
                {int(id): str(colour) for id, colour in kept.get("colours", {}).items()},
                source=source,
                options=header.options,
                keyframes=header.keyframes,
                layers=Layers().under(file),
                drawings=tuple(Drawing(**drawing) for drawing in kept.get("drawings", ())),
                unfinished=frozenset(kept.get("unfinished", ())),
                cut_short=bool(len(file)) and not file.complete and not kept.get("unfinished"),
            )
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise TrackerError(f"{file.path} is damaged in its header; restore it") from error

    @cached_property
    def header(self) -> Header:
        session: dict[str, Any] = {
            "marks": [
                {"frame": frame, "object": id, "outlines": polyline.encode(mark.outline)}
                for (frame, id), mark in self.marks.items()
                if len(mark.outline)
            ],
            "colours": dict(self.colours),
            "drawings": [asdict(drawing) for drawing in self.drawings],
            "unfinished": sorted(self.unfinished),
        }
        session = {name: value for name, value in session.items() if value}
        session |= {"version": _SESSION_VERSION} if session else {}
        return Header(self.source, self.options, self.subjects, self.keyframes, (), session)

    @property
    def frames(self) -> np.ndarray:
        return self.layers.frames

    @property
    def complete(self) -> bool:
        return bool(len(self.frames)) and not self.cut_short and not self.unfinished

    def get(self, frame: int) -> FrameResults | None:
        """None where the frame was not tracked."""
        if (stored := self.layers.get(frame)) is None:
            return None
        found = ((subject, stored.find(subject.id)) for subject in self.subjects)
        return stored.holding(replace(r, name=s.name, label=s.label) for s, r in found if r)

    def __getitem__(self, frame: int) -> FrameResults:
        if (results := self.get(frame)) is not None:
            return results
        if not len(self.frames):
            raise TrackerError("nothing has been tracked yet; mark an object, and track it")
        raise TrackerError(
            f"the result has no frame {frame}; give one that was tracked,"
            f" from {self.frames[0]} to {self.frames[-1]}"
        )

    def __iter__(self) -> Iterator[FrameResults]:
        return (self[frame] for frame in self.frames.tolist())

    def between(self, first: int, last: int | None) -> np.ndarray:
        """The numbers of the result's frames in this span."""
        frames = self.frames[self.frames >= first]
        return frames if last is None else frames[frames <= last]

    def confidence(self, object: int | None = None) -> np.ndarray:
        """For each of `frames`, of one object or the least sure; NaN where there is none."""
        table = self.layers.confidences
        rows = [table[s.id] for s in self.subjects if object in (None, s.id) and s.id in table]
        return np.fmin.reduce([np.full(len(self.frames), np.nan, np.float32), *rows])

    def doubtful(self) -> list[tuple[int, int, int]]:
        """The first frame, last frame and object of each doubtful span that is not approved."""
        found = []
        for subject in self.subjects:
            flags = self.confidence(subject.id) < SURE
            for first, last in subject.approved:
                flags &= (self.frames < first) | (self.frames > last)
            found += [(*span, subject.id) for span in spans_of(self.frames, flags)]
        return sorted(found)

    def without_object(self, object: int) -> Self:
        keyframes = tuple(keyframe for keyframe in self.keyframes if keyframe.object != object)
        version = super().without_object(object)
        return replace(version, keyframes=keyframes, unfinished=self.unfinished - {object})

    def with_keyframe(self, new: Keyframe) -> Self:
        """The object's life, and any absence, give way to the keyframe. It replaces the mark."""
        keyframes = [new]
        for old in self.keyframes:
            if old.object != new.object:
                keyframes.append(old)
            elif old.frame != new.frame:
                covers = old.until is not None and old.frame < new.frame <= old.until
                keyframes.append(replace(old, until=None) if covers else old)
        keyframes.sort(key=lambda keyframe: (keyframe.object, keyframe.frame))
        marks = {key: mark for key, mark in self.marks.items() if key != (new.frame, new.object)}
        version = replace(self, keyframes=tuple(keyframes), marks=marks)
        return version if new.absent else version.living(new.object, new.frame, new.frame)

    def living(self, object: int, first: int, last: int) -> Self:
        """With the object's life long enough to take in these frames."""
        subject = self.subject(object)
        begin = subject.begin and min(subject.begin, first)
        end = None if subject.end is None else max(subject.end, last)
        return self.with_subject(replace(subject, begin=begin, end=end))

    def approving(self, first: int, last: int, object: int | None, approved: bool) -> Self:
        """With these frames approved, or no longer approved, for one object or for all."""
        if not len(frames := self.between(first, last)):
            raise TrackerError(f"no frame from {first} to {last} has been tracked; track it first")
        version = self
        for subject in self.subjects if object is None else [self.subject(object)]:
            marked = [f for f, id in self.marks if id == subject.id and first <= f <= last]
            if approved and marked:
                raise TrackerError(
                    f"{subject.title} has a change in frame {marked[0]}; track that, then approve"
                )
            flags = np.zeros(len(self.frames), bool)
            for low, high in subject.approved:
                flags |= (low <= self.frames) & (self.frames <= high)
            flags[np.isin(self.frames, frames)] = approved
            spans = tuple(spans_of(self.frames, flags))
            version = version.with_subject(replace(subject, approved=spans))
        return version

    def check_unapproved(self, frame: int, object: int) -> None:
        if (subject := self.subject(object)).is_approved(frame):
            raise TrackerError(
                f"{subject.title} is approved in frame {frame}; lift the approval to change it"
            )


def _load_mark(record: dict[str, Any]) -> Mark:
    return Mark(polyline.decode(record["outlines"]))
