import csv
import io
import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.signal import savgol_filter

from tests.footage import SIZE, ellipse, frame_of, tracked
from tracker.parsing import Scale
from tracker.results import CsvWriter, Header, MaskWriter, Options, Source, Subject
from tracker.results.measures.shape import shape_of
from tracker.shapes import Curves, Pose, fill, trace
from tracker.tracking import Result, State


def table(frames, rate=10, objects=(), **options):
    stream = io.StringIO()
    with CsvWriter(stream, Header(Source("", SIZE, rate), Options(**options), objects)) as writer:
        for results in frames:
            writer.write(results)
    return list(csv.DictReader(io.StringIO(stream.getvalue())))


def moving(frames, rate=10):
    return [frame_of(i, tracked(ellipse(50 + 3 * i, 40 + 4 * i)), rate=rate) for i in frames]


@given(st.floats(30, 50), st.floats(10, 25), st.floats(-85, 85))
def test_an_ellipse_is_measured(a, b, degrees):
    (row,) = table([frame_of(0, tracked(ellipse(120, 80, a, b, degrees)))])
    ramanujan = math.pi * (3 * (a + b) - math.sqrt((3 * a + b) * (a + 3 * b)))
    truth = {
        "cx": 120,
        "cy": 80,
        "area": math.pi * a * b,
        "major_px": 2 * a,
        "minor_px": 2 * b,
        "perimeter_px": ramanujan,
    }
    assert {name: float(row[name]) for name in truth} == pytest.approx(truth, rel=0.006)
    assert float(row["orientation_deg"]) == pytest.approx(degrees, abs=0.05)
    assert ",".join(row).startswith("frame,time,object,state,confidence,x,y,w,h,cx,cy,area,")


def test_the_staircase_of_a_mask_does_not_lengthen_its_perimeter():
    (row,) = table([frame_of(0, tracked(trace(fill(ellipse(120, 80, 50, 50), SIZE))))])
    assert float(row["perimeter_px"]) == pytest.approx(100 * math.pi, rel=0.01)


def test_speed_uses_true_times_and_real_units():
    frames = moving([0, 1, 2])
    frames[2].time = 0.35
    rows = table(frames, scale=Scale(0.5, "um"))
    assert [row["speed_um_per_s"] for row in rows] == ["", "25", "10"]
    assert (rows[1]["vx_um_per_s"], rows[2]["distance_um"], rows[0]["cx_um"]) == ("15", "5", "25")
    assert float(rows[0]["area_um2"]) == pytest.approx(float(rows[0]["area"]) / 4, rel=1e-4)


def test_no_rate_is_assumed_and_a_true_rate_wins():
    untimed = table(moving([0, 2], rate=None), rate=None, step=2)[1]
    assert (untimed["time"], untimed["speed_px_per_frame"]) == ("", "5")
    slowed = table(moving([0, 1]), fps=1000)[1]
    assert (slowed["time"], slowed["speed_px_per_s"]) == ("0.001000", "5000")


def column(rows, name):
    return np.array([float(row[name] or "nan") for row in rows])


def test_moments_agree_with_opencv():
    ring = ellipse(90, 70, 40, 15, 30).points + np.random.default_rng(0).normal(0, 1, (200, 2))
    shape, moments = shape_of(Curves.of([ring]), SIZE), cv2.moments(ring.astype(np.float32))
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    axes = 4 * np.sqrt(np.linalg.eigvalsh(spread / moments["m00"]))
    truth = (moments["m00"], moments["m10"] / moments["m00"], *axes)
    assert (shape.area, shape.cx, shape.minor, shape.major) == pytest.approx(truth, rel=1e-5)


def test_brief_gaps_are_bridged_and_stated():
    frames = moving([0, 1, 2, 3, 4, 7, 8, 9, 10])
    frames[2][0] = Result(1, State.LOST, 0, SIZE)
    frames[7][0] = tracked(Curves.of([[(0, 10), (30, 10), (30, 40), (0, 40)]]))
    rows = table(frames)
    assert [row["speed_px_per_s"] for row in rows] == ["", "50", "", *["50"] * 4, "", "50"]
    assert [row["gap_s"] for row in rows] == ["", "0", "", "0.2", "0", "0.3", "0", "", "0.2"]
    assert [row["at_edge"] for row in rows] == ["0", "0", "", "0", "0", "0", "0", "1", "0"]
    assert {row["smooth_speed_px_per_s"] for row in rows} == {"50"}
    assert rows[2]["x"] == rows[2]["area"] == rows[2]["position_x_px"] == ""
    assert rows[-1]["distance_px"] == "50"


