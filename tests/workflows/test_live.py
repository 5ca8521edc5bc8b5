import json
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import tracker
from scripts.make_clips import save_video
from scripts.streams import Camera
from tests.footage import ONE, TWO, overlap, rows_of
from tests.webcam import PATIENCE, Puppet, until
from tracker import Start, TrackerError, edit_result, open_result
from tracker.media.backlog import Backlog
from tracker.media.video import open_video
from tracker.workflows.track import live_objects

track_live = partial(tracker.track_live, quality="fast")

EMPTY = replace(ONE, blobs=())


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_file_is_tracked_to_its_end_and_nothing_else_is_written(tmp_path):
    clip = save_video(replace(ONE, length=10), tmp_path / "clip.mp4")
    seen = list(track_live(clip, mask=ONE.mask(0), names="cup", result="r.jsonl"))
    frame, time, (result,) = seen[-1]
    assert np.abs(frame.astype(int) - ONE.frame(9)).mean() < 6 and time == pytest.approx(9 / 25)
    assert result.name == "cup" and overlap(seen[0][2][0].mask(), ONE.mask(0)) > 0.99
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clip.mp4", "r.jsonl"]
    saved = open_result("r.jsonl")
    assert saved.complete and saved.video() == clip and len(saved) == len(seen)


def test_an_unplugged_camera_leaves_a_whole_recording_in_real_time(monkeypatch):
    camera = Puppet(monkeypatch, ONE.frame(0))
    live = track_live(0, mask=ONE.mask(0), output="v.mp4", csv="t.csv", result="r.jsonl")
    times = []
    for _, time, results in live:
        times.append(time)
        assert overlap(results[0].mask(), ONE.mask(results.frame)) > 0.8
        next_picture = ONE.frame(len(times)) if len(times) < 8 else None
        threading.Timer(0.3 * (len(times) == 4), camera.show, [next_picture]).start()
    assert times[4] - times[3] > 0.3 and "unplugged" in live.summary.notes[0]
    assert [frame.time for frame in open_video("v.mp4").frames()] == pytest.approx(times, abs=1e-3)
    assert [float(row["time"]) for row in rows_of(live.outputs.csv)] == pytest.approx(
        times, abs=1e-5
    )
    assert open_result("r.jsonl").complete
    with edit_result("r.jsonl", video="v.mp4") as editing:
        assert editing.video.frame(7).time == pytest.approx(editing[7].time, abs=1e-3)
        assert open_result(editing.save()).video().name == "v.mp4"


def test_an_error_in_the_callers_loop_keeps_the_recording(monkeypatch):
    camera = Puppet(monkeypatch, ONE.frame(0))
    with pytest.raises(ZeroDivisionError), track_live(0, output="v.mp4") as live:
        live.step()
        camera.show(None)
        raise ZeroDivisionError
    assert open_video("v.mp4").count() == 1


def test_objects_come_and_go_and_ids_are_not_used_again(monkeypatch):
    camera = Puppet(monkeypatch, TWO.frame(0))
    with track_live(0, mask=TWO.mask(0, 1), result="r.jsonl") as live:
        live.step()
        live.remove(1)
        assert live.add(Start(mask=TWO.mask(0, 2), name="green")).object == 2
        camera.show(TWO.frame(1))
        assert overlap(live.step().find(2).mask(), TWO.mask(1, 2)) > 0.8
        assert overlap(live.correct(2, mask=TWO.mask(1, 1)).mask(), TWO.mask(1, 1)) > 0.99
        for bad in (lambda: live.remove(1), lambda: live.add(box=(900, 0, 5, 5))):
            with pytest.raises(TrackerError):
                bad()
        camera.show(None)
    assert [[r.name or r.object for r in f] for f in open_result("r.jsonl")] == [[1], ["green"]]


def test_later_marks_and_names_are_kept_in_the_result(monkeypatch):
    camera = Puppet(monkeypatch, TWO.frame(0))
    with track_live(0, mask=TWO.mask(0, 1), result="r.jsonl") as live:
        live.step()
        live.add(mask=TWO.mask(0, 2))
        live.rename(1, "blue", "blob")
        camera.show(TWO.frame(1))
        assert live.step()[0].name == "blue"
        camera.show(None)
    saved = open_result("r.jsonl")
    assert [(s.name, s.label) for s in saved.objects] == [("blue", "blob"), ("", "")]
    assert [(k.frame, k.object) for k in saved.header.keyframes] == [(0, 1), (1, 2)]


