"""The Python in the manual's pages on tracking is read from them and run."""

import re
import shutil
from pathlib import Path

import pytest

import tracker
from scripts.scenes import Blob, Scene, line
from tests.footage import overlap
from tests.webcam import plug_in

ROOT = Path(__file__).parents[1]
# Its objects are where the examples point.
MATCH = Scene(
    (
        Blob(line((100, 105), (2, 0)), 40),
        Blob(line((440, 295), (2, 0)), 27, texture="gravel", tint=(0.8, 1.3, 0.6)),
        Blob(line((702, 388), (2, 0)), 25, tint=(1.25, 1, 0.4)),
    ),
    2,
    (800, 450),
    zoom=1.4,
)


def examples(page):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def run(page):
    names = {}
    exec("".join(examples(page)), names)
    return names


@pytest.fixture(autouse=True)
def beside_the_clips(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "clips", tmp_path / "clips")
    monkeypatch.chdir(tmp_path)


def test_one_object_and_several(capsys):
    one, several = examples("python.md")
    names = {"tracker": tracker, "frame": MATCH.frame(0), "next_frame": MATCH.frame(1)}
    exec(one, names)
    assert overlap(names["result"].mask(), MATCH.mask(1)) > 0.7

    bgr = {name: names[name][..., ::-1] for name in ("frame", "next_frame")}
    exec(several, names := names | bgr | {"better": MATCH.mask(1, 2)})
    assert capsys.readouterr().out == "Keeper tracked\nBall tracked\n"
    (ball,) = names["group"].results
    assert overlap(ball.mask(), MATCH.mask(1, 3)) > 0.6


def test_track():
    names = run("track.md")
    assert names["summary"].frames == 60 and names["last"][0].name == "chamber"


def test_edit_and_render():
    box = (31, 134, 94, 77)
    tracker.track_video("clips/occlusion.mp4", box=box, result="run.jsonl").finish()
    shutil.copy("run.jsonl", "occlusion.tracked.jsonl")
    names = run("edit.md")
    assert names["first"] <= 60 <= names["last"] and names["editing"].saved.exists()
    assert run("render.md")["report"].frames == 75
    run("measure.md")
    assert "feeder" in Path("feeder.csv").read_text("utf-8") and Path("feeder.png").exists()


def test_live(monkeypatch):
    scene = Scene((Blob(line((320, 240))),), 1, (640, 480), zoom=1.4)
    plug_in(monkeypatch, [scene.frame(0)] * 3)
    assert overlap(run("live.md")["results"][0].mask(), scene.mask(0)) > 0.6


def test_batch():
    Path("jobs.csv").write_text('video,box,to\nclips/blob.mp4,"246,121,157,127",3\n')
    assert run("batch.md")["job"].status == "done" and Path("out/blob.tracked.csv").exists()
