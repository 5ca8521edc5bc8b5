"""What each landmark looks like at three levels of detail, and fitting a model by that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tracker.fitting import Pass, fit
from tracker.learning.shape import ShapeModel
from tracker.localisation.pattern import SIZE
from tracker.potentials.landmarks import (
    CHANNELS,
    PATCH,
    LandmarkPotential,
    correlate,
    look,
    pins,
    windows,
)
from tracker.shapes import Basis, Curves, Pose, Size, Template

LEVELS = (14, 28, 56)
"""Cells across the object."""
_MODES = (8, 20, None)  # that each level fits: it cannot see the finer ones
_NEAR = 2  # cells: a landmark learns to tell itself from the places this near
_REACH = 3  # cells that a landmark looks each way
_SPREADS = (2.0, 1.0)  # of the landmark potential, in each level's passes
_PRIOR_WEIGHT = 0.03  # for misses in cells
_NEIGHBOURS = 300  # patches that estimate a landmark's covariance
_SHARED, _OWN, _RIDGE = 0.2, 0.3, 0.3  # of it: all landmarks' patches, its true ones, and white
_BUSY = 0.4  # the gradient strength of even texture
_JITTER = 0.04  # in log size and in radians: how far off a pose is when a level starts


@dataclass(frozen=True, eq=False)
class PatchFilters:
    """A linear filter for each landmark, which gives the difference of two Mahalanobis distances:
    from its surroundings in the examples, and from itself there."""

    shape: ShapeModel
    filters: np.ndarray
    """(levels, N, CHANNELS, PATCH, PATCH) float32; responses are in standard deviations."""
    biases: np.ndarray
    """(levels, N) float32: the responses where there is no landmark."""
    typical: np.ndarray
    """(levels,) the mean response, less the bias, on an example that was left out."""

    @cached_property
    def _pins(self) -> list[tuple[Curves, Basis]]:
        return [pins(self.shape.mean, self.shape.coarse(count)) for count in _MODES]

    def refit(self, image: np.ndarray, start: Template, level: int) -> tuple[Template, float]:
        """Fit at one level of an RGB or grey image. The likeness is about 1 on a true object and
        0 at a random place."""
        view, size = _view(self.shape, start, level)
        back = view.inverse()
        cells, origins = look(image, view, size), back.apply(start.curves.points)
        likelihoods = self._responses(windows(cells, origins, PATCH + 2 * _REACH), level)
        ridge = _PRIOR_WEIGHT * (SIZE / LEVELS[level]) ** 2
        settings = Pass(_REACH + 1, 0.5, smoothness=0, ridge=ridge, grip=0, contrast=1)
        corners, basis = self._pins[level]
        pinned = Template.of(corners, basis, back @ start.pose, start.coefficients[: len(basis)])
        for spread in _SPREADS:
            potential = LandmarkPotential(likelihoods, origins, spread)
            pinned = fit(pinned, potential, [settings])
        coefficients = np.pad(pinned.coefficients, (0, len(start.basis) - len(basis)))
        fitted = Template.of(start.prototype, start.basis, view @ pinned.pose, coefficients)
        there = self._responses(windows(cells, back.apply(fitted.curves.points), PATCH), level)
        return fitted, float(there.mean() / self.typical[level])

    def _responses(self, around: np.ndarray, level: int) -> np.ndarray:
        return correlate(around, self.filters[level]) - self.biases[level, :, None, None]


def surroundings(
    shape: ShapeModel, image: np.ndarray, points: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """(levels, N, CHANNELS, side, side): the cells round one example's landmarks."""
    pose, around = Pose.between(shape.mean.points, points), []
    for level in range(len(LEVELS)):
        placed = Template.of(shape.mean, shape.basis, jittered(shape, pose, _JITTER, rng))
        view, size = _view(shape, replace(placed, curves=shape.mean.at(points)), level)
        cells = look(image, view, size)
        around.append(windows(cells, view.inverse().apply(points), PATCH + 2 * _NEAR))
    return np.array(around, np.float16)


