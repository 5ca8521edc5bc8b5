"""One run of the tracker over one video, from checked inputs to finished outputs."""

import tempfile
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from tracker.errors import TrackerError
from tracker.media.outputs import writing
from tracker.media.video import Video
from tracker.results import FrameResults, Header, ResultFile, ResultWriter, open_result, save_result
from tracker.workflows import OnProgress
from tracker.workflows.track.engine import KeyframeEngine
from tracker.workflows.track.resuming import last_final
from tracker.workflows.track.sinks import Outputs, Sinks
from tracker.workflows.track.summary import Summary

_BURST_SECONDS = 0.03  # too short for anyone to notice the wait


class Run:
    """An iterator of `FrameResults` in frame order. Work is done, and written, as it is iterated.

    Closing it early leaves valid outputs up to that frame, and a result that can be resumed.
    """

    def __init__(
        self,
        video: Video,
        header: Header,
        outputs: Outputs,
        earlier: ResultFile | None,
        overwrite: bool,
        progress: OnProgress | None,
    ) -> None:
        self.header, self.outputs, self.summary = header, outputs, Summary()
        self.earlier = earlier
        """The result that is resumed. Set it to None, before iterating, to start over."""
        self.progress = progress
        self._sinks: Sinks | None = None
        self._video, self._overwrite = video, overwrite
        self._engine = KeyframeEngine(video, header)
        if earlier is None:
            self._engine.check()
        self._steps: Generator[FrameResults, None, None] | None = None

    @property
    def written(self) -> list[Path]:
        """The outputs that it has put in place."""
        return self._sinks.written if self._sinks else []

    def __iter__(self) -> Iterator[FrameResults]:
        # A generator of its own, so that leaving a `for` loop closes the outputs there and then.
        with closing(self):
            while (results := next(self, None)) is not None:
                yield results

    def __next__(self) -> FrameResults:
        self._steps = self._steps or self._run()
        return next(self._steps)

    def finish(self) -> Summary:
        """Track to the end."""
        for _ in self:
            pass
        return self.summary

    def close(self) -> None:
        if self._steps:
            self._steps.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _run(self) -> Generator[FrameResults, None, None]:
        with self.outputs.claimed(self._overwrite):
            if self.earlier is not None and self.earlier.has_changed():
                raise TrackerError(f"another run has written {self.earlier.path}; run this again")
            yield from self._passes()
            remade = self.earlier and self.earlier.complete
            if self.outputs.result_file and self._engine.backward_count() and not remade:
                _drop_drafts(self.outputs.result_file)
        self.summary.complete = True

    def _passes(self) -> Generator[FrameResults, None, None]:
        began, earlier, reached = time.perf_counter(), self.earlier, last_final(self.earlier)
        backward = self._engine.backward_count() if reached is None else 0
        self._done, self._total = 0, (count := self._forward_count()) and count + backward
        with ExitStack() as stack:
            stack.callback(self._conclude, began)
            self._sinks = Sinks(self.outputs, self.header, self._video, earlier)
            sinks = stack.enter_context(self._sinks)
            drafts = self._backward(sinks, stack) if backward else earlier
            for results in stack.enter_context(closing(self._forward(sinks, drafts, reached))):
                self.summary.add(results)
                self._advance()
                yield results
            sinks.finish()

    def _backward(self, sinks: Sinks, stack: ExitStack) -> ResultFile:
        """Drafts go to the result file, where they outlast a stop, or else to a temporary one."""
        path, store = self.outputs.result_file, sinks.store
        if path is None:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "drafts.jsonl")
            store = stack.enter_context(ResultWriter(path, self.header)).write
        try:
            with closing(self._engine.backward(self.earlier)) as drafts, writing(path):
                for draft in drafts:
                    store(draft.results)
                    self._advance()
        except KeyboardInterrupt:
            if self.outputs.products and len(done := open_result(path)):
                self._done, self._total = 0, len(done)
                for results in self._replay(sinks, done, int(done.frames[-1])):
                    self.summary.add(results)
                    self._advance()
            raise
        return open_result(path)

    def _replay(
        self, sinks: Sinks, stored: ResultFile, last: int
    ) -> Generator[FrameResults, None, None]:
        """Write the other outputs from the frames that the result file has, up to `last`."""
        with closing(self._engine.frames(int(stored.frames[0]), last)) as frames:
            for results in stored.between(0, last):
                wanted = (frame for frame in frames if frame.index == results.frame)
                sinks.show(next(wanted, None) if self.outputs.video else None, results)
                yield results

    def _forward(
        self, sinks: Sinks, drafts: ResultFile | None, reached: int | None
    ) -> Generator[FrameResults, None, None]:
        if drafts and reached is not None:
            yield from self._replay(sinks, drafts, reached)
            if drafts.complete:
                return
        with closing(self._engine.forward(drafts, reached, self.outputs.show_potential)) as track:
            if self.outputs.video:  # its encoder works beside the tracking, and must be kept fed
                for tracked in track:
                    sinks.write(*tracked)
                    yield tracked.results
            else:
                for results in _in_bursts(tracked.results for tracked in track):
                    sinks.write(None, results)
                    yield results

    def _forward_count(self) -> int | None:
        options = self.header.options
        stop = self._video.expected if options.last is None else options.last + 1
        return stop and self._engine.count(options.first, stop - 1)

    def _advance(self) -> None:
        self._done += 1
        if self.progress:
            self.progress(self._done, self._total)

    def _conclude(self, began: float) -> None:
        self._video.close()
        self.summary.seconds = time.perf_counter() - began
        self.summary.notes += self._video.notes
        if self._video.damage:
            self.summary.notes.append(f"{self._video.damage}.")
        if self._video.hdr and self.outputs.video:
            self.summary.notes.append("The video is HDR; the annotated copy is converted to SDR.")


def _in_bursts(track: Iterator[FrameResults]) -> Iterator[FrameResults]:
    """Tracking a frame drives all other code out of the processor's caches. Writing several frames
    in a row takes under half the time of writing each as it comes."""
    while True:
        burst, until = [], time.monotonic() + _BURST_SECONDS
        for results in track:
            burst.append(results)
            if time.monotonic() > until:
                break
        if not burst:
            return
        yield from burst


def _drop_drafts(path: Path) -> None:
    result = open_result(path)
    save_result(path, result.header, (line for _, line in result.lines()), result.complete)
