"""Editable outlines: few points that stay on their places, and few keyframes."""

import ast
import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts import cvat_model
from scripts.scenes import Blob, line, sway
from tests.footage import rows_of
from tests.media.making import circle, lost, make_result, make_video, seen
from tracker import export_result, open_result
from tracker.results import FrameResults, Header, Source, Subject
from tracker.results.exports.blender import Beziers
from tracker.results.exports.cvat import Polygons, full_outlines
from tracker.results.exports.labels import Labels
from tracker.results.exports.splines.keying import keys_of
from tracker.results.rings import as_points, evenly
from tracker.shapes import Curves, Pose, Spline
from tracker.shapes.overlap import mask_overlap, region_overlap
from tracker.shapes.pose import as_complex

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # the readers' own
SIZE = (320, 200)
RIGID = Blob(line((70, 90), (4, 0.5)), 45, wobble=0, spin=1.5)
BENDING = Blob(sway((160, 100), (80, 25), 60), 50, wobble=0.2)
NAME = '"""\\ <кот> @OBJECTS@'


def stored(folder, results):
    video = make_video(folder / "a.mp4", [np.zeros((*SIZE[::-1], 3), np.uint8)] * len(results))
    frames = {i: [one] for i, one in enumerate(results)}
    return open_result(make_result(video, frames, [Subject(1, NAME)]))


def outlines(blob, length=40):
    """Each ring starts at another place, as traced ones do."""
    return [seen(np.roll(blob.outline(i, 240), 37 * i, axis=0), size=SIZE) for i in range(length)]


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    """A ring that is lost in frames 8 and 9, with a second piece in frames 3 to 13."""
    results = []
    for i in range(18):
        rings = [circle(80 + 3 * i, 90, 60), circle(80 + 3 * i, 90, -25)]
        rings += [circle(250, 40 + 4 * i, 25)] * (3 <= i < 14)
        results.append(lost(size=SIZE) if i in (8, 9) else seen(*rings, size=SIZE))
    return stored(tmp_path_factory.mktemp("broken"), results)


def overlaps(result, path):
    shown = cvat_model.shown(path)
    drawn = (cvat_model.mask_of(shown.get((one.frame, 1), []), SIZE) for one in result)
    return [mask_overlap(mask, one[0].mask()) for mask, one in zip(drawn, result, strict=True)]


@pytest.mark.parametrize(("blob", "most"), [(RIGID, 5), (BENDING, 13)])
def test_cvat_interpolates_few_keyframes_truly(tmp_path, blob, most):
    result = stored(tmp_path, outlines(blob))
    path = export_result(result, tmp_path / "a.xml", points=24).path
    polygons = list(ElementTree.parse(path).iter("polygon"))
    assert len(polygons) <= most
    assert {len(cvat_model.corners_of(polygon)) for polygon in polygons} == {24}
    assert np.mean(overlaps(result, path)) > 0.955
    export_result(result, path, max_error=0.5, overwrite=True)
    assert min(overlaps(result, path)) > 0.975


def test_cvat_has_a_track_for_each_piece_and_nothing_in_a_gap(broken, tmp_path):
    path = export_result(broken, tmp_path / "a.xml").path
    assert min(overlaps(broken, path)) > 0.9
    tracks = ElementTree.parse(path).findall("track")
    assert [(track.get("id"), track.get("group_id")) for track in tracks] == [
        ("1", "1"),
        ("2", "1"),
    ]
    assert not {(8, 1), (9, 1)} & cvat_model.shown(path).keys()


def test_full_outlines_come_back_unless_the_polygons_were_edited(broken, tmp_path):
    root = ElementTree.parse(export_result(broken, tmp_path / "a.xml").path).getroot()
    found = full_outlines(root)[1]
    assert len(found) == 16
    assert all(np.array_equal(one.points, broken[i][0].curves.points) for i, one in found.items())
    root.find("track/polygon").set("points", "0,0;9,0;9,9")
    assert not full_outlines(root)


