"""Still scenes whose truth is known, for the localiser's tests and benchmarks."""

import cv2
import numpy as np

from tracker.shapes import Curves, Pose, coverage

# Neither has any symmetry, so each has one right angle.
KEY = np.array(
    [(0, 22), (18, 2), (46, 0), (62, 24), (130, 26), (132, 66), (112, 66), (110, 46), (92, 46),
     (90, 60), (74, 60), (72, 46), (60, 48), (44, 74), (14, 70)], float
)  # fmt: skip
_AROUND = np.linspace(0, 2 * np.pi, 120, endpoint=False)
_RADII = 42 + 13 * np.sin(3 * _AROUND) + 9 * np.cos(2 * _AROUND + 1) + 5 * np.sin(5 * _AROUND)
BLOB = 60 + _RADII[:, None] * np.c_[np.cos(_AROUND), np.sin(_AROUND)]


def put(shape: np.ndarray, x: float, y: float, angle: float = 0, scale: float = 1) -> np.ndarray:
    """The shape turned and scaled about the middle of its box, and that moved to x, y."""
    return Pose.of(x, y, angle, scale).apply(shape - (shape.min(axis=0) + shape.max(axis=0)) / 2)


def bent(shape: np.ndarray, amount: float) -> np.ndarray:
    """A smooth warp that moves points by up to `amount` pixels each way."""
    points = Curves.of([shape]).resampled(1.0).points
    return points + amount * np.sin(points[:, ::-1] / np.ptp(points) * 5 + (1, 2))


def folded(shape: np.ndarray, angle: float) -> np.ndarray:
    """The shape bent across the middle of its length, so that its halves meet at `angle`."""
    points = Curves.of([shape]).resampled(1.0).points @ (1, 1j)
    middle = points.mean()
    along = ((points - middle) / np.sqrt(((points - middle) ** 2).mean() + 1e-9)).real
    turns = np.exp(0.5j * np.radians(angle) * np.clip(along / (0.15 * np.ptp(along)), -1, 1))
    points = middle + (points - middle) * turns
    return np.c_[points.real, points.imag]


def ground(size: tuple[int, int], clutter: int = 0, seed: int = 0) -> np.ndarray:
    """A pale float32 RGB picture with so many overlapping discs and bars."""
    random = np.random.default_rng(seed)
    image = np.full((size[1], size[0], 3), (205, 200, 185), np.uint8)
    for number in range(clutter):
        x, y = random.uniform(0, 1, 2) * size
        extent = min(size) * random.uniform(0.02, 0.2, 2)
        box, colour = ((x, y), extent, random.uniform(0, 180)), random.uniform(120, 250, 3).tolist()
        if number % 2:
            cv2.ellipse(image, box, colour, cv2.FILLED, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(image, cv2.boxPoints(box).astype(np.int32), colour, cv2.LINE_AA)
    return image.astype(np.float32)


def paint(image: np.ndarray, ring: np.ndarray, colour=(40, 60, 110), pen: float = 0) -> np.ndarray:
    """Fill the ring in place, or with `pen` draw it as a line of that width."""
    rings, size = Curves.of([ring]), image.shape[1::-1]
    if rings.areas[0] < 0:
        rings = Curves.of([ring[::-1]])
    if pen:
        fine = np.zeros((size[1] * 4, size[0] * 4), np.uint8)
        points = np.round((ring * 4 - 0.5) * 16).astype(np.int32)
        cv2.polylines(fine, [points], True, 255, round(4 * pen), cv2.LINE_8, 4)
        cover = cv2.resize(fine, size, interpolation=cv2.INTER_AREA) / np.float32(255)
    else:
        cover = coverage(rings, size)
    image += cover[..., None] * (np.float32(colour) - image)
    return image


def photographed(image: np.ndarray, noise: float = 3, seed: int = 0) -> np.ndarray:
    """As uint8, with a lens's blur and a sensor's noise."""
    grain = np.random.default_rng(seed).standard_normal(image.shape, np.float32) * noise
    return np.clip(cv2.GaussianBlur(image, (0, 0), 0.6) + grain, 0, 255).round().astype(np.uint8)


def _polar(radii: np.ndarray) -> np.ndarray:
    around = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return radii[:, None] * np.c_[np.cos(around), np.sin(around)]


_STEPS = np.arange(360)
# The gear looks the same one tooth round, but for the keyway in its bore.
PARTS = {
    "key": Curves.of([put(KEY, 0, 0)]),
    "cam": Curves.of([put(BLOB, 0, 0)]),
    "gear": Curves.of([
        _polar(52 + np.clip(14 * np.sin(np.radians(10 * _STEPS)), -7, 7)),
        _polar(18.0 + 7 * (_STEPS < 32))[::-1],
    ]),
    "plate": Curves.of([
        np.array([(-60, -40), (45, -40), (60, -25), (60, 40), (-60, 40)]),
        _polar(np.full(90, 12.0))[::-1] + (-30, 0),
        _polar(np.full(90, 8.0))[::-1] + (30, 12),
    ]),
}  # fmt: skip


def part_picture(part: Curves, photo: bool) -> np.ndarray:
    """A template: a clean silhouette, or a photo of a good part in uneven light."""
    cover = coverage(part.moved(Pose.of(85, 85)), (170, 170))
    if not photo:
        return np.uint8(255.5 - 255 * cover)
    light = np.linspace(0.65, 1.1, 170, dtype=np.float32)[:, None]
    return photographed(
        (205 - 140 * cover[..., None]) * light[..., None] * np.ones(3, np.float32), 4
    )


def inspection_scene(part: Curves, kind: str | None, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The part at any angle, in uneven light, blurred by 0.6 to 1.5 px and with noise of 2 to 8
    grey levels; and the place of its defect: a half disc 3 px deep of `kind` material."""
    random, size, fine = np.random.default_rng(seed), (320, 240), 4
    x, y, angle, scale = random.uniform((120, 105, -180, 0.9), (200, 135, 180, 1.2))
    rings = part.moved(Pose.of(x, y, angle, scale)).resampled(0.25)
    # On a corner a half disc is not 3 px deep, so the defect lies on a smooth stretch.
    normals = rings.normals()
    turns = [np.vecdot(normals, np.roll(normals, step, axis=0)) for step in (-16, -8, 8, 16)]
    place = random.choice(rings.points[np.min(turns, axis=0) > 0.93])
    cover = coverage(rings.moved(Pose(fine)), (size[0] * fine, size[1] * fine))
    if kind is not None:
        centre = np.rint((place * fine - 0.5) * 16).astype(int).tolist()
        cv2.circle(cover, centre, 3 * fine * 16, float(kind == "extra"), cv2.FILLED, shift=4)
    cover = cv2.resize(cover, size, interpolation=cv2.INTER_AREA)[..., None]
    cover = cv2.GaussianBlur(cover, (0, 0), np.sqrt(random.uniform(0.61, 1.5) ** 2 - 0.36))
    light = np.linspace(*random.uniform(0.75, 1.1, 2), size[0], dtype=np.float32)[:, None]
    image = (205 - 140 * cover[..., None]) * light * np.ones(3, np.float32)
    return photographed(image, random.uniform(2, 8), seed), place
