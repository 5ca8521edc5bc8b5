"""Errors of the template engine against exact truth, for the benchmarks and the tests alike."""

import math
from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial import cKDTree

from scripts import scenes
from tracker import Result, Tracker
from tracker.shapes import Curves, coverage, fill


def follow(frames: Iterable[np.ndarray], **options) -> list[Result]:
    frames = iter(frames)
    follower = Tracker(next(frames), **options)
    return [follower.result, *map(follower.update, frames)]


def distance(points: np.ndarray, curves: Curves) -> float:
    """The mean distance from points to an outline."""
    return cKDTree(curves.resampled(0.05).points).query(points)[0].mean()


def outline_error(scene: scenes.Scene, frames: list[np.ndarray], **options) -> float:
    results = follow(frames, mask=scene.mask(0), **options)
    truths = (Curves.of([scene.outline(i)]) for i in range(len(frames)))
    return np.mean([distance(r.curves.points, t) for r, t in zip(results, truths, strict=True)][1:])


def turning_blobs() -> list[scenes.Scene]:
    """Textured objects that turn, grow or shrink, and bend, for 50 frames."""
    blob = scenes.Blob(scenes.sway((240, 160), (70, 25), 120), 50, spin=1.5, growth=0.008)
    kinds = (
        (blob, "coffee"),
        (replace(blob, texture="gravel", tint=(0.8, 1.3, 0.6), spin=-3, phase=2), "rocket"),
        (replace(blob, texture="astronaut", radius=85, growth=-0.006, wobble=0.08), "grass"),
    )
    return [scenes.Scene((actor,), 51, background=ground, noise=2) for actor, ground in kinds]


def control_drift(scene: scenes.Scene, **options) -> tuple[float, float]:
    """The share of the first ids that live to the end, and their median drift over the object's
    size, which is the root of its area."""
    first, *_, last = follow(scene, mask=scene.mask(0), **options)
    _, before, after = np.intersect1d(first.control_ids, last.control_ids, return_indices=True)
    (blob,) = scene.blobs
    x, y = (first.control_points[before] - blob.course(0)).T
    misses = last.control_points[after] - blob.places(np.arctan2(y, x), len(scene) - 1)
    return len(before) / len(first.control_ids), np.median(np.hypot(*misses.T)) / last.area**0.5


def painted(rings: Iterable[np.ndarray], size: tuple[int, int], levels: tuple[int, int]) -> list:
    """Noisy grey frames of a plain shape on a plain ground."""
    noise, (ground, shape) = np.random.default_rng(0), levels
    covers = (coverage(Curves.of([ring]), size) for ring in rings)
    clean = (ground + (shape - ground) * cover for cover in covers)
    return [(picture + noise.normal(0.5, 2, picture.shape)).astype(np.uint8) for picture in clean]


def ellipse(x: float, y: float, a: float, b: float, turn: float = 0) -> np.ndarray:
    angle = np.linspace(0, math.tau, 360, endpoint=False)
    ring = (a * np.cos(angle) + 1j * b * np.sin(angle)) * np.exp(1j * turn) + complex(x, y)
    return np.column_stack([ring.real, ring.imag])


def disc_error(radius: float, levels: tuple[int, int] = (40, 200), **options) -> float:
    """The largest error in the area of a drifting disc that is started from a loose box."""
    x = y = 2 * radius + 10
    rings = [ellipse(x + 1.3 * i, y + 0.4 * i, radius, radius) for i in range(16)]
    box = x - radius - 2, y - radius - 2, 2 * radius + 4, 2 * radius + 4
    results = follow(
        painted(rings, (round(2 * x + 24), round(2 * y + 8)), levels), box=box, **options
    )
    return max((r.area / (math.pi * radius**2) - 1 for r in results[1:]), key=abs)


def gear_error(**options) -> float:
    """The outline's error in pixels, after 20 frames of a 1080p gear whose teeth are 12 px high,
    which is about one pixel of the window."""
    size, angle = (1920, 1080), np.linspace(0, math.tau, 3000, endpoint=False)
    ground = cv2.resize(scenes.photograph("coffee"), size)
    face = cv2.resize(scenes.photograph("gravel"), size) * np.float32([0.3, 0.8, 1])

    def ring(i: int) -> Curves:
        reach = (380 + 6 * np.tanh(2 * np.cos(48 * angle))) * np.exp(1j * (angle + 0.004 * i))
        return Curves.of([np.column_stack([reach.real + 800 + 7 * i, reach.imag + 520 + 2 * i])])

    def frame(i: int) -> np.ndarray:
        move = cv2.getRotationMatrix2D((800, 520), -math.degrees(0.004 * i), 1) + [
            [0, 0, 7 * i],
            [0, 0, 2 * i],
        ]
        cover = coverage(ring(i), size)
        return cv2.blendLinear(
            cv2.warpAffine(face.astype(np.uint8), move, size), ground, cover, 1 - cover
        )

    last = follow(map(frame, range(21)), mask=fill(ring(0), size), **options)[-1]
    return distance(ring(20).points, last.curves)
