"""Every test that asks for a database runs on SQLite and on PostgreSQL."""

import asyncio
import os
from contextlib import AsyncExitStack, ExitStack

import pytest
from hypothesis import HealthCheck, settings

from tests.support import citus, quick
from tests.support.api import http_client
from tests.support.browser import NO_BROWSER, find_browser
from tests.support.deployment import Deployment, empty_database
from tests.support.postgres import Cluster, find_programs
from tests.support.processes import Server

DIALECTS = ("sqlite", "postgresql")
NO_POSTGRESQL = "PostgreSQL was not found: install it, or set LEDGER_TEST_DATABASE_URL"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_cleanup = ExitStack()


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only what is fast, and on SQLite")


def pytest_configure(config):
    for name in [name for name in os.environ if name.startswith("LEDGER_")]:
        if not name.startswith("LEDGER_TEST_"):
            del os.environ[name]
    if "LEDGER_TEST_DATABASE_URL" in os.environ or config.option.quick:
        return
    if find_programs():
        # Parallel workers start later, and find the server in their environment.
        cluster = _cleanup.enter_context(Cluster(fsync="off"))
        os.environ["LEDGER_TEST_DATABASE_URL"] = cluster.url
        os.environ["LEDGER_TEST_SUPERUSER_URL"] = cluster.superuser_url
        # It has no TLS. Cancelled while it asks for that, asyncpg logs an error that fails a test.
        os.environ["PGSSLMODE"] = "disable"
    elif os.environ.get("CI") == "true":
        raise pytest.UsageError(NO_POSTGRESQL)


def pytest_unconfigure(config):
    _cleanup.close()


def pytest_terminal_summary(terminalreporter, config):
    if config.option.quick:
        terminalreporter.write_line("That was the quick part of the suite.", yellow=True)
        return
    if "LEDGER_TEST_DATABASE_URL" not in os.environ:
        terminalreporter.write_line(f"Only SQLite was tested. {NO_POSTGRESQL}.", yellow=True)
    if not find_browser():
        terminalreporter.write_line(f"The console was not tested. {NO_BROWSER}.", yellow=True)


def pytest_ignore_collect(collection_path, config):
    return (config.option.quick and quick.leaves_out(collection_path)) or None


def pytest_collection_modifyitems(items, config):
    """A test marked with one database is not run on the other."""

    def applies(item):
        only = [dialect for dialect in DIALECTS if item.get_closest_marker(dialect)]
        dialect = getattr(item, "callspec", None) and item.callspec.params.get("dialect")
        return not only or not dialect or dialect in only

    items[:] = filter(applies, items)
    if config.option.quick:
        items[:] = filter(quick.takes, items)


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def postgresql_url():
    return os.environ.get("LEDGER_TEST_DATABASE_URL") or pytest.skip(NO_POSTGRESQL)


@pytest.fixture(scope="session")
def superuser_url():
    return os.environ.get("LEDGER_TEST_SUPERUSER_URL") or pytest.skip("no superuser is known")


@pytest.fixture(scope="session", params=DIALECTS)
def dialect(request):
    return request.param


@pytest.fixture(scope="session")
def deployment(dialect, request, tmp_path_factory):
    """A database that many tests share, each in companies of its own."""
    url = request.getfixturevalue("postgresql_url") if dialect == "postgresql" else None
    deployment = Deployment.of(tmp_path_factory.mktemp("shared") / "data", url)
    if asyncio.run(citus.is_coordinator(deployment)):
        asyncio.run(citus.distribute(deployment))
    return deployment


@pytest.fixture
async def fresh(deployment, tmp_path):
    """An empty database and an empty data directory, for this test alone."""
    if deployment.dialect == "sqlite":
        yield Deployment.of(tmp_path / "data")
        return
    async with empty_database(deployment.url) as url:
        yield Deployment.of(tmp_path / "data", url)


@pytest.fixture(scope="session")
async def running(anyio_backend, deployment):
    async with deployment.running() as running:
        yield running


@pytest.fixture
async def company(running):
    async with running.company() as company:
        yield company


@pytest.fixture
async def other_company(running):
    async with running.company() as company:
        yield company


@pytest.fixture
async def dana(company):
    """A key with all that an agent can be given, in every scope."""
    return await company.key("dana")


@pytest.fixture
async def serve():
    """Starts server processes, as in `server = await serve(deployment)`; use `server.http`."""
    async with AsyncExitStack() as stack:

        async def start(deployment, *arguments, **options):
            server = Server(deployment.variables, *arguments, **options)
            stack.callback(server.close)
            await asyncio.to_thread(server.wait_until_ready)
            server.http = await stack.enter_async_context(http_client(base_url=server.url))
            return server

        yield start
