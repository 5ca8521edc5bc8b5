"""Examples to learn from, whose landmarks and outlines are known exactly."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from scripts.scenes import photograph
from tracker.shapes import Curves, Pose, coverage

SIZE = (240, 180)


def face_points(smile: float, width: float) -> np.ndarray:
    """A chin of 7 landmarks, two eyes, a nose and a mouth of 3, about 60 px across."""
    around = np.linspace(0, np.pi, 7)
    chin = np.c_[(30 + 4 * width) * np.cos(around), 36 * np.sin(around) - 4]
    eyes = [(-14 - 3 * width, -16), (14 + 3 * width, -16), (0, -2)]
    return np.vstack(
        [chin, eyes, [(-12, 14 - 3 * smile), (0, 16 + 3 * smile), (12, 14 - 3 * smile)]]
    )


def random_face(rng: np.random.Generator, pose: Pose | None = None) -> np.ndarray:
    x, y = rng.uniform((80, 70), (160, 110))
    pose = pose or Pose.of(x, y, rng.uniform(-10, 10), rng.uniform(0.9, 1.2))
    return pose.apply(face_points(*rng.uniform(-1, 1, 2)))


def draw_faces(faces: list[np.ndarray], shift: int = 0) -> np.ndarray:
    """Cartoons over a part of a photograph that `shift` chooses."""
    left, top = 37 * shift % 350, 23 * shift % 210
    picture = photograph("coffee")[top : top + SIZE[1], left : left + SIZE[0]].copy()
    for points in faces:
        p = np.int32((points - 0.5) * 16 + 0.5)
        brow = 2 * p[9] - p[5:0:-1]
        cv2.fillPoly(picture, [np.vstack([p[:7], brow[::-1]])], (225, 200, 170), cv2.LINE_AA, 4)
        for centre, radius in zip(p[7:10].tolist(), (70, 70, 35), strict=True):
            cv2.circle(picture, centre, radius, (30, 30, 60), -1, cv2.LINE_AA, 4)
        cv2.polylines(picture, [p[10:]], False, (120, 20, 20), 2, cv2.LINE_AA, 4)
    return picture


def save_faces(folder: Path, count: int) -> list[np.ndarray]:
    """`0.png` with `0.csv`, and so on."""
    rng = np.random.default_rng(0)
    faces = [random_face(rng) for _ in range(count)]
    for i, points in enumerate(faces):
        Image.fromarray(draw_faces([points], i)).save(folder / f"{i}.png")
        save_points(folder / f"{i}.csv", points)
    return faces


def save_points(path: Path, points: np.ndarray) -> None:
    np.savetxt(path, points, "%.3f", ",", header="x,y", comments="")


def leaf(bulge: float, pose: Pose | None = None, points: int = 240) -> Curves:
    """A ring with no symmetry, about 90 px across, two of whose lobes swell together."""
    a = np.linspace(0, 2 * np.pi, points, endpoint=False)
    lobes = sum(np.exp(12 * (np.cos(a - at) - 1)) for at in (0.3, 2.6))
    radius = 36 * (1 + 0.15 * np.cos(2 * a) + 0.2 * np.sin(3 * a + 1) + (0.3 + 0.2 * bulge) * lobes)
    return Curves.of([np.c_[radius * np.cos(a), radius * np.sin(a)]]).moved(
        pose or Pose.of(120, 90)
    )


def silhouette(rings: Curves) -> np.ndarray:
    return np.uint8(255 * coverage(rings, SIZE))


def distances(points: np.ndarray, curves: Curves) -> np.ndarray:
    """From each point to the nearest of the curves."""
    return np.linalg.norm(points[:, None] - curves.resampled(0.2).points, axis=2).min(axis=1)
