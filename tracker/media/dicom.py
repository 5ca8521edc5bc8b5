"""DICOM files, through pydicom."""

from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import pixels

from tracker.errors import TrackerError
from tracker.media.levels import INVERTED
from tracker.media.reading import reading
from tracker.media.source import check_frame_size
from tracker.media.stack import Cell, Channel, Stack, check_planes
from tracker.parsing import Scale

_CENTIMETRES = 3  # among the units of an ultrasound region


def dicom_stack(path: Path) -> tuple[Stack, Cell]:
    """Its frames, and where the file belongs among others: its series, slice and number."""
    with reading(path, "DICOM"):
        header = pydicom.dcmread(path, stop_before_pixels=True)
        if "Rows" not in header:
            raise TrackerError(f"{path} is DICOM with no pictures; give one of the image files")
        size, count = (header.Columns, header.Rows), int(header.get("NumberOfFrames") or 1)
        check_frame_size(path, size)
        check_planes(path, [count])
        _check_decoder(path, header.file_meta.TransferSyntaxUID)
        inverted = header.get("PhotometricInterpretation") == "MONOCHROME1"
        planes = _arranged(header, count)
        stack = Stack(
            path,
            size,
            planes,
            lambda index: _frame(path, header, index),
            [Channel("", INVERTED if inverted else None)],
            pixel=_pixel(header),
            interval=_interval(header),
            times=_times(header, len(planes)),
        )
        series = f"{header.get('SeriesNumber') or ''} {header.get('SeriesDescription') or ''}"
        place = str(header.get("ImagePositionPatient") or header.get("SliceLocation") or "")
        return stack, Cell(int(header.get("InstanceNumber") or 0), place, "", series.strip())


def _check_decoder(path: Path, syntax: Any) -> None:
    try:
        available = pixels.get_decoder(syntax).is_available
    except NotImplementedError:
        raise TrackerError(
            f"{path} holds {syntax.name}, which pydicom cannot decode; export it as a video"
        ) from None
    if not available:
        raise TrackerError(
            f"{path} holds {syntax.name}, which needs a decoder; run: pip install python-gdcm"
        )


def _frame(path: Path, header: Any, index: int) -> np.ndarray:
    with reading(path, "DICOM"):
        deflated = header.file_meta.TransferSyntaxUID.is_deflated  # which cannot be read in part
        values = pixels.pixel_array(pydicom.dcmread(path) if deflated else path, index=index)
        if header.get("PhotometricInterpretation") == "PALETTE COLOR":
            rgb = pixels.apply_color_lut(values, header)[..., :3]
            return (rgb >> 8 * (rgb.itemsize - 1)).astype(np.uint8)
        # Each file of a series may have its own slope, so only rescaled values can be compared.
        return values if values.dtype == np.uint8 else pixels.apply_modality_lut(values, header)


def _arranged(header: Any, count: int) -> np.ndarray:
    """Enhanced MR and CT say where each frame lies, and may visit each slice several times."""
    slices: dict[str, list[int]] = {}
    for index, groups in enumerate(header.get("PerFrameFunctionalGroupsSequence", ())):
        for plane in groups.get("PlanePositionSequence", ()):
            slices.setdefault(str(plane.get("ImagePositionPatient")), []).append(index)
    if slices and all(len(own) * len(slices) == count for own in slices.values()):
        return np.array(list(slices.values())).T[..., None]
    return np.arange(count).reshape(-1, 1, 1)


def _interval(header: Any) -> float | None:
    milliseconds, rate = float(header.get("FrameTime") or 0), float(header.get("CineRate") or 0)
    return milliseconds / 1000 if milliseconds > 0 else 1 / rate if rate > 0 else None


def _times(header: Any, count: int) -> np.ndarray | None:
    """Each entry is the milliseconds since the frame before, and the first is 0."""
    steps = np.array(header.get("FrameTimeVector") or (), float).reshape(-1)
    usable = 1 < len(steps) == count and (steps[1:] > 0).all()
    return (np.cumsum(steps) - steps[0]) / 1000 if usable else None


def _pixel(header: Any) -> tuple[Scale, Scale] | None:
    """`ImagerPixelSpacing` is left out: it is the detector's, where the body is magnified."""
    holders = [header]
    for name in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for groups in header.get(name, [])[:1]:
            holders += groups.get("PixelMeasuresSequence", ())
    sides = {
        tuple(map(float, own.PixelSpacing))[::-1] for own in holders if own.get("PixelSpacing")
    }
    sides = sides or {
        (abs(region.PhysicalDeltaX) * 10, abs(region.PhysicalDeltaY) * 10)
        for region in header.get("SequenceOfUltrasoundRegions", ())
        if region.get("PhysicalUnitsXDirection") == _CENTIMETRES
        and region.get("PhysicalUnitsYDirection") == _CENTIMETRES
    }
    if len(sides) != 1 or min(only := sides.pop()) <= 0:
        return None
    return Scale(only[0], "mm"), Scale(only[1], "mm")
