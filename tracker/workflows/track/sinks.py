"""Where tracked frames go: the result file, the CSV, masks and the annotated video."""

import os
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

from tracker.errors import TrackerError
from tracker.media.encoders import choose_encoding
from tracker.media.outputs import check_outputs, remove_drafts, replacing, replacing_folder, writing
from tracker.media.pictures import NUMBERED_PNGS
from tracker.media.threads import Worker
from tracker.media.video import Frame, Video
from tracker.media.writer import VideoWriter
from tracker.picture import Picture
from tracker.render.overlay import Overlay
from tracker.render.panels import add_panels
from tracker.render.style import Style
from tracker.results import CsvWriter, FrameResults, Header, MaskWriter, ResultFile, ResultWriter
from tracker.results.codec import as_stored
from tracker.results.masks import check_ids
from tracker.tracking import Panels

STDOUT = Path("-")


@dataclass(frozen=True, slots=True)
class Outputs:
    video: Path | None = None
    csv: Path | None = None
    masks: Path | None = None
    result: Path | None = None
    """`STDOUT` streams the result's lines."""
    style: Style = field(default_factory=Style)
    crf: float | None = None
    show_potential: bool = False

    @property
    def result_file(self) -> Path | None:
        return None if self.result == STDOUT else self.result

    @property
    def products(self) -> list[Path]:
        """The outputs other than the result, which can all be made again from it."""
        return [path for path in (self.video, self.csv, self.masks) if path]

    def check(self, header: Header, inputs: list[Path], overwrite: bool) -> None:
        """Refuse now what could not be written later."""
        if STDOUT in self.products:
            raise TrackerError("only --result can go to standard output; give a file name")
        if self.video:
            choose_encoding(self.video, self.crf)
        elif self.show_potential:
            raise TrackerError("--show-potential adds panels to the video; name one with -o")
        if self.masks:
            check_ids(subject.id for subject in header.objects)
        files = [self.video, self.csv, self.result_file]
        check_outputs(files, [self.masks], inputs=inputs, overwrite=overwrite)


class Sinks:
    """Use it in a `with` block, and `write` frames in order.

    The result file grows as the run goes. The others take their names when the block ends, even by
    Ctrl-C; after an error they are dropped, and earlier files of those names are untouched. Beside
    a result that is already complete they are kept only if whole, or they would pass for finished.
    """

    def __init__(
        self,
        outputs: Outputs,
        header: Header,
        source: Video | None = None,
        earlier: ResultFile | None = None,
    ) -> None:
        """`source` lends the video its sound. With `earlier`, that result file is continued."""
        self.outputs, self._header, self._source = outputs, header, source
        self._products, self._opened = ExitStack(), False
        self._result: ResultWriter | None = None
        self._csv: CsvWriter | None = None
        self._masks: MaskWriter | None = None
        self._video: VideoWriter | None = None
        self._remaking = bool(earlier and earlier.complete)
        if outputs.result and not self._remaking:
            with self._storing():
                self._result = ResultWriter.resuming(earlier) if earlier else self._new_result()

    def store(self, results: FrameResults) -> None:
        """Write a frame to the result file alone."""
        if self._result:
            with self._storing():
                self._result.write(results)

    def write(self, frame: Frame, results: FrameResults, panels: Panels | None = None) -> None:
        self.store(results)
        self.show(frame, results, panels)

    def show(
        self, frame: Frame | None, results: FrameResults, panels: Panels | None = None
    ) -> None:
        """Write a frame to all but the result file. Only the video needs `frame`."""
        outputs, results = self.outputs, as_stored(results)
        if not self._opened:
            self._open()
        if self._csv and outputs.csv:
            with writing(outputs.csv):
                self._csv.write(results)
        if self._masks and outputs.masks:
            with writing(outputs.masks):
                self._drawing.submit(partial(self._masks.write, results))
        if self._video and frame:
            draw = partial(self._draw, frame.picture, results, panels)
            self._video.write(draw, frame.time, frame.duration if self._every_frame else None)

    def finish(self) -> None:
        """Close everything, and only then mark the result as complete."""
        self._products.close()
        if self._result:
            with self._storing():
                self._result.finish()
        if self.outputs.result_file:
            _backup(self.outputs.result_file).unlink(missing_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, _: object) -> None:
        if error and self._remaking:
            error = TrackerError("stopped")
        try:
            if isinstance(error, Exception):
                self._products.__exit__(type(error), error, error.__traceback__)
            self._products.close()
        finally:
            if self._result:
                with self._storing():
                    self._result.close()

    def _storing(self) -> AbstractContextManager[None]:
        """A reader that closes standard output is no fault of the disk's."""
        return writing(path) if (path := self.outputs.result_file) else nullcontext()

    def _new_result(self) -> ResultWriter:
        path = self.outputs.result_file
        # The result is written in place, so the one that it replaces waits aside until the end.
        if path and path.exists() and not _backup(path).exists():
            path.resolve().rename(_backup(path))
        return ResultWriter(path, self._header)

    def _open(self) -> None:
        outputs, enter = self.outputs, self._products.enter_context
        self._opened = True
        for path in outputs.products:
            with writing(path):
                remove_drafts(path)
        if outputs.csv:
            stream = enter(enter(replacing(outputs.csv)).open("w", encoding="utf-8", newline=""))
            self._csv = CsvWriter(stream, self._header)
        if outputs.masks:
            folder = enter(replacing_folder(outputs.masks, NUMBERED_PNGS))
            self._masks = MaskWriter(folder, self._header.source.size)
            self._drawing = enter(Worker(depth=16))
        if outputs.video:
            self._overlay, self._every_frame = (
                Overlay(outputs.style),
                self._header.options.step == 1,
            )
            self._video = enter(VideoWriter(outputs.video, self._source, crf=outputs.crf))

    def _draw(self, picture: Picture, results: FrameResults, panels: Panels | None) -> Picture:
        drawn = self._overlay.draw(picture, results)
        return add_panels(drawn, panels) if self.outputs.show_potential else drawn


def result_beside(output: Path) -> Path:
    """Tracking work is never thrown away: where no result is named, this is its name."""
    output = output.resolve() if output.name in ("", "..") else output
    return output.parent / f"{output.stem}.jsonl"


def _backup(result: Path) -> Path:
    return Path(f"{os.path.realpath(result)}.earlier")
