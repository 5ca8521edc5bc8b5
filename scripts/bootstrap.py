"""Set up `.venv` with nothing but Python 3.11 or later, then run the demo or the checks.

python3 scripts/bootstrap.py demo     track a bundled clip
python3 scripts/bootstrap.py check    the linters, the type checkers and the tests; needs Node.js
"""

import argparse
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")


def run(program: "Path | str", *arguments: str) -> None:
    if status := subprocess.run([str(program), *arguments], cwd=ROOT).returncode:
        sys.exit(status)


def install(target: str) -> None:
    if not shutil.which("pip", path=BIN):
        venv.create(VENV, with_pip=True)
    print(f"Installing into {VENV}", flush=True)
    # Older Macs would otherwise get the newest releases as source, and have to compile them.
    options = ("--quiet", "--disable-pip-version-check", "--no-warn-conflicts", "--prefer-binary")
    run(BIN / "python", "-m", "pip", "install", *options, "--editable", target)


def demo() -> None:
    install(".")
    video = ROOT / "out" / "blob.mp4"
    video.parent.mkdir(exist_ok=True)
    start = ("--point", "320,180")
    run(BIN / "tracker", "track", "clips/blob.mp4", *start, "-o", "out/blob.mp4", "--overwrite")
    print(f"The annotated video is {video}\nThe command is {BIN / 'tracker'}")


def check() -> None:
    npm = shutil.which("npm") or sys.exit("error: checking the studio's page needs npm; install it")
    install(".[cluster,dev]")
    run(BIN / "ruff", "check", ".")
    run(BIN / "ruff", "format", "--check", ".")
    run(BIN / "lint-imports")
    run(BIN / "mypy")
    run(npm, "ci", "--no-audit", "--no-fund")
    run(npm, "run", "check")
    run(BIN / "tracker", "download")
    run(BIN / "pytest", "--quiet", "--numprocesses", "2", "--dist", "loadfile")


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before anything is installed)
        sys.exit("error: tracker needs Python 3.11 or later; run this with a newer Python")
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("task", choices=("demo", "check"))
    {"demo": demo, "check": check}[parser.parse_args().task]()
