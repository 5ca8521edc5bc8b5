import numpy as np
import pytest

from scripts.stills import (
    KEY,
    PARTS,
    ground,
    inspection_scene,
    paint,
    part_picture,
    photographed,
    put,
)
from tracker.errors import TrackerError
from tracker.localisation import from_curves, locate
from tracker.shapes import Curves
from tracker.workflows.find.templates import open_template

PATTERN = from_curves(Curves.of([KEY]))
PAPER = (205, 200, 185)


def square(x, y, side):
    return np.array([(x, y), (x + side, y), (x + side, y + side), (x, y + side)], float)


def inspect(image, pattern=PATTERN, **options):
    return locate(pattern, photographed(image), **{"tolerance": 1.5} | options)


@pytest.mark.parametrize("photo", [False, True])
@pytest.mark.parametrize(("seed", "name"), list(enumerate(PARTS)))
def test_a_good_part_passes_and_a_chip_or_burr_is_found(seed, name, photo):
    template, kind = open_template(part_picture(PARTS[name], photo)), ("missing", "extra")[seed % 2]
    good, faulty = (inspection_scene(PARTS[name], each, seed) for each in (None, kind))
    (match,) = locate(template, good[0], tolerance=1.5, max_matches=1)
    assert match.passed and match.deviation < 0.8 and not match.defects
    (match,) = locate(template, faulty[0], tolerance=1.5, max_matches=1)
    (defect,) = match.defects
    assert match.passed is False and match.deviation == defect.depth == pytest.approx(3, abs=0.7)
    assert defect.kind == kind and np.hypot(*(defect.centre - faulty[1])) < 4


def test_a_lost_tip_counts_for_its_length_and_a_hole_for_its_width():
    image = paint(ground((260, 180)), KEY + 50)
    paint(paint(image, square(158, 104, 30), PAPER), square(80, 84, 6), PAPER)
    (match,) = inspect(image)
    assert [(d.kind, round(d.depth)) for d in match.defects] == [("missing", 12), ("missing", 6)]


def test_dirt_and_touching_neighbours_are_no_defects():
    image = paint(paint(ground((340, 200)), KEY + 30), KEY + (160.5, 72))
    assert [m.passed for m in inspect(paint(image, square(110, 35, 5)))] == [True, True]


def test_a_part_that_leaves_the_picture_cannot_pass():
    (match,) = inspect(paint(ground((200, 160)), KEY + (-10, 40)))
    assert match.defects[0].kind == "missing" and match.deviation == pytest.approx(10, abs=1)


def test_a_part_among_clutter_or_drawn_in_lines_passes():
    ring = put(KEY, 150, 110, 40, 1.2)
    for image in (paint(ground((300, 220), 30), ring), paint(ground((300, 220)), ring, pen=2)):
        assert inspect(image)[0].passed


def test_a_defect_of_a_mirrored_part_is_where_the_picture_shows_it():
    image = paint(paint(ground((260, 180)), KEY + 50), square(140, 70, 8))[:, ::-1].copy()
    (match,) = inspect(image, mirror=True)
    (defect,) = match.defects
    assert match.mirrored and defect.kind == "extra"
    assert defect.centre == pytest.approx((116, 70), abs=4)


@pytest.mark.parametrize("tolerance", [0, -1, float("nan"), float("inf"), "2"])
def test_a_bad_tolerance_is_refused(tolerance):
    with pytest.raises(TrackerError, match="tolerance"):
        inspect(ground((50, 50)), tolerance=tolerance)
