import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker import parsing
from tracker.errors import TrackerError

finite = st.floats(-1e6, 1e6)


@given(
    st.lists(st.tuples(finite, finite), min_size=1),
    st.sampled_from(["{},{}", "({}, {})", "[{};{}]"]),
)
def test_points_come_back_as_typed(points, form):
    assert parsing.parse_points(" ".join(form.format(*point) for point in points)) == points


@given(st.text(max_size=20) | st.text("0123456789.,:-es mu/px", max_size=12))
def test_any_text_is_read_or_refused_in_one_line(text):
    for parse in (parsing.parse_box, parsing.parse_when, parsing.parse_scale, parsing.parse_range):
        try:
            parse(text, "--option")
        except TrackerError as error:
            assert "--option" in str(error) and "\n" not in str(error)


@pytest.mark.parametrize(
    "text", ["1,2,3", "1,2,0,4", "1,2,3,-4", "nan,2,3,4", "1,2,inf,4", "a,b,c,d", ""]
)
def test_bad_boxes(text):
    with pytest.raises(TrackerError, match="X,Y,W,H"):
        parsing.parse_box(text)


@pytest.mark.parametrize(
    ("text", "value"),
    [("120", 120), ("4.5s", 4.5), ("4 s", 4.0), ("1:04.5", 64.5), ("1:02:03", 3723.0)],
)
def test_frames_are_ints_and_times_are_floats(text, value):
    when = parsing.parse_when(text, "--at")
    assert when == value and type(when) is type(value)


@pytest.mark.parametrize("text", ["4.5", "-1", "1:75", "soon"])
def test_unclear_times_are_refused(text):
    with pytest.raises(TrackerError, match=r"4\.5s"):
        parsing.parse_when(text, "--at")


def test_scales():
    assert parsing.parse_scale("0.65 µm/px") == parsing.Scale(0.65, "um")
    assert parsing.parse_scale("5m/200px") == parsing.Scale(0.025, "m")
    for text in ("0.65", "0um/px", "3px/mm", "1m/0px", "2px"):
        with pytest.raises(TrackerError):
            parsing.parse_scale(text)