def test_an_effect_takes_the_overlays_place_in_every_recording(monkeypatch):
    camera = Puppet(monkeypatch, ONE.frame(0))
    with track_live(0, mask=ONE.mask(0), background="#00ff00", output="all.mp4") as live:
        live.step()
        live.record("part.mp4")
        shown = [live.picture()]
        with pytest.raises(TrackerError, match=r"all\.mp4 cannot change"):
            live.effect = "cutout"
        camera.show(None)
    for picture in shown + [open_video(name).frame(0).rgb() for name in ("all.mp4", "part.mp4")]:
        assert picture[140, 200].tolist() == pytest.approx([0, 255, 0], abs=4)
        assert np.abs(picture[60:80, 50:70].astype(int) - ONE.frame(0)[60:80, 50:70]).mean() < 6


def test_changing_the_effect_does_not_end_the_doubt_about_a_lost_object(monkeypatch):
    camera = Puppet(monkeypatch, ONE.frame(0))
    with track_live(0, mask=ONE.mask(0), effect="blur") as live:
        live.step()
        while live.results[0].state != "lost":
            camera.show(EMPTY.frame(0))
            live.step()
        live.effect = "pixelate"
        for _ in range(100):
            camera.show(ONE.frame(0))
            if live.step()[0].state == "tracked":
                break

        def corner_is_hidden():
            return (live.picture()[-20:, -20:] != live.frame.rgb()[-20:, -20:]).any()

        assert live.results[0].state == "tracked" and corner_is_hidden()
        live.correct(1, mask=ONE.mask(0))
        camera.show(ONE.frame(0))
        live.step()
        assert not corner_is_hidden()
        camera.show(None)


def test_an_object_marked_in_an_old_frame_catches_up(monkeypatch):
    camera = Puppet(monkeypatch, ONE.frame(0))
    with track_live(0) as live:
        live.step()
        backlog = Backlog(live.frame)
        for index in range(1, 24):
            camera.show(ONE.frame(index))
            live.step()
            backlog.add(live.frame)
        result = live.add(mask=ONE.mask(0), since=backlog.frames)
        camera.show(None)
    assert [frame.index for frame in backlog.frames] == list(range(0, 24, 2))
    assert overlap(result.mask(), ONE.mask(23)) > 0.8 > 0 == overlap(ONE.mask(0), ONE.mask(23))


def test_a_saved_template_locks_on_when_it_appears_and_frames_go_on_meanwhile(monkeypatch):
    camera = Puppet(monkeypatch, ONE.frame(0))
    camera.show(None)
    with track_live(0, mask=ONE.mask(0), save_template="cup.npz") as live:
        live.finish()

    camera = Puppet(monkeypatch, EMPTY.frame(0))
    with track_live(0, template="cup.npz") as live:
        assert live.step()[0].state == "lost"
        allowed, find = threading.Event(), live_objects._find
        monkeypatch.setattr(live_objects, "_find", lambda *a: allowed.wait(PATIENCE) and find(*a))

        def state():
            camera.show(ONE.frame(12))
            return live.step()[0].state

        assert [state(), state(), state()] == ["lost"] * 3
        allowed.set()
        until(lambda: state() == "tracked")
        assert overlap(live.results[0].mask(), ONE.mask(12)) > 0.7
        camera.show(None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"box": (500, 0, 9, 9)}, "covers nothing"),
        ({"output": "clip.mp4", "overwrite": True}, "also an input"),
        ({"result": "old.jsonl"}, "already exists"),
        ({"save_template": "cup.png"}, "must end in .npz"),
        ({"size": "big"}, "cannot read --size"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, options, cause):
    save_video(replace(ONE, length=2), tmp_path / "clip.mp4")
    (tmp_path / "old.jsonl").write_text("mine")
    with pytest.raises(TrackerError, match=cause):
        track_live("clip.mp4", csv="t.csv", **options)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clip.mp4", "old.jsonl"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGHUP", "reader leaves"])
def test_without_a_window_standard_output_is_json_lines_and_nothing_else(ending):
    with Camera([ONE.frame(0)] * 30) as camera:
        url = camera.url.replace("//", "//me:hunter2@")
        words = ["live", url, "--no-window", "--box", "24,38,72,64", "--result", "-", "-o", "v.mp4"]
        words += ["--quality", "fast"]
        with subprocess.Popen(
            [sys.executable, "-m", "tracker", *words],
            stdout=-1,
            stderr=-1,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # even under nohup
        ) as process:
            lines = [process.stdout.readline() for _ in range(4)]  # only flushed lines can come
            if ending != "reader leaves":
                process.send_signal(getattr(signal, ending))
                lines += process.stdout.readlines()
                assert json.loads(lines[-1]) == {"type": "end"}
            process.stdout.close()
            said = process.stderr.read()
    assert process.returncode == (ending == "reader leaves") and "Error" not in said, said
    header, first, *_ = map(json.loads, lines)
    assert header["source"]["path"] == camera.url.removesuffix("/video")
    assert first["objects"][0]["centroid"] == pytest.approx((60, 70), abs=8)
    assert "hunter2" not in said + "".join(lines) and open_video("v.mp4").count() >= 3
