"""A correlation filter over a wide, coarse view. It finds fast objects, and it holds the pose of
an object whose outline the picture does not show."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from tracker.imaging.features import CELL, describe
from tracker.imaging.pixels import F32
from tracker.imaging.sampler import FrameSampler
from tracker.jit import kernel
from tracker.shapes import Pose

CELLS = 32
_HALF = CELLS // 2

# At this size a Fourier transform is quickest as two matrix products.
_INDEX = np.arange(CELLS)
_DOWN = np.exp(-2j * np.pi * np.outer(_INDEX, _INDEX) / CELLS).astype(np.complex64)
_ACROSS = np.ascontiguousarray(_DOWN[:, : _HALF + 1]).view(F32)
_DOWN_BACK = _DOWN.conj() / CELLS
_ACROSS_BACK = np.ascontiguousarray(
    (_ACROSS * np.repeat([1, *[2] * (_HALF - 1), 1], 2)).T / CELLS, F32
)
_TAPER = np.outer(*[np.sin(np.pi * (_INDEX + 0.5) / CELLS) ** 0.7] * 2).astype(F32)
_RADIUS = np.hypot(*np.meshgrid(_INDEX - _HALF, _INDEX - _HALF)).astype(F32)


class FilterSettings(NamedTuple):
    stretch: float = 1.3
    """The view is this many times the object's width and height, plus `padding` of its size."""
    padding: float = 1.3
    peak_width: float = 1.0
    luma: float = 0.7
    """The weight of brightness beside the gradients; likewise `chroma`."""
    chroma: float = 0.7
    flat: float = 4.0
    """A slope this small is not amplified."""
    context: float = 0.15
    """How much the surroundings count as part of the object."""
    ridge: float = 0.03
    first: float = 0.35
    """The first view's share in the filter."""
    rate: float = 0.05
    likeness: float = 0.3
    """The weight of the object's colours in choosing a peak."""
    stay: float = 0.1
    """The cost of a peak at the view's edge."""


