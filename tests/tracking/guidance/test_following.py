"""Following with the real network, on scenes whose outlines are known."""

import threading
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from scripts import scenes
from scripts.benchmarks.guide_identity import lookalike_scene
from tracker.shapes import Curves
from tracker.shapes.overlap import mask_overlap
from tracker.tracking import MultiTracker, Settings, State
from tracker.tracking.guidance import TwoWayTracker, guided
from tracker.tracking.guidance.looking import Guide


def track(scene, quality="balanced", before_frame=lambda group, i: None):
    group, rows = TwoWayTracker(Settings(quality=quality)), []
    group.add(scene.frame(0), mask=scene.mask(0))
    for i in range(1, len(scene)):
        before_frame(group, i)
        group.update(scene.frame(i))
        rows += group.ready()
    return [row[0] for row in rows + group.flush()]


def overlaps(scene, results):
    return np.array([mask_overlap(r.mask(), scene.mask(i)) for i, r in enumerate(results)])


def shed_a_side(patch, scene, frames):
    """Have the template lack the object's left side in these frames, as it might shed a limb."""
    follow, clock = guided.Guided._follow, count(1)

    def shedding(self, *step):
        follow(self, *step)
        if (frame := next(clock)) in frames:
            outline = scene.outline(frame)
            outline[:, 0] = outline[:, 0].clip(scene.blobs[0].course(frame)[0] - 25)
            self.engine.give_way(self.engine.result.with_outline(Curves.of([outline])))

    patch.setattr(guided.Guided, "_follow", shedding)


@pytest.fixture(scope="module")
def mended():
    scene = scenes.blob(15)

    def run():
        with pytest.MonkeyPatch.context() as patch:
            shed_a_side(patch, scene, range(4, 11))
            return track(scene)

    return scene, run(), run


def test_a_look_mends_the_frames_before_it(mended):
    scene, results, _ = mended
    assert len(results) == len(scene)
    assert overlaps(scene, results).min() > 0.93
    assert all(r.state is State.TRACKED and r.confidence > 0.5 for r in results)


def test_control_points_keep_their_ids_and_places_through_a_look(mended):
    scene, results, _ = mended
    first, last = results[0], results[-1]
    kept, a, b = np.intersect1d(first.control_ids, last.control_ids, return_indices=True)
    assert len(kept) > 0.8 * len(first.control_ids)
    assert all(len(set(r.control_ids)) == len(r.control_ids) for r in results)
    blob, end = scene.blobs[0], len(scene) - 1
    then, now = (
        (points - blob.course(t)) @ (1, 1j)
        for points, t in ((first.control_points[a], 0), (last.control_points[b], end))
    )
    assert np.median(np.abs(np.angle(now / then, deg=True) - blob.spin * end)) < 3


def test_a_file_gives_the_same_result_each_time(mended):
    _, results, run = mended
    for a, b in zip(results, run(), strict=True):
        assert np.array_equal(a.curves.points, b.curves.points)


def test_a_template_that_is_right_is_left_alone():
    scene = scenes.blob(14)
    for a, b in zip(track(scene), track(scene, "fast"), strict=True):
        assert np.array_equal(a.curves.points, b.curves.points)


def test_no_more_frames_are_kept_than_fit(monkeypatch):
    monkeypatch.setattr(guided, "_MOST_FRAMES", 4)
    scene, lags = scenes.blob(12), []
    results = track(scene, before_frame=lambda group, i: lags.append(len(group._rows)))
    assert max(lags) == 4 and overlaps(scene, results).min() > 0.95


def test_an_object_that_is_removed_keeps_its_last_frame():
    scene, group = scenes.blob(3), TwoWayTracker(Settings())
    group.add(scene.frame(0), mask=scene.mask(0))
    group.update(scene.frame(1))
    group.remove(1)
    group.update(scene.frame(2))
    assert [len(row) for row in group.flush()] == [1, 1, 0]


def test_a_lookalike_that_enters_where_the_object_left_does_not_take_its_id():
    scene = replace(lookalike_scene("same side", 0), length=48)
    results = track(scene)
    assert results[-1].state is State.LOST
    assert all(
        mask_overlap(r.mask(), scene.mask(i, 2)) < 0.1 for i, r in enumerate(results) if i > 30
    )


def test_a_live_frame_never_waits_for_the_guide_and_its_late_answer_counts(monkeypatch):
    scene, answer, look = scenes.blob(40), threading.Event(), Guide.look
    monkeypatch.setattr(Guide, "look", lambda *more: answer.wait(60) and look(*more))
    shed_a_side(monkeypatch, scene, range(10, 19))
    group = MultiTracker(quality="balanced", background=True)
    group.add(scene.frame(0), mask=scene.mask(0))
    for i in range(1, 18):
        group.update(scene.frame(i))
    assert not group._worker.idle
    answer.set()
    assert group._worker._latest.result().finding is guided.Finding.CORRECTED
    for i in range(18, 26):
        (result,) = group.update(scene.frame(i))
    group.close()
    assert mask_overlap(result.mask(), scene.mask(25)) > 0.95
