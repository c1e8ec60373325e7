import pytest

from tests.support.conversations import Conversation


@pytest.fixture
async def chat(company):
    """A thread, as the engine sees it."""
    return Conversation(await company.key("engine", "memory_read", "memory_write", "learner_host"))


@pytest.fixture
async def alices(company, chat):
    """The same thread, as Alice sees it."""
    return chat.seen_by(await company.key("alice", "memory_read"))
