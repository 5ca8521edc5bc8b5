"""Writing a result in another tool's format."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

from tracker.errors import TrackerError
from tracker.media.outputs import PathLike, check_outputs, is_folder, replacing, replacing_folder
from tracker.media.pictures import NUMBERED_PNGS, save_picture
from tracker.media.threads import Worker
from tracker.media.video import Video
from tracker.parsing import Objects
from tracker.results import FrameResults, ResultFile
from tracker.results.exports.labels import Labels, SaveImage
from tracker.workflows import Progress
from tracker.workflows.report.reopening import Reopened, Report


@dataclass(frozen=True, slots=True)
class _Format:
    module: str
    suffix: str | None
    """Of its file; None if it is always a folder."""
    unknown: str = ""
    """What becomes of a frame in which an object has no outline."""
    polygons: bool = False


_LEFT_OUT = "are left out, so that they are not taken for negatives"
_FORMATS = {
    "csv": _Format("table", ".csv"),
    "davis": _Format("davis", None, "have void (255) in place of background"),
    "coco": _Format("coco", ".json", _LEFT_OUT, polygons=True),
    "mot": _Format("mot", ".txt", "have no line for it"),
    "cvat": _Format("cvat", ".xml", "mark it as outside", polygons=True),
    "yolo": _Format("yolo", None, _LEFT_OUT, polygons=True),
    "imagej": _Format("imagej", ".zip", "have no ROI for it", polygons=True),
}
# Ultralytics would go on using its cache if the new labels had the size of the old.
_DATASET_FILES = ("images/frame_[0-9]*.jpg", "labels/frame_[0-9]*.txt", "labels.cache")


def export_result(
    result: PathLike | ResultFile,
    output: PathLike,
    format: str | None = None,
    *,
    objects: Objects | None = None,
    simplify: float = 0,
    lost_as_absent: bool = False,
    scale: str | None = None,
    fps: float | None = None,
    video: PathLike | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Write `csv`, `davis`, `coco`, `mot`, `cvat`, `yolo` or `imagej`; by default, what the
    extension of `output` implies. The keywords are the options of `tracker export`."""
    path = Path(output)
    name = _format_name(format, path)
    kind = _FORMATS[name]
    if not 0 <= simplify < math.inf:
        raise TrackerError(f"--simplify {simplify:g} is not a distance; give pixels, such as 1")
    if simplify and not kind.polygons:
        raise TrackerError(f"{name} has no polygons to simplify; leave out --simplify")
    if name != "csv" and (scale is not None or fps is not None):
        raise TrackerError(f"{name} is in pixels and frames; --scale and --fps are for csv")
    source = Reopened(result, objects, video)
    header = source.header(scale, fps)
    folder = kind.suffix is None or (name == "coco" and is_folder(output))
    pictures = folder and name != "davis"
    frames = _find_video(source, needed=pictures or video is not None)
    files, folders = ([], [path]) if folder else ([path], [])
    check_outputs(files, folders, inputs=source.inputs, overwrite=overwrite)
    if pictures:
        check_outputs([], [path / "images"], inputs=source.inputs, overwrite=True)

    length = _length(source, frames) if name == "cvat" else source.last + 1
    labels = Labels(header, _counted(source, progress), length, simplify, lost_as_absent, frames)
    with ExitStack() as stack:
        stale = _DATASET_FILES if pictures else NUMBERED_PNGS
        draft = stack.enter_context(replacing_folder(path, stale) if folder else replacing(path))
        if pictures and frames:
            labels.save_image = stack.enter_context(_saving(frames, source.first))
        import_module(f"tracker.results.exports.{kind.module}").write(labels, draft)

    report = Report(path, len(source.file), source.notes)
    if labels.unknown:
        note = f"Frames with a lost or hidden object ({labels.unknown:,}) {kind.unknown}."
        report.notes.append(note)
        report.frames -= labels.unknown if kind.unknown == _LEFT_OUT else 0
    if frames and frames.damage:
        report.notes.append(frames.damage)
    return report


def _format_name(format: str | None, path: Path) -> str:
    names = ", ".join(_FORMATS)
    if format is None:
        for name, kind in _FORMATS.items():
            if kind.suffix == path.suffix.lower():
                return name
        raise TrackerError(f"cannot tell the format of {path}; give --format, one of {names}")
    if format.lower() not in _FORMATS:
        raise TrackerError(f"there is no format {format!r}; choose from {names}")
    return format.lower()


def _find_video(source: Reopened, needed: bool) -> Video | None:
    if not needed and not source.file.header.source.fingerprint:
        return None
    try:
        return source.video()
    except TrackerError as error:
        if needed:
            raise
        source.notes.append(f"{str(error).rpartition('; ')[0]}; this format does not need it.")
        return None


def _length(source: Reopened, video: Video | None) -> int:
    """CVAT needs to be told where a track stops, but refuses a frame that the video lacks."""
    if video:
        return video.count() if video.has(source.last + 1) else source.last + 1
    options = source.file.header.options
    to_the_end = source.file.complete and options.last is None and options.step == 1
    return source.last + (1 if to_the_end else 2)


def _counted(source: Reopened, progress: Progress | None) -> Iterator[FrameResults]:
    for done, results in enumerate(source.between(), 1):
        yield results
        if progress:
            progress(done, len(source.file))


@contextmanager
def _saving(video: Video, first: int) -> Iterator[SaveImage]:
    with closing(video.frames(first)) as frames, Worker(depth=4) as worker:

        def save(index: int, path: Path) -> None:
            frame = next((frame for frame in frames if frame.index == index), None)
            if frame is None:
                raise TrackerError(f"{video.path} has no frame {index}; give the whole video")
            worker.submit(partial(save_picture, frame.picture, path))

        yield save
