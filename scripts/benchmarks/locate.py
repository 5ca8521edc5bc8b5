"""The localiser's speed and precision: python -m scripts.benchmarks.locate DATA [PART ...]"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from scripts import stills
from scripts.benchmarks import still_cases
from scripts.benchmarks.ethz import CLASSES, judge, model_path, photos
from tracker.localisation import EdgePyramid, Pattern, Search, locate
from tracker.media.images import read_image
from tracker.shapes import Curves
from tracker.shapes.overlap import box_overlap
from tracker.workflows.find.templates import open_template

VGA = (640, 480)
RANGES = ((-20, 20), (-180, 180))
GUIL = {
    "CannyLowThresh": 100, "CannyHighThresh": 200, "MinDist": 20, "Dp": 4, "Levels": 180,
    "AngleStep": 5, "ScaleStep": 0.1, "AngleThresh": 1000, "ScaleThresh": 200, "PosThresh": 10,
    "MaxBufferSize": 1000,
}  # fmt: skip


def at_vga(path: Path) -> tuple[np.ndarray, float]:
    """The image scaled to fit 640×480 or 480×640 and padded to fill it, and that scale."""
    image = read_image(path)
    height, width = image.shape[:2]
    size = VGA if width >= height else VGA[::-1]
    zoom = min(size[0] / width, size[1] / height)
    image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    spare = size[1] - image.shape[0], size[0] - image.shape[1]
    return cv2.copyMakeBorder(image, 0, spare[0], 0, spare[1], cv2.BORDER_REPLICATE), zoom


def speed(data: Path) -> None:
    """Each drawing in every sixteenth image, from the RGB array to polished matches."""
    patterns = [open_template(model_path(data, kind)) for kind in CLASSES]
    images = [at_vga(photo.path)[0] for photo in photos(data)[::16]]
    for options in (*({"angles": a} for a in RANGES), {"angles": RANGES[0], "parts": True}):
        for pattern in patterns:
            locate(pattern, images[0], min_score=0.1, max_matches=1, **options)
        times = []
        for image in images:
            for pattern in patterns:
                start = time.perf_counter()
                locate(pattern, image, **options)
                times.append(time.perf_counter() - start)
        print(f"| {options} | {np.median(times):.3f} s | {max(times):.3f} s |")


def hough(
    pattern: Pattern, image: np.ndarray, angles: tuple[int, int]
) -> list[tuple[float, tuple]]:
    """OpenCV's best detection, over the same angles and scales, as a score and a box."""
    low, high = Search().scale_range(pattern.size, image.shape[1::-1])
    zoom = 100 / pattern.size
    points = (pattern.samples.points - (pattern.centre.real, pattern.centre.imag)) * zoom
    half = np.ceil(np.abs(points).max(axis=0)).astype(int) + 4
    template = np.zeros(2 * half[::-1], np.uint8)
    rings = (pattern.region.points - (pattern.centre.real, pattern.centre.imag)) * zoom + half
    cv2.fillPoly(template, [r.astype(np.int32) for r in pattern.region.at(rings).pieces], 255)
    found = []
    # Its angles run from 0 to 360, so a range about upright takes two calls.
    spans = [(0, 360)] if angles == RANGES[1] else [(0, angles[1]), (360 + angles[0], 360)]
    # It matches gradient directions, so it is given the silhouette both light and dark.
    light = cv2.GaussianBlur(template, (0, 0), 1)
    for (first, last), silhouette in product(spans, (light, 255 - light)):
        guil = cv2.createGeneralizedHoughGuil()
        limits = {
            "MinAngle": first,
            "MaxAngle": last,
            "MinScale": low / zoom,
            "MaxScale": high / zoom,
        }
        for name, value in (GUIL | limits).items():
            getattr(guil, f"set{name}")(value)
        guil.setTemplate(silhouette)
        places, votes = guil.detect(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
        if places is not None:
            best = votes[0, :, 0].argmax()
            x, y, scale, angle = places[0, best].tolist()
            box = Curves.of([stills.put(points, x, y, angle, scale)]).box
            found.append((float(votes[0, best, 0]), box))
    return sorted(found)[-1:]


def guil(data: Path) -> None:
    """The first image of each class, searched for that class: is the best answer right?"""
    every = photos(data)
    firsts = [next(photo for photo in every if photo.kind == kind) for kind in CLASSES]
    patterns = {kind: open_template(model_path(data, kind)) for kind in CLASSES}

    def ours(pattern: Pattern, image: np.ndarray, angles: tuple[int, int]) -> list:
        return [(m.score, m.box) for m in locate(pattern, image, angles=angles, min_score=0.1)[:1]]

    ours(patterns["mug"], at_vga(firsts[0].path)[0], RANGES[0])
    # Guil takes so long over all angles that one image must do.
    for angles, chosen in zip(RANGES, (firsts, firsts[:1]), strict=True):
        for name, method in (("tracker", ours), ("Guil", hough)):
            right, times = 0, []
            for photo in chosen:
                image, zoom = at_vga(photo.path)
                start = time.process_time()
                best = method(patterns[photo.kind], image, angles)
                times.append(time.process_time() - start)
                unscaled = [(score, tuple(np.divide(box, zoom))) for score, box in best]
                right += sum(hit for _, hit in judge(unscaled, photo, photo.kind))
            seconds = f"median {np.median(times):.2f} s, mean {np.mean(times):.2f} s"
            print(f"{name} {angles}: {right} of {len(chosen)} right, {seconds}", flush=True)


def precision(_: Path) -> None:
    """Two shapes at random poses, blurred and noisy, on a plain ground and in clutter."""
    random = np.random.default_rng(1)
    for clutter in (0, 80):
        errors = []
        for seed, shape in enumerate([stills.KEY, stills.BLOB] * 15):
            x, y, angle, scale = random.uniform((160, 160, -180, 0.7), (480, 320, 180, 2))
            image = stills.paint(
                stills.ground(VGA, clutter, seed), stills.put(shape, x, y, angle, scale)
            )
            best = locate(open_template(shape), stills.photographed(image, seed=seed))[0]
            turned = abs((best.angle - angle + 180) % 360 - 180)
            errors.append((np.hypot(best.centre[0] - x, best.centre[1] - y), turned))
        for name, (px, degrees) in (("median", np.median(errors, 0)), ("worst", np.max(errors, 0))):
            print(f"{clutter} other shapes, {name}: {px:.3f} px, {degrees:.3f}°")


def bundles(data: Path) -> None:
    """Silhouettes that the score was not fitted on, folded or half hidden; parts off and on."""
    for spoil, parts in product(("bent", "hidden"), (False, True)):
        found, quiet = [], []
        for image, (own, absent, _) in still_cases.painted(data, spoil, member=3):
            pyramid, options = EdgePyramid(image), {"angles": RANGES[0], "parts": parts}
            matches = locate(own.pattern, pyramid, max_matches=1, **options)
            found.append(any(box_overlap(match.box, own.boxes[0]) >= 0.7 for match in matches))
            quiet.append(not locate(absent.pattern, pyramid, polish=False, **options))
        row = spoil, "on" if parts else "off", f"{np.mean(found):.0%}", f"{np.mean(quiet):.0%}"
        print("|", " | ".join(row), "|", flush=True)


def large(data: Path) -> None:
    """The whole command, over all angles, on a small and on a 24-megapixel JPEG."""
    with tempfile.TemporaryDirectory() as folder:
        image, _ = at_vga(data / "ethz" / "swan" / "blue.jpg")
        for size in (VGA, (5664, 4248)):
            path = Path(folder, "photo.jpg")
            grain = np.random.default_rng(0).integers(0, 8, (*size[::-1], 1), np.uint8)
            Image.fromarray(cv2.resize(image, size).clip(0, 247) + grain).save(path, quality=92)
            command = [sys.executable, "-m", "tracker", "locate", model_path(data, "swan"), path]
            start = time.perf_counter()
            usage = os.wait4(subprocess.Popen(command).pid, 0)[2]
            print(f"{size}: {time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 1024:.0f} MB")


PARTS = {part.__name__: part for part in (speed, guil, precision, bundles, large)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.data)


if __name__ == "__main__":
    main()
