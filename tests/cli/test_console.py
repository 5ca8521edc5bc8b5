import io
import signal
import sys
from collections import defaultdict

import numba
import pytest
from numba.core import event

from tracker.cli import console


def test_compiling_is_announced_once_and_only_when_it_happens(monkeypatch, capsys):
    monkeypatch.setattr(event, "_registered", defaultdict(list))
    monkeypatch.setattr(console, "_PATIENCE", 1e-9)
    console.announce_compilation()
    assert capsys.readouterr().err == ""
    assert numba.njit(lambda x: x + 1)(1) + numba.njit(lambda x: x + 2)(1) == 5
    assert capsys.readouterr().err == "First run: compiling. Later runs start at once.\n"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_under_nohup_a_closed_terminal_stops_nothing():
    before, reports = signal.signal(signal.SIGHUP, signal.SIG_IGN), []
    try:
        with console.interruptible(lambda *report: reports.append(report)) as advance:
            signal.raise_signal(signal.SIGHUP)
            assert signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
            advance(1, 2)
    finally:
        signal.signal(signal.SIGHUP, before)
    assert reports == [(1, 2)]


def test_names_in_any_script_can_be_printed_where_output_is_cp1252(monkeypatch):
    monkeypatch.setattr("sys.stdout", stream := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    console.use_utf8()
    print("猫.png", end="", flush=True)
    assert stream.buffer.getvalue().decode() == "猫.png"
