"""Zones, lines and the ground plane, through the summary."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.footage import SIZE, ellipse, rows_of, tracked
from tracker import TrackerError, export_result
from tracker.results import FrameResults, Header, ResultWriter, Source, Subject
from tracker.results.measures.homography import project
from tracker.results.measures.places import parse_line, parse_plane, parse_zone
from tracker.tracking import Result, State

RATE = 10
MIDDLE = "middle:100,0 140,0 140,160 100,160"


def stored(path, places, rate=RATE):
    """A disc that is at these places, or lost where one is None."""
    header = Header(Source("camera 0", SIZE, rate), objects=(Subject(1, "=Rex"),))
    with ResultWriter(path, header) as writer:
        for i, place in enumerate(places):
            one = tracked(ellipse(*place, 8, 8)) if place else Result(1, State.LOST, 0, SIZE)
            writer.write(FrameResults(i, rate and i / rate, [one]))
        writer.finish()
    return path


def summary(folder, places, **options):
    result = stored(folder / "a.jsonl", places)
    report = export_result(result, folder / "a.csv", "summary", overwrite=True, **options)
    return {row["zone"]: row for row in rows_of(report.path)}


def numbers(row, *names):
    return [float(row[name]) for name in names]


@given(st.floats(3, 60), st.floats(20, 35))
def test_zone_times_are_exact_at_any_speed(tmp_path_factory, speed, start):
    places = [(x, 80) for x in np.arange(start, 225, speed)]
    row = summary(tmp_path_factory.mktemp("zone"), places, zones=[MIDDLE])["middle"]
    found = numbers(row, "time_s", "first_arrival_s", "entries", "distance_px")
    truth = [40 / speed / RATE, (100 - start) / speed / RATE, 1, 40]
    assert found == pytest.approx(truth, rel=0.005)


def test_there_and_back(tmp_path):
    places = [(x, 80) for x in (*range(120, 200, 4), *range(200, 20, -4))]
    lines = ["gate:160,160 160,0", "short:60,0 60,50"]
    rows = summary(tmp_path, places, zones=[MIDDLE, "far:0,0 20,0 0,20"], lines=lines)
    assert ",".join(rows[""]).startswith("object,zone,time_s,entries,distance_px,")
    assert numbers(rows[""], "time_s", "distance_px", "mean_speed_px_per_s") == [6.4, 256, 40]
    assert numbers(rows["middle"], "time_s", "entries", "first_arrival_s") == [1.5, 2, 0]
    assert (rows["far"]["time_s"], rows["far"]["first_arrival_s"]) == ("0", "")
    assert numbers(rows["gate"], "crossings", "to_right", "to_left") == [2, 1, 1]
    assert float(rows["gate"]["first_arrival_s"]) == pytest.approx(1)
    assert (rows["short"]["crossings"], rows[""]["name"]) == ("0", "'=Rex")


def test_trembling_on_a_border_is_one_entry(tmp_path):
    places = [(x, 80) for x in (80, 90, *[99.6, 100.4] * 20, 110, 120)]
    rows = summary(tmp_path, places, zones=MIDDLE, lines="gate:100,160 100,0")
    assert (rows["middle"]["entries"], rows["gate"]["to_right"], rows["gate"]["to_left"]) == (
        "1",
        "1",
        "0",
    )


def test_brief_gaps_count_and_long_ones_are_stated(tmp_path):
    places = [(20 + 2 * i, 80) for i in range(100)]
    places[45:50], places[65:95] = [None] * 5, [None] * 30
    rows = summary(tmp_path, places, zones=MIDDLE)
    assert numbers(rows["middle"], "time_s", "gaps", "gap_time_s") == pytest.approx([2, 1, 0.6])
    assert numbers(rows[""], "time_s", "unknown_time_s", "distance_px") == [6.8, 3.1, 136]


@pytest.mark.parametrize("places", [[None] * 3, [(120, 80)]])
def test_an_object_without_a_path_has_its_rows(tmp_path, places):
    rows = summary(tmp_path, places, zones=MIDDLE, lines="gate:160,160 160,0")
    assert (rows["middle"]["time_s"], rows["gate"]["crossings"]) == ("0", "0")
    assert rows["middle"]["entries"] == str(int(bool(places[0])))


def test_one_table_over_several_results_keeps_units_apart(tmp_path):
    places = [(20 + 2 * i, 80) for i in range(11)]
    results = [stored(tmp_path / "a.jsonl", places), stored(tmp_path / "b.jsonl", places, None)]
    rows = rows_of(export_result(results, tmp_path / "all.csv", "summary", scale="2mm/px").path)
    assert [(row["time_s"], row["time_frames"], row["distance_mm"]) for row in rows] == [
        ("1", "", "40"),
        ("", "10", "40"),
    ]
    assert [row["result"] for row in rows] == list(map(str, results))


@pytest.mark.parametrize(
    "ground",
    ["4x3m", " 4 × 3 m ", "0,0 4,0 4,3 0,3 m", "(5e6, 0), (5000004, 0), (5000004, 3), (5e6, 3) m"],
)
def test_a_plane_maps_its_points(ground):
    plane = parse_plane(f"20,150 220,150 160,40 80,40 = {ground}", SIZE)
    origin, *others = (project(plane.homography, complex(*point)) for point in plane.points)
    assert [place - origin for place in others] == pytest.approx([4, 4 + 3j, 3j], abs=1e-4)
    assert plane.unit == "m" and not plane.overhead
    assert np.isnan(project(plane.homography, 120 - 500j))


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (parse_zone, "0,0 9,0 9,9", "needs a name"),
        (parse_zone, "a:0,0 9,0", "3 or more"),
        (parse_zone, "a:0,0 50,50 100,100", "no area"),
        (parse_zone, "a:5,5 5,5 5,5", "no area"),
        (parse_zone, "a:0,0 50,50 50,0 0,50", "crosses itself"),
        (parse_zone, "a:300,0 350,0 350,50", "outside the 240x160"),
        (parse_zone, "a:0,0 nan,0 9,9", "cannot read"),
        (parse_line, "a:5,5 5,5", "no length"),
        (parse_line, "a:-5,0 -5,90", "outside"),
        (parse_plane, "0,0 90,0 90,90 0,90", "real sizes"),
        (parse_plane, "0,0 90,0 90,90 0,90 = 4x3", "real sizes"),
        (parse_plane, "0,0 90,0 90,90 0,90 = 4x0m", "one line on the ground"),
        (parse_plane, "0,0 45,0 90,0 0,90 = 4x3m", "one line in the picture"),
        (parse_plane, "0,0 90,90 90,0 0,90 = 4x3m", "in order"),
        (parse_plane, "0,0 90,0 90,90 0,90 5,50 = 4x3m", "same number"),
        (parse_plane, "300,0 390,0 390,90 300,90 = 4x3m", "outside"),
    ],
)
def test_bad_places_are_refused(parse, text, cause):
    with pytest.raises(TrackerError, match=cause):
        parse(text, SIZE)


@given(
    st.sampled_from([parse_zone, parse_line, parse_plane]), st.text("0159,. :=xm-e", max_size=50)
)
def test_any_text_is_read_or_refused_cleanly(parse, text):
    try:
        assert np.isfinite(parse(text, SIZE).points).all()
    except TrackerError as error:
        assert "\n" not in str(error)
