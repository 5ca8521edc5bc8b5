"""Set up `.venv` with nothing but Python 3.11 or later, then run the demo or the checks.

python3 scripts/bootstrap.py demo     track a bundled clip
python3 scripts/bootstrap.py check    ruff, mypy, the import rules and pytest
"""

import argparse
import ctypes
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
DESKTOP_LIBRARIES = ("libGL.so.1", "libglib-2.0.so.0", "libxcb.so.1")


def run(program: str, *arguments: str) -> None:
    if status := subprocess.run([str(BIN / program), *arguments], cwd=ROOT).returncode:
        sys.exit(status)


def can_open_windows() -> bool:
    """OpenCV's usual Linux wheel does not even import without these libraries."""
    try:
        for library in DESKTOP_LIBRARIES if sys.platform == "linux" else ():
            ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install(*extras: str) -> None:
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = project["dependencies"] + [
        requirement for extra in extras for requirement in project["optional-dependencies"][extra]
    ]
    opencv, other = "opencv-python", "opencv-python-headless"
    if not can_open_windows():
        wanted = [requirement.replace(opencv, other) for requirement in wanted]
        opencv, other = other, opencv
    if not (BIN / "pip").exists() and not (BIN / "pip.exe").exists():
        venv.create(VENV, with_pip=True)
    print(f"Installing into {VENV}, with {opencv}", flush=True)
    pip = ("python", "-m", "pip", "--quiet", "--disable-pip-version-check")
    if any(VENV.rglob(other.replace("-", "_") + "-*.dist-info")):  # the two overwrite each other
        run(*pip, "uninstall", "--yes", other)
    run(*pip, "install", "--no-warn-conflicts", *wanted)
    run(*pip, "install", "--no-deps", "--editable", ".")


def demo() -> None:
    install()
    video = ROOT / "out" / "blob.mp4"
    video.parent.mkdir(exist_ok=True)
    start = ("--mask", "clips/blob/00000.png")
    run("tracker", "track", "clips/blob.mp4", *start, "-o", "out/blob.mp4", "--overwrite")
    print(f"The annotated video is {video}\nThe command is {BIN / 'tracker'}")


def check() -> None:
    install("cluster", "dev")
    run("ruff", "check", ".")
    run("ruff", "format", "--check", ".")
    run("lint-imports")
    run("mypy")
    run("pytest", "--quiet", "--numprocesses", "2", "--dist", "loadfile")


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before anything is installed)
        sys.exit("error: tracker needs Python 3.11 or later; run this with a newer Python")
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("task", choices=("demo", "check"))
    {"demo": demo, "check": check}[parser.parse_args().task]()
