"""Tracking a camera, a stream or a file in real time."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tracker.errors import TrackerError
from tracker.formats.starts import files_of, gather, named, with_shapes
from tracker.media.feed import Feed
from tracker.media.outputs import PathLike, check_outputs
from tracker.media.video import Frame
from tracker.parsing import parse_scale, parse_size, parse_words
from tracker.render.style import Style
from tracker.results import FrameResults, Header, Options, Source, Subject
from tracker.shapes import Size
from tracker.tracking import CUES, Panels, Result, Settings, Start, State, warm_up
from tracker.workflows.find.templates import save_template
from tracker.workflows.track.live_objects import LiveObjects
from tracker.workflows.track.run import Summary
from tracker.workflows.track.sinks import Outputs, Sinks


def track_live(
    source: int | PathLike = 0,
    starts: Start | Iterable[Start] = (),
    *,
    mask: ArrayLike | PathLike | None = None,
    box: ArrayLike | None = None,
    outline: ArrayLike | None = None,
    point: ArrayLike | None = None,
    template: Any = None,
    names: Sequence[str] = (),
    labels: Sequence[str] = (),
    size: str | Size | None = None,
    rate: float | None = None,
    stiffness: float | None = None,
    cues: str | Sequence[str] = CUES,
    scale: str | None = None,
    output: PathLike | None = None,
    result: PathLike | None = None,
    csv: PathLike | None = None,
    masks: PathLike | None = None,
    save_template: PathLike | None = None,
    style: Style | None = None,
    crf: float | None = None,
    show_potential: bool = False,
    overwrite: bool = False,
    notify: Callable[[str], None] = lambda line: None,
) -> "Live":
    """Open a camera's number, a URL or a file, and return a run that tracks as it is iterated.

        for frame, time, results in track_live(0, point=(320, 240)):
            print(time, results[0].centroid)

    `frame` is RGB. Each turn takes the newest frame, so a slow loop skips frames and never lags.
    The keywords are the options of `tracker live`. `notify` hears of drops, on any thread.
    """
    starts = with_shapes(
        starts, mask=mask, box=box, outline=outline, point=point, template=template
    )
    settings = Settings(stiffness, parse_words(cues) if isinstance(cues, str) else tuple(cues))
    unit = None if scale is None else parse_scale(scale)
    options = Options(settings.stiffness, settings.cues, step=None, scale=unit)
    video, table, folder, lines, saved = (
        None if path is None else Path(path) for path in (output, csv, masks, result, save_template)
    )
    outputs = Outputs(
        video, table, folder, lines, style or Style(), crf, show_potential and bool(video)
    )
    if saved and saved.suffix.lower() != ".npz":
        raise TrackerError(f"{saved} must end in .npz, the format of saved templates")

    feed = Feed(source, None if size is None else parse_size(size), rate, notify)
    with ExitStack() as failing:
        failing.callback(feed.close)
        subjects, keyframes = gather(starts, feed.size)
        # A file stays known by its fingerprint, so that its result can be rendered and edited.
        origin = Source.of(feed.video) if feed.video else Source(feed.name, feed.size, feed.rate)
        header = Header(origin, options, tuple(named(subjects, names, labels)), tuple(keyframes))
        inputs = files_of(starts) + ([feed.video.path] if feed.video else [])
        outputs.check(header, inputs, overwrite)
        check_outputs(
            [saved, video, table, outputs.result_file], inputs=inputs, overwrite=overwrite
        )
        live = Live(feed, header, outputs, saved)
        live.show_potential = show_potential
        failing.pop_all()
    return live


class Live:
    """An iterator of `(frame, time, results)`. Objects can be added and changed between frames.

    However it ends, its outputs are whole up to that frame.
    """

    def __init__(self, feed: Feed, header: Header, outputs: Outputs, template: Path | None) -> None:
        self.feed, self.header, self.outputs, self.summary = feed, header, outputs, Summary()
        self.show_potential = False
        self.written: list[Path] = []
        """The files that were made along the way: recordings and templates."""
        self._template_wanted = template
        self._sinks: Sinks | None = None
        self._recorder: Sinks | None = None
        self._open = True
        warm_up()
        first = feed.take()
        assert first
        self.arrived = first.at
        """When the latest frame came in, by `time.monotonic`."""
        self._objects = LiveObjects(first.frame, header)

    @property
    def frame(self) -> Frame:
        """The latest that was tracked."""
        return self._objects.frame

    @property
    def results(self) -> FrameResults:
        """Those of the latest frame."""
        return self._objects.results

    @property
    def next_object(self) -> int:
        """The id that `add` gives next; none is used twice."""
        return self._objects.highest + 1

    @property
    def recording(self) -> bool:
        return self._recorder is not None

    @property
    def ended(self) -> bool:
        return not self._open or (self._sinks is not None and self.feed.ended)

    def step(
        self,
        timeout: float | None = None,
        pause: bool = False,
        around: Callable[[Frame], AbstractContextManager[object]] = nullcontext,
    ) -> FrameResults | None:
        """Track and write the newest frame. None if there is none in time, or it has `ended`.

        With `pause`, a file stands still until a step without it. A new frame is tracked
        within `around(frame)`, and written after it.
        """
        self.feed.hold(pause or self._sinks is None)
        if self._sinks is None:
            self._sinks, self._began = Sinks(self.outputs, self.header), time.perf_counter()
        elif arrival := self.feed.take(timeout):
            self.arrived = arrival.at
            with around(arrival.frame):
                self._objects.update(arrival.frame)
        else:
            return None
        results = self.results
        for sinks in filter(None, (self._sinks, self._recorder)):
            sinks.write(
                self.frame, results, self.panels() if sinks.outputs.show_potential else None
            )
        self.summary.add(results)
        if self._template_wanted and results and results[0].state is State.TRACKED:
            path, self._template_wanted = self._template_wanted, None
            self.save_template(path, results[0], overwrite=True)  # checked at the start
        return results

    def add(self, start: Start | None = None, since: Sequence[Frame] = (), **shape: Any) -> Result:
        """Follow one more object, marked by a `Start` or by its keywords in the latest frame.

        If it was marked in an earlier one, `since` is that frame and some of those after it.
        """
        start = start or Start(**shape)
        subject = Subject(start.object or self.next_object, start.name, start.label)
        if self.results.find(subject.id):
            raise TrackerError(f"object {subject.id} exists; correct it, or give another id")
        return self._objects.mark(subject, start, since)

    def correct(
        self, object: int, start: Start | None = None, since: Sequence[Frame] = (), **shape: Any
    ) -> Result:
        """Mark an object anew, as for `add`."""
        result = self._objects.result(object)
        subject = Subject(object, result.name, result.label)
        return self._objects.mark(subject, start or Start(**shape), since)

    def remove(self, object: int) -> None:
        self._objects.remove(object)

    def panels(self, object: int | None = None) -> Panels | None:
        """The potential round an object; by default the first."""
        return self._objects.panels(object)

    def save_template(
        self, path: PathLike, result: Result, frame: Frame | None = None, *, overwrite: bool = False
    ) -> None:
        """Store an object as it looks in `frame`, or now, for `template=` to find another time."""
        if result.state is not State.TRACKED:
            raise TrackerError(f"object {result.object} is {result.state}; save it in full view")
        save_template(path, (frame or self.frame).rgb(), result.mask(), overwrite=overwrite)
        self.written.append(Path(path))

    def record(self, path: PathLike | None) -> None:
        """Begin a recording, apart from any of the whole run; None ends it."""
        recorder, self._recorder = self._recorder, None
        if recorder:
            recorder.finish()
        if path is not None:
            outputs = replace(self.outputs, video=Path(path), csv=None, masks=None, result=None)
            outputs = replace(outputs, show_potential=self.show_potential)
            outputs.check(self.header, [], overwrite=False)
            self._recorder = Sinks(outputs, self.header)
            self._recorder.write(self.frame, self.results, self.panels())
            self.written.append(Path(path))

    def __iter__(self) -> Iterator[tuple[np.ndarray, float | None, FrameResults]]:
        with closing(self):
            while not self.ended:
                if (results := self.step()) is not None:
                    yield self.frame.rgb(), self.frame.time, results

    def finish(self, check: Callable[[], object] = lambda: None) -> Summary:
        """Track until the source ends, or until `check`, which is called often, raises."""
        with closing(self):
            while not self.ended:
                self.step(timeout=0.1)
                check()
        return self.summary

    def close(self) -> None:
        if not self._open:
            return
        self._open = False
        if self.feed.ended and self.feed.is_camera:
            self.summary.notes.append(f"{self.feed.name} stopped; was it unplugged?")
        if self.feed.video and self.feed.video.damage:
            self.summary.notes.append(f"{self.feed.video.damage}.")
        if self._template_wanted:
            self.summary.notes.append(
                f"Nothing was tracked, so {self._template_wanted} was not saved."
            )
        with ExitStack() as stack:
            stack.callback(self.feed.close)
            stack.callback(self._objects.close)
            stack.callback(self.record, None)
            if self._sinks:
                self.summary.seconds = time.perf_counter() - self._began
                stack.enter_context(self._sinks).finish()
                self.summary.complete = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
