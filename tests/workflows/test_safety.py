"""What cannot be made again survives a kill, a full disk and a second run."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tracker
from scripts.make_clips import save_video
from tests.footage import ONE, overlap, rows_of
from tests.webcam import Puppet
from tracker import TrackerError, edit_result, open_result
from tracker.media.video import open_video
from tracker.media.writer import VideoWriter

CLIPS = Path(__file__).parents[2] / "clips"
track_video = partial(tracker.track_video, quality="fast", mask=ONE.mask(0))
track_live = partial(tracker.track_live, 0, quality="fast", mask=ONE.mask(0))
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return save_video(ONE, tmp_path_factory.mktemp("video") / "one.mp4")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def playable(path):
    return len(list(open_video(path).frames()))


@contextmanager
def room_for(size):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@posix
def test_a_killed_recording_plays_up_to_its_last_two_seconds():
    script = """
import os, signal, numpy as np
from tracker.media.writer import VideoWriter
for name in "a.mp4", "a.mov", "a.mkv", "a.webm", "a.gif":
    writer = VideoWriter(name, rate=5, recording=True)
    for i in range(30):
        writer.write(np.full((48, 64, 3), 8 * i, np.uint8))
os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert {name: playable(name) >= 20 for name in contents()} == dict.fromkeys(
        ["a.mp4", "a.mov", "a.mkv", "a.webm", "a.gif"], True
    )


@posix
def test_a_live_run_on_a_full_disk_keeps_what_it_has_and_the_earlier_recording(monkeypatch):
    Path("door.mp4").write_text("yesterday")
    camera, noise = Puppet(monkeypatch, ONE.frame(0)), np.random.default_rng(0)
    live = track_live(output="door.mp4", csv="door.csv", masks="m", overwrite=True)
    with room_for(400_000), pytest.raises(TrackerError, match=r"cannot write door\.mp4"):
        for _ in live:
            camera.show(ONE.frame(0) // 2 + noise.integers(0, 40, (160, 240, 3), np.uint8))
    camera.show(None)
    times = [frame.time for frame in open_video("door.mp4").frames()]
    rows = rows_of(Path("door.csv"))
    assert len(times) > 10 and float(rows[-1]["time"]) - times[-1] < 2
    assert len(list(Path("m").iterdir())) == len(rows) >= live.summary.frames
    assert Path("door.mp4.earlier").read_text() == "yesterday"
    with pytest.raises(TrackerError, match="already exists"):
        tracker.track_live(save_video(ONE, Path("in.mp4")), output="door.mp4")


@pytest.mark.parametrize("name", [{"result": "r"}, {"output": "o.mp4"}, {"masks": "m"}])
@pytest.mark.parametrize("overwrite", [False, True])
def test_a_second_run_on_one_name_is_refused(clip, name, overwrite):
    first, second, late = (
        track_video(clip, **{"result": f"r{n}"} | name, last=3, overwrite=overwrite) for n in "123"
    )
    next(first)
    with pytest.raises(TrackerError, match="another run is writing"):
        second.finish()
    assert first.finish().complete and not any(name[0] == "." for name in contents())
    if not overwrite:
        with pytest.raises(TrackerError, match="--overwrite"):
            late.finish()


def test_a_fragment_never_replaces_a_whole_output(clip):
    outputs = {"output": "o.mp4", "csv": "o.csv", "masks": "m", "overwrite": True}
    track_video(clip, **outputs).finish()
    before = contents()
    with track_video(clip, **outputs) as run:
        list(islice(run, 5))
    after = contents()
    assert run.written == [Path("o.jsonl")]
    after["o.jsonl"] = after.pop("o.jsonl.earlier")
    assert after == before

    with pytest.raises(KeyboardInterrupt), VideoWriter("o.mp4") as writer:
        writer.write(ONE.frame(0))
        raise KeyboardInterrupt
    assert not writer.kept and playable("o.mp4") == 24


def test_a_run_that_replaces_nothing_deletes_nothing(clip):
    Path("o.jsonl.earlier").write_text("kept")
    track_video(clip, result="o.jsonl", last=2).finish()
    assert Path("o.jsonl.earlier").read_text() == "kept"


def test_resuming_a_finished_run_makes_only_what_is_missing(clip):
    outputs = {"output": "o.mp4", "csv": "o.csv", "resume": True}
    track_video(clip, **outputs).finish()
    Path("o.csv").write_text("edited")
    Path("o.mp4").unlink()
    assert "Kept o.csv" in track_video(clip, **outputs).finish().notes[0]
    assert Path("o.csv").read_text() == "edited" and playable("o.mp4") == 24


@pytest.fixture
def old():
    """Eight frames of the blob, as version 0.2.0 wrote them."""
    shutil.copy(CLIPS / "blob.mp4", "blob.mp4")
    return Path(shutil.copy(Path(__file__).with_name("result-0.2.0.jsonl"), "blob.jsonl"))


def blob(frame):
    return np.asarray(Image.open(CLIPS / f"blob/{frame:05d}.png")) > 0


@pytest.mark.parametrize(
    "again", [{}, {"mask": CLIPS / "blob/00000.png", "names": "blob", "last": 7}]
)
def test_a_result_of_version_0_2_resumes_as_fast(old, again):
    lines = old.read_bytes().splitlines(keepends=True)
    assert json.loads(lines[0])["program"] == "0.2.0"
    old.write_bytes(b"".join(lines[:5]))
    tracker.track_video("blob.mp4", csv="blob.csv", resume=True, **again).finish()
    result = open_result(old)
    assert old.read_bytes().startswith(b"".join(lines[:5])) and result.complete
    assert result.header.options.quality == "fast" and len(rows_of(Path("blob.csv"))) == 8
    assert all(overlap(results[0].mask(), blob(results.frame)) > 0.9 for results in result)
    assert result[3][0].spline is None and len(result[4][0].control_ids)


def test_a_result_of_version_0_2_can_be_edited(old):
    with edit_result(old) as editing:
        editing.correct(4, 1, mask=blob(4))
        saved = open_result(editing.save())
    assert saved.header.options.quality == "fast" and (saved[4][0].mask() == blob(4)).all()
    assert all(overlap(results[0].mask(), blob(results.frame)) > 0.9 for results in saved)
