"""How good, and how quick, first outlines are. It prints the rows of docs/benchmarks/starts.md.

python -m scripts.benchmarks.starts accuracy DATA [--quality fast] [--frames 1]
python -m scripts.benchmarks.starts times DATA
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from scripts.benchmarks import marks
from scripts.benchmarks.marks import Example
from tracker.errors import TrackerError
from tracker.segmentation import Start, first_outlines
from tracker.shapes import Curves

QUALITIES = ("fast", "balanced")


def with_next_click(start: Start, example: Example, rings: Curves) -> Start:
    click, on = marks.next_click(example.mask, rings)
    kind = "point" if on else "exclude"
    return replace(start, **{kind: [*(getattr(start, kind) or ()), click]})


def scores(
    example: Example, quality: str, random: np.random.Generator
) -> Iterator[tuple[str, float]]:
    def outlines(start: Start, moving: bool = True) -> list[Curves]:
        try:
            return first_outlines(example.frame, start, quality, example.later if moving else None)
        except TrackerError:
            return [Curves.of([])]

    mask, overlap = example.mask, example.overlap
    boxed = outlines(Start(box=marks.tight_box(mask)))[0]
    yield "box", overlap(boxed)
    refining = with_next_click(Start(outline=boxed, exact=True), example, boxed)
    yield "its outline, corrected by a click", overlap(outlines(refining)[0])
    yield "loose box", overlap(outlines(Start(box=marks.careless_box(mask, random, 0, 0.1)))[0])
    yield "polygon", overlap(outlines(Start(outline=marks.careless_polygon(mask, random)))[0])
    start = Start(point=[marks.deepest(mask)])
    found = outlines(start)
    yield "one click", overlap(found[0])
    yield "one click, the best that is offered", max(map(overlap, found))
    yield "one click, without the next frame", overlap(outlines(start, moving=False)[0])
    for _ in range(2):
        start = with_next_click(start, example, found[0])
        found = outlines(start)
    yield "three clicks", overlap(found[0])


def accuracy(examples: Iterable[Example], quality: str) -> None:
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for seed, example in enumerate(examples):
        for name, score in scores(example, quality, np.random.default_rng(seed)):
            table[name][example.set].append(score)
    for name, sets in table.items():
        print(f"| {name} |", " | ".join(f"{np.mean(each):.3f}" for each in sets.values()), "|")


def times(examples: list[Example]) -> None:
    """Medians over frames that have not been seen, after a first one that loads everything."""
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def timed(name: str, example: Example, start: Start, quality: str) -> Curves:
        began = time.perf_counter()
        found = first_outlines(example.frame, start, quality, example.later)
        table[name][quality].append(time.perf_counter() - began)
        return found[0]

    for quality in QUALITIES:
        for example in examples:
            start = Start(point=[marks.deepest(example.mask)])
            rings = timed("first click in a frame", example, start, quality)
            timed("a further click", example, with_next_click(start, example, rings), quality)
            box = Start(box=marks.tight_box(example.mask))
            timed("a box in the same frame", example, box, quality)
    for name, qualities in table.items():
        cells = (f"{np.median(each[1:]):.2f} s" for each in qualities.values())
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("task", choices=("accuracy", "times"))
    parser.add_argument("data", type=Path)
    parser.add_argument("--quality", choices=QUALITIES, default="fast")
    parser.add_argument("--frames", type=int, default=1)
    options = parser.parse_args()
    if options.task == "times":
        times(list(islice(marks.examples(options.data, 1), 8)))
    else:
        accuracy(marks.examples(options.data, options.frames), options.quality)
