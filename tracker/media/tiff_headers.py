"""What microscopes' TIFF headers declare: pixel size, timing, and channels' names and colours."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from defusedxml import ElementTree
from tifffile import PHOTOMETRIC, RESUNIT

from tracker.media.levels import INVERTED, colour_table
from tracker.media.stack import Channel, Stack
from tracker.parsing import Scale

_SECONDS = {
    "ns": 1e-9, "us": 1e-6, "usec": 1e-6, "ms": 1e-3, "msec": 1e-3, "millisecond": 1e-3, "s": 1,
    "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600,
    "d": 86400, "day": 86400,
}  # fmt: skip
_MICRONS_IN = {
    RESUNIT.INCH: 25400, RESUNIT.CENTIMETER: 1e4, RESUNIT.MILLIMETER: 1e3, RESUNIT.MICROMETER: 1,
}  # fmt: skip
# Most programs fill the resolution tags with a size for printing. No printer or flatbed scanner is
# usually set finer than 2,400 dpi, so only a smaller pixel is a microscope's calibration.
_LARGEST_PLAIN_PIXEL = 10.0  # um
_FLAWS = (ValueError, TypeError, LookupError, ArithmeticError, SyntaxError)

Pixel = tuple[Scale, Scale] | None


class Headers:
    """A flawed entry counts as missing, since the pictures can be read without it."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._imagej = file.imagej_metadata or {}
        self._ome: list[Any] = []
        with suppress(*_FLAWS):
            if file.is_ome:
                self._ome = ElementTree.fromstring(file.ome_metadata).findall("{*}Image/{*}Pixels")

    def shapes(self) -> list[list[int]]:
        """How many times, slices and channels an OME header gives each position."""
        return [[int(pixels.get(f"Size{axis}", 1)) for axis in "TZC"] for pixels in self._ome]

    def described(self, stack: Stack, page: Any, place: int) -> Stack:
        """With all that is declared of the stack, which is position `place` and has `page`."""
        stack = replace(stack, channels=[Channel("", _own_table(page))] * stack.planes.shape[2])
        # Later ones know more, and so overrule.
        for source in (_tags, self._by_imagej, self._by_metamorph, self._by_zeiss, self._by_ome):
            with suppress(*_FLAWS):
                found = source(stack, page, place)
                stack = replace(stack, **{k: v for k, v in found.items() if v is not None})
        return stack

    def _by_imagej(self, stack: Stack, page: Any, _: int) -> dict[str, Any]:
        if not (declared := self._imagej):
            return {}
        unit, (across, down) = declared.get("unit", ""), page.resolution
        tables = np.reshape(declared.get("LUTs", []), (-1, 3, 256)).astype(np.uint8)
        fitting = len(tables) == len(stack.channels)
        return {
            "pixel": _pixel(1 / across, unit, 1 / down, declared.get("yunit", unit)),
            "interval": _seconds(declared.get("finterval"), declared.get("tunit", "s")),
            "channels": [Channel("", table.T) for table in tables] if fitting else None,
        }

    def _by_metamorph(self, stack: Stack, page: Any, _: int) -> dict[str, Any]:
        if not (declared := self._file.stk_metadata):
            return {}
        found: dict[str, Any] = {}
        if declared.get("SpatialCalibration"):
            unit = declared["CalibrationUnits"]
            found["pixel"] = _pixel(declared["XCalibration"], unit, declared["YCalibration"], unit)
        if (created := declared.get("DatetimeCreated")) is not None:
            found["times"] = _times((created - created[0]) / np.timedelta64(1, "s"), stack)
        return found

    def _by_zeiss(self, stack: Stack, page: Any, _: int) -> dict[str, Any]:
        if not (declared := self._file.lsm_metadata):
            return {}
        return {
            "pixel": _pixel(declared["VoxelSizeX"] * 1e6, "um", declared["VoxelSizeY"] * 1e6, "um"),
            "interval": _seconds(declared.get("TimeIntervall"), "s"),
            "times": _times(declared.get("TimeStamps", ()), stack),
        }

    def _by_ome(self, stack: Stack, page: Any, place: int) -> dict[str, Any]:
        pixels = self._ome[place]
        sides = [
            (
                pixels.get(f"PhysicalSize{axis}", pixels.get("PhysicalSizeX", 0)),
                pixels.get(f"PhysicalSize{axis}Unit", "um"),
            )
            for axis in "XY"
        ]
        moments: dict[int, float] = {}
        for plane in pixels.iterfind("{*}Plane[@DeltaT]"):
            seconds = float(plane.get("DeltaT")) * _SECONDS[_unit(plane.get("DeltaTUnit", "s"))]
            moments.setdefault(int(plane.get("TheT", 0)), seconds)
        channels = [
            Channel(channel.get("Name", ""), _ome_table(channel.get("Color"), own.table))
            for channel, own in zip(pixels.iterfind("{*}Channel"), stack.channels, strict=False)
        ]
        interval = _seconds(pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"))
        return {
            "pixel": _pixel(*sides[0], *sides[1]),
            "interval": interval,
            "times": _times([moments[time] for time in sorted(moments)], stack),
            "channels": channels if len(channels) == len(stack.channels) else None,
        }


def _tags(stack: Stack, page: Any, _: int) -> dict[str, Any]:
    across, down = (_MICRONS_IN[page.resolutionunit] / count for count in page.resolution)
    return {"pixel": _pixel(across, "um", down, "um") if across < _LARGEST_PLAIN_PIXEL else None}


def _own_table(page: Any) -> np.ndarray | None:
    """ImageJ keeps the table of 16-bit data in the same tag as a palette."""
    if (stored := page.colormap) is not None and stored.ndim == 2:
        # The tag has 16 bits to a colour, but some programs fill only 8.
        table = (stored >> 8 if stored.max() > 255 else stored).T.astype(np.uint8)
        return np.pad(table[:: -(-len(table) // 256)], ((0, max(256 - len(table), 0)), (0, 0)))
    return INVERTED if page.photometric == PHOTOMETRIC.MINISWHITE else None


def _ome_table(colour: str | None, otherwise: np.ndarray | None) -> np.ndarray | None:
    """OME gives a colour as a signed integer of red, green, blue and alpha."""
    rgb = list((int(colour or 0) % 2**32).to_bytes(4)[:3])
    return colour_table(rgb) if any(rgb) else otherwise


def _unit(text: str) -> str:
    """ImageJ spells the micro sign as an escape, and users type units as they like."""
    for micro in ("\\u00B5", "\\u00b5", "µ", "μ"):
        text = text.replace(micro, "u")
    text = text.strip()
    return "um" if text.lower().startswith(("micron", "micromet")) else text


def _pixel(across: Any, across_unit: str, down: Any, down_unit: str) -> Pixel:
    # Files round a length to a fraction or to single precision, which eight digits would show.
    width = Scale(float(f"{float(across):.7g}"), _unit(across_unit))
    height = Scale(float(f"{float(down):.7g}"), _unit(down_unit))
    real = width.unit.isalpha() and width.unit.lower() not in ("px", "pixel", "pixels")
    return (width, height) if real and 0 < width.length * height.length < math.inf else None


def _seconds(count: Any, unit: str) -> float | None:
    unit = _unit(unit).lower()
    seconds = float(count or 0) * _SECONDS.get(unit, _SECONDS.get(unit.removesuffix("s"), 0))
    return seconds if 0 < seconds < math.inf else None


def _times(moments: Any, stack: Stack) -> np.ndarray | None:
    """From the first frame, if every frame has one and they rise."""
    times = np.asarray(moments, float)[: len(stack.planes)]
    usable = 1 < len(times) == len(stack.planes) and np.isfinite(times).all()
    return times - times[0] if usable and (np.diff(times) > 0).all() else None
