import json
import shutil
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.footage import SIZE, ellipse, frame_of, tracked
from tracker.errors import TrackerError
from tracker.parsing import Scale
from tracker.results import (
    Header,
    Keyframe,
    Options,
    ResultWriter,
    Source,
    Subject,
    codec,
    open_result,
    polyline,
)
from tracker.results.source import fingerprint
from tracker.shapes import Curves, Pose, Spline, fill, trace
from tracker.tracking import Result, State

HEADER = Header(Source("camera 0", SIZE, 10.0), objects=(Subject(1, "Bär", "animal"),))

# As version 1 wrote it. Files like this must stay readable for ever.
VERSION_1 = r"""{"type":"header","format":"tracker-result","version":1,"program":"0.1.0","source":{"path":"/v.mp4","size":[64,48],"rate":25.0,"fingerprint":"0","relative":"v.mp4"},"settings":{"stiffness":null,"cues":["colour"],"first":0,"last":null,"step":1,"smooth":0.0,"scale":"0.5mm/px","fps":null},"objects":[{"id":1,"name":"a","label":"","begin":null,"end":null}],"keyframes":[{"frame":0,"object":1,"box":[1,2,3,4]}],"outputs":[]}
{"type":"frame","frame":0,"time":0.0,"objects":[{"id":1,"state":"tracked","confidence":1.0,"box":[1.0,2.0,3.0,4.0],"outlines":["gEoKwQ??_XvQ?"]}]}
{"type":"end"}
"""  # noqa: E501


def write(path, frames, header=HEADER, finish=True):
    with ResultWriter(path, header) as writer:
        for results in frames:
            writer.write(results)
        if finish:
            writer.finish()
    return path


def test_version_1_is_readable(tmp_path):
    (tmp_path / "r").write_text(VERSION_1)
    result = open_result(tmp_path / "r")
    assert result.complete and result.header.options.scale == Scale(0.5, "mm")
    assert result[0][0].outlines[0].tolist() == [[1, 2], [4, 2], [4, 6], [1, 6]]


def test_the_encoding_is_the_published_one():
    # The format's own example, whose five decimal places are two at a thousand times the size.
    points = 1000 * np.array([[38.5, -120.2], [40.7, -120.95], [43.252, -126.453]])
    assert polyline.encode(Curves.of([points])) == ["_p~iF~ps|U_ulLnnqC_mqNvxq`@"]


@given(arrays(float, st.tuples(st.integers(1, 30), st.just(2)), elements=st.floats(-1e5, 1e5)))
def test_points_come_back_to_a_hundredth(points):
    (text,) = polyline.encode(Curves.of([points]))
    assert np.abs(polyline.decode([text]).points - points).max() <= 0.005001


@given(arrays(bool, (9, 13), fill=st.nothing()))
def test_masks_come_back_exactly(mask):
    rings = polyline.decode(polyline.encode(trace(mask)))
    assert (fill(rings, (13, 9)) == mask).all()


def test_frames_in_any_order_are_read_in_order_and_the_last_line_counts(tmp_path):
    frames = [frame_of(i, tracked(ellipse(50 + i, 60))) for i in (5, 6, 4, 0)]
    hidden = Result(1, State.OCCLUDED, 0.25, SIZE, predicted=(1, 2, 3, 4))
    result = open_result(write(tmp_path / "r", [*frames, frame_of(5, hidden)]))
    assert [(r.frame, r.time) for r in result] == [(0, 0), (4, 0.4), (5, 0.5), (6, 0.6)]
    assert result[6][0].centroid == pytest.approx((56, 60), abs=0.01)
    assert (result[5][0].state, result[5][0].box, result[5][0].name) == (
        "occluded",
        (1, 2, 3, 4),
        "Bär",
    )
    assert (
        result.get(3) is None
        and 3 not in result
        and [r.frame for r in result.between(1, 5)] == [4, 5]
    )


def test_the_header_comes_back(tmp_path):
    keyframes = (
        Keyframe(0, 1, ellipse(50, 50), exact=True),
        Keyframe(3, 1, until=5),
        Keyframe(7, 1, point=((1.5, 2.0),)),
    )
    header = Header(
        HEADER.source,
        Options(0.5, ("motion",), "best", 2, 9, 3, 1.5, Scale(1 / 3, "um"), 500),
        HEADER.objects,
        keyframes,
    )
    read = open_result(write(tmp_path / "r", [], header)).header
    assert (read.source, read.options, read.objects) == (
        header.source,
        header.options,
        header.objects,
    )
    first, absence, click = read.keyframes
    assert first.exact and first.outline.centroid == pytest.approx((50, 50), abs=0.01)
    assert absence.absent and absence.until == 5 and click.point == ((1.5, 2.0),)


