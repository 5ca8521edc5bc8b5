"""Writing a result as measurements, or in another tool's format."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

from tracker.errors import TrackerError
from tracker.media.outputs import (
    PathLike,
    check_outputs,
    claimed,
    is_folder,
    replacing,
    replacing_folder,
)
from tracker.media.pictures import NUMBERED_PNGS, save_picture
from tracker.media.threads import Worker
from tracker.media.video import Video
from tracker.parsing import Objects
from tracker.results import ResultFile
from tracker.results.exports.labels import Labels, SaveImage
from tracker.workflows import OnProgress
from tracker.workflows.report.measuring import MOTION, PLACES, Measuring, Survey, refuse_others
from tracker.workflows.report.reopening import Naming, Reopened, Report

POINTS = 40
"""On each piece of an editable outline, by default."""
MAX_ERROR = 4.0
"""The percentage of an object's area that interpolation may get wrong, by default."""
MAX_POINTS = 500


@dataclass(frozen=True, slots=True)
class Format:
    title: str
    """One line for a menu."""
    suffix: str | None
    """Of its file; None if it is always a folder."""
    options: frozenset[str]
    """The keywords of `export_result` that it takes, besides those that all formats do."""
    unknown: str = ""
    """What becomes of a frame in which an object has no outline."""


_LEFT_OUT = "are left out, so that they are not taken for negatives"
_LABELS = frozenset({"lost_as_absent"})
_POLYGONS = _LABELS | {"simplify"}
_SPLINES = _LABELS | {"points", "max_error"}
FORMATS = {
    "csv": Format("Measurements for each frame", ".csv", MOTION),
    "summary": Format("A summary for each object, zone and line", ".csv", MOTION | PLACES),
    "points": Format(
        "A table of steady points", ".csv", _LABELS | {"points"}, "have no points for it"
    ),
    "cvat": Format("CVAT polygon tracks", ".xml", _POLYGONS | _SPLINES, "mark it as outside"),
    "blender": Format("An animated mask for Blender", ".py", _SPLINES, "have its mask empty"),
    "coco": Format("COCO instances", ".json", _POLYGONS, _LEFT_OUT),
    "yolo": Format("A YOLO segmentation dataset", None, _POLYGONS, _LEFT_OUT),
    "davis": Format("DAVIS masks", None, _LABELS, "have void (255) in place of background"),
    "mot": Format("MOTChallenge boxes", ".txt", _LABELS, "have no line for it"),
    "imagej": Format("ImageJ ROIs", ".zip", _POLYGONS, "have no ROI for it"),
}
# Ultralytics would go on using its cache if the new labels had the size of the old.
_DATASET_FILES = ("images/frame_[0-9]*.jpg", "labels/frame_[0-9]*.txt", "labels.cache")


def export_result(
    result: PathLike | ResultFile | Sequence[PathLike | ResultFile],
    output: PathLike,
    format: str | None = None,
    *,
    objects: Objects | None = None,
    label: Naming = (),
    name: Naming = (),
    points: int | str | None = None,
    max_error: float | None = None,
    simplify: float = 0,
    lost_as_absent: bool = False,
    scale: str | None = None,
    fps: float | None = None,
    plane: str | None = None,
    zones: str | Iterable[str] | None = None,
    lines: str | Iterable[str] | None = None,
    moving_camera: bool = False,
    at: int | str | None = None,
    anchor: str | None = None,
    window: int | None = None,
    video: PathLike | None = None,
    overwrite: bool = False,
    progress: OnProgress | None = None,
) -> Report:
    """Write one of `FORMATS`; by default, the first that has the extension of `output`.

    A `summary` may be of a list of results. The keywords are the options of `tracker export`, and
    take the same text; `zones` and `lines` are lists, and `label` and `name` may be mappings from
    an object to its text.
    """
    measuring = Measuring(scale, fps, plane, zones, lines, moving_camera, at, anchor, window)
    chosen = _format_name(format, Path(output), measuring)
    drawing = {"points": points, "max_error": max_error, "simplify": simplify or None}
    given = measuring.given | {key for key, value in drawing.items() if value is not None}
    refuse_others(given, chosen, {key: kind.options for key, kind in FORMATS.items()})
    count, error = _spline_options(chosen, points, max_error, simplify)

    results = [result] if isinstance(result, str | os.PathLike | ResultFile) else list(result)
    if not results or (len(results) > 1 and (chosen != "summary" or video is not None)):
        raise TrackerError(
            "give one result; several go only into --format summary, without --video"
        )
    surveys = []
    for one in results:
        source = Reopened(one, objects, video)
        source.rename("label", label)
        source.rename("name", name)
        surveys.append(Survey(source, measuring))
    if chosen == "summary":
        return _summarise(surveys, Path(output), overwrite, progress)
    frames = source.counted(progress)
    labels = Labels(
        surveys[0].header, frames, source.last + 1, simplify, count, error, lost_as_absent
    )
    return _write(surveys[0], labels, chosen, output, overwrite, progress)


