from dataclasses import replace

import cv2
import numpy as np
import pytest
from skimage import data

from scripts.benchmarks.measures import region_overlap
from scripts.stills import BLOB, KEY, bent, folded, ground, paint, photographed, put
from tracker.errors import TrackerError
from tracker.localisation import (
    AppearanceFit,
    EdgePyramid,
    Search,
    from_curves,
    from_photo,
    locate,
    propose,
    pyramid,
    refine,
)
from tracker.localisation.sources import histograms_of
from tracker.shapes import Basis, Curves, fill

SIZE = (360, 260)
UPRIGHT = {"angles": (-20, 20)}
PATTERN = from_curves(Curves.of([KEY]))


def scene(*rings, clutter=30, size=SIZE, **style):
    image = ground(size, clutter)
    for ring in rings:
        paint(image, ring, **style)
    return photographed(image)


def overlap(match, ring):
    return region_overlap(match.mask(), fill(Curves.of([ring]), match.size))


def assert_pose(match, x, y, angle=0, scale=1, within=0.3):
    assert np.hypot(match.centre[0] - x, match.centre[1] - y) < within
    assert abs((match.angle - angle + 180) % 360 - 180) < within
    assert match.scale == pytest.approx(scale, rel=0.03)


@pytest.mark.parametrize(
    "pose", [(180.3, 120.6, 0, 1), (120.5, 150.2, 133.3, 0.7), (200.1, 131.8, -71.4, 1.6)]
)
@pytest.mark.parametrize("style", [{}, {"pen": 2, "clutter": 0}])
def test_a_rigid_object_is_placed_to_a_fraction_of_a_pixel(pose, style):
    (match,) = locate(PATTERN, scene(put(KEY, *pose), **style))
    assert_pose(match, *pose)
    assert match.score > 0.85 and not match.mirrored


@pytest.mark.parametrize("basis", [None, "trigonometric", "spline", "wavelet"])
def test_every_basis_follows_a_bent_object_and_a_rigid_fit_does_not(basis):
    ring = put(bent(KEY, 5), 180, 130, 10, 1.5)
    image = EdgePyramid(scene(ring))
    (match,) = locate(PATTERN, image, basis=basis, **UPRIGHT)
    rigid = locate(PATTERN, image, stiffness=1, min_score=0, **UPRIGHT)[0]
    assert overlap(match, ring) > 0.96 > 0.9 > overlap(rigid, ring)
    assert match.objective < rigid.objective


@pytest.mark.parametrize("size", [SIZE, (1, 1), (300, 2), (5, 7)])
def test_nothing_is_found_in_a_blank_picture(size):
    assert locate(PATTERN, np.zeros(size[::-1], np.uint8), parts=True) == []


def test_nothing_is_found_among_other_shapes():
    assert locate(PATTERN, scene(put(BLOB, 180, 130))) == []


def test_a_crowd_is_found_whole_and_once_each():
    places = [(45 + 85 * i, 45 + 85 * j) for i in range(6) for j in range(5)]
    rings = [put(KEY, x, y, 37 * n, 0.5) for n, (x, y) in enumerate(places)]
    image = EdgePyramid(scene(*rings, clutter=0, size=(520, 430)))
    matches = locate(PATTERN, image, scales=(0.4, 0.6))
    assert sorted((round(m.centre[0]), round(m.centre[1])) for m in matches) == places
    best = locate(PATTERN, image, scales=(0.4, 0.6), max_matches=3)
    assert len(best) == 3 and best[0].score >= best[1].score >= best[2].score


def test_small_objects_that_stand_alone_are_found_below_the_default_sizes():
    poses = [(70, 60, 20, 0.3), (300, 90, -130, 0.25), (560, 400, 75, 0.35), (250, 330, 0, 1.2)]
    rings = [put(KEY, *pose) for pose in poses]
    image = EdgePyramid(scene(*rings, put(BLOB, 480, 180, 0, 0.3), clutter=0, size=(640, 480)))
    assert Search().scale_range(PATTERN.size, image.size)[0] > 0.45
    matches = sorted(locate(PATTERN, image), key=lambda match: match.centre)
    for match, pose in zip(matches, sorted(poses), strict=True):
        assert_pose(match, *pose, within=1)
    assert len(locate(PATTERN, image, region=(0, 0, 200, 200))) == 1
    assert len(locate(PATTERN, image, scales=(0.5, 2))) == 1


