import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.media.making import SIZE, card, circle, lost, make_video, seen
from tracker.errors import TrackerError
from tracker.media.pixels import to_rgb
from tracker.media.video import open_video
from tracker.render.overlay import Overlay, draw_curves, line_width
from tracker.render.panels import add_panels, strip_height
from tracker.render.style import PARTS, Style
from tracker.shapes import Curves
from tracker.tracking import Panels, Result, State

BLACK = np.zeros((*SIZE[::-1], 3), np.uint8)
DISC = circle(80.25, 55, 25)


def ink(results, *parts, width=2.0):
    """The opacity of what is drawn."""
    return Overlay(Style(parts, width, ("white",))).draw(BLACK, results)[..., 0] / 255


def test_the_outline_is_smooth_and_lies_where_it_should():
    drawn = ink([seen(DISC)], "outline")
    y, x = np.mgrid[: SIZE[1], : SIZE[0]] + 0.5
    assert drawn.sum() == pytest.approx(2 * 2 * np.pi * 25, rel=0.02)
    assert [np.average(v, weights=drawn) for v in (x, y)] == pytest.approx([80.25, 55], abs=0.05)
    assert len(np.unique(drawn)) > 50
    assert not BLACK.any()


def test_the_tint_leaves_holes():
    drawn = ink([seen(DISC, circle(80, 55, -10))], "tint")
    assert (drawn[55, 80], drawn[55, 97], drawn[55, 120]) == pytest.approx((0, 0.25, 0), abs=0.01)


def test_each_part_is_optional_and_its_own():
    drawings = [ink([seen(DISC)], part) for part in PARTS]
    assert all(drawing.any() for drawing in drawings)
    assert len({drawing.tobytes() for drawing in drawings}) == len(PARTS)
    assert not ink([seen(DISC)]).any()


def test_occluded_and_lost_objects_look_different():
    solid = ink([seen(DISC)], "outline").sum()
    assert 0.3 < ink([seen(DISC, state=State.OCCLUDED)], "outline").sum() / solid < 0.7
    hidden = ink([Result(1, State.OCCLUDED, 0.2, SIZE, predicted=(40, 30, 60, 40))], "outline")
    assert hidden[29:31, 40:100].any() and not hidden[35:65, 45:95].any()
    assert ink([lost()], "name")[:30, :60].any()


def test_a_trail_follows_and_breaks_at_a_gap():
    overlay = Overlay(Style(("trail",)))
    frames = [seen(circle(x, 50, 9)) for x in (20, 60)] + [lost(), seen(circle(140, 50, 9))]
    drawn = [overlay.draw(BLACK, [result]) for result in frames]
    assert drawn[1][50, 40].any()
    assert not drawn[3][50, 100].any()


def test_scripts_have_their_own_letters():
    names = ["Ж", "Щ", "Ω", "ξ", "ł", "ễ", "\U0010fffd"]  # the last has none, and is drawn as a box
    assert len({ink([seen(DISC, name=name)], "name").tobytes() for name in names}) == len(names)
    assert np.array_equal(*(ink([seen(DISC, name=name)], "name") for name in ("é", "e\u0301")))


def test_lines_follow_the_pictures_size():
    assert line_width((3840, 2160)) > 1.8 * line_width((1920, 1080)) > 3 * line_width((640, 480))


@pytest.mark.parametrize(("layout", "matrix"), [("yuv420p", "ITU601"), ("yuvj420p", "ITU709")])
def test_planes_and_rgb_get_the_same_drawing(tmp_path, layout, matrix):
    frame = open_video(make_video(tmp_path / "a.mp4", 1, layout=layout, matrix=matrix)).frame(0)
    before, overlay = frame.rgb(), Overlay(Style(("outline", "tint"), 10))
    drawn = to_rgb(overlay.draw(frame.picture, [seen(DISC)])).astype(int)
    assert abs(drawn - overlay.draw(before, [seen(DISC)])).mean() < 1.5
    assert drawn[55, 105].tolist() == pytest.approx(Style().colour(1), abs=4)
    assert np.array_equal(drawn[:, :45], before[:, :45])
    assert np.array_equal(frame.rgb(), before)

    ones = np.ones((20, 30), np.float32)
    panels = Panels(0 * ones, ones / 2, ones / 2, ones, Curves.of([circle(15, 10, 3)]))
    tall = to_rgb(add_panels(frame.picture, panels))
    assert tall.shape == add_panels(before, None).shape == (96 + strip_height(SIZE), 160, 3)
    assert tall[120, 8].sum() < 30 < 500 < tall[120, 128].sum()


@given(*[st.floats(-300, 400)] * 2, st.floats(0.01, 2000), st.sampled_from([(1, 1), (97, 161)]))
def test_shapes_over_any_edge_are_clipped(x, y, radius, shape):
    grey = np.zeros(shape, np.uint8)
    assert Overlay(Style(PARTS)).draw(grey, [seen(circle(x, y, radius))]).shape == (*shape, 3)


def test_open_curves_stay_open_on_a_still():
    corner = Curves.of([np.array([(20, 60), (100, 60), (100, 20)])], closed=False)
    changed = (draw_curves(card(0), [corner]) != card(0)).any(axis=2)
    assert changed[60, 60] and changed[40, 100] and not changed[40, 60]


@pytest.mark.parametrize("fields", [{"parts": ("halo",)}, {"line_width": 0}, {"colours": ("x",)}])
def test_a_bad_style_is_refused(fields):
    with pytest.raises(TrackerError):
        Style(**fields)