class CorrelationFilter:
    """A pose's origin is the centre, and its unit the object's size."""

    def __init__(self, extent: tuple[float, float], settings: FilterSettings) -> None:
        self._settings = settings
        self._span = [side * settings.stretch + settings.padding for side in extent]
        self._body = [
            max(round(0.35 * CELLS * a / b), 1) * 2 for a, b in zip(extent, self._span, strict=True)
        ]
        self._goal = _spectrum(np.exp(-0.5 * (_RADIUS / F32(settings.peak_width)) ** 2))
        self._first: np.ndarray | None = None
        self._weights: np.ndarray

    def view(self, pose: Pose, across: int = CELLS) -> np.ndarray:
        """The affine map to the frame from a view with this many pixels each way."""
        x, y = pose.turn * self._span[0] / across, pose.turn * 1j * self._span[1] / across
        corner = pose.shift - (x + y) * across / 2
        return np.array([[x.real, y.real, corner.real], [x.imag, y.imag, corner.imag]])

    def find(
        self, frame: FrameSampler, pose: Pose, likeness: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[complex, float, float]:
        """The object's centre near `pose`, the response there (1 for the view last learned),
        and that response with the colours' say added."""
        pixels, features = self._look(frame, pose)
        response = _image((self._filter * _spectrum(features)).sum(axis=0))
        colours = cv2.resize(likeness(pixels), (CELLS, CELLS), interpolation=cv2.INTER_AREA)
        s = self._settings
        merit = (
            response
            + F32(s.likeness) * cv2.blur(colours, self._body)
            - F32(s.stay / _HALF) * _RADIUS
        )
        best = int(merit.argmax())
        x, y, strength = _summit(response, best)
        return complex(*(self.view(pose) @ (x, y, 1))), strength, float(merit.flat[best])

    def learn(self, frame: FrameSampler, pose: Pose, mask: np.ndarray) -> complex:
        """Blend in this view, where `mask` covers the object's cells.

        Returns the way in which the pose should grow (real) and turn (imaginary) to fit better.
        """
        s = self._settings
        features = self._look(frame, pose)[1]
        whole = _spectrum(features)
        ours = _spectrum(features * (mask * F32(1 - s.context) + F32(s.context)))
        power = _power(whole)
        if self._first is None:
            self._first, self._recent, self._power, twist = ours, ours.copy(), power, 0j
        else:
            twist = _twist(_image(self._weights), features)
        self._power += F32(s.rate) * (power - self._power)
        whitening = 1 / (self._power + F32(s.ridge * self._power.sum() / power.size + 1e-6))
        self._weights, self._filter = _solve(
            self._first, self._recent, ours, whole, whitening, self._goal, F32(s.rate), F32(s.first)
        )
        return twist

    def _look(self, frame: FrameSampler, pose: Pose) -> tuple[np.ndarray, np.ndarray]:
        across, s = CELLS * CELL, self._settings
        pixels = frame.glance(self.view(pose, across), (across, across))
        features = describe(pixels, s.luma, s.chroma, s.flat)
        features *= _TAPER
        return pixels, features


def _spectrum(images: np.ndarray) -> np.ndarray:
    return _DOWN @ (images @ _ACROSS).view(np.complex64)


def _image(spectra: np.ndarray) -> np.ndarray:
    return (_DOWN_BACK @ spectra).view(F32) @ _ACROSS_BACK


def _power(spectra: np.ndarray) -> np.ndarray:
    return (spectra * spectra.conj()).sum(axis=0).real.copy()


@kernel
def _solve(
    first: np.ndarray,
    recent: np.ndarray,
    ours: np.ndarray,
    whole: np.ndarray,
    whitening: np.ndarray,
    goal: np.ndarray,
    rate: np.float32,
    first_share: np.float32,
) -> tuple[np.ndarray, np.ndarray]:
    """Update `recent`; return the filter, and its conjugate scaled to peak at 1 in the middle."""
    weights, scaled, peak = np.empty_like(ours), np.empty_like(ours), 1e-9
    for c in range(len(ours)):
        for y in range(CELLS):
            for x in range(_HALF + 1):
                gain = whitening[y, x] * abs(goal[y, x].real)
                recent[c, y, x] += rate * (ours[c, y, x] - recent[c, y, x])
                blend = recent[c, y, x] + first_share * (first[c, y, x] - recent[c, y, x])
                weights[c, y, x] = gain * blend
                scaled[c, y, x] = whitening[y, x] * goal[y, x].real * blend.conjugate()
                twice = 2 if 0 < x < _HALF else 1
                peak += twice * gain * (ours[c, y, x].conjugate() * whole[c, y, x]).real
    flat = scaled.ravel()
    for i in range(len(flat)):
        flat[i] *= F32(CELLS * CELLS / max(peak, 1e-6))
    return weights, scaled


@kernel
def _summit(response: np.ndarray, at: int) -> tuple[float, float, float]:
    j, i = at // CELLS, at % CELLS
    middle, place = response[j, i], [float(i), float(j)]
    sides = (
        (response[j, i - 1], response[j, (i + 1) % CELLS]),
        (response[j - 1, i], response[(j + 1) % CELLS, i]),
    )
    for axis in range(2):
        low, high = sides[axis]
        if low + high < 2 * middle:
            place[axis] += min(max((low - high) / (2 * (low + high - 2 * middle)), -0.5), 0.5)
    return place[0], place[1], middle


@kernel
def _twist(weights: np.ndarray, features: np.ndarray) -> complex:
    """The response's derivatives by size and by angle, relative to the response."""
    grow = turn = response = size = F32(0)
    for c in range(len(weights)):
        for y in range(1, CELLS - 1):
            v = F32(y + 0.5 - _HALF)
            for x in range(len(weights[c, y]) - 2):
                u, weight = F32(np.int32(x)) + F32(1.5 - _HALF), weights[c, y, x + 1]
                dx = features[c, y, x + 2] - features[c, y, x]
                dy = features[c, y + 1, x + 1] - features[c, y - 1, x + 1]
                grow += weight * (u * dx + v * dy)
                turn += weight * (u * dy - v * dx)
                response += weight * features[c, y, x + 1]
                size += abs(weight * features[c, y, x + 1])
    return complex(grow, turn) * (1 / (abs(response) + 0.1 * size + 1e-9))  # type: ignore[return-value]
