"""Following with the real network, on scenes whose outlines are known."""

import threading

import numpy as np

from scripts import scenes
from tracker.shapes.overlap import mask_overlap
from tracker.tracking import MultiTracker, Settings
from tracker.tracking.guidance import TwoWayTracker
from tracker.tracking.guidance.looking import Guide


def track(scene, quality="balanced"):
    group, rows = TwoWayTracker(Settings(quality=quality)), []
    group.add(scene.frame(0), mask=scene.mask(0))
    for i in range(1, len(scene)):
        group.update(scene.frame(i))
        rows += group.ready()
    return [row[0] for row in rows + group.flush()]


def overlaps(scene, results):
    return np.array([mask_overlap(r.mask(), scene.mask(i)) for i, r in enumerate(results)])


def shed_half(group, scene, frame):
    """Make the template lose the object's left half, as it might lose a limb."""
    from tracker.shapes import trace

    engine, mask = group._trackers[1].guided.engine, scene.mask(frame).copy()
    mask[:, : int(scene.blobs[0].course(frame)[0])] = False
    engine.refit(engine_frame(scene, frame), trace(mask), anew=True)


def engine_frame(scene, frame):
    from tracker.imaging.frame import Frame

    return Frame.of(scene.frame(frame))


def test_a_live_frame_never_waits_for_the_guide(monkeypatch):
    scene, asked, answer = scenes.blob(40), threading.Event(), threading.Event()
    look = Guide.look

    def slow(*arguments):
        asked.set()
        answer.wait(60)
        return look(*arguments)

    monkeypatch.setattr(Guide, "look", slow)
    group = MultiTracker(quality="balanced", background=True)
    group.add(scene.frame(0), mask=scene.mask(0))
    for i in range(1, 20):
        group.update(scene.frame(i))
    assert asked.wait(60) and not group._worker.idle
    answer.set()
    group._worker._latest.result()
    for i in range(20, 34):
        (result,) = group.update(scene.frame(i))
    group.close()
    assert mask_overlap(result.mask(), scene.mask(33)) > 0.95
