"""A figure of each object's path, with its speed, area and confidence against time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from tracker.render.style import Style
from tracker.results import Header, Measurer
from tracker.results.measures.places import Place
from tracker.results.measures.trajectory import Trajectory

DPI = 130
_GRAPHS = ("speed", "acceleration", "area", "confidence")
_GRAPH_SHADE = 0.75  # the overlay's colours are too bright for lines on white
HALO = (withStroke(linewidth=3, foreground="black", alpha=0.6),)
"""Keeps a bright line visible on any picture."""


@dataclass(frozen=True, slots=True, eq=False)
class Context:
    """What every figure needs besides its numbers."""

    header: Header
    measurer: Measurer
    backdrop: np.ndarray | None = None
    places: Sequence[Place] = ()

    @property
    def titles(self) -> dict[int, str]:
        return {subject.id: subject.title for subject in self.header.objects}

    @property
    def per(self) -> str:
        return "s" if self.measurer.timed else "frame"

    @property
    def time_label(self) -> str:
        return "time (s)" if self.measurer.timed else "frame"

    @property
    def pixel(self) -> tuple[float, str]:
        """A pixel's length, and the unit of that."""
        scale = self.header.options.scale
        return (scale.length, scale.unit) if scale else (1.0, "px")


def motion_figure(paths: Mapping[int, Trajectory], context: Context) -> Figure:
    """The graphs are shaded where an object has no position."""
    figure = Figure(figsize=(12, 6), dpi=DPI, layout="constrained")
    axes = figure.subplot_mosaic([["path", name] for name in _GRAPHS], height_ratios=(3, 2, 2, 1.5))
    (length, size), unit, per = context.pixel, printed(context.measurer.unit), context.per
    lines = []
    for object, path in paths.items():
        colour = np.divide(Style().colour(object), 255)
        shade = tuple(_GRAPH_SHADE * colour)
        _draw_path(axes["path"], path, tuple(colour))
        axes["speed"].plot(path.clock, path.speed, ".", color=shade, markersize=2.5, alpha=0.45)
        series = path.smooth_speed, path.acceleration, path.area * length**2, path.confidence
        for name, values in zip(_GRAPHS, series, strict=True):
            (line,) = axes[name].plot(path.clock, values, color=shade, linewidth=1.4)
            alone = _isolated(values)
            axes[name].plot(path.clock[alone], values[alone], ".", color=shade, markersize=3)
            _shade_gaps(axes[name], path, shade)
        lines.append(line)
    draw_picture(axes["path"], context)
    units = f" ({unit}/{per})", f"\n({unit}/{per}²)", f" ({printed(size)}²)", ""
    for name, label in zip(_GRAPHS, units, strict=True):
        _finish_graph(axes[name], name, label, axes["confidence"])
    axes["speed"].set_title(
        f"dots: frame to frame; lines: Savitzky–Golay over {context.measurer.setup.window} frames",
        loc="right",
        fontsize="small",
        color="0.4",
    )
    axes["confidence"].set_xlabel(context.time_label)
    figure.align_ylabels([axes[name] for name in _GRAPHS])
    # An object that passes in a moment of a long video would otherwise be a sliver.
    seen = np.concatenate([[], *(path.clock[~np.isnan(path.area)] for path in paths.values())])
    if len(seen) and (margin := 0.05 * np.ptp(seen)):
        axes["confidence"].set_xlim(seen.min() - margin, seen.max() + margin)
    names = [context.titles[id] + _mean_speed(path, f"{unit}/{per}") for id, path in paths.items()]
    legend = figure.legend(lines, names, loc="outside upper left", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)  # a name may hold dollar signs
    return figure


def draw_picture(axes: Axes, context: Context, **look: Any) -> None:
    """The frame, under what is drawn already, with zones, lines and the plane's points over it."""
    width, height = context.header.source.size
    axes.update_datalim([(0, 0), (width, height)])
    # A moving camera sees more than the one frame, and a centre may lie past its edge.
    left, top, right, bottom = axes.dataLim.extents
    if context.backdrop is not None:
        axes.imshow(context.backdrop, extent=(0, width, height, 0), zorder=-1, **look)
    for place in context.places:
        points = np.vstack([place.points, place.points[:1]]) if place.closed else place.points
        axes.plot(*points.T, color="white", linewidth=1.2, path_effects=HALO)
        x, y = np.clip(
            place.points[place.points.sum(axis=1).argmin()], (left, top), (right, bottom)
        )
        axes.annotate(
            place.name, (x, y), (4, -4), textcoords="offset points", va="top", color="white",
            path_effects=HALO, parse_math=False,
        )  # fmt: skip
    if plane := context.measurer.setup.plane:
        corners = np.vstack([plane.points, plane.points[:1]])
        axes.plot(*corners.T, "o:", color="white", markersize=4, linewidth=1, path_effects=HALO)
    axes.set(
        xlim=(left, right), ylim=(bottom, top), aspect="equal", xlabel="x (px)", ylabel="y (px)"
    )


def printed(unit: str) -> str:
    return "µm" if unit == "um" else unit


def _finish_graph(axes: Axes, name: str, unit: str, lowest: Axes) -> None:
    axes.set_ylabel(name + unit, parse_math=False)
    if name != "acceleration":
        axes.set_ylim(0, 1.05 if name == "confidence" else 1.08 * axes.get_ylim()[1])
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    if axes is not lowest:
        axes.sharex(lowest)
        axes.tick_params(labelbottom=False)


def _mean_speed(path: Trajectory, unit: str) -> str:
    if np.isnan(mean := path.mean_speed):
        return ""
    return f", mean speed {np.format_float_positional(mean, 3, fractional=False, trim='-')} {unit}"


def _draw_path(axes: Axes, path: Trajectory, colour: tuple[float, ...]) -> None:
    """From a circle to a square, straight across brief gaps and broken at others."""
    known = ~np.isnan(path.x)
    breaks = np.flatnonzero(np.diff(path.segment[known])) + 1
    x, y = (np.insert(values[known], breaks, np.nan) for values in (path.x, path.y))
    axes.plot(x, y, color=colour, linewidth=1.6, path_effects=HALO)
    for end, marker in ((slice(1), "o"), (slice(-1, None), "s")):
        axes.plot(x[end], y[end], marker, color=colour, markeredgecolor="black")


def _isolated(values: np.ndarray) -> np.ndarray:
    """The values between two gaps, which a line would not show."""
    missing = np.pad(np.isnan(values), 1, constant_values=True)
    return missing[:-2] & ~missing[1:-1] & missing[2:]


def _shade_gaps(axes: Axes, path: Trajectory, colour: tuple[float, ...]) -> None:
    unplaced = np.isnan(path.x) & ~np.isnan(path.confidence)
    changes = np.flatnonzero(np.diff(unplaced, prepend=False, append=False))
    spans = path.clock[np.minimum(changes, len(unplaced) - 1)].reshape(-1, 2)
    bars, transform = [(a, b - a) for a, b in spans], axes.get_xaxis_transform()
    axes.broken_barh(bars, (0, 1), transform=transform, color=colour, alpha=0.12, linewidth=0)
