import pytest

from mdscli.workers import executor
from tests.support.comparisons import inputs, point, serial  # noqa: F401


@pytest.fixture
def four_cpus(monkeypatch):
    monkeypatch.setattr(executor, "usable_cpus", lambda: 4)
