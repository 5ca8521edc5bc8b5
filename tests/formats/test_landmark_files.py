import json

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tracker.errors import TrackerError
from tracker.formats.landmarks import read_marks

POINTS = np.array([[10.5, 20], [30, 40.25], [50, 5]])
ASF = """# a comment
5
0 4 0.1 0.2 0 0 1
0 4 0.3 0.4 1 0 1
1 0 0.5 0.5 2 4 3
1 0 0.6 0.5 3 2 4
1 0 0.6 0.7 4 3 2
# host image
C:\\faces\\my face.bmp
"""
one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def read(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return read_marks(folder / name)


def labelme(*shapes):
    keys = "label", "shape_type", "points"
    listed = [dict(zip(keys, shape, strict=True)) for shape in shapes]
    return json.dumps({"shapes": listed, "imagePath": "..\\pictures\\a.jpg"})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "x,y\n10.5,20\n30,40.25\n50,5\n"),
        ("a.csv", "10.5,20\n30,40.25\n50,5"),
        ("a.csv", "\ufeffWing 3\r\n\r\nY (px);X (px)\r\n20;10,5\r\n;\r\n40,25;30\r\n5;50\r\n"),
        ("a.csv", "# wing\nname,x,y\nc,10.5,20\nb,30,40.25\na,50,5\nMean,30,22\n"),
        ("a.csv", "1,10.5,20\n2,30,40.25\n3,50,5\n"),
        ("a.csv", " ,Area,X,Y\n1,0,10.5,20\n2,0,30,40.25\n3,0,50,5\n"),
        ("a.csv", "# x,y\n10.5,20\n30,40.25\n50,5\n"),
        ("a.csv", "10,5;20\n30;40,25\n50;5\n"),
        ("a.tsv", "x\ty\n10.5\t20\n30\t40.25\n50\t5\n"),
        ("a.pts", "version: 1\nn_points:  3\n{\n11 20.5\n30.5\t40.75\n50.5 5.5\n}\n"),
        (
            "a.json",
            labelme(
                ("10", "point", [[50, 5]]),
                ("box", "rectangle", [[0, 0], [60, 60]]),
                ("9", "line", [[10.5, 20], [30, 40.25]]),
            ),
        ),
    ],
)
def test_every_way_of_saving_gives_the_same_landmarks(tmp_path, name, text):
    marks = read(tmp_path, name, text)
    assert marks.curves.points.tolist() == POINTS.tolist()
    assert marks.labels is None


def test_asf_has_chains_fractions_and_a_picture(tmp_path):
    marks = read(tmp_path, "a.asf", ASF)
    assert marks.curves.starts.tolist() == [0, 2, 5]
    assert marks.curves.closed.tolist() == [False, True]
    assert (marks.relative, marks.picture) == (True, "my face.bmp")


def test_labelme_polygons_are_outlines(tmp_path):
    marks = read(tmp_path, "a.json", labelme(("leaf", "polygon", POINTS.tolist())))
    assert (marks.labels, marks.picture) == (("leaf",), "a.jpg")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "", "no columns x and y"),
        ("a.csv", "7,1,2\n3,4,5\n9,9,9\n", "no columns x and y"),
        ("a.csv", "x,y\n1,2\n3,nan\n5,6\n", "line 3 has 'nan'"),
        ("a.csv", "x,y\n1,2\n#DIV/0!,4\n5,6\n7,8\n", "line 3 has '#DIV"),
        ("a.csv", "x,y\n1,2\n3,\n5,6\n", "line 3"),
        ("a.csv", "x,y\n1,5,2,5\n3,4\n5,6\n", "line 2"),
        ("a.csv", 'x,y\n"1,200",2\n3,4\n5,6\n', "thousands or decimals"),
        ("a.csv", "x,y\n1,2\n3,4\n", "fewer than 3"),
        ("a.pts", "n_points: 4\n{\n1 2\n3 4\n5 6\n}", "announces 4 points but has 3"),
        ("a.pts", "{\n1 2\n3 4 5\n}", "line 3"),
        ("a.asf", ASF.replace("5\n", "6\n", 1), "announces 6"),
        ("a.json", '{"images": []}', "missing required field 'shapes'"),
        ("a.json", '{"shapes": [', "not JSON"),
        ("a.json", labelme(("a", "point", [[1, 2, 3]])), r"shapes\[0\]\.points\[0\]: expected"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(TrackerError, match=f"{name}.*{cause}"):
        read(tmp_path, name, text)


@one_folder
@given(st.lists(st.tuples(*[st.floats(-1e5, 1e5)] * 2), min_size=3), st.sampled_from(",;\t "))
def test_any_points_survive_a_table(tmp_path, points, delimiter):
    text = "".join(f"{x!r}{delimiter}{y!r}\n" for x, y in points)
    assert read(tmp_path, "a.csv", text).curves.points.tolist() == [list(p) for p in points]


@one_folder
@given(st.text('xy0123.,;-e#"{}[]: \t\n'), st.sampled_from(["csv", "pts", "asf", "json"]))
def test_any_text_gives_points_or_a_message(tmp_path, text, suffix):
    try:
        assert np.isfinite(read(tmp_path, f"a.{suffix}", text).curves.points).all()
    except TrackerError as error:
        assert f"a.{suffix}" in str(error)
