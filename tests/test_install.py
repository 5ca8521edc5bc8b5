"""Installed outside the checkout, the command tracks a video. Dependencies are borrowed from the
environment of the tests, so nothing is downloaded."""

import csv
import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PIP = (sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation")


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def from_wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def from_git(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Both installs take this place in turn, so that the second finds the first's machine code."""
    return tmp_path_factory.mktemp("installed")


@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_an_installed_copy_tracks_a_video(source, home, tmp_path):
    target = home / "packages"
    shutil.rmtree(target, ignore_errors=True)
    run(*PIP, "--no-compile", "--target", target, source(tmp_path))
    modules = {path.relative_to(target) for path in target.glob("tracker/**/*.py")}
    for module in modules:
        os.utime(target / module, (0, 0))  # older numba knows a source by its time and size
    assert (target / "tracker/py.typed").exists() and Path("tracker/cli/search.py") in modules

    # Without `site` the editable install is out of reach, and only its dependencies are found.
    found = os.pathsep.join([str(target), *site.getsitepackages()])
    env = os.environ | {"PYTHONPATH": found, "NUMBA_CACHE_DIR": str(home / "cache")}
    python = (sys.executable, "-S")
    where = run(*python, "-c", "import tracker; print(tracker.__file__)", cwd=tmp_path, env=env)
    assert Path(where.stdout.strip()).is_relative_to(target)

    first = not (home / "cache").exists()
    words = ("track", ROOT / "clips/blob.mp4", "--mask", ROOT / "clips/blob/00000.png", "--to", 9)
    done = run(*python, target / "bin/tracker", *words, "--csv", "a.csv", cwd=tmp_path, env=env)
    assert "First run: compiling" in done.stderr or not first
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8").splitlines()))
    assert [row["state"] for row in rows] == ["tracked"] * 10
