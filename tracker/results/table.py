"""The CSV: one row for each frame and object."""

import csv
import re
from typing import Self, TextIO

from tracker.results.measures import Measurer, Measures
from tracker.results.records import FrameResults, Header
from tracker.tracking import Result, State

_FIXED = "frame,time,object,state,confidence,x,y,w,h,cx,cy,area,name,label,at_edge,orientation_deg"


class CsvWriter:
    """Takes frames in order. Open `stream` as UTF-8 with `newline=""`.

    Units come from `header.options`: replace its `scale` or `fps` to measure in others.
    """

    def __init__(self, stream: TextIO, header: Header) -> None:
        self._measurer = Measurer(header.source, header.options)
        self._scale = header.options.scale
        # An object that is known to be absent keeps its row, as lost.
        self._absent = [
            Result(s.id, State.LOST, 0, header.source.size, name=s.name, label=s.label)
            for s in header.objects
        ]
        unit = self._scale.unit if self._scale else "px"
        rate = f"{unit}_per_{'s' if self._measurer.timed else 'frame'}"
        self._columns = [
            *_FIXED.split(","),
            *(f"{name}_{unit}" for name in ("perimeter", "major", "minor")),
            *(f"{name}_{rate}" for name in ("vx", "vy", "speed")),
            f"distance_{unit}",
            *((f"cx_{unit}", f"cy_{unit}", f"area_{unit}2") if self._scale else ()),
        ]
        self._rows = csv.writer(stream, lineterminator="\n")
        self._rows.writerow(self._columns)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Rows that are held back are written here."""

    def write(self, results: FrameResults) -> None:
        time = self._measurer.time(results)
        rows = list(zip(results, self._measurer.measure(results), strict=True))
        rows += [(absent, None) for absent in self._absent if not results.find(absent.object)]
        for result, measures in sorted(rows, key=lambda row: row[0].object):
            row = [
                results.frame,
                "" if time is None else f"{time:.6f}",
                result.object,
                result.state.value,
                f"{result.confidence:.3f}",
                *_pixels(result.box or (), 4),
                *_pixels((*measures.centroid, measures.area) if measures else (), 3),
                as_text(result.name),
                as_text(result.label),
                *(self._measured(measures) if measures else ()),
            ]
            self._rows.writerow(row + [""] * (len(self._columns) - len(row)))

    def _measured(self, measures: Measures) -> list[str]:
        length = self._scale.length if self._scale else 1.0
        motion = (*measures.velocity, measures.speed) if measures.velocity else (None,) * 3
        values = [measures.perimeter, *measures.axes, *motion, measures.distance]
        if self._scale:
            values += [*measures.centroid, measures.area * length]
        return [
            str(int(measures.at_edge)),
            f"{measures.orientation:.2f}",
            *("" if value is None else f"{value * length:.6g}" for value in values),
        ]


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a user's text as a formula."""
    cell = f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
    return re.sub("\r\n?", "\n", cell)  # `csv` may leave a lone return unquoted, which ends the row


def _pixels(values: tuple[float, ...], count: int) -> list[str]:
    return [f"{value:.2f}" for value in values] or [""] * count
