import pytest
from hypothesis import settings

from tracker.cli import console

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def endless_patience(monkeypatch):
    """What a command says must not depend on which test happens to compile the kernels."""
    monkeypatch.setattr(console, "_PATIENCE", 1e6)


@pytest.fixture
def cluster():
    """Two Dask workers on this machine."""
    with pytest.importorskip("distributed").LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=50,
    ) as workers:
        yield workers
