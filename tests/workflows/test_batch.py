import os
import shutil
import signal
from pathlib import Path

import pytest

from scripts.make_clips import save_video
from tests.footage import TWO, overlap, rows_of
from tracker.errors import TrackerError
from tracker.results import open_result
from tracker.results.masks import save_labels
from tracker.workflows.parallel.batch import run_batch
from tracker.workflows.parallel.jobs import read_jobs
from tracker.workflows.track import sinks


@pytest.fixture
def folder(tmp_path):
    save_video((TWO.frame(i) for i in range(8)), tmp_path / "a.mp4")
    shutil.copy(tmp_path / "a.mp4", tmp_path / "b.mp4")
    save_labels(TWO.labels(0), tmp_path / "start.png")
    return tmp_path


def jobs_file(folder, text):
    (folder / "jobs.csv").write_text(text, "utf-8", newline="")
    return folder / "jobs.csv"


def statuses(path, **options):
    return [
        outcome.status for outcome in run_batch(path, **{"workers": 1, "quality": "fast"} | options)
    ]


def test_it_goes_on_past_failures_and_does_only_what_is_left(folder):
    path = jobs_file(folder, "video,mask\na.mp4,start.png\nc.mp4,start.png\nb.mp4,start.png\n")
    said = []
    assert statuses(path, notify=said.append) == ["done", "failed", "done"]
    assert len(said) == 1 and "Line 3" in said[0] and "does not exist" in said[0]
    assert overlap(open_result(folder / "b.tracked.jsonl")[7][1].mask(), TWO.mask(7, 2)) > 0.8

    whole = (folder / "b.tracked.jsonl").read_bytes()
    (folder / "b.tracked.jsonl").write_bytes(whole[:-2000])
    shutil.copy(folder / "a.mp4", folder / "c.mp4")
    assert statuses(path) == ["skipped", "done", "done"]
    assert (folder / "b.tracked.jsonl").read_bytes() == whole

    (folder / "a.tracked.csv").unlink()
    assert statuses(path) == ["done", "skipped", "skipped"]
    assert (folder / "a.tracked.csv").read_text() == (folder / "b.tracked.csv").read_text()


def test_a_changed_job_or_a_foreign_file_is_replaced_only_when_asked(folder):
    statuses(jobs_file(folder, "video,mask,csv\na.mp4,start.png,a.csv\n"))
    (folder / "b.csv").write_text("mine")
    path = jobs_file(folder, "video,mask,csv,to\na.mp4,start.png,a.csv,3\nb.mp4,start.png,b.csv\n")
    assert statuses(path) == ["failed", "failed"] and (folder / "b.csv").read_text() == "mine"
    assert statuses(path, overwrite=True) == ["done", "done"]
    assert len(open_result(folder / "a.jsonl")) == 4


def test_processes_and_a_cluster_give_what_one_process_gives(folder, cluster):
    path = jobs_file(folder, "video,mask,csv\na.mp4,start.png,a.csv\nb.mp4,start.png,b.csv\n")
    statuses(path, folder=folder / "one")
    statuses(path, folder=folder / "two", workers=2)
    statuses(path, folder=folder / "far", workers=None, scheduler=cluster.scheduler_address)
    for name in ("a.csv", "b.csv"):
        assert len({(folder / place / name).read_text() for place in ("one", "two", "far")}) == 1


def test_a_clusters_worker_may_die_in_the_middle_of_a_video(folder, cluster):
    def die_once(flag):
        from tracker.results import ResultWriter

        def write(self, results, write=ResultWriter.write):
            write(self, results)
            if results.frame == 4 and not flag.exists():
                flag.touch()
                os.kill(os.getpid(), signal.SIGKILL)

        ResultWriter.write = write

    path = jobs_file(folder, "video,mask,output,csv,masks\na.mp4,start.png,o.mp4,o.csv,m\n")
    near, far = folder / "near", folder / "far"
    statuses(path, folder=near)
    with cluster.get_client() as client:
        client.run(die_once, folder / "died")
    assert statuses(path, folder=far, workers=None, scheduler=cluster.scheduler_address) == ["done"]
    assert (folder / "died").exists()
    assert {p.name for p in far.rglob("*")} == {p.name for p in near.rglob("*")}
    assert all((far / n).read_bytes() == (near / n).read_bytes() for n in ("o.csv", "o.jsonl"))


def test_outputs_that_were_cut_short_while_being_made_again_are_not_kept(folder, monkeypatch):
    def interrupt(results):
        if results.frame == 4:
            raise KeyboardInterrupt
        return results

    path = jobs_file(folder, "video,mask\na.mp4,start.png\n")
    statuses(path)
    table = (folder / "a.tracked.csv").read_text()
    (folder / "a.tracked.mp4").unlink()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(sinks, "as_stored", interrupt)
        statuses(path)
    assert (folder / "a.tracked.csv").read_text() == table and statuses(path) == ["done"]


