"""Pictures with known contents, for the tests of the index."""

import cv2
import numpy as np
from PIL import Image

KITE = np.array([0, 30 + 10j, 70 - 25j, 55 + 30j, 85 + 70j, 30 + 45j, 5 + 75j]) - (40 + 25j)


def ring(seed):
    """A lumpy closed curve of radius 1, as complex points."""
    rng = np.random.default_rng(seed)
    angles, waves = np.linspace(0, 2 * np.pi, 120, endpoint=False), np.arange(2, 8)
    ripples = np.cos(np.outer(angles, waves) + rng.uniform(0, 2 * np.pi, len(waves)))
    points = np.exp(ripples @ rng.normal(0, 0.45 / waves**0.7) + 1j * angles)
    return points / np.abs(points).max()


def paint(page, points, colour, pen=None):
    """Fill complex `points`, or with `pen` draw a line through them."""
    fixed = [np.int32(16 * (np.c_[points.real, points.imag] - 0.5))]
    if pen:
        return cv2.polylines(page, fixed, False, colour, pen, cv2.LINE_AA, 4)
    return cv2.fillPoly(page, fixed, colour, cv2.LINE_AA, 4)


def silhouette(points, size=(110, 90), ink=(0, 0, 0), ground=(255, 255, 255)):
    page = np.full((size[1], size[0], 3), ground, np.uint8)
    return paint(page, points * 0.42 * min(size) + complex(*size) / 2, ink)


def grain(colour, seed, size=(200, 150), stripes=0):
    """A blotchy surface; `stripes` of 1 are upright and of 1j level."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[: size[1], : size[0]]
    waves = 35 * np.sin(1.1 * ((x + 1j * y) * np.conj(stripes)).real)
    blotches = cv2.resize(rng.normal(0, 16, (5, 6, 3)), size, interpolation=cv2.INTER_CUBIC)
    noise = rng.normal(0, 3, x.shape)
    return np.uint8(np.clip(colour + blotches + (waves + noise)[..., None], 0, 255))


def facade(seed, size=(300, 220)):
    """A wall of random panels, and a line drawing of their edges."""
    rng = np.random.default_rng(seed)
    wall = grain((150, 140, 130), seed, size)
    drawing = np.full_like(wall, 255)
    for _ in range(22):
        corner = rng.uniform(0.03, 0.8, 2) * size
        corners = np.int32([corner, corner + rng.uniform(0.06, 0.2, 2) * size]).tolist()
        cv2.rectangle(wall, *corners, [int(rng.choice([20, 60, 215, 250]))] * 3, -1)
        cv2.rectangle(drawing, *corners, (255, 255, 255), -1)
        cv2.rectangle(drawing, *corners, (0, 0, 0), 1)
    return wall, drawing


def save(folder, pictures):
    for name, picture in pictures.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(folder / name)
    return folder


def names(hits):
    return [hit.path.stem for hit in hits]
