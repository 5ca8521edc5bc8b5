"""Speed and acceleration by a Savitzky–Golay filter that allows for uneven times and gaps."""

import numpy as np

from tracker.jit import inline, kernel


@kernel
def derivatives(samples: np.ndarray, first: int, stop: int, window: int) -> np.ndarray:
    """Fit a parabola in time to the `window` nearest positions of each row's own segment.

    `samples` has the columns time, x, y and segment, with NaN for an unknown position. For the
    rows from `first` to `stop`, this gives the velocity's x and y, and the acceleration along the
    path. It looks no further than `window - 1` rows either way, and never extrapolates.
    """
    out = np.full((stop - first, 3), np.nan)
    times, places = np.empty(2 * window), np.empty(2 * window, np.complex128)
    for row in range(first, stop):
        count = _gather(samples, row, window, times, places)
        if count < 3:
            continue
        velocity, acceleration = _parabola(times, places, count)
        heading = _unit(velocity)
        # A parabola cuts the corner of a bend, and so runs slow. The path is therefore
        # straightened, by taking each step along the parabola's own heading, and fitted again.
        last, places[0] = places[0], 0
        for k in range(1, count):
            way = _unit(velocity + acceleration * (times[k - 1] + times[k]) * 0.5)
            way = way if (way * heading.conjugate()).real >= 0 else -way
            step, last = ((places[k] - last) * way.conjugate()).real, places[k]
            places[k] = places[k - 1] + step
        speed, change = _parabola(times, places, count)
        velocity = heading * speed
        out[row - first] = velocity.real, velocity.imag, change.real
    return out


@inline
def _gather(
    samples: np.ndarray, row: int, window: int, times: np.ndarray, places: np.ndarray
) -> int:
    """Fill in the row's neighbours in order, and count them; 0 unless they lie on both sides."""
    before = after = _usable(samples, row, row)
    count, reach = int(before), 0
    while reach < window - 1 and not (count >= window and before and after):
        reach += 1
        earlier, later = _usable(samples, row - reach, row), _usable(samples, row + reach, row)
        before, after, count = before or earlier, after or later, count + earlier + later
    count = 0
    for other in range(row - reach, row + reach + 1):
        if before and after and _usable(samples, other, row):
            times[count] = samples[other, 0] - samples[row, 0]
            places[count] = complex(samples[other, 1], samples[other, 2])
            count += 1
    return count


@inline
def _usable(samples: np.ndarray, other: int, row: int) -> bool:
    if other < 0 or other >= len(samples):
        return False
    return samples[other, 3] == samples[row, 3] and not np.isnan(samples[other, 1])


@inline
def _parabola(times: np.ndarray, places: np.ndarray, count: int) -> tuple[complex, complex]:
    """The first and second derivative at time 0, by least squares."""
    t1 = t2 = t3 = t4 = 0.0
    z0 = z1 = z2 = 0j
    for k in range(count):
        t, z = times[k], places[k] - places[0]
        t1, t2, t3, t4 = t1 + t, t2 + t * t, t3 + t * t * t, t4 + t * t * t * t
        z0, z1, z2 = z0 + z, z1 + z * t, z2 + z * (t * t)
    # The normal equations, with the constant term eliminated.
    a, b, c = t2 - t1 * t1 / count, t3 - t1 * t2 / count, t4 - t2 * t2 / count
    p, q = z1 - z0 * (t1 / count), z2 - z0 * (t2 / count)
    scale = 1 / (a * c - b * b)
    return (p * c - q * b) * scale, (q * a - p * b) * (2 * scale)


@inline
def _unit(z: complex) -> complex:
    length = np.sqrt(z.real * z.real + z.imag * z.imag)
    return z * (1 / length) if length > 0 else 1 + 0j
