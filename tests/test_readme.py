"""What the README shows is read from it and run, in order, beside a copy of the clips."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")
OUTPUT_OPTIONS = ("-o", "--csv", "--result", "--masks", "--json")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", README, re.DOTALL | re.MULTILINE)


def python(*words, cwd):
    done = subprocess.run([sys.executable, *words], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, f"{shlex.join(words)}\n{done.stderr}"
    return done.stdout


def test_every_command_works_and_writes_what_it_names(tmp_path):
    shutil.copytree(ROOT / "clips", tmp_path / "clips")
    lines = "".join(blocks("sh")).replace("\\\n", "").splitlines()
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("tracker ")]
    assert {"track", "live", "export", "locate", "search"} <= {words[1] for words in commands}
    for words in commands:
        printed = python("-m", *words, cwd=tmp_path)
        named = [tmp_path / words[i + 1] for i, word in enumerate(words) if word in OUTPUT_OPTIONS]
        assert named or printed, words
        for path in named:
            assert any(path.iterdir()) if path.is_dir() else path.stat().st_size, words


def test_the_python_example_tracks(tmp_path):
    shutil.copytree(ROOT / "clips", tmp_path / "clips")
    printed = python("-c", "".join(blocks("python")), cwd=tmp_path)
    assert printed.count("tracked") >= 70
