"""How a pattern may bend, and the passes that fit it to a level's edges."""

import cmath
import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tracker.fitting import Pass, fit
from tracker.jit import kernel
from tracker.localisation.joints import global_modes
from tracker.localisation.pattern import Pattern
from tracker.localisation.pyramid import Level
from tracker.localisation.settings import Search, firmness
from tracker.shapes import Basis, Curves, Pose, Template
from tracker.shapes.spline import spline_basis
from tracker.shapes.trigonometric import trigonometric_basis
from tracker.shapes.wavelet import wavelet_basis

# Each basis with its prior's precision for every hundred points, at the default stiffness.
_BASES = {
    "trigonometric": (lambda curves: trigonometric_basis(curves, order=3), 0.05),
    "spline": (lambda curves: spline_basis(curves, points_per_span=7), 0.5),
    "wavelet": (lambda curves: wavelet_basis(curves, levels=2), 0.3),
}
_AFFINE = 1.0  # the precision of stretch and shear, which every basis has beside its own modes
_LIMB = (0.1, 0.3)  # and of each limb's turn and lengthening
_LONG = 36  # points to a piece: longer than the object is wide
_HELD = 1e6  # pose damping that forbids a change
_PASSES = tuple(
    Pass(reach, smoothness=0.03, inertia=0.002, ridge=ridge, grip=0.05, contrast=0.1)
    for reach, ridge in ((5, 4.0), (4, 2.0), (3, 1.0), (2, 1.0))
)


@lru_cache(maxsize=16)
def at_rest(pattern: Pattern, basis: str | None, stiffness: float) -> Template:
    """The pattern as a template that is neither placed nor bent."""
    firm = firmness(stiffness)
    curves = pattern.samples if pattern.basis is None else pattern.curves
    if stiffness == 1:
        return Template.of(curves, Basis.rigid(len(curves.points)))
    if pattern.basis is not None and basis is None:
        return Template.of(curves, replace(pattern.basis, precision=pattern.basis.precision * firm))
    make, weight = _BASES[basis or suitable_basis(curves)]
    local = make(curves)
    modes = global_modes(curves, pattern.region, pattern.size) / pattern.size
    count = len(curves.points)
    columns = np.c_[local.columns, np.tile(len(local) + np.arange(len(modes)), (count, 1))]
    vectors = np.concatenate([local.vectors, np.stack([modes.T.real, modes.T.imag], 2)], axis=1)
    precision = np.r_[local.precision * weight, _AFFINE, _AFFINE, _LIMB * (len(modes) // 2 - 1)]
    return Template.of(curves, Basis(columns, vectors, precision * firm * count / 100))


def suitable_basis(curves: Curves) -> str:
    """A few long pieces bend along themselves; more must move together, with the plane."""
    return "spline" if len(curves) <= min(len(curves.points) / _LONG, 3) else "trigonometric"


def placed(pattern: Pattern, search: Search, pose: Pose, modes: tuple[float, ...] = ()) -> Template:
    rest = at_rest(pattern, search.basis, search.stiffness)
    coefficients = np.zeros(len(rest.basis))
    if modes:
        coefficients[-len(modes) :] = np.multiply(modes, pattern.size)
    return Template.of(rest.prototype, rest.basis, pose, coefficients)


def settle(
    pattern: Pattern,
    start: Template,
    level: Level,
    search: Search,
    passes: tuple[Pass, ...] = _PASSES,
) -> Template:
    """Fit `start`, in the level's pixels, keeping its pose within the search's ranges."""
    fitted = fit(start, level.edges, passes)
    angle, scale = fitted.pose.angle, fitted.pose.scale / level.pose.scale
    low, high = search.angles
    angle += 360 * round(((low + high) / 2 - angle) / 360)
    least, most = search.scales or (0.0, math.inf)
    hold_scale, hold_angle = not least <= scale <= most, not low <= angle <= high
    if not (hold_scale or hold_angle):
        return fitted
    scale, angle = min(max(scale, least), most), min(max(angle, low), high)
    turn = cmath.rect(scale * level.pose.scale, math.radians(angle))
    pose = Pose(turn, fitted.pose.at(pattern.centre) - turn * pattern.centre)
    held = (replace(settings, pose_damping=(0.0, _HELD, _HELD)) for settings in passes[-2:])
    within = Template.of(fitted.prototype, fitted.basis, pose, fitted.coefficients)
    return fit(within, level.edges, held)


def reposed(template: Template, outer: Pose) -> Template:
    """The same template in other pixels, which `outer` maps its own to."""
    return replace(template, pose=outer @ template.pose, curves=template.curves.moved(outer))


def carried(curves: Curves, template: Template) -> Curves:
    """Other curves in the prototype's frame, bent and placed as its nearest points were."""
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