def _write(
    survey: Survey,
    labels: Labels,
    name: str,
    output: PathLike,
    overwrite: bool,
    progress: OnProgress | None,
) -> Report:
    source, kind, path = survey.source, FORMATS[name], Path(output)
    folder = kind.suffix is None or (name == "coco" and is_folder(output))
    pictures = folder and name != "davis"
    labels.video = video = survey.video or _find_video(source, needed=pictures)
    files, folders = ([], [path]) if folder else ([path], [])
    with ExitStack() as stack:
        stack.enter_context(claimed(files, folders, inputs=source.inputs, overwrite=overwrite))
        if pictures:
            check_outputs([], [path / "images"], inputs=source.inputs, overwrite=True)
        labels.setup = survey.setup(progress)
        if "max_error" in kind.options:
            labels.length = _length(source, video)
        stale = _DATASET_FILES if pictures else NUMBERED_PNGS
        draft = stack.enter_context(replacing_folder(path, stale) if folder else replacing(path))
        if pictures and video:
            labels.save_image = stack.enter_context(_saving(video, source.first))
        import_module(f"tracker.results.exports.{name}").write(labels, draft)

    report = Report(path, len(source.file), source.notes)
    if labels.unknown:
        report.notes.append(
            f"An object is lost or hidden in {labels.unknown:,} of {report.frames:,} frames; "
            f"such frames {kind.unknown}."
        )
        if kind.unknown == _LEFT_OUT:
            report.frames -= labels.unknown
            report.notes.append(
                "To keep them, outline it with `tracker edit`, or give --lost-as-absent if it "
                "cannot be seen."
            )
    if video and video.damage:
        report.notes.append(video.damage)
    return report


def _summarise(
    surveys: list[Survey], path: Path, overwrite: bool, progress: OnProgress | None
) -> Report:
    from tracker.results.exports import summary

    report = Report(path)
    rows: list[summary.Row] = []
    for survey in surveys:
        if not survey.video:
            _find_video(survey.source, needed=False)  # so that it is not written over
    inputs = [input for survey in surveys for input in survey.source.inputs]
    with claimed([path], inputs=inputs, overwrite=overwrite):
        for survey in surveys:
            source, setup = survey.source, survey.setup(progress)
            labels = Labels(survey.header, source.counted(progress), source.last + 1, setup=setup)
            rows += summary.rows_of(labels, survey.places, source.file.path)
            report.frames += len(source.file)
            report.notes += [note for note in source.notes if note not in report.notes]
        with replacing(path) as draft:
            summary.write_rows(rows, draft)
    return report


def _format_name(format: str | None, path: Path, measuring: Measuring) -> str:
    names = ", ".join(FORMATS)
    if format is None:
        for name, kind in FORMATS.items():
            if kind.suffix == path.suffix.lower():
                return "summary" if name == "csv" and measuring.given & PLACES else name
        raise TrackerError(f"cannot tell the format of {path}; give --format, one of {names}")
    if format.lower() not in FORMATS:
        raise TrackerError(f"there is no format {format!r}; choose from {names}")
    return format.lower()


def _spline_options(
    format: str, points: int | str | None, max_error: float | None, simplify: float
) -> tuple[int | None, float]:
    """The number of points, or None for all in every frame, and the error as a share."""
    if not 0 <= simplify < math.inf:
        raise TrackerError(f"--simplify {simplify:g} is not a distance; give pixels, such as 1")
    if max_error is not None and not 0 <= max_error <= 100:
        raise TrackerError(
            f"--max-error {max_error:g} is out of range; give a percentage, such as 2"
        )
    text = str(("all" if simplify else POINTS) if points is None else points).strip().lower()
    if text == "all" and format != "blender":
        if max_error is not None:
            raise TrackerError("--points all and --simplify key every frame; leave out --max-error")
        return None, 0
    if not text.isdecimal() or len(text) > 9 or not 3 <= int(text) <= MAX_POINTS:
        raise TrackerError(f"--points {text} will not do; give a number from 3 to {MAX_POINTS}")
    if simplify:
        raise TrackerError("--points and --simplify both choose the corners; give only one")
    return int(text), (MAX_ERROR if max_error is None else max_error) / 100


def _find_video(source: Reopened, needed: bool) -> Video | None:
    needed |= source.video_given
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


@contextmanager
def _saving(video: Video, first: int) -> Iterator[SaveImage]:
    with closing(video.frames(first)) as frames, Worker(depth=4) as worker:

        def save(index: int, path: Path) -> None:
            frame = next((frame for frame in frames if frame.index == index), None)
            if frame is None:
                raise TrackerError(f"{video.path} has no frame {index}; give the whole video")
            worker.submit(partial(save_picture, frame.picture, path))

        yield save
