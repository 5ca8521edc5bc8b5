"""The point distribution model: Procrustes alignment, then principal components."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tracker.localisation.pattern import SIZE, Pattern, size_of
from tracker.shapes import Basis, Curves
from tracker.shapes.pose import as_complex

LIMIT = 3.0
"""Standard deviations that a mode may bend by."""
_KEPT = 0.99  # of the examples' variance
_MOST_MODES = 32
_MOST_SLACK = 20  # smooth modes beside the learned ones
_LENIENT = 2 * LIMIT  # for an example left out, which may be the most extreme of them
_SLACK = 0.3  # of the variance that the examples leave unexplained goes to those
_SMOOTH = 0.25  # of the size: how far apart two points move alike in those
_FINEST = 1e-3  # of the size: a mode that moves points less than this is rounding


@dataclass(frozen=True, eq=False)
class ShapeModel:
    mean: Curves
    """At the examples' usual size and angle, in pixels."""
    modes: np.ndarray
    """(C, N, 2) orthonormal displacements of the mean's points."""
    deviations: np.ndarray
    """(C,) each mode's standard deviation."""
    explained: np.ndarray
    """The share of the examples' variance in each of the first modes. The rest are slack: smooth
    bends, in proportion to what the examples fail to predict of one another."""

    @cached_property
    def size(self) -> float:
        return size_of(self.mean.points)

    @cached_property
    def centre(self) -> complex:
        return Pattern(self.mean, self.mean).centre

    @cached_property
    def basis(self) -> Basis:
        """At a ridge of 1, it expects misses of a pixel on an object `SIZE` pixels across."""
        return self.coarse(None)

    def coarse(self, count: int | None) -> Basis:
        """The basis of the first `count` modes."""
        deviations = self.deviations[:count]
        precision = (self.size / SIZE / deviations) ** 2
        return Basis.dense(self.modes[:count], precision, LIMIT * deviations)


def learn_shape(examples: np.ndarray, chains: Curves) -> ShapeModel:
    """From (examples, N, 2) corresponding points, which are joined up as `chains` are."""
    points, aligned = align(examples)
    mean = chains.at(points - points.min(axis=0))
    size = size_of(mean.points)
    floor = _FINEST * size * np.sqrt(len(mean.points))
    modes, deviations, shares = _components(aligned)
    count = min(int(np.searchsorted(shares.cumsum(), _KEPT)) + 1, _MOST_MODES)
    count = min(count, int((deviations > floor).sum()))
    unexplained = (surprises(aligned) ** 2).sum(axis=(1, 2))
    slack, spreads = _slack(
        mean.points, size, modes[:count], _SLACK * float(np.median(unexplained))
    )
    return ShapeModel(
        mean,
        np.concatenate([modes[:count], slack[spreads > floor]]).reshape(-1, len(mean.points), 2),
        np.concatenate([deviations[:count], spreads[spreads > floor]]),
        shares[:count],
    )


def align(examples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Procrustes mean, and how each example differs from it once its pose is taken out."""
    shapes = as_complex(examples).reshape(len(examples), -1)
    shapes = shapes - shapes.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(shapes, axis=1)
    units = shapes / norms[:, None]
    mean = units[0]
    for _ in range(30):  # power iteration: the mean is the leading eigenvector (Kent 1994)
        mean = (units.conj() @ mean) @ units
        mean /= np.linalg.norm(mean)
    turns = units @ mean.conj()
    upright = np.exp(1j * np.angle(turns.sum()))
    # In the tangent space, a size is the projection on the mean; a wild example has little.
    turns = np.maximum(abs(turns), 0.5) * np.exp(1j * np.angle(turns))
    scale = np.median(norms) * upright
    differences = (units / turns[:, None] - mean) * scale
    mean = mean * scale + differences.mean(axis=0)
    differences -= differences.mean(axis=0)
    return mean.view(float).reshape(-1, 2), differences.view(float).reshape(examples.shape)


def surprises(aligned: np.ndarray) -> np.ndarray:
    """(examples, N, 2): what is left of each example after a model of the others has fitted it.

    Examples are dealt into ten folds by likeness, so that two with the same mistake, or two
    neighbouring frames, tend to be left out together.
    """
    flat = aligned.reshape(len(aligned), -1)
    order = np.argsort(flat @ _components(aligned)[0][0])
    left = np.empty_like(flat)
    for fold in np.array_split(order, min(len(flat), 10)):
        others = np.delete(flat, fold, axis=0)
        modes, deviations, _ = _components(others - others.mean(axis=0))
        modes, limits = modes[:_MOST_MODES], _LENIENT * deviations[:_MOST_MODES]
        own = flat[fold] - others.mean(axis=0)
        left[fold] = own - (own @ modes.T).clip(-limits, limits) @ modes
    return left.reshape(aligned.shape)


def _components(aligned: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Flat modes, their standard deviations and their shares of the variance, largest first."""
    flat = aligned.reshape(len(aligned), -1)
    if len(flat) > flat.shape[1]:
        squares, vectors = np.linalg.eigh(flat.T @ flat)
        modes, squares = vectors.T[::-1], squares[::-1].clip(0)
    else:
        _, values, modes = np.linalg.svd(flat, full_matrices=False)
        squares = values**2
    return modes, np.sqrt(squares / max(len(flat) - 1, 1)), squares / (squares.sum() or 1)


def _slack(
    mean: np.ndarray, size: float, learned: np.ndarray, variance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Smooth modes that neither pose nor `learned` has, with `variance` between them.

    A few examples span too little of their class (Cootes and Taylor 1995).
    """
    z = as_complex(mean - mean.mean(axis=0))
    kernel = np.kron(np.exp(-0.5 * (abs(z[:, None] - z) / (_SMOOTH * size)) ** 2), np.eye(2))
    pose = np.array([z, 1j * z, np.ones_like(z), np.full_like(z, 1j)]).view(float)
    taken = np.linalg.qr(np.concatenate([pose, learned]).T)[0]
    free = np.eye(len(kernel)) - taken @ taken.T
    values, vectors = np.linalg.eigh(free @ kernel @ free)
    values = np.where(values > 1e-9, values, 0)[::-1][:_MOST_SLACK]
    return vectors.T[::-1][:_MOST_SLACK], np.sqrt(variance * values / (values.sum() or 1))
