"""A figure of each object's path, with its speed, area and confidence against time."""

from array import array
from collections.abc import Iterable, Mapping
from math import nan

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from tracker.render.paths import spans_of
from tracker.render.style import Style
from tracker.results import FrameResults, Header, Measurer
from tracker.tracking.result import State

_COLUMNS = ("time", "x", "y", "speed", "area", "confidence", "tracked")
_GRAPH_SHADE = 0.75  # the overlay's colours are too bright for lines on white


def motion_figure(
    header: Header,
    frames: Iterable[FrameResults],
    titles: Mapping[int, str],
    backdrop: np.ndarray | None,
) -> Figure:
    """Lines break, and the graphs are shaded, where an object is not `tracked`."""
    measurer = Measurer(header.source, header.options)
    scale = header.options.scale
    length, unit = (scale.length, scale.unit) if scale else (1.0, "px")
    unit = "µm" if unit == "um" else unit
    figure = Figure(figsize=(12, 5.5), dpi=130, layout="constrained")
    axes = figure.subplot_mosaic([["path", name] for name in ("speed", "area", "confidence")])
    _frame_axes(axes["path"], header, backdrop)
    lines = []
    all_series = _series(measurer, frames)
    for object, series in all_series.items():
        colour = np.divide(Style().colour(object), 255)
        shade = tuple(_GRAPH_SHADE * colour)
        _draw_path(axes["path"], series, tuple(colour))
        for name, factor in (("speed", length), ("area", length**2), ("confidence", 1)):
            values = factor * series[name]
            (line,) = axes[name].plot(series["time"], values, color=shade, linewidth=1.2)
            alone = _isolated(values)
            axes[name].plot(series["time"][alone], values[alone], ".", color=shade, markersize=3)
            _shade_gaps(axes[name], series, shade)
        lines.append(line)
    per = "s" if measurer.timed else "frame"
    for name, label in (("speed", f" ({unit}/{per})"), ("area", f" ({unit}²)"), ("confidence", "")):
        axes[name].set_ylabel(name + label, parse_math=False)
        axes[name].set_ylim(0, 1.05 if name == "confidence" else 1.08 * axes[name].get_ylim()[1])
        axes[name].grid(alpha=0.3)
        axes[name].spines[["top", "right"]].set_visible(False)
        if name != "confidence":
            axes[name].sharex(axes["confidence"])
            axes[name].tick_params(labelbottom=False)
    axes["confidence"].set_xlabel("time (s)" if measurer.timed else "frame")
    _show_only_while_seen(axes["confidence"], all_series.values())
    names = [
        titles[object] + _mean_speed(series, length, f"{unit}/{per}")
        for object, series in all_series.items()
    ]
    legend = figure.legend(lines, names, loc="outside upper left", ncols=4, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)  # a name may hold dollar signs
    return figure


def _series(measurer: Measurer, frames: Iterable[FrameResults]) -> dict[int, dict[str, np.ndarray]]:
    rows: dict[int, array] = {}
    before: set[int] = set()
    for results in frames:
        time = measurer.time(results)
        time = results.frame if time is None else time
        for result, measures in zip(results, measurer.measure(results), strict=True):
            shape: tuple[float, ...] = (nan,) * 4
            if measures:
                speed = nan if measures.speed is None else measures.speed
                shape = (*measures.centroid, speed, measures.area)
            row = time, *shape, result.confidence, result.state is State.TRACKED
            rows.setdefault(result.object, array("d")).extend(row)
        now = {result.object for result in results}
        for absent in before - now:
            rows[absent].extend((time, *(nan,) * 5, True))
        before = now
    return {
        object: dict(zip(_COLUMNS, np.reshape(values, (-1, len(_COLUMNS))).T, strict=True))
        for object, values in sorted(rows.items())
    }


def _mean_speed(series: dict[str, np.ndarray], length: float, unit: str) -> str:
    """Distance over time, in the steps that have a speed."""
    known = ~np.isnan(speeds := series["speed"][1:])
    if not known.any():
        return ""
    mean = length * np.average(speeds[known], weights=np.diff(series["time"])[known])
    return f", mean speed {np.format_float_positional(mean, 3, fractional=False, trim='-')} {unit}"


def _show_only_while_seen(axes: Axes, all_series: Iterable[dict[str, np.ndarray]]) -> None:
    """An object that passes in a moment of a long video would otherwise be a sliver."""
    seen = np.concatenate([[], *(series["time"][~np.isnan(series["x"])] for series in all_series)])
    if len(seen) and (margin := 0.05 * np.ptp(seen)):
        axes.set_xlim(seen.min() - margin, seen.max() + margin)


def _frame_axes(axes: Axes, header: Header, backdrop: np.ndarray | None) -> None:
    width, height = header.source.size
    if backdrop is not None:
        axes.imshow(backdrop, extent=(0, width, height, 0))
    axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal", xlabel="x (px)", ylabel="y (px)")


def _draw_path(axes: Axes, series: dict[str, np.ndarray], colour: tuple[float, ...]) -> None:
    x, y = series["x"], series["y"]
    halo = withStroke(linewidth=3, foreground="black", alpha=0.6)
    axes.plot(x, y, color=colour, linewidth=1.6, path_effects=[halo])
    if len(seen := np.flatnonzero(~np.isnan(x))):
        for place, marker in ((seen[0], "o"), (seen[-1], "s")):
            axes.plot(x[place], y[place], marker, color=colour, markeredgecolor="black")


def _isolated(values: np.ndarray) -> np.ndarray:
    """The values between two gaps, which a line would not show."""
    missing = np.pad(np.isnan(values), 1, constant_values=True)
    return missing[:-2] & ~missing[1:-1] & missing[2:]


def _shade_gaps(axes: Axes, series: dict[str, np.ndarray], colour: tuple[float, ...]) -> None:
    time = series["time"]
    rows = spans_of(np.arange(len(time)), series["tracked"] == 0)
    bars = [(time[a], time[min(b + 1, len(time) - 1)] - time[a]) for a, b in rows]
    transform = axes.get_xaxis_transform()
    axes.broken_barh(bars, (0, 1), transform=transform, color=colour, alpha=0.12, linewidth=0)
