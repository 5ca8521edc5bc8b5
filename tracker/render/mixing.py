"""Image arithmetic that effects share. Images are `uint8`, with one channel or three."""

import cv2
import numpy as np

from tracker.jit import kernel


def shrunk(image: np.ndarray, factor: int) -> np.ndarray:
    """Averaged over squares of this side; the size is rounded up."""
    size = -(-image.shape[1] // factor), -(-image.shape[0] // factor)
    return image if factor == 1 else cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def blurred(image: np.ndarray, sigma: float, ignored: np.ndarray | None = None) -> np.ndarray:
    """A Gaussian blur, done small so that its cost does not grow with `sigma`.

    Pixels count less as `ignored` rises to 255, so that their colours do not bleed.
    """
    size = image.shape[1::-1]
    while sigma > 5 and min(image.shape[:2]) > 3:  # OpenCV halves far faster than it shrinks
        image, sigma = shrunk(image, 2), sigma / 2
        ignored = None if ignored is None else shrunk(ignored, 2)
    sigma = min(sigma, max(image.shape))
    if ignored is None:
        return cv2.resize(cv2.GaussianBlur(image, (0, 0), sigma), size)
    weight = (256 - ignored.astype(np.float32)) ** 2
    weight = weight if image.ndim == 2 else np.dstack([weight] * 3)
    mean = cv2.GaussianBlur(image * weight, (0, 0), sigma) / cv2.GaussianBlur(weight, (0, 0), sigma)
    return cv2.resize(cv2.convertScaleAbs(mean), size)


def mix(image: np.ndarray, other: np.ndarray, alpha: np.ndarray, left: int, top: int) -> None:
    """Lay `other` into the contiguous `image` at `(left, top)`, with `alpha` of 0 to 255."""
    channels = 1 if image.ndim == 2 else image.shape[2]
    weights = alpha if channels == 1 else cv2.merge([alpha] * channels)
    new, weights = (np.ascontiguousarray(part).reshape(len(part), -1) for part in (other, weights))
    _mix(image.reshape(len(image), -1), new, weights, left * channels, top)


@kernel
def _mix(image: np.ndarray, other: np.ndarray, alpha: np.ndarray, left: int, top: int) -> None:
    for y in range(min(len(alpha), len(other), len(image) - top)):
        row, new, weights = image[top + y, left:], other[y], alpha[y]
        for x in range(min(len(row), len(new), len(weights))):
            weight = np.uint16(weights[x] + (weights[x] >> 7))
            row[x] = np.uint16(row[x] * np.uint16(256 - weight) + new[x] * weight + 128) >> 8