def test_datumaro_passes_over_the_full_outlines(broken, tmp_path):
    datumaro = pytest.importorskip("datumaro")
    path = export_result(broken, tmp_path / "a.xml").path
    shapes = [
        one for item in datumaro.Dataset.import_from(str(path), "cvat") for one in item.annotations
    ]
    assert len(shapes) == len(list(ElementTree.parse(path).iter("polygon")))


@given(st.integers(0, 1000), st.floats(0.05, 0.95))
def test_the_export_foresees_what_cvat_draws(seed, share):
    random = np.random.default_rng(seed)
    left, right = (BENDING.outline(t)[np.sort(random.choice(720, 30, False))] for t in (0, 9))
    ours = as_points(Polygons().between(as_complex(left), as_complex(right))(share))
    theirs = cvat_model.interpolated(left, right, share)
    assert region_overlap(Curves.of([ours]), Curves.of([theirs])) > 0.985


def points_of(result, folder, **options):
    rows = rows_of(export_result(result, folder / "p.csv", "points", **options).path)
    assert list(rows[0]) == ["frame", "object", "point", "x", "y"]
    table = np.array([[float(row[key]) for key in ("point", "x", "y")] for row in rows])
    table = table.reshape(len(result), -1, 3)
    assert (table[..., 0] == table[0, :, 0]).all()
    return table[..., 1] + 1j * table[..., 2]


def test_points_keep_their_places_without_control_points(tmp_path):
    points = points_of(stored(tmp_path, outlines(RIGID)), tmp_path, points=16)
    frames = np.arange(40)[:, None]
    own = (points - (70 + 90j) - (4 + 0.5j) * frames) * np.exp(-1j * np.radians(1.5 * frames))
    assert points.shape == (40, 16) and np.abs(own - own[0]).max() < 1


def test_control_points_carry_them_round_a_disc(tmp_path):
    """Its outline does not show that it turns."""
    disc = Spline.through(Curves.of([as_points(evenly(as_complex(circle(0, 0, 50)), 200))]), 4)
    splines = [disc.moved(Pose.of(160, 100, 3 * i)) for i in range(20)]
    result = stored(
        tmp_path, [replace(seen(size=SIZE), curves=s.curves(), spline=s) for s in splines]
    )
    for count in (12, "all"):
        arms = points_of(result, tmp_path, points=count, overwrite=True) - (160 + 100j)
        assert np.degrees(np.angle(arms[-1] / arms[0])) == pytest.approx(57, abs=1)


def test_the_blender_script_holds_names_as_data(broken, tmp_path):
    tree = ast.parse(export_result(broken, tmp_path / "a.py", points=12).path.read_text())
    data = next(
        n.value.value for n in tree.body if isinstance(n, ast.Assign) and n.targets[0].id == "DATA"
    )
    header, *records = map(json.loads, data.strip().splitlines())
    layers = [(one["mask"], one["hole"]) for one in records if isinstance(one, dict)]
    assert header["size"] == list(SIZE) and layers == [(NAME, False), (NAME, True), (NAME, False)]
    assert [8, None] in records and len(records[1][1]) == 12 * 6


_RING = st.lists(st.tuples(st.integers(-20, 340), st.integers(-20, 220)), min_size=3, max_size=7)


@given(
    st.lists(st.lists(_RING, min_size=1, max_size=3), min_size=2, max_size=4), st.integers(3, 12)
)
def test_any_outline_gives_finite_keyframes_in_order(frames, points):
    """Among these are slivers, knots, single points, and holes in nothing."""
    results = [FrameResults(i, None, [seen(*rings, size=SIZE)]) for i, rings in enumerate(frames)]
    labels = Labels(Header(Source("", SIZE), objects=(Subject(1),)), iter(()), 9, 0, points, 0.04)
    for editor in (Polygons(), Beziers()):
        last = {}
        for key in keys_of(((one, list(one)) for one in results), labels, editor):
            assert np.isfinite(key.shape).all() and len(key.shape) <= points
            assert key.frame > last.get(key.track, -1)
            last[key.track] = key.frame
