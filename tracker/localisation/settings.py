"""What to search for, and where."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from tracker.errors import TrackerError
from tracker.localisation.pattern import SIZE, Pattern
from tracker.shapes import Box, Size

BASES = ("trigonometric", "spline", "wavelet")
_SMALLEST_SHARE = 0.12  # of the picture's size: smaller objects are searched for only on request
_SMALLEST = 8.0  # px across: nothing smaller has a shape
_MOST_PIXELS = 8e6  # in the finest level, which bounds memory


@dataclass(frozen=True, slots=True)
class Search:
    angles: tuple[float, float] = (-180.0, 180.0)
    """Least and greatest rotation, in degrees, clockwise on screen."""
    scales: tuple[float, float] | None = None
    """Least and greatest size, as multiples of the template's. By default: from an eighth of the
    picture's size, or the template's own if that is less, up to the whole picture."""
    mirror: bool = False
    """Whether to find the template's mirror image too."""
    min_score: float = 0.5
    max_matches: int | None = None
    overlap: float = 0.5
    """A match is dropped when it shares more than this much of its area with a better one."""
    region: Box | None = None
    """Only objects whose centre lies in this box are found."""
    near: Box | None = None
    """A rough box round the object: fit there, and give that one match whatever its score."""
    basis: str | None = None
    """One of `BASES`; by default, the one that suits the template."""
    stiffness: float = 0.5
    """From 0, which bends freely, to 1, which is rigid."""
    parts: bool = False
    """Whether part bundles propose and check matches too."""
    effort: float = 1.0
    """Multiplies the number of places that are fitted."""
    polish: bool = True
    """Whether matches are refitted at the picture's full resolution."""

    def __post_init__(self) -> None:
        low, high = _numbers("angles", self.angles, 2)
        if not 0 <= high - low <= 360:
            raise TrackerError("angles must run from low to high, at most 360° apart, as in -20,20")
        if self.scales is not None:
            low, high = _numbers("scales", self.scales, 2)
            if not 0 < low <= high:
                raise TrackerError("scales must be above 0 and run from low to high, as in 0.5,2")
        for name in ("region", "near"):
            if (box := getattr(self, name)) is not None and min(_numbers(name, box, 4)[2:]) <= 0:
                raise TrackerError(f"{name} must be X,Y,W,H with a width and height above 0")
        for name in ("min_score", "overlap", "stiffness"):
            if not (isinstance(value := getattr(self, name), Real) and 0 <= float(value) <= 1):
                raise TrackerError(f"{name.replace('_', ' ')} must be from 0 to 1, not {value}")
        most = self.max_matches
        if most is not None and not (isinstance(most, Integral) and most >= 1):
            raise TrackerError(f"max matches must be a whole number from 1 up, not {most}")
        if not 0 < self.effort <= 100:
            raise TrackerError(f"effort must be above 0 and at most 100, not {self.effort}")
        if self.basis not in (None, *BASES):
            raise TrackerError(f"there is no basis {self.basis!r}; choose {', '.join(BASES)}")
        if self.near is not None and self.region is not None:
            raise TrackerError("near and region both say where to look; give one of them")

    def scale_range(self, pattern: Pattern, size: Size) -> tuple[float, float]:
        """The scales to search in a picture of this size."""
        across = math.sqrt(size[0] * size[1])
        least = max(_SMALLEST, SIZE * across / math.sqrt(_MOST_PIXELS)) / pattern.size
        if self.scales is None:
            low = max(_SMALLEST_SHARE * across, 3 * _SMALLEST) / pattern.size
            low = max(min(low, 1.0), least)
            return low, max(1.05 * across / pattern.size, low)
        low, high = self.scales
        if high < least:
            raise TrackerError("too small")
        return max(low, least), min(high, max(2 * max(size) / pattern.size, low))


def _numbers(name: str, values: tuple[float, ...], count: int) -> tuple[float, ...]:
    try:
        if len(values) == count and all(map(math.isfinite, values)):
            return tuple(values)
    except TypeError:
        pass
    raise TrackerError(f"{name} must be {count} finite numbers, not {values!r}")
