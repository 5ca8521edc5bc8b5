import pytest
from hypothesis import settings

from tracker.cli import console

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def endless_patience(monkeypatch):
    """What a command says must not depend on which test happens to compile the kernels."""
    monkeypatch.setattr(console, "_PATIENCE", 1e6)
