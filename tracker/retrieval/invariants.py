"""Short descriptions of a figure that do not depend on how it is turned or mirrored."""

import cv2
import numpy as np

from tracker.retrieval.figures import OUTLINE_POINTS, RADIUS, Figure
from tracker.retrieval.ranking import as_summary
from tracker.shapes.pose import as_complex

_RINGS = np.linspace(0.15, 1.65, 6)[:, None]  # radii, in units of RADIUS
_WAVES = 10
HARMONICS = (3 * len(_RINGS), _WAVES)
# Near the centre, a small shift upsets the high harmonics; the zeroth is shared by most figures.
_DAMPING = np.exp(-0.5 * (np.arange(_WAVES) / 8 / np.maximum(_RINGS, 0.3)) ** 2)
_DAMPING[:, 0] /= 2
_TURNS = np.exp(2j * np.pi / 48 * np.outer(np.arange(_WAVES), np.arange(48))).astype(np.complex64)

_SPANS = np.array([1, 3, 7, 14])[:, None]  # of chords, in points either way
_OUTLINE_WAVES = 12
_OUTLINE_TERMS = (2 * len(_SPANS) + 1) * _OUTLINE_WAVES
_MOMENT_ORDERS = np.array([1, 2, 2, 2, 4, 3, 4])
LOOSE_SUMMARY = 2 * len(_RINGS) * _WAVES + 8 + 7 + _OUTLINE_TERMS
"""This much of a summary leaves out the close outline, which leaks through a sketch's gaps."""
SUMMARY = LOOSE_SUMMARY + _OUTLINE_TERMS


def harmonics(figure: Figure) -> np.ndarray:
    """HARMONICS complex, of length 1: round each ring, the Fourier series of where strokes lie
    and of how they slant. Turning the figure only shifts the phases."""
    points, normals = as_complex(figure.marks[:, :2]) / RADIUS, as_complex(figure.marks[:, 2:])
    squeeze = np.mean(points**2) / 4  # half way to round: a sketch seldom has the right proportions
    points, normals = points - squeeze * points.conj(), normals + squeeze * normals.conj()
    radii, bearings = np.abs(points) / points.std(), np.angle(points)
    rings = np.exp(-0.5 * ((np.minimum(radii, 1.8) - _RINGS) / 0.18) ** 2)
    slant = np.exp(2j * (np.angle(normals) - bearings))
    waves = np.vander(np.exp(1j * bearings), _WAVES, increasing=True)
    series = np.stack([rings, rings * slant, rings * slant.conj()]) @ waves * _DAMPING
    return (series / np.linalg.norm(series)).reshape(HARMONICS).astype(np.complex64)


def harmonic_distances(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From one figure's harmonics to N others', at the best rotation and handedness; 0 to 1."""
    both = np.stack([own.T.conj(), own.T], axis=2)  # mirroring conjugates the series
    products = (others.transpose(2, 0, 1) @ both).reshape(_WAVES, -1)
    best = (products.T @ _TURNS).real.reshape(len(others), 2 * _TURNS.shape[1]).max(axis=1)
    return np.sqrt(np.maximum(1 - best, 0))


def summary(figure: Figure, series: np.ndarray) -> np.ndarray:
    """SUMMARY bytes, to be compared by Euclidean distance; `series` is the figure's harmonics."""
    places, slants, opposites = np.abs(series).reshape(3, -1)
    close, loose = _outline_spectra(figure.outlines)
    parts = (
        1.5 * places,
        1.5 * np.hypot(slants, opposites),
        0.6 * _edge_directions(figure),
        0.6 * _moments(figure.outlines[1]),
        0.5 * loose,
        0.7 * close,
    )
    return as_summary(np.concatenate(parts))


def _edge_directions(figure: Figure) -> np.ndarray:
    """The spectrum of the edge-direction histogram, which a circular shift leaves as it is."""
    doubled = as_complex(figure.marks[:, 2:]) ** 2
    return np.abs(np.vander(doubled, 9, increasing=True)[:, 1:].mean(axis=0))


def _moments(outline: np.ndarray) -> np.ndarray:
    """Hu's seven invariants, brought to one order of size and to between 0 and 1."""
    invariants = cv2.HuMoments(cv2.moments(outline.view(np.float32).reshape(-1, 2)))[:, 0]
    roots = np.abs(invariants) ** (1 / _MOMENT_ORDERS)
    return roots / (1 + roots)


def _outline_spectra(outlines: np.ndarray) -> np.ndarray:
    """For each outline, the spectra of its radius, and of its chords' lengths and heights."""
    rings = (outlines - outlines.mean(axis=1, keepdims=True))[:, None]
    rings = rings / (rings.std(axis=2, keepdims=True) + 1e-9)
    index = np.arange(OUTLINE_POINTS)
    behind, ahead = (rings[:, 0, (index + way * _SPANS) % OUTLINE_POINTS] for way in (-1, 1))
    chords = np.abs(ahead - behind)
    heights = ((rings - behind) * (ahead - behind).conj()).imag / (chords + 1e-6)
    signals = [heights / (_SPANS / 8) ** 0.7, chords / (_SPANS / 4) ** 0.7, 2 * np.abs(rings)]
    spectra = np.fft.rfft(np.concatenate(signals, axis=1), norm="forward")[..., :_OUTLINE_WAVES]
    return (np.abs(spectra) ** 0.7).reshape(len(outlines), -1)
