"""The CSV of measurements."""

from pathlib import Path

from tracker.results.exports.labels import Labels
from tracker.results.table import CsvWriter


def write(labels: Labels, path: Path) -> None:
    with (
        path.open("w", encoding="utf-8", newline="") as stream,
        CsvWriter(stream, labels.header, labels.setup) as table,
    ):
        for results in labels.frames:
            table.write(results)
