import subprocess
import sys

HELPER = """
from tracker.jit import inline

STEP = {}

@inline
def stepped(x):
    return x + STEP
"""
CALLER = """
from helper import stepped
from tracker.jit import kernel

@kernel
def twice(x):
    return stepped(stepped(x))

print(twice(0), sum(twice.stats.cache_hits.values()))
"""


def test_stored_machine_code_is_used_until_a_helper_in_another_file_changes(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)

    def run(step):
        (tmp_path / "helper.py").write_text(HELPER.format(step))
        words = [sys.executable, "-B", tmp_path / "caller.py"]
        return subprocess.run(words, capture_output=True, text=True, check=True).stdout.split()

    assert [run(1), run(1), run(5)] == [["2", "0"], ["2", "1"], ["10", "0"]]
