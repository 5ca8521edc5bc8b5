"""The minimum barrier distance (Strand et al. 2013): how much colour must change on the way."""

import numpy as np

from tracker.jit import kernel


def barrier_distance(pixels: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """Over paths from any seed, the least range of colour along the path, summed over channels."""
    if not seeds.any():
        return np.zeros(seeds.shape, np.float32)
    low = pixels[..., :3].astype(np.int32)
    distances = np.where(seeds, np.float32(0), np.float32(1e4))
    _relax(distances, low.copy(), low, low.copy())
    return distances


@kernel
def _relax(distances: np.ndarray, colours: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """Four raster scans, one from each corner, come close to the exact answer."""
    height, width = distances.shape
    for dy, dx in ((1, 1), (-1, -1), (1, -1), (-1, 1)):
        for row in range(height):
            y = row if dy > 0 else height - 1 - row
            for column in range(width):
                x = column if dx > 0 else width - 1 - column
                for j, i in ((y - dy, x), (y, x - dx)):
                    if not (
                        0 <= j < height and 0 <= i < width and distances[j, i] < distances[y, x]
                    ):
                        continue
                    span = 0
                    for c in range(3):
                        span += max(high[j, i, c], colours[y, x, c]) - min(
                            low[j, i, c], colours[y, x, c]
                        )
                    if span < distances[y, x]:
                        distances[y, x] = span
                        for c in range(3):
                            high[y, x, c] = max(high[j, i, c], colours[y, x, c])
                            low[y, x, c] = min(low[j, i, c], colours[y, x, c])
