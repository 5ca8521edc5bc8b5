"""Where tracked frames go: the result file, the CSV, masks and the annotated video."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

from tracker.errors import TrackerError
from tracker.media.encoders import choose_encoding
from tracker.media.outputs import (
    check_outputs,
    claimed,
    drop_earlier,
    is_occupied,
    replacing,
    replacing_folder,
    set_aside,
    writing,
)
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
_BY_LINE = 1  # the buffering that flushes each line

Draw = Callable[[], Picture]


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
    transparent: bool = False
    """Whether the video's pictures have an alpha channel."""

    @property
    def result_file(self) -> Path | None:
        return None if self.result == STDOUT else self.result

    @property
    def products(self) -> list[Path]:
        """The outputs other than the result."""
        return [path for path in (self.video, self.csv, self.masks) if path]

    def from_result(self, path: Path) -> str:
        """How the result file names another output."""
        folder, path = (self.result_file or path).resolve().parent, path.resolve()
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()

    def check(self, header: Header, inputs: list[Path], overwrite: bool) -> None:
        """Refuse now what could not be written later."""
        if STDOUT in self.products:
            raise TrackerError("only --result can go to standard output; give a file name")
        if self.video:
            choose_encoding(self.video, self.crf, self.transparent)
        elif self.show_potential:
            raise TrackerError("--show-potential adds panels to the video; name one with -o")
        if self.masks:
            check_ids(subject.id for subject in header.objects)
        files = [self.video, self.csv, self.result_file]
        check_outputs(files, [self.masks], inputs=inputs, overwrite=overwrite)

    def claimed(self, overwrite: bool) -> AbstractContextManager[None]:
        return claimed([self.video, self.csv, self.result_file], [self.masks], overwrite=overwrite)


class Sinks:
    """Use it in a `with` block, and `write` frames in order.

    The result file grows under its own name, and so does every output of a live run. The others
    can be made again, so they take their names when the block ends, and are dropped after an error.
    Cut short by Ctrl-C, one is kept unless it would replace a file or pass for a finished one.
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
        self.result: ResultWriter | None = None
        self._live = header.options.step is None
        self._size, self._products = header.source.size, ExitStack()
        self._opened = self._whole = False
        self._occupied = set(
            filter(is_occupied, filter(None, [outputs.result_file, *outputs.products]))
        )
        self._csv: CsvWriter | None = None
        self._masks: MaskWriter | None = None
        self._video: VideoWriter | None = None
        self._remaking = bool(earlier and earlier.complete)
        if outputs.result and not self._remaking:
            path = outputs.result_file
            with self.storing():
                if path and earlier is None:
                    set_aside(path)
                resumed = None if earlier is None else ResultWriter.resuming(earlier)
                self.result = resumed or ResultWriter(path, header)

    def store(self, results: FrameResults) -> None:
        """Write a frame to the result file alone."""
        if self.result:
            with self.storing():
                self.result.write(results)

    def write(
        self,
        frame: Frame | None,
        results: FrameResults,
        panels: Panels | None = None,
        draw: Draw | None = None,
    ) -> None:
        self.store(results)
        self.show(frame, results, panels, draw)

    def show(
        self,
        frame: Frame | None,
        results: FrameResults,
        panels: Panels | None = None,
        draw: Draw | None = None,
    ) -> None:
        """Write a frame to all but the result file. Only the video needs `frame`, and it shows the
        overlay unless there is something else to `draw`."""
        outputs = self.outputs
        if not self._opened:
            self._open()
        if not (self._csv or self._masks or self._video):
            return
        results = as_stored(results)
        if self._csv and outputs.csv:
            with writing(outputs.csv):
                self._csv.write(results)
        if self._masks and outputs.masks:
            with writing(outputs.masks):
                self._drawing.submit(partial(self._masks.write, results))
        if self._video and frame:
            draw = draw or partial(self._overlaid, frame.picture, results, panels)
            every_frame = self._header.options.step == 1
            self._video.write(draw, frame.time, frame.duration if every_frame else None)

    def finish(self) -> None:
        """Close everything, and only then mark the result as complete."""
        self._products.close()
        self._whole = True
        if self.result:
            with self.storing():
                self.result.finish()
        # A run that replaced nothing was not asked to delete anything.
        grown = {self.outputs.result_file, *self.outputs.products * self._live}
        for path in self._occupied & grown:
            drop_earlier(path)

    @property
    def written(self) -> list[Path]:
        """The outputs that this run has put in place."""
        made = [p for p in self.outputs.products if self._opened and is_occupied(p)]
        made = [path for path in made if self._whole or self._live or path not in self._occupied]
        result = self.outputs.result_file
        return [*made, result] if result and self.result else made

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, _: object) -> None:
        if error and self._remaking:
            kind, error = TrackerError, TrackerError("stopped")
        try:
            self._products.__exit__(kind, error, error.__traceback__ if error else None)
        finally:
            if self.result:
                with self.storing():
                    self.result.close()

    def storing(self) -> AbstractContextManager[None]:
        """Round a write to `result`. A reader that closes standard output is no fault of a disk."""
        return writing(path) if (path := self.outputs.result_file) else nullcontext()

    def _open(self) -> None:
        outputs, enter, live = self.outputs, self._products.enter_context, self._live
        self._opened = True
        for product in outputs.products if live else ():
            with writing(product):
                set_aside(product, NUMBERED_PNGS)
        if path := outputs.csv:
            draft = enter(_in_place(path) if live else replacing(path, keep_part=True))
            stream = enter(draft.open("w", _BY_LINE if live else -1, "utf-8", newline=""))
            self._csv = enter(CsvWriter(stream, self._header))
        if path := outputs.masks:
            drafting = replacing_folder(path, NUMBERED_PNGS, keep_part=True)
            self._masks = MaskWriter(enter(_in_place(path) if live else drafting), self._size)
            self._drawing = enter(Worker(depth=16))
        if path := outputs.video:
            self._overlay = Overlay(outputs.style)
            self._video = enter(
                VideoWriter(
                    path, self._source, crf=outputs.crf, alpha=outputs.transparent, recording=live
                )
            )

    def _overlaid(self, picture: Picture, results: FrameResults, panels: Panels | None) -> Picture:
        drawn = self._overlay.draw(picture, results)
        return add_panels(drawn, panels) if self.outputs.show_potential else drawn


@contextmanager
def _in_place(path: Path) -> Iterator[Path]:
    with writing(path):
        yield path


def result_beside(output: Path) -> Path:
    """Tracking work is never thrown away: where no result is named, this is its name."""
    output = output.resolve() if output.name in ("", "..") else output
    return output.parent / f"{output.stem}.jsonl"
