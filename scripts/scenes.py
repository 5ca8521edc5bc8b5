"""Synthetic videos whose outlines are known exactly, made from scikit-image's photographs.

    scene = scenes.blob()  # or still(), occlusion(), ring(), or a Scene of yours
    scene.frame(7), scene.mask(7), scene.outline(7), scene.labels(7)

Any frame is drawn on demand, so a scene may be of any length.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

RATE = 25

Course = Callable[[float], tuple[float, float]]
"""From a frame number to a place."""


@cache
def photograph(name: str) -> np.ndarray:
    """One of `skimage.data`'s bundled pictures, as RGB."""
    from skimage import data

    image = getattr(data, name)()
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.ndim == 2 else image


def line(start: tuple[float, float], velocity: tuple[float, float] = (0, 0)) -> Course:
    return lambda t: (start[0] + velocity[0] * t, start[1] + velocity[1] * t)


def sway(centre: tuple[float, float], reach: tuple[float, float], period: float) -> Course:
    """A figure of eight."""
    return lambda t: (
        centre[0] + reach[0] * math.sin(math.tau * t / period),
        centre[1] + reach[1] * math.sin(2 * math.tau * t / period),
    )


@dataclass(frozen=True)
class Blob:
    """A textured shape whose lobes swell and shrink; its texture stretches with it."""

    course: Course
    radius: float = 60
    wobble: float = 0.12
    """How far the lobes move, as a share of the radius; at 0 the shape is rigid."""
    spin: float = 0.5
    """Degrees a frame."""
    texture: str = "immunohistochemistry"
    tint: tuple[float, float, float] = (0.6, 0.9, 1.1)
    phase: float = 0
    """Gives another shape."""
    growth: float = 0
    """The share by which it grows in a frame."""

    def reach(self, angle: np.ndarray, t: float) -> np.ndarray:
        """The distance from the centre to the outline, at angles in the blob's own frame."""
        a = angle + self.phase
        rest = 0.10 * np.cos(2 * a) + 0.08 * np.cos(3 * a + 1) + 0.03 * np.cos(5 * a)
        swell = math.sin(t / 7) * np.cos(3 * a - t / 20) + 0.7 * math.sin(t / 11) * np.sin(4 * a)
        return self.radius * (1 + self.growth) ** t * (1 + rest + self.wobble * swell)

    def outline(self, t: float, points: int = 720) -> np.ndarray:
        return self.places(np.linspace(0, math.tau, points, endpoint=False), t)

    def places(self, angle: np.ndarray, t: float) -> np.ndarray:
        """Where the points of the outline are that lie at these angles in the blob's own frame."""
        turned = angle + math.radians(self.spin * t)
        rays = np.column_stack([np.cos(turned), np.sin(turned)])
        return self.course(t) + self.reach(angle, t)[:, None] * rays

    @property
    def extent(self) -> float:
        return self.radius * (1.21 + 1.7 * self.wobble)

    def depth(self, distance: np.ndarray, angle: np.ndarray, t: float) -> np.ndarray:
        """About how many pixels inside the outline each place is."""
        return self.reach(angle, t) - distance

    def colours(self, distance: np.ndarray, angle: np.ndarray, t: float) -> np.ndarray:
        photo = photograph(self.texture)
        # No finer than the photograph can be sampled without aliasing.
        along = (
            distance / self.reach(angle, t) * min(1.6 * self.radius, 0.45 * min(photo.shape[:2]))
        )
        x, y = (
            photo.shape[1] / 2 + along * np.cos(angle),
            photo.shape[0] / 2 + along * np.sin(angle),
        )
        x, y = x.astype(np.float32), y.astype(np.float32)
        colours = cv2.remap(photo, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        return colours * np.array(self.tint, np.float32)


@dataclass(frozen=True)
class Ring(Blob):
    """A chamber that beats inside a bright wall with a gap in it. The object is the chamber."""

    wall: float = 14
    period: float = 20

    def reach(self, angle: np.ndarray, t: float) -> np.ndarray:
        beat = math.sin(math.tau * t / self.period)
        shape = (0.16 + 0.06 * math.sin(t / 5)) * np.cos(2 * angle) + 0.07 * np.cos(3 * angle + 1)
        return self.radius * (1 + self.wobble * beat) * (1 + shape)

    @property
    def extent(self) -> float:
        return 1.3 * self.radius * (1 + self.wobble) + 2 * self.wall

    def paint(self, canvas: np.ndarray, distance: np.ndarray, angle: np.ndarray, t: float) -> None:
        depth = self.depth(distance, angle, t)
        standing = np.clip((np.abs((angle - 0.9 + math.pi) % math.tau - math.pi) - 0.3) / 0.1, 0, 1)
        wall = (
            np.clip(0.5 - depth / 2, 0, 1) * np.clip(1 + (depth + self.wall) / 8, 0, 1) * standing
        )
        # In the gap the chamber fades into its surroundings, leaving no edge to follow.
        chamber = np.clip(1 + depth / (2 * self.wall), 0, 1)
        canvas += chamber[..., None] * (35 - 0.8 * canvas)
        canvas += wall[..., None] * (140 + 0.7 * self.colours(distance, angle, t) - canvas)


@dataclass(frozen=True)
class Scene:
    """Blobs over a photograph. Later blobs are in front, and objects count from 1."""

    blobs: tuple[Blob, ...]
    length: int = 60
    size: tuple[int, int] = (480, 320)
    background: str = "rocket"
    zoom: float = 1.0
    """Enlarges the background."""
    camera: Course = line((0, 0))  # noqa: RUF009 (a function cannot be changed)
    """Moves the background and the pillar; a blob's course is in the picture's own pixels."""
    pillar: tuple[float, float] | None = None
    """The left and right of a brick pillar in front of everything."""
    clock: Callable[[float], float] = float
    """From the frame number to the blobs' time; where it stands still, so do they."""
    light: Callable[[float], float] | None = None
    """From the frame number to a gain."""
    noise: float = 0
    """The standard deviation of sensor noise, in levels."""
    grey: bool = False

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.frame, range(self.length))

    def frame(self, index: int) -> np.ndarray:
        """An RGB uint8 picture."""
        picture, t = self._backdrop(self.background, index, self.zoom), self.clock(index)
        for blob in self.blobs:
            region, distance, angle = self._polar(blob, t)
            if not distance.size:
                continue
            canvas = picture[region].astype(np.float32)
            if isinstance(blob, Ring):
                blob.paint(canvas, distance, angle, t)
            else:
                cover = np.clip(0.5 + blob.depth(distance, angle, t), 0, 1)[..., None]
                canvas += cover * (blob.colours(distance, angle, t) - canvas)
            picture[region] = np.clip(canvas + 0.5, 0, 255)
        if self.pillar:
            columns = self._pillar(index)
            picture[:, columns] = self._backdrop("brick", index, 1)[:, columns]
        return self._exposed(picture, index)

    def labels(self, index: int) -> np.ndarray:
        """The id of the visible object at each pixel's centre, as uint8."""
        labels, t = np.zeros(self.size[::-1], np.uint8), self.clock(index)
        for id, blob in enumerate(self.blobs, 1):
            region, distance, angle = self._polar(blob, t)
            labels[region][blob.depth(distance, angle, t) > 0] = id
        if self.pillar:
            labels[:, self._pillar(index)] = 0
        return labels

    def mask(self, index: int, object: int = 1) -> np.ndarray:
        return self.labels(index) == object

    def outline(self, index: int, object: int = 1) -> np.ndarray:
        """(720, 2) points on the whole outline, hidden parts included."""
        return self.blobs[object - 1].outline(self.clock(index))

    def _backdrop(self, name: str, index: int, zoom: float) -> np.ndarray:
        photo, (x, y) = photograph(name), self.camera(index)
        left = (x - self.size[0] / 2) / zoom + photo.shape[1] / 2
        top = (y - self.size[1] / 2) / zoom + photo.shape[0] / 2
        to_photo = np.array([[1 / zoom, 0, left], [0, 1 / zoom, top]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            photo, to_photo, self.size, flags=flags, borderMode=cv2.BORDER_REFLECT
        )

    def _pillar(self, index: int) -> slice:
        return slice(*(max(round(side - self.camera(index)[0]), 0) for side in self.pillar))

    def _polar(self, blob: Blob, t: float) -> tuple[tuple[slice, slice], np.ndarray, np.ndarray]:
        """The pixels near a blob, and their distances and angles in its own frame."""
        centre, extent = np.array(blob.course(t)), blob.extent * (1 + blob.growth) ** t
        low = np.clip(centre - extent - 2, 0, self.size).astype(int)
        high = np.clip(centre + extent + 3, 0, self.size).astype(int)
        x, y = (
            np.arange(low[i], high[i], dtype=np.float32) + float(0.5 - centre[i]) for i in (0, 1)
        )
        angle = np.arctan2(y[:, None], x) - math.radians(blob.spin * t) % math.tau
        return np.s_[low[1] : high[1], low[0] : high[0]], np.hypot(x, y[:, None]), angle

    def _exposed(self, picture: np.ndarray, index: int) -> np.ndarray:
        if self.light:
            picture = cv2.convertScaleAbs(picture, alpha=self.light(index))
        if self.noise:
            grain = np.random.default_rng(index).standard_normal(picture.shape[:2], np.float32)
            picture = np.clip(picture + (self.noise * grain + 0.5)[..., None], 0, 255).astype(
                np.uint8
            )
        if self.grey:
            picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        return picture


def blob(length: int = 75, scale: float = 1) -> Scene:
    """A deforming object, about 150 px across at scale 1, over clutter, from a moving camera."""
    actor = Blob(sway((320 * scale, 180 * scale), (150 * scale, 45 * scale), 110), 70 * scale)
    camera = sway((0, 0), (-55 * scale, 14 * scale), 90)
    size = round(640 * scale), round(360 * scale)
    return Scene((actor,), length, size, "coffee", 1.3 * scale, camera)


def still(length: int = 60) -> Scene:
    """An object that slows down, and from frame 25 on does not move at all."""
    actor = Blob(line((130, 140), (4, 1)), texture="gravel", tint=(0.8, 1.3, 0.6))
    return Scene(
        (actor,), length, background="coffee", clock=lambda i: 40 - max(25 - i, 0) ** 2 * 0.064
    )


def occlusion(length: int = 75) -> Scene:
    """An object that passes behind a pillar, and is wholly hidden for a few frames."""
    actor = Blob(line((75, 170), (4.4, -0.3)), 42, wobble=0.06, tint=(1.25, 1, 0.4))
    return Scene((actor,), length, pillar=(180, 300))


def ring(length: int = 60) -> Scene:
    """A grey, noisy, beating chamber with a gap in its wall, like a heart in ultrasound."""
    chamber = Ring(
        sway((160, 120), (7, 4), 60), 52, wobble=0.14, spin=0, texture="gravel", tint=(1, 1, 1)
    )
    return Scene(
        (chamber,), length, (320, 240), "grass", 2, light=lambda _: 0.9, noise=5, grey=True
    )


CLIPS = {"blob": blob, "still": still, "occlusion": occlusion, "ring": ring}
