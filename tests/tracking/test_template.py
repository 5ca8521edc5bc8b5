"""The spline as the state: its ids, its detail, and the objects that used to defeat it."""

from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest

from scripts import scenes, truths
from scripts.truths import ellipse, follow, painted
from tracker import MultiTracker, Tracker
from tracker.shapes import Curves, fill, trace
from tracker.shapes.overlap import mask_overlap


@pytest.mark.parametrize("scene", truths.turning_blobs())
def test_control_points_keep_their_ids_and_their_places(scene):
    alive, drift = truths.control_drift(scene)
    assert alive >= 0.9
    assert drift < 0.02


def test_control_points_lie_on_the_outline_and_no_id_comes_back():
    scene, dead = scenes.occlusion(60), set()
    results = follow(scene, mask=scene.mask(0))
    for before, result in pairwise(results):
        ids = set(result.control_ids.tolist())
        assert len(ids) == len(result.control_points)
        if ids:
            assert truths.distance(result.control_points, result.curves) < 0.1
            assert not ids & dead
            dead |= set(before.control_ids.tolist()) - ids
    assert dead


def test_a_spline_that_is_given_keeps_its_ids():
    scene = scenes.blob(8)
    middle = follow(map(scene.frame, range(4)), mask=scene.mask(0))[-1]
    last = follow(map(scene.frame, range(3, 8)), outline=middle.spline)[-1]
    assert np.isin(middle.control_ids, last.control_ids).mean() > 0.9


@pytest.mark.parametrize("levels", [(40, 200), (200, 90)])
@pytest.mark.parametrize("radius", [4, 6, 11, 30])
def test_the_area_of_a_disc_is_within_three_percent(radius, levels):
    assert abs(truths.disc_error(radius, levels)) < 0.03


def test_teeth_that_are_finer_than_the_window_last():
    assert truths.gear_error() < 1.5  # a smooth circle through them would be off by 3.5


def test_a_hollow_object_that_was_boxed_does_not_become_its_hull():
    shape = np.array([(0, 0), (90, 0), (90, 25), (25, 25), (25, 65), (90, 65), (90, 90), (0, 90)])
    rings = [shape + (40.0 + i, 35.0) for i in range(20)]
    last = follow(painted(rings, (200, 160), (220, 40)), box=(38, 33, 94, 94))[-1]
    assert mask_overlap(last.mask(), fill(Curves.of(rings[-1:]), (200, 160))) > 0.95


def test_a_ball_that_outruns_its_own_size_is_followed():
    places = [(20 + abs((12 * i + 280) % 560 - 280), 30 + 3.6 * i) for i in range(40)]
    frames = painted([ellipse(*at, 4, 4) for at in places], (320, 240), (60, 230))
    for result, place in zip(follow(frames, box=(14, 24, 12, 12)), places, strict=True):
        assert result.state == "tracked"
        assert result.centroid == pytest.approx(place, abs=1)


def test_a_jump_straight_after_the_start_is_no_cut():
    balls = [ellipse(20 + 12 * i, 30 + 3.6 * i, 4, 4) for i in range(5)]
    frames = [cv2.blur(frame, (3, 3)) for frame in painted(balls, (320, 240), (60, 230))]
    results = follow(frames, box=(14, 24, 12, 12))
    assert [(result.state, result.refound) for result in results] == [("tracked", False)] * 5


def test_a_larva_that_rests_darts_and_turns_is_followed():
    rings = [ellipse(60 + 30 * (i // 8), 120, 8, 3, 0.9 * (i // 8)) for i in range(56)]
    results = follow(painted(rings, (320, 240), (200, 90)), box=(50, 115, 20, 10))
    assert {result.state for result in results} == {"tracked"}
    steps = np.diff([result.centroid for result in results[7::8]], axis=0)
    assert np.hypot(*steps.T).sum() == pytest.approx(180, abs=1)


@pytest.mark.parametrize(
    "light", [lambda i: 0.4 if i >= 12 else 1, lambda i: (1, 0.55, 1.2, 0.8)[i % 4]]
)
def test_sudden_changes_of_light_change_nothing(light):
    scene = replace(scenes.still(30), light=light)
    for i, result in enumerate(follow(scene, mask=scene.mask(0))):
        assert result.state == "tracked"
        assert mask_overlap(result.mask(), scene.mask(i)) > 0.95


def test_touching_objects_that_look_like_their_ground_follow_the_flow():
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 60, (160, 260)), (0, 0), 1.5)
    masks = [fill(Curves.of([ellipse(x, 80, 35, 45)]), (260, 160)) for x in (70, 140)]
    noise, group = np.random.default_rng(1), MultiTracker()

    def frame(i):
        return (128 + np.roll(grain, 2 * i, 1) + noise.normal(0, 8, grain.shape)).astype(np.uint8)

    for mask in masks:
        group.add(frame(0), mask=mask)
    for i in range(1, 21):
        results = group.update(frame(i))
    for result, mask in zip(results, masks, strict=True):
        assert mask_overlap(result.mask(), np.roll(mask, 40, 1)) > 0.75
        assert len(result.outlines) == 1


def test_a_post_in_front_does_not_shift_the_pose():
    actor = scenes.Blob(scenes.line((120, 160), (4, 0)), 55, wobble=0, spin=0)
    scene = scenes.Scene((actor,), 60, background="coffee", pillar=(230, 265))
    across = np.array([result.pose.shift.real for result in follow(scene, mask=scene.mask(0))])
    assert np.abs(across - across[0] - 4 * np.arange(60)).max() < 3


def test_a_trial_changes_nothing():
    scene = scenes.blob(12)
    one, two = (Tracker(scene.frame(0), box=trace(scene.mask(0)).box) for _ in "ab")
    for i in range(1, 12):
        ours, theirs = one.update(scene.frame(i)), two.update(scene.frame(i))
        assert np.array_equal(ours.curves.points, theirs.curves.points)
        two._engine.fork(backwards=True).update(two._read(scene.frame(i - 1)))
