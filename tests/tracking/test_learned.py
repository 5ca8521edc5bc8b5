import numpy as np

import tracker
from scripts import scenes
from scripts.make_clips import save_video
from tests import cartoons
from tracker.learning import learn_model
from tracker.shapes import Curves, Pose, fill


def model_of(scene, frames):
    outlines = [Curves.of([scene.outline(index)]) for index in frames]
    return learn_model(outlines, True, None).model.pattern()


def test_the_model_bridges_the_gap_in_the_wall():
    scene = scenes.ring()
    follower = tracker.Tracker(scene.frame(20), template=model_of(scene, range(0, 20, 2)))
    for index in range(21, 45):
        result = follower.update(scene.frame(index))
        assert result.state == "tracked"
        assert cartoons.distances(scene.outline(index)[::4], result.curves).max() < 2


def test_only_the_visible_part_is_given_and_the_whole_comes_back():
    scene = scenes.occlusion()
    follower = tracker.Tracker(scene.frame(10), template=model_of(scene, range(0, 75, 8)))
    results = {index: follower.update(scene.frame(index)) for index in range(11, 66)}
    assert results[36].state != "tracked"
    for index in (22, 65):
        mask, truth = results[index].mask(), scene.mask(index)
        assert (mask & truth).sum() / (mask | truth).sum() > 0.88


def test_landmarks_carry_their_hull(tmp_path):
    cartoons.save_faces(tmp_path, 8)
    poses = [Pose.of(70 + 4 * t, 90, 3 * t, 1 + t / 60) for t in range(20)]
    faces = [pose.apply(cartoons.face_points(t / 20, 0)) for t, pose in enumerate(poses)]
    frames = [cartoons.draw_faces([points], 30) for points in faces]
    hull = fill(Curves.of([faces[-1][[0, 1, 2, 3, 4, 5, 6, 7, 8]]]), cartoons.SIZE)
    follower = tracker.Tracker(frames[0], template=tracker.learn(tmp_path).template)
    mask = [follower.update(frame) for frame in frames[1:]][-1].mask()
    assert np.sum(mask & hull) / np.sum(mask | hull) > 0.9


def test_a_live_run_keeps_to_the_model(tmp_path):
    scene = scenes.ring(20)
    save_video(scene, tmp_path / "ring.mp4")
    model = model_of(scene, range(0, 20, 2))
    *_, (_, _, results) = tracker.track_live(tmp_path / "ring.mp4", template=model)
    fitted, mean = results[0].curves.points, model.curves.points
    assert np.abs(Pose.between(mean, fitted).apply(mean) - fitted).max() < 8
