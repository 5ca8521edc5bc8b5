"""One Gauss-Newton step of the weighted ridge problem for pose and coefficients."""

import numpy as np

from tracker.jit import kernel
from tracker.shapes import Pose, Template

_FROZEN = 1e6  # with this much damping on all of it, the pose is left out of the problem


def solve_ridge(
    template: Template,
    targets: np.ndarray,
    weights: np.ndarray,
    normals: np.ndarray,
    grip: float,
    ridge: float,
    pose_damping: tuple[float, float, float],
) -> Template:
    """Minimise the weighted squared misses, in the prototype's units, plus the prior's cost."""
    basis, prototype = template.basis, template.prototype
    if not len(targets) == len(weights) == len(basis.columns) == len(prototype.points):
        raise ValueError("targets, weights, basis and prototype must have the same length")
    back = template.pose.inverse()
    position, size, angle = pose_damping
    matrix, heads, firsts, right, centre = _normal_equations(
        template.curves.points,
        np.ascontiguousarray(targets, np.float64),
        np.ascontiguousarray(weights, np.float64),
        normals,
        back.turn,
        back.shift,
        basis.columns,
        basis.vectors,
        basis.precision,
        float(ridge),
        template.coefficients,
        float(grip),
        (float(position), float(position), float(size), float(angle)),
        0 if min(pose_damping) >= _FROZEN else 4,
    )
    _solve_skyline(matrix, heads, firsts, right)
    coefficients, pose = template.coefficients + right[: len(basis)], template.pose
    if len(right) > len(basis):
        dx, dy, grow, spin = right[len(basis) :].tolist()
        turn = complex(1 + grow, spin)
        pose @= Pose(turn, centre + complex(dx, dy) - turn * centre)
    if basis.limits is not None:
        coefficients = coefficients.clip(-basis.limits, basis.limits)
    points = _place(
        prototype.points, basis.columns, basis.vectors, coefficients, pose.turn, pose.shift
    )
    return Template(prototype, basis, pose, coefficients, prototype.at(points))


@kernel
def _normal_equations(
    points: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    normals: np.ndarray,
    turn: complex,
    shift: complex,
    columns: np.ndarray,
    vectors: np.ndarray,
    precision: np.ndarray,
    ridge: float,
    coefficients: np.ndarray,
    grip: float,
    damping: tuple[float, float, float, float],
    freedoms: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, complex]:
    """The lower triangle in skyline form: entry (r, c) is `matrix[heads[r] + c]`, c >= firsts[r].

    A spline's rows are short, apart from those that close a ring; a global basis fills them all.
    The pose's `freedoms` follow the coefficients: x, y, size and angle.
    """
    count, terms = columns.shape
    free, unknowns = len(precision), len(precision) + freedoms
    firsts, heads = np.zeros(unknowns, np.int64), np.empty(unknowns, np.int64)
    for row in range(free):
        firsts[row] = row
    centre = 0j
    for i in range(count):
        centre += complex(points[i, 0] / count, points[i, 1] / count)
        least = free
        for j in range(terms):
            least = min(least, columns[i, j])
        for j in range(terms):
            firsts[columns[i, j]] = min(firsts[columns[i, j]], least)
    centre = turn * centre + shift
    length = 0
    for row in range(unknowns):
        heads[row] = length - firsts[row]
        length += row - firsts[row] + 1
    matrix, right = np.zeros(length), np.zeros(unknowns)
    index = np.empty(terms + freedoms, np.int64)
    across, along = np.empty(terms + freedoms), np.empty(terms + freedoms)
    spin = turn * (1 / abs(turn))
    for i in range(count):
        point = complex(points[i, 0], points[i, 1])
        normal = spin * complex(normals[i, 0], normals[i, 1])
        arm = turn * point + shift - centre
        # Multiplying by the conjugate gives a vector's parts across and along the curve.
        miss = turn * (complex(targets[i, 0], targets[i, 1]) - point) * normal.conjugate()
        pose_moves = (1 + 0j, 1j, arm, 1j * arm)
        for j in range(terms + freedoms):
            if j < terms:
                index[j], move = columns[i, j], complex(vectors[i, j, 0], vectors[i, j, 1])
            else:
                index[j], move = free + j - terms, pose_moves[j - terms]
            move *= normal.conjugate()
            across[j], along[j] = move.real, move.imag
        for j in range(terms + freedoms):
            a, b = weights[i] * across[j], weights[i] * grip * along[j]
            right[index[j]] += a * miss.real + b * miss.imag
            for k in range(j + 1):
                at = heads[max(index[j], index[k])] + min(index[j], index[k])
                matrix[np.uint64(at)] += a * across[k] + b * along[k]
    for row in range(free):
        matrix[heads[row] + row] += ridge * precision[row]
        right[row] -= ridge * precision[row] * coefficients[row]
    for j in range(freedoms):
        matrix[heads[free + j] + free + j] *= 1 + damping[j] + 1e-6
    return matrix, heads, firsts, right, centre


@kernel
def _solve_skyline(
    matrix: np.ndarray, heads: np.ndarray, firsts: np.ndarray, right: np.ndarray
) -> None:
    """Cholesky factorisation and both substitutions, in place; diagonals are kept inverted."""
    for row in range(len(right)):
        head = heads[row]
        for column in range(firsts[row], row + 1):
            total = matrix[head + column]
            for k in range(max(firsts[row], firsts[column]), column):
                total -= matrix[np.uint64(head + k)] * matrix[np.uint64(heads[column] + k)]
            if column < row:
                matrix[head + column] = total * matrix[heads[column] + column]
                right[row] -= matrix[head + column] * right[column]
            else:  # an unknown that nothing constrains stays where it is
                matrix[head + row] = 1 / np.sqrt(total) if total > 1e-9 else 0.0
        right[row] *= matrix[head + row]
    for row in range(len(right) - 1, -1, -1):
        right[row] *= matrix[heads[row] + row]
        for column in range(firsts[row], row):
            right[column] -= matrix[heads[row] + column] * right[row]


@kernel
def _place(
    prototype: np.ndarray,
    columns: np.ndarray,
    vectors: np.ndarray,
    coefficients: np.ndarray,
    turn: complex,
    shift: complex,
) -> np.ndarray:
    points = np.empty((len(prototype), 2))
    for i in range(len(prototype)):
        x, y = prototype[i, 0], prototype[i, 1]
        for j in range(columns.shape[1]):
            x += vectors[i, j, 0] * coefficients[columns[i, j]]
            y += vectors[i, j, 1] * coefficients[columns[i, j]]
        point = turn * complex(x, y) + shift
        points[i, 0], points[i, 1] = point.real, point.imag
    return points
