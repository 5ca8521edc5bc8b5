import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tracker.errors import TrackerError
from tracker.workflows.parallel.pool import map_jobs


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failing_job_costs_no_other_its_result(workers):
    outcomes = dict(map_jobs(lambda n: 12 // n, [3, 0, 4, 6], workers=workers))
    assert "ZeroDivisionError" in str(outcomes.pop(0))
    assert outcomes == {3: 4, 4: 3, 6: 2}


def test_a_job_is_repeated_once_when_its_worker_dies(tmp_path):
    def work(name):
        if name == "fatal" or (name == "unlucky" and not (tmp_path / name).exists()):
            (tmp_path / name).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return name.upper()

    outcomes = dict(map_jobs(work, ["a", "unlucky", "fatal", "b"], workers=2))
    assert "died" in str(outcomes.pop("fatal"))
    assert outcomes == {"a": "A", "unlucky": "UNLUCKY", "b": "B"}


def test_a_cluster_without_the_package_is_refused_and_left_running(cluster):
    def uninstall():
        sys.modules["tracker"] = None

    with cluster.get_client() as client:
        worker = min(client.run(os.getpid))
        client.run(uninstall, workers=[worker])
        with pytest.raises(TrackerError, match=f"worker {worker} lacks this package"):
            list(map_jobs(abs, [1, 2, 3], scheduler=cluster.scheduler_address))
        assert worker in client.run(os.getpid)


def test_an_unguarded_script_works_and_its_workers_end_with_it(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, time\n"
        "from tracker.workflows.parallel.pool import map_jobs\n"
        "for _, pid in map_jobs(lambda s: time.sleep(s) or os.getpid(), [0, 99, 99], workers=2):\n"
        "    print(pid, flush=True)\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    deadline = time.monotonic() + 60
    with pytest.raises(psutil.NoSuchProcess):
        while time.monotonic() < deadline:
            if worker.status() == psutil.STATUS_ZOMBIE:
                raise psutil.NoSuchProcess(worker.pid)
            time.sleep(0.05)


@pytest.mark.parametrize(
    "options",
    [{"workers": 0}, {"workers": 2, "scheduler": "tcp://127.0.0.1:1"}],
    ids=["no workers", "both"],
)
def test_bad_options_are_refused_before_any_work(options):
    with pytest.raises(TrackerError, match="--jobs"):
        map_jobs(abs, [1], **options)


def test_on_a_cluster_only_the_job_that_kills_its_worker_fails(cluster):
    """Dask holds a death against every job on that worker; with no failures allowed, at once."""
    cluster.scheduler.allowed_failures = 0

    def work(name):
        time.sleep(0.2)
        return os._exit(1) if name == "fatal" else name.upper()

    outcomes = dict(map_jobs(work, ["fatal", *"abc"], scheduler=cluster.scheduler_address))
    assert "died" in str(outcomes.pop("fatal")) and outcomes == dict(zip("abc", "ABC", strict=True))


def test_a_cluster_that_all_workers_leave_is_reported(cluster, monkeypatch):
    finished = map_jobs(time.sleep, [0, 99], scheduler=cluster.scheduler_address)
    assert next(finished) == (0, None)
    monkeypatch.setattr("tracker.workflows.parallel.cluster._WORKER_SECONDS", 0.5)
    cluster.scale(0)
    with pytest.raises(TrackerError, match="all workers have left"):
        next(finished)
