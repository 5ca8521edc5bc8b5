"""A figure of a learned model: its examples, its main modes and the variance that they explain."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tracker.learning import TrainingResult
from tracker.learning.shape import LIMIT

_MODES, _DOUBTS, _EXAMPLES = 6, 4, 150  # the most that are drawn
_COLUMNS = 4
_MEAN, _LESS, _MORE, _WRONG = "#333333", "#0072b2", "#e69f00", "#d5302a"


def modes_figure(training: TrainingResult, names: Sequence[str]) -> Figure:
    """`names` has one for each example; those that look mislabelled are shown on the last row."""
    shape, outliers = training.model.shape, training.outliers[:_DOUBTS]
    mean, modes = shape.mean.points, min(len(shape.explained), _MODES)
    mode_rows = -(-(2 + modes) // _COLUMNS)
    rows = mode_rows + bool(outliers)
    figure = Figure(figsize=(3 * _COLUMNS, 3 * rows + 0.3), dpi=110, layout="constrained")
    bends = LIMIT * shape.deviations[:modes, None, None] * shape.modes[:modes]
    extent = np.concatenate([mean[None], mean + bends, mean - bends]).reshape(-1, 2)

    def panel(place: int, title: str) -> Axes:
        axes = figure.add_subplot(rows, _COLUMNS, place + 1, aspect="equal")
        axes.set_title(title, fontsize=10, parse_math=False)
        axes.set_axis_off()
        axes.update_datalim(extent)
        axes.invert_yaxis()
        return axes

    def draw(axes: Axes, shapes: np.ndarray, colour: str, alpha: float = 1) -> LineCollection:
        lines = [
            np.concatenate([piece, piece[: int(closed)]])
            for points in shapes
            for piece, closed in zip(shape.mean.at(points).pieces, shape.mean.closed, strict=True)
        ]
        drawn = LineCollection(lines, colors=colour, alpha=alpha, linewidths=1.2)
        axes.add_collection(drawn)
        if not training.model.is_outline:
            axes.plot(*shapes.reshape(-1, 2).T, ".", color=colour, alpha=alpha, markersize=3)
        axes.autoscale_view()
        return drawn

    sound = np.delete(training.aligned, [outlier.example for outlier in training.outliers], axis=0)
    axes = panel(0, f"{len(sound)} examples, aligned")
    some = sound[:: -(-len(sound) // _EXAMPLES)]
    draw(axes, some, "grey", max(len(some) ** -0.5, 0.1))
    legend = {"mean": draw(axes, mean[None], _MEAN)}
    _variance(figure.add_subplot(rows, _COLUMNS, 2), shape.explained)
    for i, bend in enumerate(bends):
        axes = panel(2 + i, f"mode {i + 1}: {shape.explained[i]:.1%}")
        draw(axes, mean[None], _MEAN, 0.35)
        legend[f"−{LIMIT:g}σ"] = draw(axes, (mean - bend)[None], _LESS)
        legend[f"+{LIMIT:g}σ"] = draw(axes, (mean + bend)[None], _MORE)
    for i, outlier in enumerate(outliers):
        axes = panel(mode_rows * _COLUMNS + i, names[outlier.example][-36:])
        draw(axes, mean[None], _MEAN, 0.35)
        legend["looks mislabelled"] = draw(axes, training.aligned[outlier.example][None], _WRONG)
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=4, frameon=False)
    return figure


def _variance(axes: Axes, explained: np.ndarray) -> None:
    modes = np.arange(1, len(explained) + 1)
    axes.bar(modes, explained, color=_LESS)
    axes.plot(modes, explained.cumsum(), ".-", color=_MEAN, linewidth=1)
    axes.set(xlabel="mode", ylim=(0, 1.03))
    axes.set_title("variance explained", fontsize=10)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