def test_a_file_cut_anywhere_gives_its_complete_lines_and_can_be_continued(tmp_path):
    whole = write(
        tmp_path / "r", [frame_of(i, tracked(ellipse(50, 60))) for i in range(3)]
    ).read_bytes()
    for length in range(whole.index(b"\n") + 1, len(whole) - 1, 97):
        (tmp_path / "cut").write_bytes(whole[:length])
        cut = open_result(tmp_path / "cut")
        assert not cut.complete and len(list(cut)) == whole[:length].count(b"\n") - 1
        with ResultWriter.resuming(cut) as writer:
            for i in range(len(cut), 3):
                writer.write(frame_of(i, tracked(ellipse(50, 60))))
            writer.finish()
        assert (tmp_path / "cut").read_bytes() == whole


def test_standard_output_has_plain_numbers_and_late_objects(tmp_path, capfd):
    write(None, [frame_of(0, tracked(ellipse(50, 60), 4, name="cup"))])
    text = capfd.readouterr().out
    records = [json.loads(line) for line in text.splitlines()]
    assert [record["type"] for record in records] == ["header", "object", "frame", "end"]
    assert records[2]["objects"][0]["outlines"][0][0] == [70, 60]
    (tmp_path / "r").write_text(text)
    assert open_result(tmp_path / "r")[0].find(4).name == "cup"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a result file"),
        ("frame,time\n", "not a result file"),
        (VERSION_1.replace('"version":1', '"version":2'), "newer"),
        (VERSION_1.replace('{"type":"end"}', "rubbish"), "line 3"),
        (VERSION_1.replace('"tracked"', '"asleep"'), "frame 0"),
        (VERSION_1.replace("?_XvQ?", "?_Xv"), "frame 0"),
    ],
    ids=range(6),
)
def test_foreign_newer_and_damaged_files_are_refused(tmp_path, text, message):
    (tmp_path / "r").write_text(text)
    with pytest.raises(TrackerError, match=message):
        list(open_result(tmp_path / "r"))


def test_a_video_is_found_when_it_moves_with_its_result_and_missed_otherwise(tmp_path):
    (tmp_path / "a/in").mkdir(parents=True)
    video = tmp_path / "a/in/v.mp4"
    video.write_bytes(b"frames")
    write(tmp_path / "a/r", [], Header(Source(str(video), SIZE, 10, fingerprint(video))))
    shutil.move(tmp_path / "a", tmp_path / "b")
    result = open_result(tmp_path / "b/r")
    assert result.video() == tmp_path / "b/in/v.mp4"
    result.video().write_bytes(b"FRAMES")
    with pytest.raises(TrackerError, match=r"changed.*--video"):
        result.video()
    (tmp_path / "b/in/v.mp4").unlink()
    with pytest.raises(TrackerError, match=r"moved.*--video"):
        result.video()


def test_reading_holds_only_an_index(tmp_path):
    result = tracked(ellipse(50, 60))
    path = write(tmp_path / "r", (frame_of(i, result) for i in range(3000)))
    tracemalloc.start()
    assert open_result(path)[2999].time == 299.9
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 3000 < path.stat().st_size / 5


@pytest.mark.parametrize("on_spline", [True, False])
@pytest.mark.parametrize("plain", [True, False])
def test_splines_and_poses_come_back(on_spline, plain):
    spline = Spline.through(Curves.of([*ellipse(50, 60).pieces, *ellipse(150, 60, 9, 5).pieces]))
    spline = Spline(spline.controls, spline.ids[::-1] * 70_000, 10**8)
    curves, pose = spline.curves() if on_spline else ellipse(50, 60), Pose.of(50, 60, 30, 1.5)
    results = frame_of(0, tracked(curves, spline=spline, pose=pose))
    record = json.loads(codec.line(codec.dump_frame(results, plain)))
    (read,) = codec.load_frame(record, SIZE, {1: Subject(1)})
    assert np.abs(read.control_points - spline.controls.points).max() <= 0.005001
    assert (read.control_ids == spline.ids).all() and read.spline.next_id == 10**8
    assert len(read.spline.controls) == 2 and read.pose.matrix == pytest.approx(
        pose.matrix, abs=1e-5
    )
    assert ("controls" in record["objects"][0]) == (plain or not on_spline)


@given(st.lists(st.text(st.characters(max_codepoint=127), max_size=12), min_size=1, max_size=3))
def test_any_text_is_decoded_or_refused(texts):
    try:
        rings = polyline.decode(texts)
    except ValueError:
        return
    assert len(rings) == len(texts) and rings.starts[-1] == len(rings.points)


def test_later_lines_add_keyframes_and_replace_the_header(tmp_path):
    path = write(tmp_path / "r", [frame_of(0, tracked(ellipse(50, 60)))])
    header = Header(
        HEADER.source, objects=(Subject(1, "Ours", approved=((0, 4),)),), session={"a": 1}
    )
    with ResultWriter.resuming(open_result(path)) as writer:
        writer.write_header(header)
        writer.write_keyframe(Keyframe(0, 1, box=(1, 2, 3, 4), point=((2, 3),), exclude=((9, 9),)))
    read = open_result(path)
    assert (read.objects, read.header.session, read[0][0].name) == (
        header.objects,
        {"a": 1},
        "Ours",
    )
    (mark,) = read.header.keyframes
    assert (mark.box, mark.point, mark.exclude) == ((1, 2, 3, 4), ((2, 3),), ((9, 9),))
