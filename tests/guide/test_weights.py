"""Fetching, checking and caching the guide, and going without it."""

import os
import subprocess
import sys

import pytest

from tracker.cli import main
from tracker.errors import TrackerError
from tracker.guide import cache, settle_quality
from tracker.guide.weights import FILE, fetch_weights


def run(code, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "TRACKER_GUIDE"} | variables
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True
    )
    return done.stdout.splitlines()


def test_with_no_network_the_default_is_fast_and_a_named_quality_is_an_error(tmp_path):
    code = (
        "from tracker.guide import settle_quality\n"
        "print(settle_quality(None, print))\n"
        "try: settle_quality('best')\n"
        "except Exception as error: print(type(error).__name__, error)"
    )
    notice, quality, error = run(code, HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1")
    assert quality == "fast" and "--quality fast" in notice
    assert error.startswith("TrackerError") and "tracker download" in error


def test_fast_imports_none_of_it():
    code = (
        "import sys, tracker.tracking.guidance, tracker.guide\n"
        "assert tracker.guide.settle_quality('fast') == 'fast'\n"
        "print({'onnx', 'onnxruntime', 'huggingface_hub', 'safetensors'} & set(sys.modules))"
    )
    assert run(code) == ["set()"]


def test_a_copy_serves_until_it_is_damaged_and_download_mends_it(tmp_path, monkeypatch):
    folder = tmp_path / "guide"
    with pytest.raises(SystemExit, match="0"):
        main(["download", str(folder)])
    monkeypatch.setenv("TRACKER_GUIDE", str(folder))
    assert fetch_weights() == folder / FILE and settle_quality(None) == "balanced"

    os.truncate(folder / FILE, 1_000_000)
    with pytest.raises(TrackerError, match="damaged"):
        settle_quality("balanced")
    with pytest.raises(SystemExit, match="0"):
        main(["download", str(folder)])
    assert settle_quality("best") == "best"


def test_graphs_are_built_once_and_again_if_damaged(tmp_path, monkeypatch):
    builds = []
    monkeypatch.setattr(cache, "cached_assets_path", lambda *_: tmp_path)
    monkeypatch.setattr(cache, "_build", lambda _: builds.append(1) or {"graph": b"whole" * 99})
    assert cache.cached_graphs(True) == cache.cached_graphs(True) and len(builds) == 1
    (archive,) = tmp_path.glob("*.zip")
    archive.write_bytes(archive.read_bytes().replace(b"whole", b"wrong", 1))
    assert cache.cached_graphs(True) == {"graph": b"whole" * 99} and len(builds) == 2
