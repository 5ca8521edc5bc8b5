"""Velocity and acceleration by a Savitzky–Golay filter that allows for uneven times and gaps."""

import numpy as np

from tracker.jit import kernel


@kernel
def derivatives(samples: np.ndarray, first: int, stop: int, window: int) -> np.ndarray:
    """Fit a parabola in time to the `window` nearest positions of each row's own segment.

    `samples` has the columns time, x, y and segment, with NaN for an unknown position. For the
    rows from `first` to `stop`, this gives velocity and acceleration as `x + iy`. It looks no
    further than `window - 1` rows either way, and never extrapolates.
    """
    out = np.full((stop - first, 2), complex(np.nan, np.nan))
    for row in range(first, stop):
        n = t1 = t2 = t3 = t4 = 0.0
        z0 = z1 = z2 = origin = 0j
        before = after = False
        for reach in range(window):
            for other in range(row - reach, row + reach + 1, max(2 * reach, 1)):
                if not 0 <= other < len(samples):
                    continue
                if np.isnan(samples[other, 1]) or samples[other, 3] != samples[row, 3]:
                    continue
                t = samples[other, 0] - samples[row, 0]
                z = complex(samples[other, 1], samples[other, 2])
                origin = origin if n else z
                z -= origin
                n, t1, t2, t3, t4 = n + 1, t1 + t, t2 + t * t, t3 + t**3, t4 + t**4
                z0, z1, z2 = z0 + z, z1 + z * t, z2 + z * t * t
                before, after = before or other <= row, after or other >= row
            if n >= window and before and after:
                break
        if n >= 3 and before and after:
            # The normal equations, with the constant term eliminated.
            a, b, c = t2 - t1 * t1 / n, t3 - t1 * t2 / n, t4 - t2 * t2 / n
            p, q = z1 - z0 * (t1 / n), z2 - z0 * (t2 / n)
            determinant = a * c - b * b
            if determinant > 0:
                out[row - first, 0] = (p * c - q * b) * (1 / determinant)
                out[row - first, 1] = (q * a - p * b) * (2 / determinant)
    return out
