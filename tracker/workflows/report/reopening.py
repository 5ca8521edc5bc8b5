"""What `render`, `export` and `plot` share: going back from a result to its objects and video."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tracker.errors import TrackerError
from tracker.media.outputs import PathLike
from tracker.media.video import Video, open_video
from tracker.parsing import Objects, parse_objects, parse_scale
from tracker.results import FrameResults, Header, ResultFile, Subject, open_result
from tracker.results.source import fingerprint
from tracker.workflows import OnProgress

Naming = str | Iterable[str] | Mapping[int | str, str]
"""Text for every object; `OBJECT=TEXT`, or a list of those; or a mapping from object to text."""


@dataclass(slots=True)
class Report:
    """What was written."""

    path: Path
    frames: int = 0
    notes: list[str] = field(default_factory=list)
    """Lines that the user should read."""
    doubtful: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    """For an effect: by object, the first and last frame of each span that is worth a look."""


class Reopened:
    """A result that has frames, narrowed to some of its objects."""

    def __init__(
        self, result: PathLike | ResultFile, objects: Objects | None, video: PathLike | None
    ) -> None:
        self.file = result if isinstance(result, ResultFile) else open_result(result)
        if not len(self.file):
            raise TrackerError(f"{self.file.path} has no frames; track the video again")
        self.objects = _chosen(self.file, objects)
        self.first, self.last = int(self.file.frames[0]), int(self.file.frames[-1])
        self.notes = []
        if not self.file.complete:
            self.notes.append(
                f"{self.file.path} is from a run that did not finish; it has frames "
                f"{self.first} to {self.last}."
            )
        self._renamed = False
        self._given = video
        self._found: Path | None = None

    @property
    def video_given(self) -> bool:
        return self._given is not None

    @property
    def inputs(self) -> list[PathLike | None]:
        """What must not be written over. Ask after `video`, which may find it somewhere else."""
        source = self.file.header.source.path
        return [self.file.path, self._given, self._found, source]

    def header(self, scale: str | None, fps: float | None) -> Header:
        """The result's, with the chosen objects and with any new units in place of its own."""
        options = self.file.header.options
        if scale is not None:
            options = replace(options, scale=parse_scale(scale))
        if fps is not None:
            options = replace(options, fps=fps)
        return replace(self.file.header, options=options, objects=self.objects)

    def rename(self, field: str, naming: Naming) -> None:
        """Give objects another `name` or `label`, in what is read from here on."""
        if isinstance(naming, Mapping):
            pairs = [(str(which), text) for which, text in naming.items()]
        else:
            words = [naming] if isinstance(naming, str) else naming
            pairs = [
                (a, b) if sign else ("", a) for a, sign, b in (w.partition("=") for w in words)
            ]
        texts: dict[int, str] = {}
        for which, text in sorted(pairs, key=lambda pair: bool(pair[0])):  # the general ones first
            texts |= {subject.id: text.strip() for subject in _chosen(self.file, which or None)}
        self.objects = tuple(
            replace(subject, **{field: texts[subject.id]}) if subject.id in texts else subject  # type: ignore[arg-type]
            for subject in self.objects
        )
        self._renamed |= bool(texts)

    def between(self, first: int = 0, last: int | None = None) -> Iterator[FrameResults]:
        chosen = {subject.id: subject for subject in self.objects}
        for results in self.file.between(first, last):
            results[:] = [result for result in results if result.object in chosen]
            if self._renamed:
                results[:] = [
                    replace(one, name=chosen[one.object].name, label=chosen[one.object].label)
                    for one in results
                ]
            yield results

    def counted(self, progress: OnProgress | None) -> Iterator[FrameResults]:
        for done, results in enumerate(self.between(), 1):
            yield results
            if progress:
                progress(done, len(self.file))

    def video(self) -> Video:
        """The video that was tracked. Another encoding of it must have the same frames."""
        self._found = self.file.video(self._given)
        source = self.file.header.source
        video = open_video(self._found, source.selection)
        if self._given is None or fingerprint(video.path) == source.fingerprint:
            return video
        wrong = "; give the video that was tracked"
        if video.size != source.size:
            raise TrackerError(
                f"{video.path} is {video.size[0]}x{video.size[1]} but the result is for "
                f"{source.size[0]}x{source.size[1]}{wrong}"
            )
        if source.fingerprint:
            if not video.has(self.last):
                raise TrackerError(
                    f"{video.path} ends before the result's frame {self.last}{wrong}"
                )
            tracked, found = self.file[self.last].time, video.frame(self.last).time
            video.close()
            if tracked and found and video.rate and abs(tracked - found) > 1 / video.rate:
                raise TrackerError(
                    f"frame {self.last} is at {found:.2f}s in {video.path} but was tracked at "
                    f"{tracked:.2f}s{wrong}"
                )
            self.notes.append(
                f"{video.path} is not the very file that was tracked; check that it fits."
            )
        return video


def _chosen(file: ResultFile, objects: Objects | None) -> tuple[Subject, ...]:
    if objects is None:
        return file.objects
    ids = set()
    for word in parse_objects(objects) or [""]:
        found = [s.id for s in file.objects if word and word in (str(s.id), s.name, s.label)]
        if not found:
            known = ", ".join(f"{s.id} {s.name}".strip() for s in file.objects[:12])
            raise TrackerError(f"{file.path} has no object {word!r}; choose from {known}")
        ids.update(found)
    return tuple(subject for subject in file.objects if subject.id in ids)
