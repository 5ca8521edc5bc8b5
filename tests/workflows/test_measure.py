"""Objects that are really tracked, in scenes whose speeds are known; and the plots."""

import numpy as np
import pytest
from PIL import Image

from scripts import steady_scenes
from scripts.benchmarks.motion import speed_errors, zone_errors
from scripts.scenes import photograph
from tests.footage import rows_of
from tests.media.making import circle, lost, make_result, make_video, seen
from tracker import TrackerError, export_result, open_result, plot_result
from tracker.render.plot import Context, motion_figure
from tracker.results import Measurer, Subject
from tracker.results.measures.camera import camera_motion
from tracker.results.measures.trajectory import trajectories
from tracker.shapes import Curves

SIZE = (240, 160)
TEAL = np.full((*SIZE[::-1], 3), (0, 128, 128), np.uint8)


@pytest.mark.parametrize(
    "name",
    [
        "in perspective, upright",
        "moving camera",
        "a third out of the picture",
        "passing behind a post",
    ],
)
def test_speed_is_within_three_percent(tmp_path, name):
    scene = steady_scenes.SCENES[name]()
    result = scene.tracked(tmp_path, quality="fast")
    errors = speed_errors(scene, result)
    assert abs(errors["distance"]) < 0.03 and np.abs(errors["smooth_speed"]).mean() < 0.03
    if name == "passing behind a post":
        assert np.abs(zone_errors(result)).max() < 1


def pan(index):
    return photograph("coffee")[100:260, 5 * index :][:, :240].copy()


def test_the_camera_is_followed_past_an_object_that_fills_most_of_the_picture():
    frames = [pan(i) for i in range(30)]
    for frame in frames:
        frame[20:140, 30:210] = photograph("astronaut")[:120, :180]
    outline = Curves.of([[(30, 20), (210, 20), (210, 140), (30, 140)]])
    found = camera_motion(((i, one, [outline]) for i, one in enumerate(frames)), False)
    assert found[29] @ (120, 80, 1) == pytest.approx((120 + 145, 80, 1), abs=1)


def test_zones_stay_on_the_scene_up_to_a_cut(tmp_path):
    frames = [pan(i) if i < 20 else photograph("astronaut")[:160, :240] for i in range(34)]
    still = {i: [seen(circle(120, 80, 10), size=SIZE)] for i in range(34)}
    path = make_result(make_video(tmp_path / "a.mp4", frames), still)
    report = export_result(
        path, tmp_path / "a.csv", zones="a:130,0 170,0 170,160 130,160", moving_camera=True, at=10
    )
    whole, zone = rows_of(report.path)
    assert float(whole["distance_px"]) == pytest.approx(95, abs=1)
    assert float(zone["first_arrival_s"]) == pytest.approx(12 / 25, abs=0.01)
    assert "(14, the first being 20)" in report.notes[0]


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    """A disc that moves right by a pixel a frame, and is lost in frame 9."""
    frames = {i: [seen(circle(100 + i, 40, 15), size=SIZE)] for i in range(20)}
    frames[9] = [lost(size=SIZE)]
    video = make_video(tmp_path_factory.mktemp("walk") / "a.mp4", [TEAL] * 20)
    return open_result(make_result(video, frames, [Subject(1, "$\\one$")]))


def test_a_blank_background_cannot_show_the_cameras_motion(walk, tmp_path):
    with pytest.raises(TrackerError, match="too little detail"):
        export_result(walk, tmp_path / "a.csv", moving_camera=True)
    assert not list(tmp_path.iterdir())


def figure_of(result, first=0):
    measurer = Measurer(result.header)
    paths = trajectories(measurer.measure(result.between(first, None)))
    return motion_figure(paths, Context(result.header, measurer))


def test_the_plot_shows_the_measures_in_their_units(walk):
    figure = figure_of(walk)
    graphs = {axes.get_ylabel(): [one.get_xydata() for one in axes.lines] for axes in figure.axes}
    raw, smooth = graphs["speed (px/s)"][:2]
    assert raw[:, 0] == pytest.approx(np.arange(20) / 25)
    assert np.flatnonzero(np.isnan(raw[:, 1])).tolist() == [0, 9]
    assert smooth[:, 1] == pytest.approx(25, rel=0.01)
    assert graphs["area (px²)"][0][0, 1] == pytest.approx(np.pi * 15**2, rel=0.01)
    assert graphs["y (px)"][0][-1] == pytest.approx((119, 40), abs=0.1)
    assert figure.legends[0].get_texts()[0].get_text() == "$\\one$, mean speed 25 px/s"
    assert 9 / 25 < figure_of(walk, 9).axes[-1].get_xlim()[0] < 10 / 25


@pytest.mark.parametrize("kind", ["motion", "occupancy", "edge"])
def test_each_plot_is_written_whatever_the_names(walk, tmp_path, kind):
    places = {} if kind == "edge" else {"zones": "$\\a$:-9,0 90,0 90,90", "lines": "b:5,5 9,99"}
    path = plot_result(walk, tmp_path / "a.png", kind, at="0.2s", scale="2mm/px", **places).path
    with Image.open(path) as image:
        assert np.array(image.convert("L")).mean() < 240
    with pytest.raises(TrackerError, match="--overwrite"):
        plot_result(walk, path, kind)


def test_occupancy_is_the_time_that_each_place_is_covered(walk, tmp_path):
    rows = rows_of(plot_result(walk, tmp_path / "a.csv", "occupancy").path)
    time = {(float(row["x"]), float(row["y"])): float(row["time_s"]) for row in rows}
    assert time[110.5, 40.5] == pytest.approx(19 / 25)
    assert time[130.5, 40.5] == pytest.approx(4 / 25, abs=0.01)
    assert sum(time.values()) == pytest.approx(19 / 25 * np.pi * 15**2, rel=0.01)


def test_the_edge_protrudes_ahead_and_retracts_behind(walk, tmp_path):
    rows = rows_of(plot_result(walk, tmp_path / "a.csv", "edge", scale="2um/px").path)
    late = [float(row["velocity_um_per_s"]) for row in rows if row["time"] == "0.6"]
    assert late == pytest.approx(50 * np.sin(np.arange(100) * np.pi / 50), abs=3)
    assert "0.36" not in {row["time"] for row in rows}
