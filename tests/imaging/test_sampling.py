import numpy as np
import pytest

from tracker.imaging.sampling import scatter, shrink
from tracker.picture import Planes

WIDTH, HEIGHT = 230, 170


def ramps(x, y):
    """Three channels that any symmetric filter leaves as they are."""
    return np.dstack(np.broadcast_arrays(x + 10, 1.4 * y, 250 - 0.5 * x - 0.6 * y))


def centres(box, size):
    x, y, w, h = box
    across, down = ((np.arange(count) + 0.5) / count for count in size)
    return x + w * across, y + h * down[:, None]


def picture(layout):
    whole, half = (
        ramps(*centres((0, 0, WIDTH, HEIGHT), (WIDTH // k, HEIGHT // k))).round().astype(np.uint8)
        for k in (1, 2)
    )
    return {
        "rgb": whole,
        "reversed channels": whole[..., ::-1].copy()[..., ::-1],
        "upside down": whole[::-1].copy()[::-1],
        "rgba": np.dstack([whole, whole[..., :1]])[..., :3],
        "planes": Planes(
            whole[..., 0].copy(), half[..., 1], half[..., 2], False, True, centred=True
        ),
    }[layout]


def channels(words):
    return words.view(np.uint8).reshape(*words.shape, 4)[..., :3]


@pytest.mark.parametrize("layout", ["rgb", "reversed channels", "upside down", "rgba", "planes"])
def test_each_pixel_comes_from_its_own_place(layout):
    rng, source = np.random.default_rng(0), picture(layout)
    for _ in range(40):
        box = (*rng.uniform(5, 50, 2), *rng.uniform(10, 110, 2))
        size = tuple(rng.integers(8, 60, 2).tolist())
        truth = ramps(*centres(box, size))
        error = channels(shrink(source, box, size)) - truth
        assert abs(error).max() < 1.1 and abs(error.mean()) < 0.3
        matrix = np.array([[box[2] / size[0], 0, box[0]], [0, box[3] / size[1], box[1]]])
        assert abs(channels(scatter(source, matrix, size)) - truth).max() < 3


@pytest.mark.parametrize("shape", [(1, 1), (2, 5, 3), (7, 1, 3), (40, 30), (40, 30, 3)])
def test_the_edge_repeats_however_far_out_a_box_lies(shape):
    rng = np.random.default_rng(1)
    for _ in range(100):
        box = (*rng.uniform(-300, 300, 2), *rng.uniform(1, 900, 2))
        assert (channels(shrink(np.full(shape, 77, np.uint8), box, (9, 12))) == 77).all()


def test_steps_that_fall_exactly_on_pixels_are_read_like_any_other():
    source = picture("rgb")
    for step in (0.6, 1.0, 2.0):
        for left in range(3, 60):
            box = left * step, left * step / 2, 40 * step, 32 * step
            error = channels(shrink(source, box, (40, 32))) - ramps(*centres(box, (40, 32)))
            assert abs(error).max() < 1.1


def test_stripes_finer_than_a_step_average_out():
    stripes = np.tile(np.array([0, 200], np.uint8), (100, 50))
    assert abs(channels(shrink(stripes, (10.3, 10, 66, 66), (30, 30))) - 100.0).max() <= 1
