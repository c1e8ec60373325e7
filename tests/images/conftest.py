import os
from contextlib import AsyncExitStack

import pytest

from app.store.tree.sealing import verifier_key_of
from tests.conftest import NO_POSTGRESQL
from tests.images.support import Dumped, dump, fill_every_table
from tests.support.deployment import Deployment, empty_database
from tests.support.retention import drop_company


@pytest.fixture(scope="session")
async def spare(anyio_backend, tmp_path_factory):
    """A second service, as in `await spare("sqlite")`, with no company and no image folder."""
    started = {}
    async with AsyncExitStack() as stack:

        async def service(dialect):
            if dialect not in started:
                url = None
                if dialect == "postgresql":
                    url = os.environ.get("LEDGER_TEST_DATABASE_URL") or pytest.skip(NO_POSTGRESQL)
                    url = await stack.enter_async_context(empty_database(url))
                deployment = Deployment.of(tmp_path_factory.mktemp("spare") / "data", url)
                started[dialect] = await stack.enter_async_context(deployment.running())
            for company_id, _ in await started[dialect].store.companies():
                await drop_company(started[dialect].store, company_id)
            return started[dialect]

        yield service


@pytest.fixture
async def target(spare, dialect):
    """Where images are loaded."""
    return await spare(dialect)


@pytest.fixture(scope="session")
async def full(running, tmp_path_factory):
    """A company with rows in every table, and its image. Tests leave both as they are."""
    async with running.company() as company:
        engine = await fill_every_table(company)
        path = await dump(running, company, tmp_path_factory.mktemp("full") / "acme.image")
        yield Dumped(company, engine, path, verifier_key_of(company.store))


@pytest.fixture
async def imaging(deployment, tmp_path):
    """A service on the shared database, with an image directory of its own."""
    async with deployment.configured(image_dir=tmp_path / "images").running() as service:
        yield service