def test_a_symmetric_object_is_given_its_least_turn():
    arm = np.array([15 + 15j, 15 + 50j, -15 + 50j])
    corners = np.concatenate([arm * 1j**k for k in range(4)])
    cross = np.c_[corners.real, corners.imag]
    pattern, image = from_curves(Curves.of([cross])), scene(put(cross, 180, 130, 200))
    assert_pose(locate(pattern, image)[0], 180, 130, 20)
    assert_pose(locate(pattern, image, angles=(100, 260))[0], 180, 130, 200)
    cross[1:3, 1] += 4  # one arm a little longer
    assert from_curves(Curves.of([cross])).period == PATTERN.period == 360


def test_overlap_decides_whether_a_nested_object_counts():
    pattern, image = from_curves(Curves.of([BLOB])), ground(SIZE)
    paint(paint(image, put(BLOB, 180, 130, 0, 2)), put(BLOB, 180, 130, 0, 0.7), (250, 220, 0))
    counts = [len(locate(pattern, photographed(image), overlap=o, **UPRIGHT)) for o in (0.6, 1)]
    assert counts == [1, 2]


def test_an_object_that_leaves_the_picture():
    (match,) = locate(PATTERN, scene(put(KEY, 40, 130, 180, 1.2)))
    assert_pose(match, 40, 130, 180, 1.2)
    assert match.box[0] < -35


def test_an_object_that_is_partly_hidden():
    image = paint(ground(SIZE, 30), put(KEY, 180, 130, 0, 1.3))
    paint(image, np.array([(0, 0), (140, 0), (140, 260), (0, 260)]), (120, 160, 90))
    (match,) = locate(PATTERN, photographed(image))
    assert_pose(match, 180, 130, 0, 1.3, within=0.6)


def test_a_mirror_image_is_reported_as_one():
    ring = put(KEY * (-1, 1), 150, 120, 25, 1.2)[::-1]
    (match,) = locate(PATTERN, scene(ring), mirror=True, angles=(0, 40), region=(100, 80, 80, 80))
    assert_pose(match, 150, 120, 25, 1.2)
    assert match.mirrored and overlap(match, ring) > 0.97


@pytest.mark.parametrize(
    "limit", [{"angles": (170, 200)}, {"scales": (0.6, 0.8)}, {"region": (200, 100, 500, 500)}]
)
def test_limits_choose_between_two_objects(limit):
    image = scene(put(KEY, 100, 70, 0, 1.2), put(KEY, 260, 190, -170, 0.7), clutter=0)
    (match,) = locate(PATTERN, image, **limit)
    assert_pose(match, 260, 190, -170, 0.7)


def test_the_pose_stays_within_its_ranges():
    (match,) = locate(PATTERN, scene(put(KEY, 180, 130, 8, 1.05)), angles=(0, 5), scales=(1, 1))
    assert match.angle <= 5.01 and match.scale == pytest.approx(1, abs=1e-3)


def test_near_outlines_the_object_in_the_box_and_not_a_better_one():
    ring = put(bent(KEY, 5), 250, 180, 20)
    x, y, w, h = Curves.of([ring]).box
    image = scene(put(KEY, 90, 60), ring)
    (match,) = locate(PATTERN, image, near=(x - 12, y + 6, w * 1.15, h * 0.9))
    assert overlap(match, ring) > 0.95
    assert locate(PATTERN, scene(clutter=0), near=(x, y, w, h)) == []


def test_a_drawing_in_pieces_gives_a_filled_region():
    dashes = np.array_split(Curves.of([KEY]).resampled(1.0).points, 9)
    pattern = from_curves(Curves.of([dash[3:-3] for dash in dashes], closed=False))
    ring = put(KEY, 180, 130, -10, 1.4)
    (match,) = locate(pattern, scene(ring), **UPRIGHT)
    assert len(match.outlines) == 9 and overlap(match, ring) > 0.9


def test_appearance_tells_twins_apart():
    image = paint(ground(SIZE), put(KEY, 100, 70), (200, 30, 30))
    image = photographed(paint(image, put(KEY, 250, 180), (30, 30, 200)))
    for colour, centre in (((190, 40, 35), (100, 70)), ((35, 40, 190), (250, 180))):
        like = histograms_of(np.full((20, 20, 3), colour, np.uint8))
        (match,) = locate(replace(PATTERN, histograms=like), image, **UPRIGHT)
        assert_pose(match, *centre)


