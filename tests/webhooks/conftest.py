from contextlib import AsyncExitStack

import pytest

from tests.support.receiver import Receiver


@pytest.fixture
def delivering(fresh):
    """A database of its own, since the service delivers for every company that it finds."""
    return fresh.configured(outbound_allow="127.0.0.1", activity_seconds=0.02)


@pytest.fixture
async def running(delivering):
    async with delivering.running() as running:
        yield running


@pytest.fixture
async def subscribe():
    """Gives a receiver with a webhook of this company."""
    async with AsyncExitStack() as stack:

        async def subscribe(company, **members):
            receiver = await stack.enter_async_context(Receiver().listening())
            made = await company.admin.ok("/company/webhooks", url=receiver.url, **members)
            receiver.id, receiver.secret = made["webhook"]["id"], made["secret"]
            return receiver

        yield subscribe
