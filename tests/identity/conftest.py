from contextlib import AsyncExitStack

import httpx
import pytest

from app.main import create_app
from tests.identity.logins import create_account
from tests.support.api import http_client


@pytest.fixture
async def replica(running):
    """Starts more services on the shared database, each with a throttle of its own."""
    async with AsyncExitStack() as stack:

        async def start():
            app = create_app(running.deployment.settings(), running.store)
            await stack.enter_async_context(app.router.lifespan_context(app))
            return await stack.enter_async_context(http_client(transport=httpx.ASGITransport(app)))

        yield start


@pytest.fixture
async def client_at(running):
    """Makes clients of one new service, each at the given address and with its own cookies."""
    app = create_app(running.deployment.settings(), running.store)
    async with app.router.lifespan_context(app):
        yield lambda address: http_client(transport=httpx.ASGITransport(app, client=(address, 1)))


@pytest.fixture
async def http(replica):
    return await replica()


@pytest.fixture
async def account(company, dana):
    return await create_account(company, dana)
