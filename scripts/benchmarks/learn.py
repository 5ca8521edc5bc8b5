"""Measure learned models on faces, on partly hidden silhouettes and on the beating ring.

python -m scripts.benchmarks.learn DATA [faces] [silhouettes] [ring] [--every N]

DATA holds `faces/` (IMM) and `mpeg7/`. Everything runs on one thread.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

import tracker
from scripts import scenes
from tracker.formats.landmarks import read_marks
from tracker.formats.masks import read_mask
from tracker.localisation import from_mask
from tracker.media.images import read_image
from tracker.media.video import open_video
from tracker.shapes import Curves, Pose, coverage

BASES = {"learned": None, "mean shape, generic basis": "trigonometric"}
CLIPS = Path(__file__).parents[2] / "clips"
HIDDEN = 0.3
SEARCH = {"mirror": True, "min_score": 0, "effort": 0.25}  # for silhouettes
ACROSS = 200  # px: the diagonal of a silhouette's box


def faces(data: Path, every: int) -> None:
    """Learn from people 1-15 and find 16-20, with the default search over all poses."""
    files = sorted((data / "faces").glob("*.asf"))
    start = time.perf_counter()
    model = tracker.learn([file for file in files if int(file.name[:2]) <= 15]).template
    print(f"faces: learning took {time.perf_counter() - start:.1f} s")
    tests = [file for file in files if int(file.name[:2]) > 15][::every]
    images = [read_image(file.with_suffix(".jpg")) for file in tests]
    truths = [read_marks(file).curves.points * (640, 480) for file in tests]
    generic = {"basis": "trigonometric", "min_score": 0}
    rows = {
        "learned": lambda truth: {},
        "mean shape, generic basis": lambda truth: generic,
        "the same, upright and given the true box": lambda truth: (
            generic | {"near": Curves.of([truth]).box, "angles": (-20, 20)}
        ),
    }
    tracker.locate(model, images[0])
    for name, options in rows.items():
        errors, seconds = [], []
        for image, truth in zip(images, truths, strict=True):
            start = time.perf_counter()
            found = tracker.locate(model, image, max_matches=1, **options(truth))
            seconds.append(time.perf_counter() - start)
            errors.append(np.hypot(*(found[0].landmarks - truth).T).mean() if found else np.inf)
        print(
            f"  {name}: median {np.median(errors):.2f} px, {np.mean(np.less(errors, 10)):.0%} under"
            f" 10 px, worst {max(errors):.1f} px, {np.mean(seconds):.3f} s an image"
        )


def hidden_copy(path: Path, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A silhouette under a grey disc; its outer outline; and which points of that are hidden."""
    rings = from_mask(read_mask(path)).curves
    x, y, w, h = rings.box
    zoom, side = ACROSS / np.hypot(w, h), int(1.4 * ACROSS)
    middle = complex(side, side) / 2
    rings = rings.moved(Pose(complex(zoom), middle - zoom * complex(x + w / 2, y + h / 2)))
    outline = rings.select(rings.areas == rings.areas.max()).resampled(0.5).points
    centre = outline[rng.integers(len(outline))]
    radius = np.quantile(away := np.hypot(*(outline - centre).T), HIDDEN)
    picture = 40 + 180 * coverage(rings, (side, side))
    rows, columns = np.indices(picture.shape) + 0.5
    disc = np.clip(radius + 0.5 - np.hypot(columns - centre[0], rows - centre[1]), 0, 1)
    return np.uint8(picture + disc * (130 - picture)), outline, away < radius


def silhouettes(data: Path, every: int) -> None:
    """For each class, learn from shapes 1-10 and fit 11-20, given their boxes but no angle."""
    classes = sorted({path.name.rsplit("-", 1)[0] for path in (data / "mpeg7").glob("*.png")})
    table = []  # class, shape, basis, (whole, hidden)
    for name in classes[::every]:
        files = sorted((data / "mpeg7").glob(f"{name}-*.png"), key=lambda p: (len(p.name), p))
        model, rng = tracker.learn(files[:10]).template, np.random.default_rng(0)
        table.append([_misses(model, *hidden_copy(file, rng)) for file in files[10:]])
    errors = np.array(table) * 100 / ACROSS
    print(f"silhouettes: {len(errors)} classes; distances in % of the box's diagonal")
    for name, own in zip(BASES, errors.transpose(2, 3, 0, 1), strict=True):
        print(
            f"  {name}: whole outline mean {own[0].mean():.2f}, median {np.median(own[0]):.2f};"
            f" hidden part mean {own[1].mean():.2f}, median {np.median(own[1]):.2f}"
        )
    learned, generic = errors[..., 0, 0], errors[..., 1, 0]
    print(
        f"  learned is closer on {(learned < generic).mean():.0%} of shapes, and on average in"
        f" {(learned.mean(axis=1) < generic.mean(axis=1)).sum()} classes"
    )


def _misses(model, picture: np.ndarray, outline: np.ndarray, hidden: np.ndarray) -> list:
    misses, box = [], Curves.of([outline]).box
    for basis in BASES.values():
        (match,) = tracker.locate(model, picture, near=box, basis=basis, **SEARCH)
        fitted = Curves.of(match.outlines[:1]).resampled(0.5).points
        there, back = KDTree(fitted).query(outline)[0], KDTree(outline).query(fitted)[0]
        misses.append(((there.mean() + back.mean()) / 2, there[hidden].mean()))
    return misses


def ring(data: Path, every: int) -> None:
    """Learn from the masks of the first beat, and track the other two."""
    scene, beat = scenes.ring(), 20
    model = tracker.learn(sorted((CLIPS / "ring").glob("*.png"))[:beat]).template
    frames = [frame.picture for frame in open_video(CLIPS / "ring.mp4").frames(beat)]
    starts = {"learned model": {"template": model}, "exact mask": {"mask": scene.mask(beat)}}
    in_gap = abs(np.linspace(0, 2 * np.pi, 720, endpoint=False) - 0.9) < 0.4
    print("ring: distance from the true outline")
    for name, start in starts.items():
        follower = tracker.Tracker(frames[0], **start)
        follower.update(frames[0])
        began = time.perf_counter()
        results = [follower.update(frame) for frame in frames[1:]]
        seconds = (time.perf_counter() - began) / len(results)
        gaps, walls, overlaps = [], [], []
        for index, result in enumerate(results, beat + 1):
            away = KDTree(result.curves.resampled(0.25).points).query(scene.outline(index))[0]
            gaps.append(away[in_gap])
            walls.append(away[~in_gap])
            mask, truth = result.mask(), scene.mask(index)
            overlaps.append((mask & truth).sum() / (mask | truth).sum())
        print(
            f"  from the {name}: gap mean {np.mean(gaps):.2f} px, worst {np.max(gaps):.1f} px;"
            f" wall mean {np.mean(walls):.2f} px; overlap {np.mean(overlaps):.3f};"
            f" {1000 * seconds:.1f} ms a frame"
        )


def main() -> None:
    parts = {"faces": faces, "silhouettes": silhouettes, "ring": ring}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--every", type=int, default=1, help="take every Nth face or class")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for name in arguments.parts or parts:
        parts[name](arguments.data, arguments.every)


if __name__ == "__main__":
    main()
