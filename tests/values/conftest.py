import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from app.core import clock
from tests.support.values import Values


@pytest.fixture
async def agent(company):
    """An engine that hosts many users and may review, acting for the agent itself."""
    return Values(await company.key("engine"))


@pytest.fixture
def ana(agent):
    return agent.of("ana")


@pytest.fixture
def ben(agent):
    return agent.of("ben")


@pytest.fixture
async def asking(company):
    """An engine that may not review, acting for Ana."""
    return Values(await company.key("engine", "memory_read", "memory_write", "learner_host"), "ana")


@pytest.fixture
def earlier(monkeypatch):
    """Sets the service's clock back for a block, as in `with earlier(HOUR):`."""

    @contextmanager
    def set_back(millis):
        past = SimpleNamespace(time_ns=lambda: time.time_ns() - millis * 1_000_000)
        with monkeypatch.context() as patch:
            patch.setattr(clock, "time", past)
            yield

    return set_back
