from contextlib import suppress

import numpy as np
import pytest

from scripts import scenes
from tests.segmentation.pictures import SIZE, overlap, painted
from tracker import TrackerError
from tracker.segmentation import Start, first_outlines, prepare, prompt_of
from tracker.segmentation.regions import depth_at, disc, grown, rectangle, stamped
from tracker.shapes import Curves, Pose, Spline, fill

LEFT, RIGHT = disc((120, 120), 40), rectangle((150, 95, 70, 50))
PAIR = painted((RIGHT, (40, 60, 200)), (LEFT, (200, 40, 40)))
both = pytest.mark.parametrize("quality", ["fast", "balanced"])


@pytest.mark.parametrize("radius", [4, 6, 11, 30])
@pytest.mark.parametrize("kind", ["box", "point"])
def test_a_disc_has_its_true_area(radius, kind):
    truth, reach = disc((100.3, 90.6), radius), 1.4 * radius
    shapes = {"box": (100 - reach, 91 - reach, 2 * reach, 2 * reach), "point": (100, 91)}
    picture = painted((truth, (200, 200, 200)), ground=(40, 40, 40))
    found = first_outlines(picture, Start(**{kind: shapes[kind]}))[0]
    assert found.area == pytest.approx(truth.area, rel=0.03)
    assert found.centroid == pytest.approx(truth.centroid, abs=0.15)


@pytest.mark.parametrize("radius", [5, 14])
def test_small_things_in_a_large_frame_are_as_true_with_the_guide(radius):
    truth = disc((1200.4, 700.2), radius)
    picture = painted((truth, (200, 200, 200)), ground=(40, 40, 40), size=(1920, 1080))
    found = first_outlines(picture, Start(box=grown(truth.box, 0.2, (1920, 1080))), "balanced")[0]
    assert found.area == pytest.approx(truth.area, rel=0.03)


def test_a_guided_click_takes_one_of_several_like_discs():
    discs = [
        disc(centre, radius) for *centre, radius in ((160, 40, 12), (250, 50, 18), (210, 160, 50))
    ]
    picture = painted(*((each, (200, 200, 200)) for each in discs), ground=(40, 40, 40))
    for truth in discs:
        found = first_outlines(picture, Start(point=truth.centroid), "balanced")[0]
        assert found.area == pytest.approx(truth.area, rel=0.03)


def test_a_click_finds_a_speck_in_a_large_bare_frame():
    truth = disc((120.3, 120.6), 4)
    picture = painted((truth, (200, 200, 200)), ground=(40, 40, 40), size=(1920, 1080))
    found = first_outlines(picture, Start(point=truth.centroid))[0]
    assert found.area == pytest.approx(truth.area, rel=0.03)


def test_a_click_on_a_cup_leaves_out_the_arm():
    cup = rectangle((120, 60, 50, 120))
    picture = painted((rectangle((160, 105, 170, 36)), (170, 115, 85)), (cup, (25, 25, 25)))
    assert overlap(first_outlines(picture, Start(point=(140, 100)))[0], cup) > 0.93


def test_a_box_gives_a_hollow_shape_and_not_its_hull():
    truth = stamped(disc((160, 120), 60), disc((200, 120), 45), add=False)
    found = first_outlines(painted((truth, (20, 20, 20))), Start(box=truth.box))[0]
    assert overlap(found, truth) > 0.95


def test_an_object_at_the_frames_edge_is_not_taken_for_background():
    truth = disc((300, 30), 70).within(SIZE)
    found = first_outlines(painted((truth, (120, 120, 120))), Start(box=truth.box))[0]
    assert overlap(found, truth) > 0.95


def test_motion_shows_a_camouflaged_object():
    texture = scenes.photograph("gravel")[:480, :320]
    truth = stamped(disc((160, 120), 60), rectangle((150, 95, 80, 50)), add=False)
    frames = [
        np.where(
            fill(truth.moved(Pose(1, shift)), SIZE)[..., None],
            np.roll(texture[240:], shift, axis=1),
            texture[:240],
        ).astype(np.uint8)
        for shift in (0, 3)
    ]
    start = Start(box=truth.box)
    moving, still = (first_outlines(frames[0], start, later=f)[0] for f in (frames[1], None))
    assert overlap(moving, truth) > max(0.75, overlap(still, truth) + 0.1)


@both
def test_clicks_say_which_of_two_touching_things_is_meant(quality):
    one = first_outlines(PAIR, Start(point=(120, 120), exclude=(190, 120)), quality)[0]
    two = first_outlines(PAIR, Start(point=[(120, 120), (190, 120)]), quality)[0]
    assert overlap(one, LEFT) > 0.9
    assert overlap(two, LEFT, RIGHT) > 0.9


