import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import astuple
from pathlib import Path, PurePosixPath, PureWindowsPath

import numpy as np
import pytest
from PIL import Image

from tests.gallery import KITE, facade, grain, names, paint, ring, save, silhouette
from tracker import Index, TrackerError
from tracker.retrieval.store import sqlite_address
from tracker.workflows.find import indexing


def fill(folder, count):
    return save(folder, {f"{n % 2}/{n}.png": silhouette(ring(n), (64, 48)) for n in range(count)})


def build(folder, **options):
    return Index.build(folder, folder.parent / "index.db", **({"jobs": 1} | options))


def contents(path):
    with closing(sqlite3.connect(path)) as db:
        return [line for line in db.iterdump() if line.startswith("INSERT")]


def best(index, seed):
    return index.search(like=silhouette(ring(seed)), top=1)[0].path


def test_only_new_changed_and_removed_files_are_handled(tmp_path, monkeypatch):
    folder = fill(tmp_path / "pictures", 5)
    assert astuple(build(folder).changes) == (5, 0, 0, 0, {})
    save(folder, {"new.png": silhouette(ring(10)), "0/0.png": silhouette(ring(11))})
    (folder / "1/1.png").unlink()
    (folder / "0/2.png").write_bytes(b"\x89PNG damaged")
    (folder / "notes.txt").touch()
    read, original = [], indexing.read_still
    monkeypatch.setattr(
        indexing, "read_still", lambda path: read.append(path.name) or original(path)
    )
    index = build(folder)
    assert sorted(read) == ["0.png", "2.png", "new.png"]
    assert astuple(index.changes)[:4] == (1, 1, 2, 2)
    assert list(index.changes.skipped) == [folder / "0/2.png"]
    assert best(index, 11) == folder / "0/0.png"
    assert sorted(names(index.search(like=folder / "new.png"))) == ["0", "3", "4", "new"]


def test_a_killed_run_resumes(tmp_path):
    folder = fill(tmp_path / "pictures", 12)
    script = (
        "import os, tracker, tracker.workflows.find.indexing as indexing\n"
        "indexing._SAVE_SECONDS = -1\n"
        "def die(done, total): done == 7 and os.kill(os.getpid(), 9)\n"
        "tracker.Index.build('pictures', 'index.db', progress=die)\n"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -9
    assert len(Index.open(tmp_path / "index.db")) == 7
    assert astuple(build(folder).changes) == (5, 0, 0, 7, {})


def test_a_run_killed_in_the_middle_of_a_write_loses_nothing(tmp_path):
    index = build(fill(tmp_path / "pictures", 30))
    script = (
        "import os, sqlite3\n"
        "db = sqlite3.connect('index.db')\n"
        "db.executescript('PRAGMA cache_size=1; BEGIN; DELETE FROM shapes; DELETE FROM images')\n"
        "os.kill(os.getpid(), 9)\n"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path)
    assert (tmp_path / "index.db-journal").exists()
    assert best(index, 3).name == "3.png"


def test_it_can_be_searched_while_it_is_updated(tmp_path, monkeypatch):
    monkeypatch.setattr(indexing, "_SAVE_SECONDS", -1)
    seen = []

    def search(done, total):
        seen.append(len(Index.open(tmp_path / "index.db").search(like=silhouette(ring(0)))))

    build(fill(tmp_path / "pictures", 3), progress=search)
    assert seen == [0, 1, 2, 3]


@pytest.mark.parametrize("moved", ["both", "index", "copied"])
def test_it_survives_being_moved(tmp_path, moved):
    old, new = tmp_path / "old", tmp_path / "far" / "new #1?"
    build(fill(old / "pictures", 3))
    new.parent.mkdir()
    if moved == "index":
        new.mkdir()
        shutil.move(old / "index.db", new)
    else:
        (shutil.move if moved == "both" else shutil.copytree)(old, new)
    folder = (old if moved == "index" else new) / "pictures"
    assert best(Index.open(new / "index.db"), 2) == folder / "0/2.png"
    assert Index.build(folder, new / "index.db").changes.unchanged == 3


def test_another_or_an_empty_folder_does_not_wipe_it(tmp_path):
    index = build(fill(tmp_path / "pictures", 3))
    before = contents(index.path)
    other = save(tmp_path / "other", {"one.png": silhouette(ring(9))})
    with pytest.raises(TrackerError, match="--overwrite"):
        build(other)
    shutil.rmtree(tmp_path / "pictures")
    (tmp_path / "pictures").mkdir()
    with pytest.raises(TrackerError, match="no pictures"):
        build(tmp_path / "pictures")
    assert contents(index.path) == before
    assert len(build(other, overwrite=True)) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("text", "not an index"),
        ("PRAGMA application_id = 0; PRAGMA journal_mode = WAL", "not an index"),
        ("PRAGMA user_version = 3", "newer"),
        ("UPDATE images SET features = 3", "newer"),
        ("cut", "damaged"),
    ],
)
def test_a_foreign_newer_or_damaged_file_is_refused_untouched(tmp_path, change, message):
    folder = fill(tmp_path / "pictures", 2)
    path = build(folder).path
    if change in ("text", "cut"):
        path.write_bytes(b"my notes\n" * 99 if change == "text" else path.read_bytes()[:40000])
    else:
        with closing(sqlite3.connect(path)) as db:
            db.executescript(change)
    before = path.read_bytes()
    for use in (lambda: Index.open(path), lambda: build(folder, overwrite=True)):
        with pytest.raises(TrackerError, match=message):
            use()
    assert path.read_bytes() == before
    assert sorted(each.name for each in tmp_path.iterdir()) == ["index.db", "pictures"]