@pytest.mark.parametrize("cause", ["long gap", "absence", "size"])
def test_nothing_is_measured_across(cause):
    first = 40 if cause == "long gap" else 6
    before = [frame_of(i, tracked(ellipse(50 + i, 40))) for i in range(5)]
    after = [frame_of(first + i, tracked(ellipse(150 + i, 90))) for i in range(5)]
    for results in after:
        results.stored_size = (480, 320) if cause == "size" else None
    between = [frame_of(5)] if cause == "absence" else []
    rows = table(before + between + after)
    assert rows[5]["speed_px_per_s"] == "" and rows[-1]["distance_px"] == "8"
    assert column(rows, "smooth_speed_px_per_s") == pytest.approx([10] * 10)


def test_the_filter_is_savitzky_golay():
    x = 60 + np.random.default_rng(0).uniform(0.5, 1.5, 90).cumsum()
    rows = table([frame_of(i, tracked(ellipse(one, 70))) for i, one in enumerate(x)])
    for name, order in (("smooth_speed_px_per_s", 1), ("acceleration_px_per_s2", 2)):
        truth = savgol_filter(x, 15, 2, deriv=order, delta=0.1)
        assert column(rows, name) == pytest.approx(truth, abs=1e-3)


def test_a_bend_does_not_lower_the_smooth_speed():
    places = 120 + 80j + 40 * np.exp(0.12j * np.arange(60))
    rows = table([frame_of(i, tracked(ellipse(z.real, z.imag))) for i, z in enumerate(places)])
    assert column(rows, "smooth_speed_px_per_s") == pytest.approx(48, rel=0.01)


def test_the_pose_gives_the_speed_of_what_is_cut():
    cut = [ellipse(200 + 5 * i, 80).within(SIZE) for i in range(11)]
    frames = [frame_of(i, tracked(cut[i], pose=Pose.of(200 + 5 * i, 80))) for i in range(11)]
    rows = table(frames)
    assert rows[-1]["at_edge"] == "1" and {row["speed_px_per_s"] for row in rows[1:]} == {"50"}


def test_jitter_is_not_distance_but_creeping_is():
    jitter = np.random.default_rng(0).normal(0, 0.15, (300, 2))
    resting = table([frame_of(i, tracked(ellipse(*(jitter[i] + 70)))) for i in range(300)])
    creeping = table([frame_of(i, tracked(ellipse(70 + i / 100, 70))) for i in range(251)])
    assert float(resting[-1]["distance_px"]) < 1
    assert float(creeping[-1]["distance_px"]) == pytest.approx(2.5)


def test_a_live_row_waits_no_longer_than_a_second():
    stream = io.StringIO()
    writer = CsvWriter(stream, Header(Source("", SIZE, 2), Options(step=None)))
    for results in moving(range(6), rate=2):
        writer.write(results)
    assert len(stream.getvalue().splitlines()) == 1 + 4


def test_names_stay_text_and_absent_objects_keep_a_row():
    rows = table(
        [frame_of(0, tracked(ellipse(50, 50), 2, name='=1+1,"x"'))],
        objects=(Subject(1), Subject(2)),
    )
    assert [(row["object"], row["state"], row["name"]) for row in rows] == [
        ("1", "lost", ""),
        ("2", "tracked", '\'=1+1,"x"'),
    ]


def test_masks_are_palette_indices(tmp_path):
    results = frame_of(12, tracked(ellipse(50, 50), 1), tracked(ellipse(150, 90), 7))
    MaskWriter(tmp_path, SIZE).write(results)
    with Image.open(tmp_path / "00012.png") as image:
        assert image.mode == "P" and image.getpalette()[3:6] == [128, 0, 0]
        assert (np.asarray(image) == results[0].mask() + 7 * results[1].mask()).all()
