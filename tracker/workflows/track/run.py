"""One run of the tracker over one video, from checked inputs to finished outputs."""

import math
import tempfile
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from tracker.media.outputs import writing
from tracker.media.video import Video
from tracker.results import FrameResults, Header, ResultFile, ResultWriter, open_result, save_result
from tracker.tracking import State
from tracker.workflows import Progress
from tracker.workflows.track.passes import Passes
from tracker.workflows.track.sinks import Outputs, Sinks


@dataclass(slots=True)
class Summary:
    frames: int = 0
    first: int | None = None
    last: int | None = None
    """The earliest and the latest frame that is done."""
    seconds: float = 0
    complete: bool = False
    states: Counter[State] = field(default_factory=Counter)
    """How many results, over all frames and objects, have each state."""
    refinds: list[tuple[int, int]] = field(default_factory=list)
    """The frame and the object, each time that one was found again after a loss."""
    notes: list[str] = field(default_factory=list)
    """What the user should know of the inputs, such as damage to the video."""

    def add(self, results: FrameResults) -> None:
        self.first = results.frame if self.first is None else self.first
        self.frames, self.last = self.frames + 1, results.frame
        for result in results:
            self.states[result.state] += 1
            if result.refound:
                self.refinds.append((results.frame, result.object))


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
        progress: Progress | None,
    ) -> None:
        self.header, self.outputs, self.summary = header, outputs, Summary()
        self.earlier = earlier
        """The result that is resumed. Set it to None, before iterating, to start over."""
        self.progress = progress
        self._video, self._passes = video, Passes(video, header)
        self._passes.check()
        self._steps: Generator[FrameResults, None, None] | None = None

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
        began, earlier, reached = time.perf_counter(), self.earlier, _last_final(self.earlier)
        backward = self._passes.backward_count() if reached is None else 0
        self._done, self._total = 0, (count := self._forward_count()) and count + backward
        with ExitStack() as stack:
            stack.callback(self._conclude, began)
            sinks = stack.enter_context(Sinks(self.outputs, self.header, self._video, earlier))
            drafts = self._backward(sinks, stack) if backward else earlier
            for results in stack.enter_context(closing(self._forward(sinks, drafts, reached))):
                self.summary.add(results)
                self._advance()
                yield results
            sinks.finish()
        if self.outputs.result_file and self._passes.backward_count():
            _drop_drafts(self.outputs.result_file)
        self.summary.complete = True

    def _backward(self, sinks: Sinks, stack: ExitStack) -> ResultFile:
        """Drafts go to the result file, where they outlast a stop, or else to a temporary one."""
        path, store = self.outputs.result_file, sinks.store
        if path is None:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "drafts.jsonl")
            store = stack.enter_context(ResultWriter(path, self.header)).write
        try:
            with closing(self._passes.backward(self.earlier)) as drafts, writing(path):
                for draft in drafts:
                    store(draft)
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
        with closing(self._passes.frames(int(stored.frames[0]), last)) as frames:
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
        with closing(self._passes.forward(drafts, reached, self.outputs.show_potential)) as track:
            for tracked in track:
                sinks.write(*tracked)
                yield tracked.results

    def _forward_count(self) -> int | None:
        options = self.header.options
        stop = self._video.expected if options.last is None else options.last + 1
        return stop and math.ceil((stop - options.first) / (options.step or 1))

    def _advance(self) -> None:
        self._done += 1
        if self.progress:
            self.progress(self._done, self._total)

    def _conclude(self, began: float) -> None:
        self.summary.seconds = time.perf_counter() - began
        if self._video.damage:
            self.summary.notes.append(f"{self._video.damage}.")
        if self._video.hdr and self.outputs.video:
            self.summary.notes.append("The video is HDR; the annotated copy is converted to SDR.")


def _last_final(result: ResultFile | None) -> int | None:
    """The forward pass replaces drafts in order, so final frames come before all of them."""
    if not result:
        return None
    finals = bisect_left(result.frames, True, key=lambda frame: result[frame].draft)
    return int(result.frames[finals - 1]) if finals else None


def _drop_drafts(path: Path) -> None:
    result = open_result(path)
    save_result(path, result.header, (line for _, line in result.lines()), result.complete)
