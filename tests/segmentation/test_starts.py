import numpy as np
import pytest

from scripts import scenes
from scripts.benchmarks.measures import region_overlap
from tracker import Tracker, TrackerError

SCENE = scenes.blob(4)
FRAME = SCENE.frame(0)
LOOSE = (SCENE.outline(0)[::90] - (320, 180)) * 1.12 + (320, 180)


@pytest.mark.parametrize(
    "start",
    [
        {"box": (246, 121, 157, 127)},
        {"box": (238, 114, 172, 142)},
        {"outline": LOOSE},
        {"outline": LOOSE[::-1].tolist()},
        {"point": (320, 180)},
        {"point": [(290, 170), (350, 200)]},
    ],
    ids=["box", "loose box", "polygon", "anticlockwise list", "click", "clicks"],
)
def test_a_rough_start_becomes_the_outline(start):
    buffer = FRAME.copy()
    follower = Tracker(buffer, **start)
    assert region_overlap(follower.result.mask(), SCENE.mask(0)) > 0.85
    for i in range(1, 4):
        buffer[:] = SCENE.frame(i)  # as a camera does
        result = follower.update(buffer)
    assert region_overlap(result.mask(), SCENE.mask(3)) > 0.95


def test_an_exact_polygon_is_not_snapped():
    assert np.allclose(Tracker(FRAME, outline=LOOSE, exact=True).result.curves.points, LOOSE)


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ({}, "exactly one"),
        ({"box": (1, 1, 50, 50), "outline": LOOSE}, "exactly one"),
        ({"mask": np.zeros((360, 640))}, "empty"),
        ({"mask": np.ones((10, 20))}, r"\(10, 20\) but the frame \(360, 640\)"),
        ({"box": (10, 10, 0, 5)}, "above 0"),
        ({"box": (10, 10, 2, 2)}, "too small"),
        ({"box": (10, float("nan"), 20, 20)}, "finite"),
        ({"box": "abc"}, "X,Y,W,H"),
        ({"polygon": LOOSE}, "no option polygon=.*outline="),
        ({"template": "sketch.png"}, "open_template"),
        ({"box": (700, 10, 20, 20)}, "nothing in the 640x360"),
        ({"point": (-4, 10)}, "outside"),
        ({"point": (1, 2, 3)}, "pairs"),
        ({"outline": [(1, 1), (50, 50)]}, "three corners"),
        ({"outline": [(1, 1), (50, 50), (99, 99)]}, "covers nothing|too small"),
        ({"box": (9, 9, 50, 50), "stiffness": 2}, "0 to 1"),
        ({"box": (9, 9, 50, 50), "cues": ["smell"]}, "choose from"),
    ],
)
def test_a_bad_start_names_its_cause(start, cause):
    with pytest.raises(TrackerError, match=cause):
        Tracker(FRAME, **start)


@pytest.mark.parametrize("start", [{"box": (20, 20, 40, 40)}, {"point": (50, 50)}])
def test_a_flat_region_has_nothing_to_hold(start):
    noise = np.random.default_rng(0).normal(120, 1, (100, 140, 3)).astype(np.uint8)
    with pytest.raises(TrackerError, match="nothing"):
        Tracker(noise, **start)


@pytest.mark.parametrize("frame", [None, FRAME / 255, FRAME[:100], np.zeros((4, 4, 2), np.uint8)])
def test_a_bad_frame_is_refused(frame):
    with pytest.raises(TrackerError, match="frame"):
        Tracker(FRAME, mask=SCENE.mask(0)).update(frame)


@pytest.mark.parametrize("seed", range(12))
def test_any_start_in_noise_gives_sound_results(seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(12, 160, 2)
    frames = random.integers(0, 256, (3, height, width, 3), np.uint8).repeat(3, axis=0)
    mask = np.zeros((height, width), bool)
    mask[random.integers(height - 6) :, random.integers(width - 6) :] = True
    start = {"mask": mask} if seed % 2 else {"box": (-5, 2, width + 10, random.uniform(6, height))}
    follower = Tracker(frames[0], **start)
    for frame in frames:
        result = follower.update(frame)
        assert 0 <= result.confidence <= 1
        assert ((result.curves.points >= 0) & (result.curves.points <= (width, height))).all()
