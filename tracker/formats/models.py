"""The model file: a NumPy `.npz` archive of plain arrays, described in docs/learn.md."""

from pathlib import Path
from typing import Any

import numpy as np

from tracker.learning.detector import Detector
from tracker.learning.model import Model, PatchExperts
from tracker.learning.patches import LEVELS, PatchFilters
from tracker.learning.shape import ShapeModel
from tracker.potentials.landmarks import CHANNELS, PATCH
from tracker.shapes import Curves

KIND, VERSION = "shape model", 1


def save_model(path: Path, model: Model) -> None:
    shape, experts = model.shape, model.experts
    arrays: dict[str, Any] = {
        "kind": KIND,
        "version": VERSION,
        "outline": model.is_outline,
        "mean": shape.mean.points,
        "starts": shape.mean.starts,
        "closed": shape.mean.closed,
        "modes": shape.modes,
        "deviations": shape.deviations,
        "explained": shape.explained,
    }
    if experts is not None:
        patches = experts.patches
        arrays |= {"filters": patches.filters, "biases": patches.biases, "typical": patches.typical}
        if experts.detector is not None:
            arrays |= {"detector": experts.detector.weights, "detector_bias": experts.detector.bias}
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)


def read_model(archive: np.lib.npyio.NpzFile) -> Model:
    """Arrays that are missing or do not fit together raise `LookupError` or `ValueError`."""

    def array(name: str, kind: type, *shape: int) -> np.ndarray:
        """Kernels trust what this lets through. A length of -1 may be any."""
        values: np.ndarray = np.array(archive[name], kind, order="C")
        fits = all(n in (-1, length) for n, length in zip(shape, values.shape, strict=True))
        if not fits or not np.isfinite(values).all():
            raise ValueError(name)
        return values

    points, closed = array("mean", np.float64, -1, 2), array("closed", np.bool_, -1)
    starts, deviations = array("starts", np.int64, len(closed) + 1), array("deviations", float, -1)
    if (
        starts[0]
        or starts[-1] != len(points)
        or (np.diff(starts) < 1).any()
        or any(deviations <= 0)
    ):
        raise ValueError("starts")
    modes = array("modes", np.float64, len(deviations), len(points), 2)
    shape = ShapeModel(
        Curves(points, starts, closed), modes, deviations, array("explained", float, -1)
    )
    experts = detector = None
    if "detector" in archive:
        side = archive["detector"].shape[-1] | 1
        weights = array("detector", np.float32, CHANNELS, side, side)
        detector = Detector(shape, weights, float(array("detector_bias", float)))
    if "filters" in archive:
        filters = array("filters", np.float32, len(LEVELS), len(points), CHANNELS, PATCH, PATCH)
        biases = array("biases", np.float32, *filters.shape[:2])
        experts = PatchExperts(
            PatchFilters(shape, filters, biases, array("typical", float, len(LEVELS))), detector
        )
    return Model(shape, bool(archive["outline"]), experts)
