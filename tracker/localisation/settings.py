"""What to search for, and where."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real

from tracker.errors import TrackerError
from tracker.shapes import Box, Size

BASES = ("trigonometric", "spline", "wavelet")
_SMALLEST_SHARE = 0.085  # of the picture's size: smaller objects are searched for only on request
_SMALLEST = 8.0  # px across: nothing smaller has a shape
_SMALLEST_OWN_SHARE = 0.04  # or down to this, if that is the size of the template itself
_WIDEST = 400  # times the size of the object: the largest picture that is searched whole
_STIFFNESS_RANGE = 30.0  # stiffness 0 divides every cost of bending by this
_MIN_SCORE, _MIN_SCORE_NEAR = 0.5, 0.1


@dataclass(frozen=True, slots=True)
class Search:
    angles: tuple[float, float] = (-180.0, 180.0)
    """Least and greatest rotation, in degrees, clockwise on screen."""
    scales: tuple[float, float] | None = None
    """Least and greatest size, as multiples of the template's. By default: from a twelfth of the
    picture's size, or the template's own if that is less, up to the whole picture; and smaller
    objects that stand alone on a plain ground."""
    mirror: bool = False
    """Whether to find the template's mirror image too."""
    min_score: float | None = None
    """By default 0.5; or 0.1 with `near`, where chance has few places to offer."""
    max_matches: int | None = None
    overlap: float = 0.6
    """Of two matches that share more than this much of the smaller's area, the worse goes."""
    region: Box | None = None
    """Only objects whose centre lies in this box are found."""
    near: Box | None = None
    """A rough box round the object: fit there, and give one match at most."""
    basis: str | None = None
    """One of `BASES`; by default, the one that suits the template."""
    stiffness: float = 0.5
    """From 0, which bends freely, to 1, which is rigid."""
    parts: bool = False
    """Whether halves of the template are searched for too, to find it half hidden or folded."""
    effort: float = 1.0
    """Multiplies the number of places that are fitted."""
    polish: bool = True
    """Whether matches are refitted at the picture's full resolution."""
    tolerance: float | None = None
    """Inspect each match: it passes if it lies within so many pixels of the rigid template."""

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
        shares = {"min score": self.threshold, "overlap": self.overlap, "stiffness": self.stiffness}
        for name, value in shares.items():
            if not (isinstance(value, Real) and 0 <= value <= 1):
                raise TrackerError(f"{name} must be from 0 to 1, not {value}")
        most = self.max_matches
        if most is not None and not (isinstance(most, Integral) and most >= 1):
            raise TrackerError(f"max matches must be a whole number from 1 up, not {most}")
        if not 0 < self.effort <= 100:
            raise TrackerError(f"effort must be above 0 and at most 100, not {self.effort}")
        if self.tolerance is not None and not (
            isinstance(self.tolerance, Real) and 0 < self.tolerance < math.inf
        ):
            raise TrackerError(
                f"tolerance must be a number of pixels above 0, not {self.tolerance}"
            )
        if self.basis not in (None, *BASES):
            raise TrackerError(f"there is no basis {self.basis!r}; choose {', '.join(BASES)}")
        if self.near is not None and max(self.near[2:]) < _SMALLEST:
            raise TrackerError(
                f"near is under {_SMALLEST:.0f} pixels across; give X,Y,W,H in pixels"
            )
        if self.near is not None and self.region is not None:
            raise TrackerError("near and region both say where to look; give one of them")

    @property
    def threshold(self) -> float:
        if self.min_score is not None:
            return self.min_score
        return _MIN_SCORE if self.near is None else _MIN_SCORE_NEAR

    @property
    def most(self) -> int | None:
        return self.max_matches if self.near is None else 1

    def check_within(self, size: Size) -> None:
        """Refuse a box that misses a picture of this size."""
        for name, box in (("region", self.region), ("near", self.near)):
            if box is not None and not (-box[2] < box[0] < size[0] and -box[3] < box[1] < size[1]):
                raise TrackerError(f"{name} lies outside the {size[0]}×{size[1]} picture; move it")

    def region_in(self, size: Size) -> Box:
        """The part of a picture of this size where centres may lie."""
        x, y, w, h = self.region or (0, 0, *size)
        left, top = max(x, 0), max(y, 0)
        return left, top, min(x + w, size[0]) - left, min(y + h, size[1]) - top

    def allows(self, angle: float) -> bool:
        return (angle - self.angles[0]) % 360 <= self.angles[1] - self.angles[0]

    def covers(self, centre: complex, size: Size) -> bool:
        x, y, w, h = self.region_in(size)
        return x <= centre.real <= x + w and y <= centre.imag <= y + h

    def flipped(self, size: Size) -> "Search":
        """The same search, in the mirror image of a picture of this size."""
        region, near = (
            None if box is None else (size[0] - box[0] - box[2], box[1], box[2], box[3])
            for box in (self.region, self.near)
        )
        return replace(self, angles=(-self.angles[1], -self.angles[0]), region=region, near=near)

    def scale_range(self, own: float, size: Size) -> tuple[float, float]:
        """The scales at which to search for a template `own` pixels across in a picture of this
        size; none if the first is the larger."""
        across = math.sqrt(size[0] * size[1])
        if self.scales is None:
            low = max(_SMALLEST_SHARE * across, 3 * _SMALLEST) / own
            if own >= max(_SMALLEST_OWN_SHARE * across, 2 * _SMALLEST):
                low = min(low, 1.0)
            return low, max(1.05 * across / own, low)
        low, high = self.scales
        if high * own < _SMALLEST:
            raise TrackerError(
                f"at scales up to {high:.3g} the object is under {_SMALLEST:.0f} pixels across; "
                "search for a larger one"
            )
        if max(low * own, _SMALLEST) * _WIDEST < across and self.region is None:
            raise TrackerError(
                f"at scale {low:.3g} the object is under 1/{_WIDEST} of the picture, which takes "
                "too long to search; raise the lowest scale or give a region"
            )
        return max(low, _SMALLEST / own), min(high, 2 * max(size) / own)


def firmness(stiffness: float) -> float:
    """What a stiffness from 0 to 1 multiplies every cost of bending by: 1 at the default."""
    return _STIFFNESS_RANGE ** (2 * stiffness - 1)


def _numbers(name: str, values: tuple[float, ...], count: int) -> tuple[float, ...]:
    try:
        if len(values) == count and all(map(math.isfinite, values)):
            return tuple(values)
    except TypeError:
        pass
    raise TrackerError(f"{name} must be {count} finite numbers, not {values!r}")
