"""Accuracy and speed of `tracker.Index.search`.

    python -m scripts.benchmarks.search DATA WORK mpeg7 wang structure photos
    python -m scripts.benchmarks.search DATA WORK logos --icons simple-icons/icons
    python -m scripts.benchmarks.search DATA WORK many --count 100000

DATA holds mpeg7/, wang/ and ethz/. Indexes and generated pictures are kept in WORK between runs.
Times are for one thread. `logos` needs `pip install resvg_py`.
"""

import argparse
import resource
import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

import tracker
from scripts.benchmarks import search_queries as queries
from tracker.media.images import list_images, read_image
from tracker.retrieval.features import describe_curves
from tracker.retrieval.invariants import SUMMARY
from tracker.retrieval.ranking import smallest, summary_distances
from tracker.retrieval.store import Entry, open_store
from tracker.shapes import Curves


def build(folder: Path, arguments: argparse.Namespace) -> "tracker.Index":
    began, used = time.perf_counter(), time.process_time()
    index = tracker.Index.build(folder, arguments.work / f"{folder.name}.db", jobs=arguments.jobs)
    if added := index.changes.added:
        rate, size = added / (time.perf_counter() - began), index.path.stat().st_size / len(index)
        cpu = (time.process_time() - used) / added * 1000
        print(
            f"{folder.name}: {rate:.0f} pictures a second; "
            f"each takes {cpu:.1f} ms of this process and {size / 1000:.1f} kB each"
        )
    return index


def report(
    title: str, cases: Sequence, measure: Callable, make: Callable = lambda case: case
) -> None:
    """The mean of `measure(case, make(case))`, and its median time."""
    measure(cases[0], make(cases[0]))
    values, times = [], []
    for case in cases:
        query = make(case)
        began, used = time.perf_counter(), time.process_time()
        values.append(measure(case, query))
        times.append((time.perf_counter() - began, time.process_time() - used))
    wall, cpu = np.median(times, axis=0)
    each = f" {np.round(np.float64(values), 2).tolist()}" if len(cases) <= 5 else ""
    print(
        f"{title}: {np.mean(values):.4f}{each} over {len(cases)}; {wall:.3f} s ({cpu:.3f} s CPU)",
        flush=True,
    )


def mpeg7(arguments: argparse.Namespace) -> None:
    def kind(path: Path | str) -> str:
        return Path(path).stem.rsplit("-", 1)[0]

    index = build(arguments.data / "mpeg7", arguments)
    with open_store(index.path) as store:
        ids, summaries = store.summaries("shape_summaries", SUMMARY)
        kinds = np.array([kind(name) for name, _ in store.pictures(ids).values()])
    nearest = np.array([smallest(summary_distances(summaries, each), 40) for each in summaries])
    print(f"bull's-eye, first stage alone: {(kinds[nearest] == kinds[:, None]).mean() * 2:.4f}")
    for rerank in (False, True):

        def bulls_eye(path: Path, _: Path, rerank: bool = rerank) -> float:
            hits = index.search(**{arguments.given: path}, top=40, rerank=rerank)
            return sum(kind(hit.path) == kind(path) for hit in hits) / 20

        cases = list_images(arguments.data / "mpeg7")[:: arguments.every]
        report(f"bull's-eye, --{arguments.given}, rerank={rerank}", cases, bulls_eye)


