from dataclasses import replace

import cv2
import numpy as np
import pytest

from scripts import scenes
from scripts.benchmarks.measures import region_overlap
from scripts.truths import distance
from tracker import Tracker
from tracker.picture import Planes
from tracker.shapes import Curves


def follow(scene, **start):
    follower = Tracker(scene.frame(0), **(start or {"mask": scene.mask(0)}))
    return [follower.result] + [follower.update(scene.frame(i)) for i in range(1, len(scene))]


@pytest.fixture(scope="module")
def blob():
    return scenes.blob(25)


def test_the_outline_of_a_deforming_object_is_within_a_pixel(blob):
    for i, result in enumerate(follow(blob)):
        assert result.state == "tracked"
        assert result.confidence > 0.8
        assert distance(result.curves.points, Curves.of([blob.outline(i)])) < 0.5


def test_a_mask_is_taken_as_exact(blob):
    assert np.array_equal(Tracker(blob.frame(0), mask=blob.mask(0)).result.mask(), blob.mask(0))


def test_the_same_input_gives_the_same_output(blob):
    for a, b in zip(
        *(follow(replace(blob, length=6), point=(320, 180)) for _ in "ab"), strict=True
    ):
        assert np.array_equal(a.curves.points, b.curves.points)


def test_a_still_object_has_a_still_outline():
    results = follow(replace(scenes.still(40), noise=3))
    for i in range(31, 40):
        assert distance(results[i].curves.points, results[i - 1].curves) < 0.2


def as_planes(rgb):
    height, width = rgb.shape[:2]
    flat = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420).ravel()
    u, v = flat[height * width :].reshape(2, height // 2, width // 2)
    return Planes(flat[: height * width].reshape(height, width), u, v, False, False)


@pytest.mark.parametrize(
    ("convert", "options"),
    [
        (lambda rgb: rgb[..., ::-1], {"bgr": True}),
        (lambda rgb: cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA), {}),
        (lambda rgb: cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), {}),
        (as_planes, {}),
    ],
    ids=["bgr view", "rgba", "grey", "planes"],
)
def test_every_form_of_frame_is_tracked(blob, convert, options):
    follower = Tracker(convert(blob.frame(0)), mask=blob.mask(0), **options)
    for i in range(1, 8):
        result = follower.update(convert(blob.frame(i)))
    assert region_overlap(result.mask(), blob.mask(7)) > 0.9


def test_holes_and_pieces_are_kept():
    background = scenes.photograph("coffee")[:200, :300]

    def draw(i):
        mask = np.zeros((200, 300), np.uint8)
        cv2.circle(mask, (90 + 3 * i, 100), 40, 1, 22)
        cv2.circle(mask, (175 + 3 * i, 90), 18, 1, -1)
        return np.where(mask[..., None], np.uint8([40, 90, 230]), background), mask > 0

    follower = Tracker(draw(0)[0], mask=draw(0)[1])
    for i in range(1, 12):
        result = follower.update(draw(i)[0])
    assert sorted(np.sign(result.curves.areas)) == [-1, 1, 1]
    assert region_overlap(result.mask(), draw(11)[1]) > 0.95


def test_a_small_fast_object_is_followed():
    actor = scenes.Blob(scenes.sway((240, 160), (170, 70), 60), 14, wobble=0)
    scene = scenes.Scene((actor,), 40, background="coffee")
    for i, result in enumerate(follow(scene)):
        assert region_overlap(result.mask(), scene.mask(i)) > 0.8


def test_full_stiffness_keeps_the_first_shape(blob):
    def roundness(result):
        ring = result.outlines[0]
        return np.linalg.norm(ring - result.centroid, axis=1).std() / np.sqrt(result.area)

    rigid, limp = (follow(blob, mask=blob.mask(0), stiffness=s) for s in (1, 0))
    assert roundness(rigid[12]) == pytest.approx(roundness(rigid[0]), rel=0.08)
    assert roundness(limp[12]) != pytest.approx(roundness(limp[0]), rel=0.2)


@pytest.mark.parametrize("off", ["gradient", "motion", "colour"])
def test_a_cue_that_is_off_is_flat_in_the_panels(blob, off):
    cues = {"gradient", "motion", "colour"}
    follower = Tracker(blob.frame(0), mask=blob.mask(0), cues=sorted(cues - {off}))
    assert region_overlap(follower.update(blob.frame(1)).mask(), blob.mask(1)) > 0.9
    panels = follower.panels()
    assert {cue for cue in cues if np.ptp(getattr(panels, cue)) < 1e-3} == {off}


def test_fading_light_leaves_the_area_alone():
    actor = scenes.Blob(scenes.line((100, 80)), 35, wobble=0, spin=0)
    scene = scenes.Scene((actor,), 250, (200, 160), "coffee", light=lambda i: 1 - i / 400)
    results = follow(scene)
    assert results[-1].state == "tracked"
    assert results[-1].area == pytest.approx(results[0].area, rel=0.03)


def test_a_correction_replaces_the_outline(blob):
    follower = Tracker(blob.frame(0), box=(20, 20, 90, 90))
    follower.update(blob.frame(1))
    assert np.array_equal(follower.correct(blob.frame(1), mask=blob.mask(1)).mask(), blob.mask(1))
    assert region_overlap(follower.update(blob.frame(2)).mask(), blob.mask(2)) > 0.97


def test_a_rigid_object_keeps_its_shape_where_its_edges_vanish():
    grain = cv2.GaussianBlur(np.random.default_rng(1).normal(0, 25, (200, 400, 2)), (0, 0), 3)
    ground = np.interp(np.arange(400), [130, 200, 260, 400], [70, 128, 128, 190]) + grain[..., 0]
    corners = np.array([(35, 70), (105, 70), (105, 100), (80, 100), (80, 135), (35, 135)])

    def draw(i):
        mask = cv2.fillPoly(np.zeros((200, 400), np.uint8), [corners + (3 * i, 0)], 1) > 0
        return np.where(mask, 128 + np.roll(grain[..., 1], 3 * i, 1), ground).astype(np.uint8), mask

    follower = Tracker(draw(0)[0], mask=draw(0)[1])
    for picture, mask in map(draw, range(1, 90)):
        assert region_overlap(follower.update(picture).mask(), mask) > 0.8
