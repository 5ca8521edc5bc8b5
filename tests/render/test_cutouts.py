"""Cut-outs of composites whose alpha and colours are known."""

import cv2
import numpy as np
import pytest

from tests.media.making import circle, lost, seen
from tracker.picture import Planes
from tracker.render.canvas import converted
from tracker.render.cutouts import cut_out, matte
from tracker.render.effects import Effect
from tracker.shapes import Curves, coverage

SIZE = (200, 140)
RED, GREEN = np.array([200, 60, 50]), np.array([30, 170, 60])
TRUE, FEATHERED = Effect("cutout"), Effect("cutout", grow=0)
VIDEO = Planes(*np.zeros((3, 2, 2), np.uint8), bt709=True, full_range=False)


def blob():
    ring = circle(0, 0, 1)
    return (100, 70) + ring * (45 + 6 * np.sin(np.arange(100) * np.pi / 10))[:, None]


def composite(rings, blur=0.0, size=SIZE):
    rng = np.random.default_rng(0)
    alpha = coverage(Curves.of(rings), size)
    alpha = cv2.GaussianBlur(alpha, (0, 0), blur) if blur else alpha
    front, back = (
        colour + cv2.GaussianBlur(rng.normal(0, 50, (*size[::-1], 3)), (0, 0), 2)
        for colour in (RED, GREEN)
    )
    mixed = back + alpha[..., None] * (front - back) + rng.normal(0, 2, front.shape)
    return np.uint8(np.clip(mixed, 0, 255)), alpha


def error(picture, ring, effect, alpha):
    return np.abs(matte(picture, [seen(ring, size=SIZE)], effect) / 255 - alpha).sum()


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(
    ("blur", "shift", "swell"), [(0, 1, 1), (0, 0, 1.04), (1.2, 0, 1), (2, 0, 1), (1, 2, 0.98)]
)
def test_alpha_errs_half_as_much_as_a_feathered_mask(blur, shift, swell, planar):
    picture, alpha = composite([blob()], blur)
    picture = converted(picture, VIDEO) if planar else picture
    outline = (blob() - (100, 70)) * swell + (100 + shift, 70)
    assert error(picture, outline, TRUE, alpha) < 0.5 * error(picture, outline, FEATHERED, alpha)


def test_an_exact_outline_on_a_sharp_edge_stays_put():
    picture, alpha = composite([blob()])
    assert error(picture, blob(), TRUE, alpha) < 0.15 * 2 * np.pi * 45


@pytest.mark.parametrize("blur", [0, 1.5])
def test_no_fringe_of_the_old_background_is_left(blur):
    picture, _ = composite([blob()], blur)
    rgba = cut_out(converted(picture, VIDEO), [seen(blob() + 1, size=SIZE)], TRUE)
    rim = (rgba[..., 3] > 0) & cv2.dilate(np.uint8(rgba[..., 3] < 255), np.ones((3, 3))).view(bool)
    colour = np.average(rgba[rim][:, :3], axis=0, weights=rgba[rim][:, 3])
    assert (colour - RED) @ (GREEN - RED) / np.square(GREEN - RED).sum() < 0.05


@pytest.mark.parametrize("width", [1.5, 3, 6])
def test_thin_parts_keep_their_width_and_colour(width):
    bar = np.array([(30, 30), (160, 60), (160, 60 + width), (30, 30 + width)])
    picture, alpha = composite([bar])
    rgba = cut_out(picture, [seen(bar, size=SIZE)], TRUE)
    assert rgba[..., 3].sum() / 255 == pytest.approx(alpha.sum(), rel=0.15)
    # The thinnest has no pixel that is wholly its own to take a colour from.
    assert rgba[rgba[..., 3] > 200][:, :3].mean(axis=0) == pytest.approx(RED, abs=60 / width)


def test_holes_stay_open_and_touching_objects_have_no_seam():
    left = np.array([(40, 30), (100, 30), (100, 110), (40, 110)], float)
    hole = circle(70, 70, -12)
    picture, _ = composite([left, hole, left + (60, 0)])
    results = [seen(left, hole, size=SIZE), seen(left + (60, 0), object=2, size=SIZE)]
    alpha = matte(picture, results, TRUE)
    assert alpha[40:100, 95:105].min() == 255
    assert alpha[65:75, 65:75].max() == 0


def test_the_pictures_edge_does_not_fade_an_object():
    size = (201, 141)
    rings = [np.clip(circle(x, y, 40), 0, size) for x, y in ((0, 0), size)]
    picture = converted(composite(rings, 1, size)[0], VIDEO)
    for ring, corner in zip(rings, (np.s_[:20, :20], np.s_[-20:, -20:]), strict=True):
        assert matte(picture, [seen(ring, size=size)], TRUE)[corner].min() == 255


@pytest.mark.parametrize("seed", range(10))
def test_any_outline_gives_a_matte_that_keeps_near_it(seed):
    rng = np.random.default_rng(seed)
    ring = np.clip(
        rng.uniform(-20, 220, 2) + rng.normal(0, rng.choice([0.1, 3, 40]), (7, 2)), 0, SIZE
    )
    picture = rng.integers(0, rng.choice([1, 256]), SIZE[::-1], dtype=np.uint8)
    rgba = cut_out(picture, [seen(ring, size=SIZE), lost(2, SIZE)], TRUE)
    rows, columns = np.nonzero(rgba[..., 3])
    points = np.column_stack([columns, rows])
    assert (points > ring.min(axis=0) - 16).all()
    assert (points < ring.max(axis=0) + 16).all()
    assert not rgba[rgba[..., 3] == 0].any()
