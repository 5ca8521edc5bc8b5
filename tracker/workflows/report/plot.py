"""Plotting a result."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from tracker.errors import TrackerError
from tracker.media.outputs import PathLike, claimed, replacing
from tracker.media.pixels import to_rgb
from tracker.media.video import Video
from tracker.parsing import Objects
from tracker.results import ResultFile
from tracker.results.measures import Measurer, maps
from tracker.results.measures.shape import shape_of
from tracker.results.measures.trajectory import trajectories
from tracker.workflows import OnProgress
from tracker.workflows.report.measuring import MOTION, PLACES, Measuring, Survey, refuse_others
from tracker.workflows.report.reopening import Reopened, Report

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_BACKDROP_PIXELS = 1600  # on its long side: more than the figure shows
_MOST_EDGES = 12  # objects in one figure, each of which has a row


@dataclass(frozen=True, slots=True)
class Kind:
    title: str
    """One line for a menu."""
    options: frozenset[str]
    """The keywords of `plot_result` that it takes, besides those that all kinds do."""


_MAPS = frozenset({"scale", "fps", "moving_camera", "at"})
KINDS = {
    "motion": Kind("Path, speed and area", MOTION | PLACES),
    "occupancy": Kind("Where the time was spent", _MAPS | PLACES),
    "edge": Kind("How the edge moved", _MAPS | {"window"}),
}


def plot_result(
    result: PathLike | ResultFile,
    output: PathLike,
    kind: str = "motion",
    *,
    objects: Objects | None = None,
    at: int | str | None = None,
    scale: str | None = None,
    fps: float | None = None,
    plane: str | None = None,
    zones: str | Iterable[str] | None = None,
    lines: str | Iterable[str] | None = None,
    moving_camera: bool = False,
    anchor: str | None = None,
    window: int | None = None,
    video: PathLike | None = None,
    overwrite: bool = False,
    progress: OnProgress | None = None,
) -> Report:
    """Draw one of `KINDS` over frame `at`, or write a map's numbers to a `.csv`.

    The keywords are the options of `tracker plot`, and take the same text.
    """
    path = Path(output)
    if kind not in KINDS:
        raise TrackerError(f"there is no plot {kind!r}; choose from {', '.join(KINDS)}")
    numbers = path.suffix.lower() == ".csv" and kind != "motion"
    if not numbers and path.suffix.lower() not in _SUFFIXES:
        raise TrackerError(f"cannot tell how to write {path}; end it .png, .svg, .pdf or .jpg")
    measuring = Measuring(scale, fps, plane, zones, lines, moving_camera, at, anchor, window)
    refuse_others(measuring.given, kind, {name: one.options for name, one in KINDS.items()})
    source = Reopened(result, objects, video)
    if kind == "edge" and not numbers and len(source.objects) > _MOST_EDGES:
        raise TrackerError(f"an edge map shows up to {_MOST_EDGES} objects; choose with --objects")
    survey = Survey(source, measuring)
    live = not survey.header.source.fingerprint and video is None
    pictures = survey.video or (None if live else source.video())
    with claimed([path], inputs=source.inputs, overwrite=overwrite), replacing(path) as draft:
        index = survey.reference if moving_camera or at is not None else _first_whole(source)
        backdrop = _backdrop(source, pictures, index) if pictures and not numbers else None
        _draw(kind, survey, backdrop, draft, progress)
    return Report(path, len(source.file), source.notes)


def _draw(
    kind: str, survey: Survey, backdrop: np.ndarray | None, path: Path, progress: OnProgress | None
) -> None:
    from tracker.render import heatmaps, plot

    header, measurer = survey.header, Measurer(survey.header, survey.setup(progress))
    frames = measurer.measure(survey.source.counted(progress))
    context = plot.Context(header, measurer, backdrop, survey.places)
    numbers = path.suffix.lower() == ".csv"
    if kind == "motion":
        plot.motion_figure(trajectories(frames), context).savefig(path)
    elif kind == "occupancy":
        found = maps.occupancy(frames, header.source.size, measurer.setup)
        if numbers:
            heatmaps.write_occupancy(found, context, path)
        else:
            heatmaps.occupancy_figure(found, context).savefig(path)
    elif not (edges := maps.edge_movements(frames, measurer.setup)):
        raise TrackerError(
            "no object is tracked in three frames, so no edge moves; track for longer"
        )
    elif numbers:
        heatmaps.write_edges(edges, context, path)
    else:
        heatmaps.edge_figure(edges, context).savefig(path)


def _backdrop(source: Reopened, video: Video, index: int) -> np.ndarray:
    from tracker.render.overlay import Overlay
    from tracker.render.style import Style

    shown = [one for results in source.between(index, index) for one in results]
    picture = to_rgb(Overlay(Style(("outline",))).draw(video.frame(index).rgb(), shown))
    video.close()
    if (shrink := _BACKDROP_PIXELS / max(video.size)) < 1:
        return cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    return picture


def _first_whole(source: Reopened) -> int:
    for results in source.between():
        if any(shape_of(one.curves, one.size).at_edge == 0 for one in results):
            return results.frame
    return source.first
