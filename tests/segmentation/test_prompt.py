import numpy as np
import pytest

from tracker import TrackerError
from tracker.formats.starts import gather
from tracker.segmentation import Start, is_exact, prompt_of
from tracker.segmentation.regions import depth_at, disc, stamped
from tracker.shapes import coverage, fill

SIZE = (400, 300)


def test_typed_clicks_are_those_given_as_numbers():
    typed = prompt_of(Start(point="300,200 310,230 NOT 340,260"), SIZE)
    given = prompt_of(Start(point=np.array([(300, 200), (310, 230)]), exclude=(340, 260)), SIZE)
    assert typed.point == given.point == ((300, 200), (310, 230))
    assert typed.exclude == given.exclude == ((340, 260),)


def test_a_keyframe_keeps_a_box_with_its_clicks():
    _, (keyframe,) = gather([Start(box="10,20,50,60 not 15,25", point=(30, 40))], SIZE)
    assert keyframe.box == (10, 20, 50, 60)
    assert (keyframe.point, keyframe.exclude) == (((30, 40),), ((15, 25),))


def test_chances_are_cut_at_a_half_for_trackers_and_jobs_alike():
    truth = disc((200, 150), 40)
    start = Start(mask=0.02 + 0.96 * coverage(truth, SIZE))
    _, (keyframe,) = gather([start], SIZE)
    for rings in (prompt_of(start, SIZE).outline, keyframe.outline):
        assert rings.area == pytest.approx(truth.area, rel=0.01)


def test_clicks_make_an_exact_start_rough():
    mask = np.ones(SIZE[::-1], bool)
    assert is_exact(Start(mask=mask, point=[]))
    assert not is_exact(Start(mask=mask, exclude=(5, 5)))


def test_a_polygon_that_crosses_itself_keeps_both_loops():
    bow = Start(outline=[(0, 0), (100, 100), (100, 0), (0, 100)], exact=True)
    assert prompt_of(bow, SIZE).outline.area == pytest.approx(5000, rel=0.03)


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ({"exclude": (5, 5)}, "exactly one"),
        ({"point": [], "exclude": (5, 5)}, "no click is on"),
        ({"point": (5, 5), "exclude": (5, 5)}, "both on and off"),
        ({"point": (5, 5), "exclude": (500, 5)}, "outside the 400x300"),
        ({"point": "5,5 not"}, "after `not`"),
        ({"point": "78,5;172,5"}, "decimal commas"),
        ({"box": "10,5;20,5;30;40"}, "decimal commas"),
        ({"point": np.ones((201, 2))}, "at most 200"),
        ({"template": "a.png", "point": (5, 5)}, "no clicks"),
        ({"mask": "mask.png"}, "array"),
        ({"outline": [(0, 0), (1e9, 5), (9, 90)]}, "far outside"),
    ],
)
def test_a_bad_start_names_its_cause(start, cause):
    with pytest.raises(TrackerError, match=cause):
        prompt_of(Start(**start), SIZE)


@pytest.mark.parametrize("seed", range(10))
def test_stamping_and_depth_agree_with_masks(seed):
    random = np.random.default_rng(seed)
    a, b = (disc(tuple(random.uniform(120, 180, 2)), random.uniform(10, 90)) for _ in range(2))
    add = bool(seed % 2)
    truth = fill(a, SIZE) | fill(b, SIZE) if add else fill(a, SIZE) & ~fill(b, SIZE)
    found = stamped(a, b, add)
    assert np.count_nonzero(fill(found, SIZE) ^ truth) <= 0.01 * a.area + 10
    for x, y in random.integers(60, 240, (20, 2)).tolist():
        depth = depth_at(found, (x + 0.5, y + 0.5))
        assert abs(depth) < 1 or (depth > 0) == truth[y, x]
