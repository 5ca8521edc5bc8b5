import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker.picture import Planes
from tracker.ui.view import View

places = st.tuples(st.floats(0, 799), st.floats(0, 499))
sizes = st.tuples(st.integers(100, 8000), st.integers(100, 5000))


@given(sizes, st.booleans(), places, st.floats(1, 30), places)
def test_screen_and_picture_map_to_each_other(size, mirrored, at, zoom, point):
    view = View(size, (800, 500), mirrored=mirrored).zoomed(zoom, at).panned((30, -20))
    assert view.to_screen(view.to_picture(point)) == pytest.approx(point, abs=1e-6)


@given(st.booleans(), places, st.floats(1, 10))
def test_zoom_keeps_what_is_under_the_pointer(mirrored, at, zoom):
    view = View((3200, 2000), (800, 500), mirrored=mirrored)
    assert view.zoomed(zoom, at).to_picture(at) == pytest.approx(view.to_picture(at))


@pytest.mark.parametrize("kind", ["rgb", "grey", "planes"])
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(("size", "zoom"), [((3840, 2160), 1), ((800, 500), 1), ((302, 400), 3)])
def test_a_spot_is_drawn_where_its_coordinates_say(kind, mirrored, size, zoom):
    x, y, half = size[0] * 2 // 5, size[1] * 3 // 5, size[0] // 40
    grey = np.full(size[::-1], 30, np.uint8)
    grey[y - half : y + half, x - half : x + half] = 255
    flat = np.full((size[1] // 2, size[0] // 2), 128, np.uint8)
    pictures = {
        "grey": grey,
        "rgb": np.dstack([grey] * 3),
        "planes": Planes(grey, flat, flat, True, True),
    }
    view = View(size, (800, 500), zoom, (x + 9, y - 7), mirrored)
    light = np.clip(view.render(pictures[kind])[..., 1] - 35.0, 0, None)
    centre = [
        np.average(np.arange(n) + 0.5, weights=light.sum(axis)) for axis, n in enumerate((800, 500))
    ]
    assert centre == pytest.approx(view.to_screen((x, y)), abs=0.25)
