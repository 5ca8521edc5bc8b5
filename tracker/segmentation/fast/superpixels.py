"""A window cut into a few hundred small regions of one colour, and the graph that joins them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tracker.imaging.pixels import F32


@dataclass(frozen=True, eq=False)
class Superpixels:
    labels: np.ndarray
    """(H, W): the region of each pixel, from 0, with none left out."""

    @classmethod
    def of(cls, pixels: np.ndarray, spacing: int, mask: np.ndarray) -> "Superpixels":
        """A watershed from a grid of seeds. No region crosses the edge of `mask`."""
        markers = np.zeros(np.add(mask.shape, 2), np.int32)
        seeds = markers[1 + spacing // 2 : -1 : spacing, 1 + spacing // 2 : -1 : spacing]
        seeds[:] = np.arange(1, seeds.size + 1).reshape(seeds.shape)
        # OpenCV leaves out the border and the lines between regions.
        padded = cv2.copyMakeBorder(pixels[..., :3], 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        flooded = cv2.watershed(padded, markers).astype(F32)
        filled = np.where(flooded > 0, flooded, cv2.dilate(flooded, np.ones((3, 3), np.uint8)))
        keys = filled[1:-1, 1:-1].clip(0).astype(np.intp) * 2 + mask
        return cls((np.cumsum(np.bincount(keys.ravel()) > 0) - 1)[keys])

    @cached_property
    def areas(self) -> np.ndarray:
        return np.bincount(self.labels.ravel()).astype(F32)

    @cached_property
    def centres(self) -> np.ndarray:
        """(N, 2), as x and y."""
        return self.mean(np.indices(self.labels.shape)[::-1].transpose(1, 2, 0) + 0.5)

    @cached_property
    def edges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Neighbours in pairs, both ways round, sorted by the first; and their border's length."""
        labels, count = self.labels, len(self.areas)
        a = np.concatenate([labels[:, 1:].ravel(), labels[1:].ravel()])
        b = np.concatenate([labels[:, :-1].ravel(), labels[:-1].ravel()])
        a, b = a[a != b], b[a != b]
        pairs, lengths = np.unique([a * count + b, b * count + a], return_counts=True)
        return pairs // count, pairs % count, lengths.astype(F32)

    def mean(self, field: np.ndarray) -> np.ndarray:
        """Each region's mean of an (H, W) or (H, W, C) map."""
        if field.ndim == 3:
            return np.column_stack([self.mean(field[..., c]) for c in range(field.shape[2])])
        return (np.bincount(self.labels.ravel(), field.ravel()) / self.areas).astype(F32)

    def at(self, points: np.ndarray) -> np.ndarray:
        """The region at each of these (x, y) places."""
        x, y = points.astype(int).clip(0, np.subtract(self.labels.shape[::-1], 1)).T
        return self.labels[y, x]

    def steps(self, values: np.ndarray) -> np.ndarray:
        """For each edge, the distance between its ends' (N, C) values."""
        first, second, _ = self.edges
        return np.linalg.norm(values[first] - values[second], axis=1)

    def geodesic(self, seeds: np.ndarray, costs: np.ndarray, join: np.ufunc = np.add) -> np.ndarray:
        """The cheapest path from any seed (Bellman-Ford); with `np.maximum`, its worst step."""
        first, second, _ = self.edges
        rows = np.searchsorted(first, np.arange(len(self.areas)))
        distances = np.full(len(self.areas), 1e4, F32)
        distances[seeds] = 0
        while True:
            offers = np.minimum.reduceat(join(distances[second], costs), rows)
            if not (offers < distances).any():
                return distances
            distances = np.minimum(distances, offers).astype(F32)
