import signal
from dataclasses import replace
from pathlib import Path

import pytest

from scripts.make_clips import save_video
from tests.footage import TWO, overlap, rows_of
from tracker.cli import main
from tracker.media.video import open_video
from tracker.results import open_result
from tracker.results.masks import save_labels
from tracker.tracking import State
from tracker.workflows.track.summary import Summary


def run(*words):
    with pytest.raises(SystemExit) as stop:
        main([*words, "--quality", "fast"])
    return stop.value.code


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_video(TWO, tmp_path / "[red]clip.mp4")
    save_labels(TWO.labels(0), tmp_path / "start.png")
    return "[red]clip.mp4"


def test_with_no_output_named_it_writes_the_video_and_result_here(clip, capsys):
    assert run("track", clip, "--mask", "start.png") == 0
    summary = capsys.readouterr().err.splitlines()[-1]
    assert "2 objects through 24 frames" in summary and "[red]clip.tracked.mp4" in summary
    assert open_video("[red]clip.tracked.mp4").count() == len(
        open_result("[red]clip.tracked.jsonl")
    )
    assert "--overwrite" in run("track", clip, "--mask", "start.png")


def test_objects_are_numbered_and_named_as_typed(clip):
    words = ["--point", "190,115", "--name", "green", "--box", "24,18,54,44", "--name", "blue"]
    assert run("track", clip, *words, "--to", "5", "--result", "r") == 0
    green, blue = open_result("r")[5]
    assert (green.name, blue.name) == ("green", "blue")
    assert (
        overlap(green.mask(), TWO.mask(5, 2)) > 0.5 and overlap(blue.mask(), TWO.mask(5, 1)) > 0.5
    )


def test_losses_and_refinds_are_listed(clip, capsys, monkeypatch):
    add = Summary.add

    def spoiled(summary, results):
        changes = {4: {"state": State.LOST}, 5: {"refound": True}}.get(results.frame, {})
        add(summary, results.holding([results[0], replace(results[1], **changes)]))

    monkeypatch.setattr(Summary, "add", spoiled)
    lines = "Lost: object 2 in 1 of 24 frames.", "Found again, worth a look: object 2 at frame 5."
    run("track", clip, "--mask", "start.png", "--result", "r")
    assert tuple(capsys.readouterr().err.splitlines()[-2:]) == lines

    Path("jobs.csv").write_text(f"video,mask,csv\n{clip},start.png,o.csv\n")
    assert run("batch", "jobs.csv") == 0
    said = capsys.readouterr().err
    assert all(f"Line 2 ({clip}) {line}" in said for line in lines) and "1 with losses" in said


def test_ctrl_c_stops_between_frames_with_every_output_whole(clip, tmp_path, capsys, monkeypatch):
    add = Summary.add

    def interrupted(summary, results):
        if results.frame == 5:
            signal.raise_signal(signal.SIGINT)
        add(summary, results)

    monkeypatch.setattr(Summary, "add", interrupted)
    assert run("track", clip, "--mask", "start.png", "-o", "o.mp4", "--csv", "o.csv") == 130
    assert "Stopped after frame 5" in capsys.readouterr().err
    assert open_video("o.mp4").count() == len(open_result("o.jsonl")) == 6
    assert len(rows_of(tmp_path / "o.csv")) == 12 and not open_result("o.jsonl").complete


@pytest.mark.parametrize(
    "words",
    [
        ["track", "URL", "--box", "1,1,9,9", "--resume"],
        ["render", "r", "-o", "o.mp4", "--video", "URL"],
    ],
)
def test_a_password_in_an_address_is_not_repeated(clip, words):
    run("track", clip, "--mask", "start.png", "--to", "1", "--result", "r")
    url = "https://me:hunter2@camera.invalid/hunter2.mp4?key=hunter2"
    with pytest.raises(SystemExit, match=r"camera\.invalid is not a file") as stop:
        main([url if word == "URL" else word for word in words])
    assert "hunter2" not in stop.value.code


def test_batch_fails_if_any_job_does(clip, tmp_path, capsys):
    (tmp_path / "jobs.csv").write_text(f"video,mask\n{clip},start.png\ngone.mp4,start.png\n")
    assert run("batch", "jobs.csv", "--jobs", "1", "-o", "out") == 1
    assert "2 jobs: 1 done, 0 skipped as already finished, 1 failed" in capsys.readouterr().err
    assert len(rows_of(tmp_path / "out/[red]clip.tracked.csv")) == 48
