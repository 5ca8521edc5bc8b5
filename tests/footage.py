"""Small inputs and comparisons that the tests of results and of the track workflow share."""

import csv
from pathlib import Path

import numpy as np

from scripts.scenes import Blob, Scene, line
from tracker.results import FrameResults
from tracker.shapes import Curves
from tracker.tracking import Result, State

SIZE = (240, 160)
ONE = Scene((Blob(line((60, 70), (4, 1)), 28),), 24, SIZE, "coffee")
TWO = Scene(
    (
        Blob(line((50, 40), (4, 0)), 22),
        Blob(line((190, 115), (-4, 0)), 22, texture="gravel", tint=(0.8, 1.3, 0.6)),
    ),
    24,
    SIZE,
    "coffee",
)


def overlap(a: np.ndarray, b: np.ndarray) -> float:
    return (a & b).sum() / (a | b).sum()


def ellipse(x: float, y: float, a: float = 20, b: float = 20, degrees: float = 0) -> Curves:
    t = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    z = (a * np.cos(t) + 1j * b * np.sin(t)) * np.exp(1j * np.radians(degrees))
    return Curves.of([np.column_stack([z.real + x, z.imag + y])])


def tracked(curves: Curves, object: int = 1, confidence: float = 1, **more) -> Result:
    return Result(object, State.TRACKED, confidence, SIZE, curves, **more)


def frame_of(frame: int, *results: Result, rate: float | None = 10) -> FrameResults:
    return FrameResults(frame, rate and frame / rate, results)


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))
