"""Making a video from a result, without tracking again."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from tracker.errors import TrackerError
from tracker.media.outputs import PathLike, check_outputs, is_folder, replacing_folder
from tracker.media.pictures import NUMBERED_PNGS, save_picture
from tracker.media.threads import Worker
from tracker.media.video import Frame, Video
from tracker.media.writer import PLAYBACK_RATE, VideoWriter
from tracker.parsing import Objects, parse_size, parse_when
from tracker.picture import Picture
from tracker.render.effects import Effect, Painter, Spans
from tracker.render.overlay import Overlay
from tracker.render.paths import courses_of
from tracker.render.style import Style
from tracker.render.tweening import every_frame
from tracker.results import ResultFile
from tracker.shapes import Size
from tracker.workflows import Progress
from tracker.workflows.report.reopening import Reopened, Report, title_of

Sink = Callable[[Frame, Callable[[], Picture]], None]
"""Takes a frame and the function that draws it, to be run on the writing thread."""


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
    first: int | str | None = None,
    last: int | str | None = None,
    crf: float | None = None,
    video: PathLike | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Write a video, or a folder of PNGs, with an overlay in `style` or else with an `effect`:
    `blur`, `pixelate`, `blur-background`, `cutout`, `matte` or `crop`.

    The keywords are the options of `tracker render`; `first` and `last` are `--from` and `--to`.
    Only the span that was tracked is written, so nothing unhidden slips in at either end.
    """
    chosen = _effect(effect, style, strength, grow, feather, size)
    source = Reopened(result, objects, video)
    pictures = source.video()
    frames = _span(source, pictures, first, last)
    path, folder = Path(output), is_folder(output)
    if folder and crf is not None:
        raise TrackerError(f"--crf does nothing for the PNGs in {path}; leave it out")
    writer = None if folder else VideoWriter(path, pictures, crf=crf, alpha=effect == "cutout")
    files, folders = ([], [path]) if folder else ([path], [])
    check_outputs(files, folders, inputs=source.inputs, overwrite=overwrite)

    report = Report(path, notes=source.notes)
    paint = _painter(chosen, style, source, pictures, frames, report)
    step = source.file.header.options.step or len(frames)
    tracked = every_frame(source.between(frames.start - step), frames, step)
    with (
        closing(pictures.frames(frames.start, frames.stop)) as decoded,
        _video_sink(writer) if writer else _folder_sink(path) as sink,
    ):
        for frame, results in zip(decoded, tracked, strict=False):
            sink(frame, partial(paint, frame.picture, frame.index, results))
            report.frames += 1
            if progress:
                progress(report.frames, len(frames))
        if not report.frames:
            raise TrackerError(
                f"{pictures.path} ends before frame {frames.start}; give the whole video"
            )
    report.notes += _source_notes(source, pictures, whole=first is None and last is None)
    return report


def _effect(
    name: str | None,
    style: Style | None,
    strength: float | None,
    grow: float | None,
    feather: float | None,
    size: str | Size | None,
) -> Effect | None:
    if name is None:
        if any(setting is not None for setting in (strength, grow, feather, size)):
            raise TrackerError("--strength, --grow, --feather and --size need an --effect; add one")
        return None
    if style is not None:
        raise TrackerError(
            "an effect draws no overlay; leave out --effect or the overlay's options"
        )
    return Effect(name, strength, grow, feather, None if size is None else parse_size(size))


def _span(source: Reopened, video: Video, first: int | str | None, last: int | str | None) -> range:
    begin, end = source.first, source.last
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


def _painter(
    effect: Effect | None,
    style: Style | None,
    source: Reopened,
    video: Video,
    frames: range,
    report: Report,
) -> Painter:
    if effect is None:
        overlay = Overlay(style)
        return lambda picture, frame, results: overlay.draw(picture, results)
    courses = courses_of(source.between(), source.file.header.keyframes)
    for subject in source.objects:
        if effect.hides and subject.id in courses and not courses[subject.id].placed.any():
            raise TrackerError(
                f"{title_of(subject)} was never found, so it cannot be hidden; track it again, "
                "or leave it out with --objects"
            )
    paint, doubtful = effect.prepare(courses, frames, video.rate or PLAYBACK_RATE, video.size)
    report.doubtful = _within(doubtful, frames)
    action = "a wider area is hidden" if effect.hides else "its outline is partial or missing"
    for subject in source.objects:
        if spans := report.doubtful.get(subject.id):
            listed = ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in spans)
            report.notes.append(
                f"Check frames {listed}: {title_of(subject)} is in doubt, so {action}."
            )
    return paint


def _within(doubtful: Spans, frames: range) -> Spans:
    clipped = {
        object: [
            (max(a, frames[0]), min(b, frames[-1]))
            for a, b in spans
            if b >= frames[0] and a <= frames[-1]
        ]
        for object, spans in doubtful.items()
    }
    return {object: spans for object, spans in clipped.items() if spans}


def _source_notes(source: Reopened, video: Video, whole: bool) -> Iterator[str]:
    if whole and (source.first or video.has(source.last + 1)):
        yield f"Only frames {source.first} to {source.last} were tracked; the rest are left out."
    if video.hdr:
        yield f"{video.path} is HDR; it was converted to standard range (BT.709)."
    if video.damage:
        yield video.damage


@contextmanager
def _video_sink(writer: VideoWriter) -> Iterator[Sink]:
    with writer:
        yield lambda frame, draw: writer.write(draw, frame.time, frame.duration)


@contextmanager
def _folder_sink(path: Path) -> Iterator[Sink]:
    with replacing_folder(path, NUMBERED_PNGS) as draft, Worker(depth=4) as worker:

        def save(index: int, draw: Callable[[], Picture]) -> None:
            save_picture(draw(), draft / f"{index:05d}.png")

        yield lambda frame, draw: worker.submit(partial(save, frame.index, draw))