def learn_patches(
    shape: ShapeModel, examples: Sequence[np.ndarray], rng: np.random.Generator
) -> tuple[PatchFilters, np.ndarray]:
    """From each example's stack of `surroundings`. Also gives each one's likeness to the rest."""
    count, repeats, landmarks = len(examples), len(examples[0]), len(shape.mean.points)
    filters = np.empty((len(LEVELS), landmarks, CHANNELS * PATCH * PATCH), np.float32)
    biases = np.empty(filters.shape[:2], np.float32)
    responses = np.zeros((len(LEVELS), count))
    for level in range(len(LEVELS)):
        around = np.concatenate([example[:, level] for example in examples])
        patches = sliding_window_view(around, (PATCH, PATCH), axis=(3, 4))
        shared = covariance(_drawn(patches, 10 * _NEIGHBOURS, rng))
        for i in range(landmarks):
            own = patches[:, i, :, _NEAR, _NEAR].reshape(len(around), -1).astype(np.float32)
            average = around[:, i].mean(axis=0, dtype=np.float32)
            usual = sliding_window_view(average, (PATCH, PATCH), (1, 2)).mean((1, 2)).ravel()
            spread = (1 - _OWN) * covariance(_drawn(patches[:, i : i + 1], _NEIGHBOURS, rng))
            spread = (1 - _SHARED) * (spread + _OWN * covariance(own)) + _SHARED * shared
            gaps = (own - usual).reshape(count, repeats, -1).mean(axis=1)
            filters[level, i], left_out = discriminant(gaps, spread, _RIDGE * np.trace(shared))
            # Neither a blank picture nor even texture may pass for the landmark.
            near, texture = filters[level, i] @ usual, filters[level, i, : PATCH**2].sum() * _BUSY
            biases[level, i] = max(near, texture, 0)
            responses[level] += (left_out + near - biases[level, i]) / landmarks
    typical = np.maximum(np.median(responses, axis=1), 1e-3)
    filters = filters.reshape(*biases.shape, CHANNELS, PATCH, PATCH)
    return PatchFilters(shape, filters, biases, typical), (responses / typical[:, None]).mean(
        axis=0
    )


def discriminant(
    gaps: np.ndarray, spread: np.ndarray, ridge: float
) -> tuple[np.ndarray, np.ndarray]:
    """Fisher's filter for examples that lie `gaps` from a background with covariance `spread`,
    and each example's response to the filter of the others."""
    from scipy.linalg import cho_factor, cho_solve

    spread[np.diag_indices(len(spread))] += ridge / len(spread) + 1e-6
    each = cho_solve(cho_factor(spread, check_finite=False), gaps.T, check_finite=False).T
    weights = each.mean(axis=0)
    distance = math.sqrt(max(weights @ gaps.mean(axis=0), 1e-9))
    others = (len(gaps) * weights - each) / max(len(gaps) - 1, 1)
    return weights / distance, np.einsum("ij,ij->i", others, gaps) / distance


def covariance(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=0)
    return centred.T @ centred / len(rows)


def jittered(shape: ShapeModel, pose: Pose, amount: float, rng: np.random.Generator) -> Pose:
    """`pose`, turned and scaled a little at random about the shape's middle."""
    turn = complex(np.exp(complex(*rng.normal(0, amount, 2))))
    return pose @ Pose(turn, (1 - turn) * shape.centre)


def _drawn(patches: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Flat patches of random examples and landmarks, at random shifts."""
    examples, landmarks, _, rows, columns = (rng.integers(0, n, count) for n in patches.shape[:5])
    return patches[examples, landmarks, :, rows, columns].reshape(count, -1).astype(np.float32)


def _view(shape: ShapeModel, template: Template, level: int) -> tuple[Pose, Size]:
    """From a level's upright cells round the template to the picture, and how many there are."""
    cell = Pose(template.pose.turn * shape.size / LEVELS[level], template.pose.shift)
    x, y, w, h = template.curves.moved(cell.inverse()).box
    margin = PATCH // 2 + _REACH + 2
    size = math.ceil(w) + 2 * margin, math.ceil(h) + 2 * margin
    return cell @ Pose(shift=complex(x - margin, y - margin)), size
