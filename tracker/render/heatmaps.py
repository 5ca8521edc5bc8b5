"""The occupancy map and the map of an edge's movement, as figures and as tables."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from tracker.render.plot import DPI, HALO, Context, draw_picture, printed
from tracker.results.measures.maps import PLACES, EdgeMovement, Occupancy
from tracker.results.rings import as_points, normals_of

_GAMMA = 0.5  # a resting place would otherwise leave every route in the darkest colour
_SATURATED = 99  # the percentile of speeds that gets the deepest colour
_COLUMNS = 2000  # frames across an edge map: more than it has pixels
_MOST_TITLES = 4
_MARKS = range(0, PLACES, PLACES // 5)


def occupancy_figure(found: Occupancy, context: Context) -> Figure:
    left, top, width, height = found.box
    size = np.clip(np.array([width, height]) * 7.5 / max(width, height), 3, None) + (1.8, 0.9)
    figure = Figure(figsize=tuple(size), dpi=DPI, layout="compressed")
    axes = figure.subplots()
    image = axes.imshow(
        np.ma.masked_less_equal(found.time, 1e-6 * found.time.max()),
        "inferno",
        PowerNorm(_GAMMA, 0, found.time.max() or 1),
        extent=(left, left + width, top + height, top),
        alpha=0.85,
        interpolation="nearest",
    )
    if context.backdrop is not None:  # in grey, so that colour means only time
        context = replace(context, backdrop=context.backdrop.mean(axis=2))
    draw_picture(axes, context, cmap="gray", vmin=0, vmax=255)
    figure.colorbar(image, label="time covered (s)" if context.measurer.timed else "frames covered")
    titles = list(context.titles.values())
    title = ", ".join(titles) if len(titles) <= _MOST_TITLES else f"{len(titles)} objects"
    axes.set_title(title, loc="left", parse_math=False)
    return figure


def edge_figure(edges: Mapping[int, EdgeMovement], context: Context) -> Figure:
    """For each object, its outlines over time beside a kymograph of its edge's velocity."""
    figure = Figure(figsize=(12, 0.4 + 4.2 * len(edges)), dpi=DPI, layout="constrained")
    rows = figure.subplots(len(edges), 2, squeeze=False, width_ratios=(2, 3))
    length, unit = context.pixel
    colours = colormaps["RdBu_r"].with_extremes(bad="0.75")
    for (object, edge), (left, right) in zip(edges.items(), rows, strict=True):
        outlines = _draw_outlines(left, edge, context)
        figure.colorbar(outlines, location="bottom", label=context.time_label, shrink=0.7)
        left.set_title(context.titles[object], loc="left", parse_math=False)
        shown = slice(None, None, len(edge.clock) // _COLUMNS + 1)
        limit = length * np.nanpercentile(np.abs(edge.velocity), _SATURATED) or 1
        mesh = right.pcolormesh(
            edge.clock[shown], np.arange(PLACES), length * edge.velocity[shown].T, cmap=colours,
            vmin=-limit, vmax=limit, shading="nearest", rasterized=True,
        )  # fmt: skip
        right.set(xlabel=context.time_label, ylabel="place along the outline (%, clockwise)")
        label = f"← retracting      edge velocity ({printed(unit)}/{context.per})      protruding →"
        figure.colorbar(mesh, extend="both").set_label(label, fontsize="small")
    return figure


def write_occupancy(found: Occupancy, context: Context, path: Path) -> None:
    """A row for the middle of each cell that was ever covered."""
    rows, columns = np.nonzero(found.time > 1e-6 * found.time.max())
    cell = found.box[2] / found.time.shape[1]
    middles = found.box[:2] + cell * (np.column_stack([columns, rows]) + 0.5)
    header = f"x,y,time_{'s' if context.measurer.timed else 'frames'}"
    table = np.column_stack([middles, found.time[rows, columns]])
    np.savetxt(path, table, "%.6g", ",", header=header, comments="")


def write_edges(edges: Mapping[int, EdgeMovement], context: Context, path: Path) -> None:
    length, unit = context.pixel
    clock = "time" if context.measurer.timed else "frame"
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.write(f"object,{clock},place,velocity_{unit}_per_{context.per}\n")
        for object, edge in edges.items():
            for time, row in zip(edge.clock, length * edge.velocity, strict=True):
                seen = np.flatnonzero(~np.isnan(row))
                stream.writelines(f"{object},{time:.10g},{k},{row[k]:.5g}\n" for k in seen)


def _draw_outlines(axes: Axes, edge: EdgeMovement, context: Context) -> LineCollection:
    times, rings = zip(*edge.outlines, strict=True)
    closed = [as_points(np.append(ring, ring[0])) for ring in rings]
    lines = LineCollection(closed, array=times, cmap="viridis", linewidths=1.2)
    axes.add_collection(lines)
    draw_picture(axes, context, alpha=0.6)
    low, high = np.min(closed, axis=(0, 1)), np.max(closed, axis=(0, 1))
    margin = 0.12 * max(high - low)
    for mark in _MARKS:
        place, normal = rings[0][mark], normals_of(rings[0])[mark]
        axes.plot(place.real, place.imag, "o", color="white", markersize=4, markeredgecolor="black")
        axes.annotate(
            str(mark), (place.real, place.imag), (11 * normal.real, -11 * normal.imag),
            textcoords="offset points", ha="center", va="center", color="white", path_effects=HALO,
        )  # fmt: skip
    axes.set(xlim=(low[0] - margin, high[0] + margin), ylim=(high[1] + margin, low[1] - margin))
    return lines
