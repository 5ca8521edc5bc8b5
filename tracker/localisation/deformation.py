"""How a pattern may bend, and the passes that fit it to a level's edges."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from tracker.fitting import Pass, fit
from tracker.jit import kernel
from tracker.localisation.pattern import Pattern
from tracker.potentials.edges import EdgePotential
from tracker.shapes import Basis, Curves, Pose, Template
from tracker.shapes.spline import spline_basis
from tracker.shapes.trigonometric import trigonometric_basis
from tracker.shapes.wavelet import wavelet_basis

_AFFINE = 1.0
_TRIG, _ORDER = 0.05, 4
_SPLINE, _SPAN = 0.5, 7
_WAVELET, _LEVELS = 0.3, 2
PASSES = tuple(
    Pass(reach, smoothness=0.03, inertia=0.002, stiffness=stiffness, grip=0.05, contrast=0.1)
    for reach, stiffness in ((5, 4.0), (4, 2.0), (3, 1.0), (2, 1.0))
)


@lru_cache(maxsize=16)
def bendable(pattern: Pattern, basis: str | None, stiffness: float) -> Template:
    """The pattern as a template at rest. The first coefficient of a generic basis stretches it."""
    if pattern.basis is not None and basis is None:
        return Template.of(pattern.curves, pattern.basis)
    curves = pattern.samples
    if stiffness == 1:
        return Template.of(curves, Basis.rigid(len(curves.points)))
    if basis == "spline":
        local, weight = spline_basis(curves, _SPAN), _SPLINE
    elif basis == "wavelet":
        local, weight = wavelet_basis(curves, _LEVELS), _WAVELET
    else:
        local, weight = trigonometric_basis(curves, _ORDER), _TRIG
    x, y = ((curves.points - (pattern.centre.real, pattern.centre.imag)) / pattern.size).T
    affine = np.stack([np.c_[x, -y], np.c_[y, x]], axis=1)
    precision = np.r_[local.precision * weight, _AFFINE, _AFFINE] * 30 ** (2 * stiffness - 1)
    columns = np.c_[local.columns, np.tile(len(local) + np.arange(2), (len(x), 1))]
    vectors = np.concatenate([local.vectors, affine], axis=1)
    return Template.of(curves, Basis(columns, vectors, precision * len(x) / 100))


def placed(rest: Template, pattern: Pattern, pose: Pose, stretch: float) -> Template:
    coefficients = np.zeros(len(rest.basis))
    if stretch:
        coefficients[-2] = stretch * pattern.size
    return Template.of(rest.prototype, rest.basis, pose, coefficients)


def settle(start: Template, edges: EdgePotential, passes: tuple[Pass, ...] = PASSES) -> Template:
    return fit(start, edges, passes).template


def reposed(template: Template, outer: Pose) -> Template:
    """The same template seen through another pose."""
    return replace(template, pose=outer @ template.pose, curves=template.curves.moved(outer))


def carried(curves: Curves, template: Template) -> Curves:
    """Other curves in the prototype's frame, bent and placed as the nearest points of it were."""
    if curves is template.prototype:
        return template.curves
    moves = template.basis.displacements(template.coefficients)
    moved = _carry(curves.points, template.prototype.points, moves)
    return curves.at(template.pose.apply(moved))


@kernel
def _carry(points: np.ndarray, anchors: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Inverse distance weighting, softened over the gap between two anchors."""
    soft = (anchors[1, 0] - anchors[0, 0]) ** 2 + (anchors[1, 1] - anchors[0, 1]) ** 2 + 1e-12
    out = np.empty((len(points), 2))
    for i in range(len(points)):
        total = x = y = 0.0
        for j in range(len(anchors)):
            away = (points[i, 0] - anchors[j, 0]) ** 2 + (points[i, 1] - anchors[j, 1]) ** 2
            weight = soft / (away + soft)
            weight *= weight * weight
            total += weight
            x += weight * moves[j, 0]
            y += weight * moves[j, 1]
        out[i, 0], out[i, 1] = points[i, 0] + x / total, points[i, 1] + y / total
    return out
