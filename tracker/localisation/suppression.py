"""Keeping one match for each object."""

from tracker.shapes import Box, Curves, Pose, fill

_GRID = 40  # cells along the longer side of the smaller region
_TWINS = 0.75  # regions that each hold this share of the other are one object, whatever was asked


def overlaps(region: Curves, others: list[Curves], limit: float) -> bool:
    """Whether `region` and one of `others` share more than `limit` of the smaller one's area."""
    box = region.box
    for other in others:
        if box_overlap(box, other.box) > 0:
            (least, small), (most, large) = sorted(
                ((abs(float(r.areas.sum())), r) for r in (region, other)), key=lambda pair: pair[0]
            )
            share = _share_within(small, large)
            if share > limit or share * least > _TWINS * most:
                return True
    return False


def box_overlap(a: Box, b: Box) -> float:
    """Intersection over union."""
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    shared = max(width, 0) * max(height, 0)
    return shared and shared / (a[2] * a[3] + b[2] * b[3] - shared)


def _share_within(small: Curves, large: Curves) -> float:
    x, y, w, h = small.box
    zoom = _GRID / max(w, h)
    pose = Pose(complex(zoom), -zoom * complex(x, y))
    own, theirs = (fill(region.moved(pose), (_GRID, _GRID)) for region in (small, large))
    return int((own & theirs).sum()) / max(int(own.sum()), 1)
