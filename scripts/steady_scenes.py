"""Videos of an object at a known, steady speed, each hard to measure in its own way."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import cv2
import numpy as np

import tracker
from scripts.make_clips import save_video
from scripts.scenes import RATE, Blob, Scene, line, photograph

SIZE = (480, 320)
_TINT = (1.25, 1, 0.4)
_PER_METRE = 60  # pixels of the ground's own picture
_GROUND = (900, 900)
_CORNERS = np.array([(300, 750), (600, 750), (600, 390), (300, 390)], float)  # 5 m by 6 m


@dataclass(frozen=True)
class Steady:
    draw: Callable[[int], tuple[np.ndarray, np.ndarray]]
    """From a frame number to its picture and the object's mask."""
    speed: float
    """A second: in metres if there is a plane, and otherwise in the first frame's pixels."""
    options: dict = field(default_factory=dict)
    """For `export_result`."""
    length: int = 60

    def tracked(self, folder: Path, start: str = "mask", **options) -> Path:
        """Write the video, track it from the first mask or its box, and give the result file."""
        save_video((self.draw(index)[0] for index in range(self.length)), folder / "clip.mp4")
        mask = self.draw(0)[1]
        options[start] = mask if start == "mask" else cv2.boundingRect(mask.view(np.uint8))
        tracker.track_video(folder / "clip.mp4", result=folder / "run.jsonl", **options).finish()
        return folder / "run.jsonl"


def _actor(start: tuple[float, float], velocity: tuple[float, float], radius: float) -> Blob:
    return Blob(line(start, velocity), radius, wobble=0, spin=0, tint=_TINT)


def _plain(scene: Scene, speed: float) -> Steady:
    return Steady(lambda i: (scene.frame(i), scene.mask(i)), RATE * speed, length=len(scene))


def in_view() -> Steady:
    return _plain(Scene((_actor((80, 120), (5, 1), 40),)), math.hypot(5, 1))


def behind_a_post() -> Steady:
    """The post hides up to a third of its area."""
    return _plain(Scene((_actor((80, 160), (5, 0), 42),), pillar=(228, 252)), 5)


def to_a_wall() -> Steady:
    """It ends with a third of its area behind the wall."""
    return _plain(Scene((_actor((170, 160), (2, 0), 42),), pillar=(300, 480)), 2)


def out_of_the_picture() -> Steady:
    """It ends with a third of its area past the edge."""
    return _plain(Scene((_actor((350, 160), (2, 0), 42),)), 2)


def _shake(index: int) -> np.ndarray:
    """A hand-held pan that also rolls and zooms, as a map from the first frame's pixels."""
    middle = SIZE[0] / 2, SIZE[1] / 2
    matrix = cv2.getRotationMatrix2D(middle, 3 * math.sin(index / 9), 1 + index / 500)
    matrix[:, 2] += -2.5 * index + 2 * math.sin(index), 6 * math.sin(index / 5)
    return np.vstack([matrix, (0, 0, 1)])


def _warped(picture: np.ndarray, view: np.ndarray) -> np.ndarray:
    """`view` is between coordinates in which the first pixel's centre is (0.5, 0.5)."""
    half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    matrix = np.linalg.inv(half) @ view @ half
    return cv2.warpPerspective(picture, matrix, SIZE, borderMode=cv2.BORDER_REFLECT)


def _seen(scene: Scene, index: int, view: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mask = _warped(255 * scene.mask(index).view(np.uint8), view) > 127
    return _warped(scene.frame(index), view), mask


def panning() -> Steady:
    scene = Scene((_actor((240, 260), (4, 0.5), 40),), size=(900, 520), zoom=1.5)
    inward = np.array([[1, 0, -100], [0, 1, -100], [0, 0, 1.0]])
    speed = RATE * math.hypot(4, 0.5)
    return Steady(lambda i: _seen(scene, i, _shake(i) @ inward), speed, {"moving_camera": True})


@cache
def _slant() -> np.ndarray:
    """From the ground's picture into a camera 4 m up that looks 30° down."""
    sine, cosine, height = 0.5, math.sqrt(0.75), 4 * _PER_METRE
    lens = np.array([[420, 0, SIZE[0] / 2], [0, 420, SIZE[1] / 2], [0, 0, 1]])
    turn = np.array([[1, 0, 0], [0, -sine, cosine], [0, cosine, sine]])
    return lens @ turn @ np.array([[1, 0, -450], [0, -1, 1020], [0, 0, height]])


def _plane() -> str:
    corners = cv2.perspectiveTransform(_CORNERS[None], _slant())[0]
    return " ".join(f"{x:.2f},{y:.2f}" for x, y in corners) + " = 5x6m"


def on_the_ground(upright: bool = False, moving: bool = False) -> Steady:
    """It goes away at a slant, lying flat or standing 1.5 m tall."""
    start, velocity = np.array([350, 700]), np.array([3, -3])
    ground = Scene(
        () if upright else (_actor(start, velocity, 36),), size=_GROUND, background="grass"
    )

    def draw(index: int) -> tuple[np.ndarray, np.ndarray]:
        view = (_shake(index) if moving else np.eye(3)) @ _slant()
        picture, mask = _seen(ground, index, view)
        if upright:
            foot = view @ (*start + index * velocity, 1)
            mask = _stand(picture, foot[:2] / foot[2], 420 * _PER_METRE / foot[2])
        return picture, mask

    speed = RATE * math.hypot(*velocity) / _PER_METRE
    return Steady(draw, speed, {"plane": _plane(), "moving_camera": moving})


def _stand(picture: np.ndarray, foot: np.ndarray, metre: float) -> np.ndarray:
    """Draw an upright oval on `foot`, at `metre` pixels to the metre."""
    y, x = np.indices(picture.shape[:2], np.float32) + 0.5
    u, v = np.float32([(x - foot[0]) / (0.35 * metre), (y - foot[1]) / (0.75 * metre) + 1])
    cover = np.clip(0.5 + (1 - np.hypot(u, v)) * 0.35 * metre, 0, 1)[..., None]
    skin = cv2.remap(
        photograph("immunohistochemistry"), 256 + 30 * u, 256 + 60 * v, cv2.INTER_LINEAR
    )
    picture[:] = np.clip(picture + cover * (skin * np.float32(_TINT) - picture), 0, 255)
    return cover[..., 0] > 0.5


SCENES = {
    "in plain view": in_view,
    "in perspective, flat": on_the_ground,
    "in perspective, upright": lambda: on_the_ground(upright=True),
    "moving camera": panning,
    "moving camera, in perspective": lambda: on_the_ground(moving=True),
    "passing behind a post": behind_a_post,
    "a third behind a wall": to_a_wall,
    "a third out of the picture": out_of_the_picture,
}
