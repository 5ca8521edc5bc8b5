"""The summary: a row for each object, over its whole path and for each zone and line."""

import csv
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from tracker.results.exports.labels import Labels
from tracker.results.measures import Measurer
from tracker.results.measures.places import Place
from tracker.results.measures.trajectory import Trajectory, trajectories
from tracker.results.measures.visits import crossings_of, stay_in, unknown_time
from tracker.results.table import as_text

Row = dict[str, str | float]

_LAST = ("crossings", "to_left", "to_right", "name", "label", "video", "result")


def rows_of(labels: Labels, places: list[Place], result: Path) -> Iterator[Row]:
    measurer = Measurer(labels.header, labels.setup)
    paths = trajectories(measurer.measure(labels.frames))
    for subject in labels.header.objects:
        if subject.id not in paths:
            continue
        about = {
            "name": subject.name,
            "label": subject.label,
            "video": labels.header.source.path,
            "result": str(result),
        }
        for place in (None, *places):
            zone: Row = {"object": subject.id, "zone": place.name if place else ""}
            yield zone | _measured(paths[subject.id], place, measurer) | about


def write_rows(rows: Iterable[Row], path: Path) -> None:
    """Results in different units get columns of their own, so no column mixes two."""
    rows = list(rows)
    columns = dict.fromkeys(["object", "zone", *(key for row in rows for key in row)])
    with path.open("w", encoding="utf-8", errors="replace", newline="") as stream:
        names = [*(name for name in columns if name not in _LAST), *_LAST]
        table = csv.DictWriter(stream, names, lineterminator="\n")
        table.writeheader()
        table.writerows({key: _cell(value) for key, value in row.items()} for row in rows)


def _measured(path: Trajectory, place: Place | None, measurer: Measurer) -> Row:
    time, per = ("s", "s") if measurer.timed else ("frames", "frame")
    if place and not place.closed:
        over = crossings_of(path, place)
        return {
            f"first_arrival_{time}": over.first,
            "crossings": over.to_left + over.to_right,
            "to_left": over.to_left,
            "to_right": over.to_right,
        }
    stay, speed = stay_in(path, place), f"speed_{measurer.unit}_per_{per}"
    return {
        f"time_{time}": stay.time,
        "entries": stay.entries,
        "distance_px": stay.pixel_distance,
        f"distance_{measurer.unit}": stay.distance,
        f"mean_{speed}": stay.distance / stay.time if stay.time else math.nan,
        f"max_{speed}": stay.top_speed,
        f"first_arrival_{time}": stay.first_arrival,
        "gaps": stay.gaps,
        f"gap_time_{time}": stay.gap_time,
        f"unknown_time_{time}": math.nan if place else unknown_time(path),
    }


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return as_text(value)
    return "" if math.isnan(value) else f"{value:.8g}"