def test_a_crop_of_a_photo_is_found_turned_and_dimmed():
    photo = cv2.resize(data.astronaut(), (320, 320), interpolation=cv2.INTER_AREA)
    pattern = from_photo(photo[30:130, 95:185])
    matrix = cv2.getRotationMatrix2D((159.5, 159.5), -30, 0.9)
    (match,) = locate(pattern, cv2.warpAffine(photo, matrix, (320, 320)) // 4 * 3)
    x, y = matrix @ (pattern.centre.real + 94.5, pattern.centre.imag + 29.5, 1) + 0.5
    assert_pose(match, x, y, 30, 0.9, within=0.5)
    assert locate(pattern, data.coffee()[::2, ::2]) == []


def test_a_limb_turns_at_its_joint():
    pan = np.array([0, 60, 60 + 25j, 130 + 25j, 130 + 37j, 60 + 37j, 60 + 60j, 60j])
    turned = pan.copy()
    turned[3:5] = 60 + 31j + (pan[3:5] - 60 - 31j) * np.exp(0.5j)
    shape, ring = (np.c_[points.real, points.imag] for points in (pan, turned * 1.3 + 80 + 70j))
    (match,) = locate(from_curves(Curves.of([shape])), scene(ring), **UPRIGHT)
    assert overlap(match, ring) > 0.93


def test_part_bundles_find_a_folded_object():
    ring = put(folded(KEY, 60), 180, 130, 5, 1.4)
    assert overlap(locate(PATTERN, scene(ring), parts=True, **UPRIGHT)[0], ring) > 0.85


def test_part_bundles_find_a_half_hidden_object():
    ring = put(KEY, 180, 130, 5, 1.4)
    image = paint(ground(SIZE, 30), ring)
    paint(image, np.array([(0, 0), (185, 0), (185, 260), (0, 260)]), (120, 160, 90))
    assert overlap(locate(PATTERN, photographed(image), parts=True, **UPRIGHT)[0], ring) > 0.8


def test_the_coarse_stage_runs_alone():
    image = EdgePyramid(scene(put(KEY, 170, 140, 12, 1.2)))
    best, *others = propose(PATTERN, image, Search(**UPRIGHT), 5)
    assert abs(best.pose.at(PATTERN.centre) - (170 + 140j)) < 6
    assert_pose(refine(PATTERN, image, [best], Search())[0], 170, 140, 12, 1.2)
    assert len(others) == 4 and all(other.score <= best.score for other in others)


def test_levels_too_large_to_keep_are_searched_in_tiles(monkeypatch):
    monkeypatch.setattr(pyramid, "_TILE", 150)
    image = EdgePyramid(scene(put(KEY, 180, 130, 5, 0.5), put(KEY, 300, 200, 0, 0.5), clutter=0))
    matches = sorted(locate(PATTERN, image, scales=(0.45, 0.55), **UPRIGHT), key=lambda m: m.centre)
    assert len(matches) == 2 and not image._levels
    assert_pose(matches[0], 180, 130, 5, 0.5)
    assert_pose(matches[1], 300, 200, 0, 0.5)


def test_a_pattern_may_bring_its_own_basis_and_last_stage():
    class Marker:
        needs_edges = True

        def fit(self, image, start, score):
            return AppearanceFit(start, score / 2 + 0.25, start.curves.points[:1])

    curves = PATTERN.samples
    widen = Basis.dense(((curves.points - (66, 37)) * (0.01, 0))[None], np.array([0.01]))
    pattern = replace(PATTERN, curves=curves, region=curves, basis=widen, appearance_model=Marker())
    ring = put(KEY * (1.12, 1), 180, 130)
    (match,) = locate(pattern, scene(ring), **UPRIGHT)
    assert 0.5 < match.score <= 0.75 and overlap(match, ring) > 0.93
    assert np.abs(match.landmarks - ring[0]).max() < 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"angles": (20, -20)}, "low to high"),
        ({"angles": (0, 400)}, "360"),
        ({"angles": 20}, "2 finite numbers"),
        ({"scales": (0, 1)}, "above 0"),
        ({"scales": (1, float("nan"))}, "finite"),
        ({"scales": (0.001, 0.01)}, "under 8 pixels"),
        ({"region": (0, 0, 0, 5)}, "width and height"),
        ({"near": (900, 0, 10, 10)}, "outside"),
        ({"near": (0, 0, 9, 9), "region": (0, 0, 9, 9)}, "one of them"),
        ({"near": (0.2, 0.2, 0.5, 0.5)}, "in pixels"),
        ({"min_score": 50}, "from 0 to 1"),
        ({"max_matches": 0}, "from 1 up"),
        ({"basis": "fourier"}, "choose trigonometric"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(TrackerError, match=words):
        locate(PATTERN, np.zeros((50, 60, 3), np.uint8), **options)


@pytest.mark.parametrize("image", [np.zeros((9, 9)), np.zeros((0, 9, 3), np.uint8), None])
def test_what_is_not_a_picture_is_refused(image):
    with pytest.raises(TrackerError, match="uint8"):
        locate(PATTERN, image)