def wang(arguments: argparse.Namespace) -> None:
    index = build(arguments.data / "wang", arguments)
    for options in ({}, {"rerank": False}, {"by": "texture"}):

        def precision(path: Path, _: Path, options: dict = options) -> float:
            hits = index.search(like=path, **options)
            return sum(int(hit.path.stem) // 100 == int(path.stem) // 100 for hit in hits) / 10

        cases = list_images(arguments.data / "wang")[:: arguments.every]
        report(f"precision at 10, {options}", cases, precision)


def structure(arguments: argparse.Namespace) -> None:
    index, rng = build(arguments.data / "wang", arguments), np.random.default_rng(7)
    cases = [path for path in list_images(arguments.data / "wang") if 200 <= int(path.stem) < 400]
    for spoil in (queries.spoiled, queries.line_drawing):
        report(
            f"source in the best five, {spoil.__name__}",
            cases[:: arguments.every],
            lambda path, query: (
                path.name in _names(index.search(like=query, by="structure", top=5))
            ),
            lambda path, spoil=spoil: spoil(read_image(path), rng),
        )


def logos(arguments: argparse.Namespace) -> None:
    import resvg_py

    folder = arguments.work / "logos"
    folder.mkdir(exist_ok=True)
    for icon in arguments.icons.glob("*.svg"):
        if not (path := folder / f"{icon.stem}.png").exists():
            png = resvg_py.svg_to_bytes(svg_path=str(icon), width=192, skip_system_fonts=True)
            path.write_bytes(bytes(png))
    index, rng = build(folder, arguments), np.random.default_rng(7)
    report(
        f"right logo first, of {len(index)}",
        list_images(folder)[:: 7 * arguments.every],
        lambda path, query: index.search(sketch=query)[0].path.name == path.name,
        lambda path: queries.tracing(read_image(path), rng),
    )


def photos(arguments: argparse.Namespace) -> None:
    """ETHZ's photos among Wang's, and mirror images of those, to make 1,000."""
    data, folder = arguments.data, arguments.work / "photos"
    models, others = list_images(data / "ethz" / "models"), list_images(data / "wang")
    if not folder.exists():
        for source in (data / "wang", *(data / "ethz" / model.stem for model in models)):
            (folder / source.name).mkdir(parents=True)
            for path in list_images(source):
                shutil.copyfile(path, folder / source.name / path.name)
        for n, path in enumerate(others):
            if n % 4 or n < 8:
                Image.open(path).transpose(Image.FLIP_LEFT_RIGHT).save(
                    folder / path.name, quality=92
                )
    index = build(folder, arguments)

    def average_precision(model: Path, _: Path) -> float:
        hits = index.search(sketch=model, top=len(index))
        ranks = np.flatnonzero([hit.path.parent.name == model.stem for hit in hits]) + 1
        return (np.arange(1, len(ranks) + 1) / ranks).sum() / len(list_images(folder / model.stem))

    report(f"mean average precision, among {len(index)}", models, average_precision)


def many(arguments: argparse.Namespace) -> None:
    """The shapes go into the index as an SVG file's would, but without the files."""
    path, rng = arguments.work / "many.db", np.random.default_rng(7)
    with open_store(path, create=True) as store:
        for first in range(len(store), arguments.count, 1000):
            store.write(
                (Entry(n, str(n), (0, 0)), describe_curves(Curves.of([queries.blob(n)])))
                for n in range(first, min(first + 1000, arguments.count))
            )
    index = tracker.Index.open(path)
    report(
        f"right shape first, of {len(index)}",
        range(0, len(index), len(index) // 40),
        lambda n, query: index.search(sketch=query)[0].path.name == str(n),
        lambda n: queries.tracing(queries.filled(queries.blob(n)), rng),
    )
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def _names(hits: list) -> list[str]:
    return [hit.path.name for hit in hits]


def main() -> None:
    tests = {test.__name__: test for test in (mpeg7, wang, structure, logos, photos, many)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("tests", nargs="+", choices=tests)
    parser.add_argument("--every", type=int, default=1, help="use every Nth query")
    parser.add_argument("--given", choices=("sketch", "like"), default="sketch", help="for mpeg7")
    parser.add_argument("--icons", type=Path, help="the SVG files of simple-icons")
    parser.add_argument("--count", type=int, default=100_000, help="how many shapes to generate")
    parser.add_argument("--jobs", type=int, default=1, help="processes for indexing")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    threadpool_limits(1)
    for name in arguments.tests:
        tests[name](arguments)


if __name__ == "__main__":
    main()