@both
def test_a_click_adds_to_an_outline_or_takes_from_it(quality):
    whole = stamped(LEFT, RIGHT, add=True)
    added = first_outlines(PAIR, Start(outline=LEFT, exact=True, point=(190, 120)), quality)[0]
    taken = first_outlines(PAIR, Start(outline=whole, exact=True, exclude=(190, 120)), quality)[0]
    assert overlap(added, LEFT, RIGHT) > 0.9
    assert overlap(taken, LEFT) > 0.9


@both
def test_refining_leaves_the_rest_of_an_outline_alone(quality):
    notched = stamped(LEFT, disc((82, 120), 14), add=False)
    found = first_outlines(PAIR, Start(outline=notched, exact=True, point=(190, 120)), quality)[0]
    assert depth_at(found, (90, 120)) == pytest.approx(depth_at(notched, (90, 120)), abs=0.5)


@both
def test_the_outline_stays_in_its_box(quality):
    found = first_outlines(PAIR, Start(box=(78, 78, 84, 55)), quality)[0]
    assert found.box[1] + found.box[3] < 137 and found.area > LEFT.area / 2


@both
@pytest.mark.parametrize("seed", range(4))
def test_every_click_is_heeded_however_odd(quality, seed):
    clicks = np.random.default_rng(seed).uniform((70, 70), (230, 170), (5, 2))
    shape = [{}, {"box": LEFT.box}, {"outline": LEFT}, {"outline": LEFT, "exact": True}][seed]
    start = Start(point=[(120, 120), *clicks[:2]], exclude=clicks[2:], **shape)
    for found in first_outlines(PAIR, start, quality):
        assert not prompt_of(start, SIZE).contradicted_by(found)


def test_a_click_adds_a_detached_piece_and_not_the_ground_between():
    far = disc((280, 200), 20)
    picture = painted((LEFT, (200, 40, 40)), (far, (40, 160, 60)))
    found = first_outlines(picture, Start(outline=LEFT, exact=True, point=(280, 200)))[0]
    assert overlap(found, LEFT, far) > 0.95


def test_an_ambiguous_click_offers_the_part_and_the_whole():
    part, whole = disc((160, 120), 22), rectangle((100, 60, 120, 120))
    picture = painted((whole, (40, 60, 200)), (part, (240, 200, 40)))
    offered = first_outlines(picture, Start(point=(160, 120)), "balanced")
    assert all(max(overlap(each, truth) for each in offered) > 0.9 for truth in (part, whole))


def test_a_frame_is_encoded_once_and_a_refilled_buffer_again(monkeypatch):
    from tracker.guide.network import Network

    buffer, views = PAIR.copy(), []
    prepare(buffer, "balanced")
    monkeypatch.setattr(Network, "encode", lambda *arguments: views.append(arguments) or 1 / 0)
    for start in (Start(point=(190, 120)), Start(box=LEFT.box)):
        first_outlines(buffer, start, "balanced")
    assert not views
    buffer[:20] = 0
    with pytest.raises(ZeroDivisionError):
        prepare(buffer, "balanced")


def test_exact_outlines_come_back_as_they_are():
    spline = Spline.through(LEFT, 10)
    assert np.array_equal(
        first_outlines(PAIR, Start(outline=spline))[0].points, spline.curves().points
    )
    ring = Curves.of([LEFT.points, disc((120, 120), 10).points[::-1]])
    assert np.array_equal(
        first_outlines(PAIR, Start(outline=ring, exact=True))[0].points, ring.points
    )


@pytest.mark.parametrize("seed", range(24))
def test_odd_marks_in_odd_frames_give_an_outline_or_a_message(seed):
    random = np.random.default_rng(seed)
    size = random.choice([5, 9, 40, 300], 2)
    frame, later = random.integers(0, 256, (2, *size[::-1], 3)[: 3 + seed % 2], np.uint8)
    places = (random.choice([0, 1, random.random(), random.random()], (6, 2)) * size).tolist()
    shape = [{}, {"box": (-3, 0, *(size + 9))}, {"outline": places[2:]}][seed % 3]
    start = Start(point=places[0], exclude=places[1] if seed % 4 else None, **shape)
    with suppress(TrackerError):
        for rings in first_outlines(frame, start, later=later):
            assert ((rings.points >= 0) & (rings.points <= size)).all() and rings.area > 0
