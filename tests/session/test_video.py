import csv
import shlex
import shutil
import threading
import zipfile

import numpy as np
import pytest

from scripts.make_clips import save_video
from tests.footage import TWO, overlap
from tracker import TrackerError, open_result
from tracker.cli import build_app
from tracker.media.selection import Selection
from tracker.session.base import Task, call
from tracker.session.folder import Folder
from tracker.session.opening import open_path
from tracker.shapes import fill


def opened(folder, name="clip.mp4"):
    return open_path(name, Folder(folder), "fast", Selection())


@pytest.fixture
def session(tmp_path):
    save_video(TWO, tmp_path / "clip.mp4")
    session = opened(tmp_path)
    yield session
    session.close()


def do(session, command, /, **values):
    answer = session.do(command, values)
    session.wait()
    assert not [notice for notice in session.view()["notices"] if notice["error"]]
    return answer


def mark(session, frame, truth, object=None):
    ring = TWO.outline(frame, truth)[::10].tolist()
    return do(session, "loop", frame=frame, object=object, points=ring)


def fits(results, object, truth=None):
    return [overlap(r.find(object).mask(), TWO.mask(r.frame, truth or object)) for r in results]


def on_disk(session):
    return open_result(session.folder.root / "clip.studio.jsonl")


def test_every_step_is_on_disk_at_once_and_opens_again(session, tmp_path):
    mark(session, 5, 1), mark(session, 9, 2)
    do(session, "describe", object=2, name="Ann", colour="#123456")
    assert not on_disk(session).complete and len(on_disk(session).header.session["marks"]) == 2
    do(session, "track")
    file = on_disk(session)
    assert file.complete and min(fits(file, 1) + fits(file, 2)) > 0.8 and len(file) == 24
    do(session, "absent", frame=20, object=1)
    mark(session, 15, 2, object=2)
    assert [len(results) for results in on_disk(session)] == [2] * 20 + [1] * 4

    # What a killed studio leaves: the file as it stands, with a line that was cut off.
    shutil.copytree(tmp_path, left := tmp_path.with_name(f"{tmp_path.name}-left"))
    with (left / "clip.studio.jsonl").open("ab") as stream:
        stream.write(b'{"type":"header","for')
    again = opened(left)
    assert again.view()["objects"] == session.view()["objects"]
    do(again, "track")
    again.close()
    assert [(k.object, k.frame) for k in on_disk(again).header.keyframes][-2:] == [(2, 9), (2, 15)]

    do(session, "undo"), do(session, "undo"), do(session, "undo")
    assert not len(on_disk(session))
    do(session, "redo"), do(session, "delete_object", object=1)
    assert [[r.object for r in results] for results in on_disk(session)] == [[2]] * 24


def test_a_click_on_another_object_picks_it_and_clicks_keep_the_rest_of_the_outline(session):
    mark(session, 0, 1), mark(session, 0, 2)
    marks, version = lambda: session.history.now.marks, session.history.now
    assert do(session, "click", frame=0, object=1, point=[190, 115]) == 2
    assert session.history.now is version
    do(session, "delete_object", object=2)
    do(session, "click", frame=0, object=1, point=[190, 115])
    assert overlap(fill(marks()[0, 1].outline, TWO.size), TWO.labels(0) > 0) > 0.85
    do(session, "click", frame=0, object=1, point=[190, 115], adding=False)
    assert overlap(fill(marks()[0, 1].outline, TWO.size), TWO.mask(0, 1)) > 0.85


def test_a_second_studio_cannot_take_the_same_work(session, tmp_path):
    with pytest.raises(TrackerError, match=r"clip\.studio\.jsonl"):
        opened(tmp_path)


def test_another_video_of_the_same_name_gets_its_own_file(session, tmp_path):
    mark(session, 0, 1)
    session.close()
    earlier = (tmp_path / "clip.studio.jsonl").read_bytes()
    shutil.copy("clips/still.mp4", tmp_path / "clip.mp4")
    other = opened(tmp_path)
    do(other, "add_object")
    other.close()
    assert other.view()["saved"] == "clip.studio-2.jsonl"
    assert (tmp_path / "clip.studio.jsonl").read_bytes() == earlier


def test_a_stop_keeps_frames_and_marks_and_so_does_work_done_meanwhile(session, monkeypatch):
    reached, resume, report = threading.Event(), threading.Event(), Task.report

    def pausing(task, done, total):
        if done == 10:
            reached.set()
            resume.wait()
        report(task, done, total)

    monkeypatch.setattr(Task, "report", pausing)
    mark(session, 0, 1)
    session.do("track", {})
    assert reached.wait(300)
    session.do("describe", {"object": 1, "name": "Ann"})
    session.do("brush", {"frame": 3, "object": None, "points": [[178, 115]], "radius": 20})
    with pytest.raises(TrackerError, match="Tracking is still going on"):
        session.do("undo", {})
    session.do("stop", {})
    resume.set()
    session.wait()
    file = on_disk(session)
    assert 5 < len(file) < 24 and not file.complete and file[2][0].name == "Ann"
    assert [subject["marks"] for subject in session.view()["objects"]] == [[0], [3]]
    do(session, "track")
    assert on_disk(session).complete and min(fits(on_disk(session), 1)) > 0.8


