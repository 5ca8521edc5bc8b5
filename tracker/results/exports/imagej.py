"""A zip of ImageJ ROIs, one for each object and frame, for the ROI Manager."""

import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

from tracker.results.exports.labels import Labels, class_of
from tracker.results.exports.polygons import rings_of

_MOVE, _LINE, _CLOSE = 0, 1, 4  # the steps of a Java path


def write(labels: Labels, path: Path) -> None:
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, data in _files(labels):
            archive.writestr(name, data)


def _files(labels: Labels) -> Iterator[tuple[str, bytes]]:
    for results, seen, _ in labels.outlined():
        for result in seen:
            title = re.sub(r"[^\w -]", "_", result.name or class_of(result))
            name = f"{results.frame + 1:05d}-{result.object}-{title}"
            rings = rings_of(result.curves, labels.size, labels.tolerance)
            # roifile adds the 1 by which ImageJ's positions are ahead of frames.
            roi = ImagejRoi.frompoints(np.concatenate(rings), name=name, position=results.frame)
            roi.roitype = ROI_TYPE.POLYGON
            told = {"object": str(result.object), "name": result.name, "label": result.label}
            # ImageJ keeps a property on one line.
            roi.props = "".join(
                f"{key}: {' '.join(text.splitlines())}\n" for key, text in told.items()
            )
            if len(rings) > 1:
                _make_composite(roi, rings)
            yield f"{name}.roi", roi.tobytes()


def _make_composite(roi: ImagejRoi, rings: list[np.ndarray]) -> None:
    path: list[float] = []
    for ring in rings:
        steps = np.column_stack([np.full(len(ring), _LINE), ring])
        steps[0, 0] = _MOVE
        path += [*steps.ravel().tolist(), _CLOSE]
    roi.roitype = ROI_TYPE.RECT  # as ImageJ itself stores a composite
    roi.options &= ~ROI_OPTIONS.SUB_PIXEL_RESOLUTION
    roi.integer_coordinates = roi.subpixel_coordinates = None
    roi.n_coordinates = 0
    roi.multi_coordinates, roi.shape_roi_size = np.array(path, np.float32), len(path)
