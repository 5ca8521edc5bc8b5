"""The shapes and spoiled copies that the search benchmark makes. Pictures are `uint8` arrays."""

import cv2
import numpy as np


def blob(seed: int) -> np.ndarray:
    """A random smooth ring, as (N, 2) points within the unit square."""
    rng = np.random.default_rng(seed)
    angles, waves = np.linspace(0, 2 * np.pi, 120, endpoint=False), np.arange(2, 9)
    ripples = np.cos(np.outer(angles, waves) + rng.uniform(0, 2 * np.pi, len(waves)))
    ring = np.exp(ripples @ rng.normal(0, 0.45 / waves**0.7) + 1j * angles)
    return 0.45 * np.c_[ring.real, ring.imag] / np.abs(ring).max() + 0.5


def filled(ring: np.ndarray) -> np.ndarray:
    page = np.full((192, 192, 3), 255, np.uint8)
    return cv2.fillPoly(page, [np.int32(ring * 192 * 16)], (0, 0, 0), cv2.LINE_AA, 4)


def tracing(logo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A dark-on-light logo's edges, drawn by an unsteady pen that lifts now and then.

    The drawing is turned by any angle, mirrored half the time, stretched by up to 8% along one
    axis and squeezed along the other, and warped by 2.5% of its size (root mean square).
    """
    rings, _ = cv2.findContours(np.uint8(logo[..., 0] < 128), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    rings = [(ring[:, 0] @ [1, 1j]) / len(logo) - (0.5 + 0.5j) for ring in rings if len(ring) > 8]
    waves = rng.uniform(2, 7, 6) * np.exp(2j * np.pi * rng.random(6))
    phases = rng.uniform(0, 2 * np.pi, 6)
    pushes = 0.025 / np.sqrt(3) * np.exp(2j * np.pi * rng.random(6))
    stretch = rng.uniform(0, 0.08) * np.exp(2j * np.pi * rng.random())
    turn = rng.uniform(170, 260) * np.exp(2j * np.pi * rng.random())
    mirrored, pen = rng.random() < 0.5, int(rng.integers(1, 4))
    page = np.full((420, 420), 245, np.uint8)
    for ring in rings:
        z = ring + np.sin((ring[:, None] * waves.conj()).real + phases) @ pushes
        z = z + stretch * z.conj()
        tremor = rng.normal(0, 1.8, (len(z) + 8, 2)) @ [1, 1j]
        z = (z.conj() if mirrored else z) * turn + np.convolve(tremor, np.ones(9) / 9, "valid")
        points = np.int32(16 * (np.c_[z.real, z.imag] + 210))
        lifts = np.flatnonzero(rng.random(len(z)) < 1 / 200)
        strokes = [stroke[8 if i else 0 :] for i, stroke in enumerate(np.split(points, lifts))]
        cv2.polylines(page, [s for s in strokes if len(s)], False, 30, pen, cv2.LINE_AA, 4)
    for speck in rng.integers(0, 420, (30, 2)).tolist():
        cv2.circle(page, speck, 1, 60, -1)
    return _noisy(cv2.cvtColor(page, cv2.COLOR_GRAY2RGB), 5, rng)


def spoiled(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Tilted, rescaled by 0.6 to 1.6, with a fifth hidden and noise of 10 grey levels."""
    copy = _tilted(photo, rng)
    height, width = copy.shape[:2]
    w, h = int(0.45 * width), int(0.45 * height)
    x, y = rng.integers(width - w), rng.integers(height - h)
    copy[y : y + h, x : x + w] = rng.integers(0, 256, 3)
    return _noisy(copy, 10, rng)


def line_drawing(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The longer edges of a tilted and rescaled copy, simplified and drawn in black on white."""
    copy = _tilted(photo, rng)
    zoom = max(copy.shape) / max(photo.shape)
    edges = cv2.Canny(cv2.GaussianBlur(copy, (0, 0), 1.4 * zoom), 50 / zoom, 130 / zoom)
    chains, _ = cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    lines = [cv2.approxPolyDP(chain, 1.5, True) for chain in chains if len(chain) > 50 * zoom]
    pen = int(rng.integers(1, 3))
    return cv2.polylines(np.full_like(copy, 255), lines, True, (0, 0, 0), pen, cv2.LINE_AA)


def _tilted(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Turned by up to 6 degrees, with each corner moved by up to 4% of the picture."""
    size = np.array(photo.shape[1::-1])
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]] * size)
    turn = cv2.getRotationMatrix2D((size / 2).tolist(), rng.uniform(-6, 6), 1)
    moved = cv2.transform(corners[None], turn)[0] + rng.uniform(-0.04, 0.04, (4, 2)) * size
    view = cv2.getPerspectiveTransform(corners, np.float32(moved))
    copy = cv2.warpPerspective(photo, view, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
    zoom = np.exp(rng.uniform(np.log(0.6), np.log(1.6)))
    how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    return cv2.resize(copy, None, fx=zoom, fy=zoom, interpolation=how)


def _noisy(picture: np.ndarray, deviation: float, rng: np.random.Generator) -> np.ndarray:
    return np.uint8(np.clip(picture + rng.normal(0, deviation, picture.shape), 0, 255))