def test_an_object_is_lost_and_not_absent_where_its_tracking_was_stopped(session, monkeypatch):
    def stopping(task, done, total):
        task.stopping = done == 8
        task.check()

    mark(session, 0, 1), do(session, "track"), mark(session, 0, 2)
    monkeypatch.setattr(Task, "report", stopping)
    do(session, "track", first=0, direction="forward", object=2)
    assert [results.find(2).state for results in on_disk(session)][8:] == ["lost"] * 16


def test_a_span_or_a_direction_limits_tracking_and_the_timeline_shows_it(session):
    mark(session, 8, 1)
    do(session, "track", first=6, last=11)
    mark(session, 10, 2)
    do(session, "track", first=10, direction="forward", object=2)
    rows = session.ask("timeline", {"first": 0, "last": 23, "bins": 999})["rows"]
    kinds = str.maketrans("56789", "#####")
    assert rows[1]["levels"].translate(kinds) == " " * 6 + "#" * 6 + "0" * 12
    assert rows[2]["levels"].translate(kinds) == " " * 6 + "-" * 4 + "#" * 14
    assert (
        session.ask("timeline", {"first": 0, "last": 23, "bins": 3})["rows"][1]["levels"][1:]
        == "00"
    )
    assert session.ask("doubt", {"frame": 20}) == {"frame": 12, "object": 1}


def test_each_product_is_made_and_its_command_line_makes_the_same(session, tmp_path, monkeypatch):
    mark(session, 0, 1), mark(session, 0, 2)
    do(session, "describe", object=1, name="it's $HOME")
    do(session, "draw", kind="zone", points=[[88, 0], [128, 0], [128, 80], [88, 80]], frame=0)
    do(session, "draw", kind="scale", points=[[0, 0], [60, 80]], frame=0, size="2 m")
    made = {}
    for product in session.ask("products", {}):
        id = do(session, "make", name=product["id"], values={}, span=[0, 2])
        made[product["id"]] = session.downloads[id]
    assert made["cutout"].suffix == ".mov" and len(zipfile.ZipFile(made["davis"]).namelist()) == 24
    assert 'label="it\'s $HOME"' in made["cvat"].read_text()
    rows = csv.DictReader(made["summary"].read_text().splitlines())
    inside = next(row for row in rows if (row["object"], row["zone"]) == ("1", "zone 1"))
    assert float(inside["time_s"]) == pytest.approx(10 / 25, abs=1 / 25)

    monkeypatch.chdir(tmp_path)
    for name in ("summary", "mot", "matte"):
        order = {"name": name, "values": {}, "objects": None, "span": [0, 2]}
        words = shlex.split(session.ask("command_line", order))
        build_app()(words[1:], obj=words[1:], standalone_mode=False)
        ours, theirs = made[name].read_bytes(), (tmp_path / words[-1]).read_bytes()
        assert name == "matte" or [*map(_figures, ours.splitlines())] == [
            *map(_figures, theirs.splitlines())
        ]


def _figures(line):
    return [cell for cell in line.split(b",") if b".jsonl" not in cell]


def test_a_preview_has_the_chosen_objects_on_the_new_background(session):
    mark(session, 0, 1), mark(session, 0, 2), do(session, "track")
    order = {"name": "cutout", "values": {"background": "lime"}, "objects": [2], "span": None}
    picture = call(session, "picture", "preview", order | {"frame": 7})
    assert overlap(np.abs(picture - (0, 255, 0)).max(axis=2) > 30, TWO.mask(7, 2)) > 0.75
    with pytest.raises(TrackerError, match="outside"):
        call(session, "picture", "preview", order | {"frame": 7, "values": {"background": "../x"}})


@pytest.mark.parametrize(
    ("command", "values", "cause"),
    [
        ("draw", {"kind": "zone", "points": [[0, 0], [9, 9], [18, 18]], "frame": 0}, "zone"),
        ("draw", {"kind": "scale", "points": [[0, 0], [9, 9]], "frame": 0, "size": "3"}, "unit"),
        ("click", {"frame": 99, "object": None, "point": [5, 5]}, "no frame 99"),
        ("click", {"frame": 0, "object": None, "point": [5, 5], "adding": False}, "click the"),
        ("click", {"frame": 0, "object": None, "point": [float("nan"), 5]}, "cannot take"),
        ("describe", {"object": 3, "name": "x"}, "no object 3"),
        ("close", {}, "no command"),
    ],
)
def test_a_refused_command_changes_and_writes_nothing(session, tmp_path, command, values, cause):
    with pytest.raises(TrackerError, match=cause):
        session.do(command, values)
    assert not session.view()["undo"] and not list(tmp_path.glob("*.jsonl"))
