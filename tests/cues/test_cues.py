import cv2
import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from scripts import scenes
from tracker.cues.colour import ColourHistograms, ColourSettings
from tracker.cues.reliability import separation
from tracker.imaging.motion import MotionSettings, measure_motion
from tracker.imaging.pixels import packed, warp
from tracker.imaging.sampler import FrameSampler
from tracker.imaging.smoothing import smooth
from tracker.imaging.window import crop, signed_distance
from tracker.potentials.colour_distance import ColourDistance
from tracker.shapes import Pose, trace

GRID = np.array([[8 / 96, 0, 0], [0, 8 / 64, 0]])


def window(picture):
    return crop(FrameSampler.of(picture), (24, 24, 128, 96), 1, 0)


def halves(left, right):
    pixels = np.zeros((64, 96, 4), np.uint8)
    pixels[:, :48, :3], pixels[:, 48:, :3] = left, right
    inside = np.tile(np.arange(96) < 48, (64, 1))
    return pixels, inside, signed_distance(inside)


@pytest.mark.parametrize("seed", range(6))
def test_the_motions_of_object_and_camera_are_told_apart(seed):
    random = np.random.default_rng(seed)
    ours, theirs = (Pose.of(*random.uniform(-5, 5, 2), random.uniform(-1, 1)) for _ in range(2))
    mask = cv2.circle(np.zeros((150, 180), np.uint8), (88, 72), 30, 1, -1)

    def picture(a, b):
        front, back = (
            warp(scenes.photograph(name)[100:, 100:], pose.matrix, (180, 150))
            for name, pose in (("immunohistochemistry", a), ("gravel", b))
        )
        return window(np.where(warp(mask, a.matrix, (180, 150), 0)[..., None], front, back))

    before, now = picture(Pose(), Pose()), picture(ours, theirs)
    depth = signed_distance(mask[24:120, 24:152])
    motion = measure_motion(now.levels, before.levels, depth, (Pose(), Pose()), MotionSettings())
    for found, truth in ((motion.object, ours), (motion.background, theirs)):
        assert abs(now.pose.at(found.at(64 + 48j)) - truth.at(88 + 72j)) < 0.25


def test_colour_evidence_has_the_sign_of_the_side_that_showed_the_colour():
    pixels, inside, depth = halves((200, 60, 60), (40, 160, 200))
    memory = ColourHistograms(packed(pixels), depth, GRID, ColourSettings())
    for _ in range(120):  # past the point where the fading factor is folded in
        memory.learn(packed(pixels), depth, GRID)
    swapped = np.ascontiguousarray(pixels[:, ::-1])
    assert np.array_equal(memory.evidence(packed(swapped), GRID)[1] > 2, ~inside)


def test_the_colour_distance_ignores_a_few_stray_pixels():
    pixels, inside, _ = halves((104, 64, 64), (104, 64, 160))
    pixels[::5, :48:5] = pixels[0, -1]  # under a tenth of the object has the background's colour
    frame = FrameSampler(pixels[..., :3], (96, 64), np.eye(3, 4, dtype=np.float32))
    distance = ColourDistance(frame, Pose(), inside, trace(inside), GRID)
    found = distance.measure(packed(pixels)[32:33, [44, 53]].copy(), np.array([[48.0, 32]]), GRID)
    assert found[0] == pytest.approx([0, 96], abs=2)


def test_smoothing_stops_at_an_edge():
    pixels, inside, _ = halves((30, 128, 128), (220, 128, 128))
    truth = np.where(inside, 1, -1)
    noisy = (truth + np.random.default_rng(0).normal(0, 1, truth.shape)).astype(np.float32)
    assert np.abs(smooth(noisy, packed(pixels), 4, 14) - truth)[8:-8, 40:56].max() < 0.4


def test_signed_distance_is_near_the_true_one():
    truth = 20.3 - np.hypot(*(np.indices((64, 96)) - np.reshape((30.2, 50.6), (2, 1, 1))))
    near = np.abs(truth) < 10
    assert np.abs(signed_distance((truth + 0.5).clip(0, 1)) - truth)[near].max() < 0.9


@pytest.mark.parametrize("seed", range(4))
def test_signed_distance_agrees_with_scipy(seed):
    inside = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(64, 96)), (0, 0), 7) > 0
    twin = np.where(inside, distance_transform_edt(inside), -distance_transform_edt(~inside))
    near = np.abs(twin) < 20
    assert np.allclose(signed_distance(inside)[near], twin[near], rtol=0.1, atol=1)


def test_a_cue_separates_by_its_difference_over_its_spread():
    _, inside, distance = halves(0, 0)
    noise = np.random.default_rng(0).normal(0, 2, inside.shape).astype(np.float32)
    assert separation(noise, distance) == pytest.approx(0, abs=0.15)
    assert separation(noise + 6 * inside.astype(np.float32), distance) == pytest.approx(
        6 / 8**0.5, rel=0.1
    )