@pytest.mark.parametrize(
    "text",
    [
        'video,box,name\na.mp4,"1,2,3,4",Zoë\n',
        "\ufeffMy jobs\r\n\r\nVideo; Box ;NAME;notes\r\na.mp4;1,2,3,4;Zoë;soon\r\n;;\r\n",
        "video\tbox\tname\n# later\n./a.mp4\t1,2,3,4\t Zoë",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (job,), _ = read_jobs(jobs_file(tmp_path, text))
    assert (job.video, job.starts) == (str(tmp_path / "a.mp4"), [{"box": "1,2,3,4", "name": "Zoë"}])


def test_whole_numbers_may_end_in_a_point_zero(tmp_path):
    (job,), _ = read_jobs(jobs_file(tmp_path, "video,point,at,step\na.mp4,1 2,40.0,2.0\n"))
    assert (job.whens[0]["at"], job.options["step"]) == ("40", 2)


def test_rows_of_one_video_are_one_job_and_no_two_jobs_share_an_output(tmp_path):
    text = "video,point,step\nx/a.mp4,1 2\ny/a.mp4,3 4\nx/a.mp4,5 6\nx/a.mp4,1 2,9\nb.mp4,1,2,3\n"
    (first, second, clash, unquoted), _ = read_jobs(jobs_file(tmp_path, text))
    assert [start["point"] for start in first.starts] == ["1 2", "5 6"]
    assert not set(first.outputs) & set(second.outputs) and not first.error and not second.error
    assert "output of line 2" in clash.error and "quotes" in unquoted.error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "column names"),
        ("video,box\n", "no jobs"),
        ("video,boxx\na,1\n", "mean 'box'"),
        ("video,to\na,1\n", "no starts"),
    ],
)
def test_an_unusable_file_is_refused(tmp_path, text, message):
    with pytest.raises(TrackerError, match=message):
        read_jobs(jobs_file(tmp_path, text))


def test_an_edited_output_of_a_finished_job_is_left_alone(folder):
    path = jobs_file(folder, "video,mask\na.mp4,start.png\n")
    statuses(path)
    (folder / "a.tracked.csv").write_text("edited")
    (folder / "a.tracked.mp4").unlink()
    assert statuses(path) == ["done"] and (folder / "a.tracked.mp4").exists()
    assert (folder / "a.tracked.csv").read_text() == "edited"


def test_objects_that_start_at_different_frames_are_one_job(folder):
    for frame, id in ((1, 1), (5, 2)):
        save_labels(TWO.mask(frame, id).astype("u1"), folder / f"{id}.png")
    path = jobs_file(folder, "video,mask,at,from,to\na.mp4,1.png,1,,6\na.mp4,2.png,5,3\n")
    assert statuses(path) == ["done"] and statuses(path) == ["skipped"]
    result = open_result(folder / "a.tracked.jsonl")
    assert [[r.object for r in results] for results in result] == [[1]] * 3 + [[1, 2]] * 4 + [[2]]
    assert all(overlap(r.mask(), TWO.mask(f.frame, r.object)) > 0.8 for f in result for r in f)


@pytest.mark.parametrize("between", [";", "\t"])
def test_a_comma_is_a_decimal_mark_where_it_does_not_split_cells(tmp_path, between):
    text = "video;box;stiffness;fps;scale;to\na.mp4;1,2,3,4;0,5;29,97;0,650um/px;1,5s\n"
    (job,), _ = read_jobs(jobs_file(tmp_path, text.replace(";", between)))
    assert [job.options[name] for name in ("stiffness", "fps", "scale")] == [
        0.5,
        29.97,
        "0.650um/px",
    ]
    assert (job.starts, job.whens) == ([{"box": "1,2,3,4"}], [{"last": "1.5s"}])


def test_a_rate_that_may_be_in_thousands_is_refused(tmp_path):
    (job,), _ = read_jobs(jobs_file(tmp_path, "video;point;fps\na.mp4;1 2;1.000\n"))
    assert "fps 1.000 may mark thousands" in job.error


@pytest.mark.parametrize("column", ["video", "mask", "output"])
def test_a_password_is_never_repeated(folder, column):
    cells = {"video": "a.mp4", "mask": "start.png", "output": "o.mp4"}
    cells[column] = "rtsp://me:hunter2@camera.invalid/a.mp4?key=hunter2"
    said, path = [], jobs_file(folder, f"{','.join(cells)}\n{','.join(cells.values())}\n")
    (report,) = run_batch(path, notify=said.append)
    assert "rtsp://camera.invalid is not a file" in report.error
    assert "hunter2" not in repr([report, said, *folder.rglob("*")])


def test_one_table_covers_the_batch_and_is_refreshed_unless_it_was_edited(folder):
    path = jobs_file(folder, "video,mask,csv\na.mp4,start.png,a.csv\nc.mp4,start.png,c.csv\n")
    table, said = folder / "all.csv", []
    options = {"summary": table, "zones": ["left:0,0 120,0 120,160 0,160"], "notify": said.append}

    def times():
        rows = (row for row in rows_of(table) if row["zone"] == "left")
        return [(Path(row["video"]).name, float(row["time_s"])) for row in rows]

    assert statuses(path, **options) == ["done", "failed"]
    assert times() == [("a.mp4", pytest.approx(0.32, abs=0.041)), ("a.mp4", 0)]
    shutil.copy(folder / "a.mp4", folder / "c.mp4")
    assert statuses(path, **options) == ["skipped", "done"] and len(times()) == 4
    table.write_text(edited := table.read_text().replace("left", "nest"))
    (folder / "a.csv").unlink()
    assert statuses(path, **options) == ["done", "skipped"]
    assert table.read_text() == edited and "Kept" in said[-1]
    for bad, message in (
        ({"summary": folder / "a.csv"}, "a job's"),
        ({"summary": None}, "--summary"),
    ):
        with pytest.raises(TrackerError, match=message):
            statuses(path, **options | bad)
