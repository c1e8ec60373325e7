"""One server process for all these tests, most of which run on both clients."""

from contextlib import AsyncExitStack, closing
from types import SimpleNamespace

import httpx
import pytest

from learning_ledger import AsyncLedger, Ledger
from tests.client.support import Threaded, Wire
from tests.support.deployment import Deployment
from tests.support.processes import Server


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    return Deployment.of(tmp_path_factory.mktemp("client") / "data")


@pytest.fixture(scope="session")
def server(served):
    with closing(Server(served.variables)) as server:
        yield server.wait_until_ready()


@pytest.fixture(scope="session")
async def running(anyio_backend, served, server):
    """The same database inside this process, through which tests fill and inspect it."""
    async with served.running() as running:
        yield running


@pytest.fixture
def wire():
    with closing(Wire()) as wire:
        yield wire


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that clients would have slept between attempts."""
    pauses = []

    async def sleep(seconds):
        pauses.append(seconds)

    monkeypatch.setattr("learning_ledger._connection.time", SimpleNamespace(sleep=pauses.append))
    monkeypatch.setattr("learning_ledger._connection.asyncio", SimpleNamespace(sleep=sleep))
    return pauses


@pytest.fixture(params=["sync", "async"])
async def connect(request, server, wire, pauses):
    """Makes clients, which reach the server over `wire` unless they are `direct`."""
    is_sync = request.param == "sync"
    async with AsyncExitStack() as stack:

        def connect(token, url=server.url, *, direct=False, http=None, **options):
            if not direct:
                kind = httpx.Client if is_sync else httpx.AsyncClient
                options["http_client"] = kind(transport=wire, **http or {})
            if is_sync:
                return Threaded(stack.enter_context(Ledger(url, token, **options)))
            ledger = AsyncLedger(url, token, **options)
            stack.push_async_callback(ledger.aclose)
            return ledger

        yield connect


@pytest.fixture
def admin(connect, company):
    return connect(company.admin.secret)


@pytest.fixture
def agent(connect, dana):
    return connect(dana.secret)