def test_photos_as_people_save_them_match_the_clean_one(tmp_path):
    wall = Image.fromarray(facade(1, (1000, 700))[0])
    folder = save(tmp_path / "pictures", {"other.png": facade(2)[0]})
    exif = Image.Exif()
    exif[274] = 6
    wall.rotate(90, expand=True).save(folder / "turned.JPG", exif=exif)
    wall.convert("CMYK").save(folder / "print.tif")
    Image.fromarray(np.asarray(wall.convert("L")).astype(np.uint16) * 257).save(folder / "deep.png")
    hits = build(folder).search(like=np.asarray(wall), by="structure")
    assert names(hits)[3] == "other"
    assert all(hit.size == (1000, 700) and hit.score > 2 * hits[3].score for hit in hits[:3])


def test_a_cluster_that_loses_a_worker_gives_what_local_processes_give(tmp_path, cluster):
    folder = fill(tmp_path / "pictures", 150)
    save(folder, {"wall.jpg": facade(0)[0]})
    victims = [worker.pid for worker in cluster.workers.values()][:1]

    def kill(done, total):
        if done and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    address = cluster.scheduler_address
    remote = Index.build(folder, tmp_path / "remote.db", scheduler=address, progress=kill)
    assert not victims and astuple(remote.changes) == (151, 0, 0, 0, {})
    assert contents(remote.path) == contents(build(folder, jobs=2).path)


def first_version_pictures():
    """What `index-1.sql` was made from. That file is never remade: it is what users have."""
    return {
        "lump.png": silhouette(ring(1)),
        "kite.png": silhouette(KITE / 70),
        "wall.png": facade(1, (160, 120))[0],
        "field.png": paint(grain((60, 150, 60), 0, (160, 120)), KITE * 0.7 + 90 + 60j, (9, 9, 9)),
    }


def test_an_index_of_the_first_version_can_still_be_searched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as db:
        db.executescript(Path(__file__).with_name("index-1.sql").read_text())
    index, pictures = Index.open(tmp_path / "old.db"), first_version_pictures()
    for name, by in (
        ("lump", "shape"),
        ("field", "colour"),
        ("wall", "texture"),
        ("wall", "structure"),
    ):
        [hit] = index.search(like=pictures[f"{name}.png"], by=by, top=1)
        assert hit.path.stem == name and hit.score > 0.75
    hits = index.search(sketch=np.c_[KITE.real, KITE.imag], top=2)
    assert sorted(names(hits)) == ["field", "kite"]


def test_an_index_of_the_first_version_is_brought_up_to_date(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as db:
        db.executescript(Path(__file__).with_name("index-1.sql").read_text())
    save(tmp_path / "pictures", first_version_pictures())
    index = Index.build(tmp_path / "pictures", tmp_path / "old.db", jobs=1)
    assert index.changes.changed == 4
    assert sorted(names(index.search(sketch=np.c_[KITE.real, KITE.imag], top=2))) == [
        "field",
        "kite",
    ]


@pytest.mark.parametrize(
    ("path", "address"),
    [
        (PureWindowsPath(r"\\server\share\a b.db"), "file:////server/share/a%20b.db"),
        (PureWindowsPath(r"C:\photos\a#1?.db"), "file:///C:/photos/a%231%3F.db"),
        (PurePosixPath("/photos/100%.db"), "file:///photos/100%25.db"),
    ],
)
def test_an_index_is_addressed_without_a_host(path, address):
    assert sqlite_address(path) == address
