from dataclasses import replace

import cv2
import numpy as np
import pytest

from scripts import scenes
from scripts.benchmarks.measures import box_overlap, region_overlap
from tracker import MultiTracker, Tracker, TrackerError
from tracker.shapes import Curves, trace


def test_an_object_behind_a_pillar_is_occluded_and_comes_back():
    scene = scenes.occlusion(60)
    follower = Tracker(scene.frame(0), mask=scene.mask(0))
    for i in range(1, 60):
        result = follower.update(scene.frame(i))
        assert result.state != "lost"
        if not scene.mask(i).any():
            assert (result.state, result.outlines) == ("occluded", ())
            assert box_overlap(result.box, Curves.of([scene.outline(i)]).box) > 0.25
        elif not 30 < i < 48:
            assert region_overlap(result.mask(), scene.mask(i)) > 0.85
    assert result.state == "tracked"


@pytest.mark.parametrize("kind", ["cut", "covered lens"])
def test_an_interruption_is_a_loss_and_the_object_is_found_elsewhere(kind):
    scene = scenes.blob(40)
    other = cv2.resize(scenes.photograph("astronaut"), scene.size)
    follower = Tracker(scene.frame(0), mask=scene.mask(0))
    for i in range(1, 8):
        follower.update(scene.frame(i))
    for _ in range(10):
        result = follower.update(other if kind == "cut" else other // 64)
        assert (result.state, result.box, result.confidence) == ("lost", None, 0)
    results = [follower.update(scene.frame(i)) for i in range(25, 30)]
    assert sum(result.refound for result in results) == 1
    assert region_overlap(results[-1].mask(), scene.mask(29)) > 0.95


@pytest.mark.parametrize("velocity", [(12, 0), (-12, 0), (0, 10), (0, -10), (14, -11)])
def test_an_object_that_leaves_by_an_edge_is_lost(velocity):
    actor = scenes.Blob(scenes.line((120, 90), velocity), 30)
    scene = scenes.Scene((actor,), 22, (240, 180), "coffee")
    follower = Tracker(scene.frame(0), mask=scene.mask(0))
    results = [follower.update(scene.frame(i)) for i in range(1, 22)]
    assert [result.state for result in results[-4:]] == ["lost"] * 4


@pytest.mark.parametrize(("texture", "same"), [("astronaut", True), ("coffee", False)])
def test_only_the_object_itself_gets_its_id_back(texture, same):
    look = {"radius": 40, "wobble": 0, "spin": 0, "tint": (1.2, 1, 0.5)}
    leaving = scenes.Scene(
        (scenes.Blob(scenes.line((240, 160), (14, 0)), texture="astronaut", **look),), 30
    )
    coming = scenes.Scene(
        (scenes.Blob(scenes.line((-50, 140), (10, 0)), texture=texture, **look),), 30
    )
    follower = Tracker(leaving.frame(0), mask=leaving.mask(0))
    states = [follower.update(frame).state for frame in [*leaving, *coming]]
    assert states[29] == "lost"
    assert states[-1] == ("tracked" if same else "lost")


@pytest.mark.parametrize(
    ("spin", "wait", "state"), [(3, 0, "tracked"), (3, 40, "lost"), (6, 0, "lost")]
)
def test_the_same_colours_at_the_same_edge_need_the_markings_too(spin, wait, state):
    """What comes has its markings turned. Only what comes straight back may differ a little."""
    blob = scenes.Blob(
        scenes.line((120, 90), (12, 0)), 36, spin=0, texture="camera", tint=(1.2, 1, 0.5)
    )
    leaving = scenes.Scene((blob,), 18 + wait, (240, 180))
    back = replace(blob, course=scenes.line((480, 90), (-12, 0)), spin=spin)
    coming = replace(leaving, blobs=(back,), length=30)
    follower = Tracker(leaving.frame(0), mask=leaving.mask(0))
    states = [follower.update(f).state for f in [*leaving, *map(coming.frame, range(16, 30))]]
    assert (states[17], states[-1]) == ("lost", state)


@pytest.mark.parametrize("alike", [False, True])
def test_ids_survive_a_crossing_and_share_no_pixel(alike):
    behind = scenes.Blob(scenes.line((110, 145), (6, 0)), 42)
    front = scenes.Blob(scenes.line((370, 175), (-6, 0)), 42, phase=2)
    if not alike:
        front = replace(front, texture="gravel", tint=(0.8, 1.3, 0.6))
    scene = scenes.Scene((behind, front), 44, background="coffee")
    group = MultiTracker()
    for id in (1, 2):
        group.add(scene.frame(0), mask=scene.mask(0, id), name=f"blob {id}")
    for i in range(1, 44):
        first, second = group.update(scene.frame(i))
        assert not (first.mask() & second.mask()).any()
    for result in (first, second):
        assert result.name == f"blob {result.object}"
        assert region_overlap(result.mask(), scene.mask(43, result.object)) > 0.9


def test_objects_come_and_go_under_their_own_ids():
    scene, group = scenes.blob(2), MultiTracker()
    frame, box = scene.frame(0), trace(scene.mask(0)).box
    assert [group.add(frame, box=box).object, group.add(frame, box=(20, 20, 80, 80)).object] == [
        1,
        2,
    ]
    group.remove(2)
    assert group.add(frame, box=(20, 20, 80, 80)).object == 3
    assert np.array_equal([result.object for result in group.update(scene.frame(1))], [1, 3])
    with pytest.raises(TrackerError, match="no object 2"):
        group.correct(2, frame, box=box)


@pytest.mark.parametrize("kind", ["mask", "box"])
def test_a_cut_straight_after_the_start_is_a_loss(kind):
    scene = scenes.blob(4)
    start = {"mask": scene.mask(0), "box": trace(scene.mask(0)).box}[kind]
    follower = Tracker(scene.frame(0), **{kind: start})
    other = cv2.resize(scenes.photograph("astronaut"), scene.size)
    assert [follower.update(other).state for _ in range(3)] == ["lost"] * 3
    assert region_overlap(follower.update(scene.frame(3)).mask(), scene.mask(3)) > 0.9


@pytest.mark.parametrize("part_first", [False, True])
def test_an_object_marked_inside_another_keeps_its_pixels(part_first):
    course = scenes.line((200, 160), (3, 0))
    part = scenes.Blob(course, 22, texture="gravel", tint=(1.3, 0.9, 0.6))
    scene, group = (
        scenes.Scene((scenes.Blob(course, 70), part), 15, background="coffee"),
        MultiTracker(),
    )
    starts = [(1, scene.labels(0) > 0), (2, scene.mask(0, 2))]
    for id, mask in starts[:: -1 if part_first else 1]:
        group.add(scene.frame(0), mask=mask, object=id)
    for i in range(1, 15):
        inner = group.update(scene.frame(i))[1]
    assert region_overlap(inner.mask(), scene.mask(14, 2)) > 0.9


def test_a_correction_of_a_sliver_does_not_forget_the_rest():
    scene = scenes.occlusion(60)
    areas = [scene.mask(i).sum() for i in range(60)]
    sliver = next(i for i in range(60) if areas[i] < 0.1 * areas[0])
    follower = Tracker(scene.frame(0), mask=scene.mask(0))
    for i in range(1, 60):
        result = follower.update(scene.frame(i))
        if i == sliver:
            marked = follower.correct(scene.frame(i), mask=scene.mask(i))
            assert np.array_equal(marked.mask(), scene.mask(i))
    assert result.state == "tracked"
    assert region_overlap(result.mask(), scene.mask(59)) > 0.9


def test_a_correction_to_a_part_of_an_object_in_view_follows_that_part():
    scene = scenes.still(31)
    frame, whole = scene.frame(30), scene.mask(30)
    x, y, w, h = map(round, trace(whole).box)
    badge = np.zeros_like(whole)
    badge[y + h // 3 : y + 2 * h // 3, x + w // 3 : x + 2 * w // 3] = True
    frame[badge] = frame[badge] // 2 + (90, 0, 60)
    follower = Tracker(frame, mask=whole)
    follower.update(frame)
    follower.correct(frame, mask=badge)
    assert region_overlap([follower.update(frame) for _ in range(8)][-1].mask(), badge) > 0.9


def test_a_turning_object_that_catches_the_light_is_not_hidden():
    scene = scenes.Scene((scenes.Blob(scenes.line((150, 160), (7, 0)), 50, spin=6),), 20)
    follower = Tracker(scene.frame(0), mask=scene.mask(0))
    for i in range(1, 20):
        frame = scene.frame(i)
        if i >= 10:
            frame[scene.mask(i)] = frame[scene.mask(i)] * 0.65 + 90
        result = follower.update(frame)
        assert result.state == "tracked"
    assert region_overlap(result.mask(), scene.mask(19)) > 0.95
