import errno

import pytest

from tracker.errors import TrackerError
from tracker.media.outputs import (
    check_outputs,
    claimed,
    draft_of,
    remove_drafts,
    replacing,
    replacing_folder,
)


def test_an_input_is_never_an_output(tmp_path):
    (source := tmp_path / "in.mp4").write_text("video")
    (tmp_path / "soft.mp4").symlink_to(source)
    (tmp_path / "hard.mp4").hardlink_to(source)
    for name in ("in.mp4", "soft.mp4", "hard.mp4"):
        with pytest.raises(TrackerError, match="also an input"):
            check_outputs([tmp_path / name], inputs=[source], overwrite=True)


def test_pictures_and_their_folder_are_kept_apart(tmp_path):
    (mask := tmp_path / "00000.png").touch()
    with pytest.raises(TrackerError, match="input pictures"):
        check_outputs(folders=[tmp_path], inputs=[mask], overwrite=True)
    with pytest.raises(TrackerError, match="input pictures"):
        check_outputs([mask], inputs=[tmp_path], overwrite=True)


@pytest.mark.parametrize(
    ("files", "folders", "cause"),
    [
        (["old"], [], "--overwrite"),
        ([], ["."], "--overwrite"),
        (["."], [], "is a folder"),
        ([], ["old/masks"], "is a file"),
        (["no/a.csv"], [], "no folder"),
        (["a", "./a"], [], "two outputs"),
        (["x" * 300], [], "too long"),
    ],
)
def test_bad_outputs_are_refused(tmp_path, files, folders, cause):
    (tmp_path / "old").touch()
    with pytest.raises(TrackerError, match=cause):
        check_outputs([tmp_path / name for name in files], [tmp_path / name for name in folders])
    assert [path.name for path in tmp_path.iterdir()] == ["old"]


def test_a_full_disk_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "a.csv").write_text("earlier")
    with pytest.raises(TrackerError, match="no space left"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_folder_loses_only_its_stale_files(tmp_path):
    for name in ("1.png", "2.png", "notes.txt"):
        (tmp_path / name).write_text("old")
    with replacing_folder(tmp_path, ["[0-9].png"]) as draft:
        (draft / "1.png").write_text("new")
    assert {f.name: f.read_text() for f in tmp_path.iterdir()} == {
        "1.png": "new",
        "notes.txt": "old",
    }


def test_only_an_outputs_own_drafts_are_removed(tmp_path):
    mine, other = (tmp_path / f"[{'long' * 12}]{n}.mp4" for n in (1, 2))
    draft_of(mine).touch()
    (kept := draft_of(other)).touch()
    remove_drafts(mine)
    assert list(tmp_path.iterdir()) == [kept]


def test_a_share_without_locks_can_be_written_to(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    with claimed([path := tmp_path / "a.csv"]), replacing(path) as draft:
        draft.write_text("whole")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["whole"]
