"""The CSV: one row for each frame and object."""

import csv
import io
import re
from functools import lru_cache
from math import nan
from typing import Self, TextIO

from tracker.results.measures import MeasuredFrame, Measurer, Measures, Setup
from tracker.results.records import FrameResults, Header

_FIXED = "frame,time,object,state,confidence,x,y,w,h,cx,cy,area,name,label,at_edge,orientation_deg"
_BEFORE_NAMES = ",%.3f" + ",%.2f" * 7
_NO_BOX = (nan,) * 4


class CsvWriter:
    """Takes frames in order, within a `with` block, at whose end the last rows are written. Open
    `stream` as UTF-8 with `newline=""`.

    Units come from `header.options`: replace its `scale` or `fps` to measure in others.
    """

    def __init__(self, stream: TextIO, header: Header, setup: Setup | None = None) -> None:
        self._stream, self._measurer = stream, Measurer(header, setup)
        self._scale, self._subjects = header.options.scale, header.objects
        size, unit = self._scale.unit if self._scale else "px", self._measurer.unit
        per = "s" if self._measurer.timed else "frame"
        numbers = [
            *(f"{name}_{size}" for name in ("perimeter", "major", "minor")),
            *(f"{name}_{unit}_per_{per}" for name in ("vx", "vy", "speed")),
            f"distance_{unit}",
            *((f"cx_{size}", f"cy_{size}", f"area_{size}2") if self._scale else ()),
            f"smooth_speed_{unit}_per_{per}",
            f"acceleration_{unit}_per_{per}2",
            f"gap_{'s' if self._measurer.timed else 'frames'}",
        ]
        # One format for all of a row's numbers costs a fraction of one for each.
        self._after_names = ",%.0f,%.2f" + ",%.6g" * len(numbers) + ",%.9g,%.9g\n"
        self._no_numbers = "," * self._after_names.count(",") + "\n"
        stream.write(",".join([_FIXED, *numbers, f"position_x_{unit}", f"position_y_{unit}\n"]))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._write(self._measurer.flush())

    def write(self, results: FrameResults) -> None:
        self._write(self._measurer.push(results))

    def _write(self, frames: list[MeasuredFrame]) -> None:
        for frame, clock, measures in frames:
            when = f"{frame},{clock:.6f}" if self._measurer.timed else f"{frame},"
            rows = {one.result.object: self._cells(one) for one in measures}
            for subject in self._subjects:
                if subject.id not in rows:  # one that is known to be absent keeps its row, as lost
                    names = _text_cells(subject.name, subject.label)
                    rows[subject.id] = f"lost,0.000,,,,,,,,{names}{self._no_numbers}"
            self._stream.write("".join([f"{when},{id},{rows[id]}" for id in sorted(rows)]))

    def _cells(self, one: Measures) -> str:
        """A row, from its state on."""
        result, shape, velocity = one.result, one.shape, one.velocity
        length = self._scale.length if self._scale else 1.0
        scaled = shape.cx * length, shape.cy * length, shape.area * length**2
        before = _BEFORE_NAMES % (result.confidence, *(result.box or _NO_BOX), *shape[:3])
        after = self._after_names % (
            shape.at_edge, shape.orientation,
            shape.perimeter * length, shape.major * length, shape.minor * length,
            velocity.real, velocity.imag, abs(velocity), one.distance,
            *(scaled if self._scale else ()), one.smooth_speed, one.acceleration, one.gap,
            one.position.real, one.position.imag,
        )  # fmt: skip
        names = _text_cells(result.name, result.label)
        return f"{result.state.value}{before.replace('nan', '')},{names}{after.replace('nan', '')}"


@lru_cache(maxsize=1024)
def _text_cells(name: str, label: str) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow([as_text(name), as_text(label)])
    return line.getvalue()[:-1]


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a user's text as a formula."""
    cell = f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
    return re.sub("\r\n?", "\n", cell)  # `csv` may leave a lone return unquoted, which ends the row
