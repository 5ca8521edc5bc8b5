"""Making a video from a result."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from tracker.errors import TrackerError
from tracker.media.outputs import PathLike, claimed, is_folder, replacing_folder
from tracker.media.pictures import NUMBERED_PNGS, save_picture
from tracker.media.threads import Worker
from tracker.media.video import Frame, Video
from tracker.media.writer import VideoWriter
from tracker.parsing import Objects, parse_size, parse_when
from tracker.picture import Picture
from tracker.render.effects import choose_effect
from tracker.render.overlay import Overlay
from tracker.render.painters import Painter
from tracker.render.style import Style
from tracker.render.tweening import every_frame
from tracker.results import ResultFile, open_result
from tracker.shapes import Size
from tracker.workflows import OnProgress
from tracker.workflows.report.reopening import Reopened, Report

Sink = Callable[[Frame, Picture], None]
"""Takes a frame and what is to be written in its place."""


def render_result(
    result: PathLike | ResultFile,
    output: PathLike,
    effect: str | None = None,
    *,
    style: Style | None = None,
    objects: Objects | None = None,
    strength: float | None = None,
    grow: float | None = None,
    feather: float | None = None,
    size: str | Size | None = None,
    background: PathLike | None = None,
    first: int | str | None = None,
    last: int | str | None = None,
    full_length: bool = False,
    crf: float | None = None,
    video: PathLike | None = None,
    overwrite: bool = False,
    progress: OnProgress | None = None,
) -> Report:
    """Write a video, or a folder of PNGs, with an overlay in `style` or else with an `effect`:
    `blur`, `pixelate`, `blur-background`, `cutout`, `matte` or `crop`.

    The keywords are the options of `tracker render`; `first` and `last` are `--from` and `--to`.
    `background` is a colour's name or `#rrggbb`, or a picture or video, to go behind a cut-out.
    Only the span that was tracked is written, unless `full_length` is set. The report's `doubtful`
    has the frames to look at.
    """
    chosen = choose_effect(
        effect, style, strength=strength, grow=grow, feather=feather, background=background,
        size=None if size is None else parse_size(size),
    )  # fmt: skip
    source = Reopened(result, objects, video)
    pictures = source.video()
    frames = _span(source, pictures, first, last, full_length)
    path, folder = Path(output), is_folder(output)
    if folder and crf is not None:
        raise TrackerError(f"--crf does nothing for the PNGs in {path}; leave it out")
    transparent = bool(chosen and chosen.transparent)
    writer = None if folder else VideoWriter(path, pictures, crf=crf, alpha=transparent)
    files, folders = ([], [path]) if folder else ([path], [])
    inputs = [*source.inputs, *(chosen.inputs if chosen else ())]
    report = Report(path, notes=source.notes)

    with claimed(files, folders, inputs=inputs, overwrite=overwrite), ExitStack() as stack:
        overlay, painter = Overlay(style), None
        if chosen:
            if chosen.hides:
                source = stack.enter_context(_without_gaps(source, pictures, progress))
                frames = _span(source, pictures, first, last, full_length)  # past the last step
            header = source.header(None, None)
            painter = Painter(chosen, source.between(), header, frames, pictures.playback_rate)
            stack.callback(painter.close)
            report.doubtful = painter.doubtful
            report.notes += painter.notes()
        step = source.file.header.options.step or len(frames)
        tracked = every_frame(source.between(frames.start - step), frames, step)
        decoded = stack.enter_context(closing(pictures.frames(frames.start, frames.stop)))
        sink = stack.enter_context(_video_sink(writer) if writer else _folder_sink(path))
        for frame, results in zip(decoded, tracked, strict=False):
            if painter:
                sink(frame, painter.step(frame.picture, frame.index, results)())
            else:
                sink(frame, overlay.draw(frame.picture, results))
            report.frames += 1
            if progress:
                progress(report.frames, len(frames))
        if not report.frames:
            raise TrackerError(
                f"{pictures.path} ends before frame {frames.start}; give the whole video"
            )
    if first is None and last is None and (frames.start or pictures.has(frames.stop)):
        report.notes.append(
            f"Only frames {frames[0]} to {frames[-1]} were tracked; the rest are left out. "
            "--full-length keeps them."
        )
    if pictures.hdr:
        report.notes.append(f"{pictures.path} is HDR; it was converted to standard range (BT.709).")
    if pictures.damage:
        report.notes.append(pictures.damage)
    return report


def _span(
    source: Reopened, video: Video, first: int | str | None, last: int | str | None, whole: bool
) -> range:
    begin, end = (0, video.count() - 1) if whole else (source.first, source.last)
    if first is not None:
        begin = max(begin, video.index_at(parse_when(first, "--from")))
    if last is not None:
        end = min(end, video.index_at(parse_when(last, "--to")))
    if begin > end:
        raise TrackerError(
            f"no tracked frame lies between --from and --to; the result has frames "
            f"{source.first} to {source.last}"
        )
    return range(begin, end + 1)


@contextmanager
def _without_gaps(
    source: Reopened, video: Video, progress: OnProgress | None
) -> Iterator[Reopened]:
    """A result that `--step` thinned out, tracked again in every frame from its keyframes.

    Where that cannot be done it is used as it is, and the frames between are covered widely.
    """
    header = source.file.header
    if (header.options.step or 1) == 1 or not header.keyframes:
        yield source
        return
    from tracker.workflows.track.run import Run  # the engine is slow to load
    from tracker.workflows.track.sinks import Outputs

    last = header.options.last if source.file.complete else source.last
    # An approval was of the outlines in the result, and says nothing of new ones.
    objects = tuple(replace(subject, approved=()) for subject in source.file.objects)
    options = replace(header.options, step=1, last=last)
    header = replace(header, options=options, objects=objects, outputs=())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "every-frame.jsonl")
        with suppress(TrackerError):
            Run(video, header, Outputs(result=path), None, False, progress).finish()
            source.notes.append("The result skips frames, so every frame was tracked first.")
            source = Reopened(open_result(path), [subject.id for subject in source.objects], None)
        yield source


@contextmanager
def _video_sink(writer: VideoWriter) -> Iterator[Sink]:
    with writer:
        yield lambda frame, picture: writer.write(picture, frame.time, frame.duration)


@contextmanager
def _folder_sink(path: Path) -> Iterator[Sink]:
    with replacing_folder(path, NUMBERED_PNGS) as draft, Worker(depth=4) as worker:
        yield lambda frame, picture: worker.submit(
            partial(save_picture, picture, draft / f"{frame.index:05d}.png")
        )
