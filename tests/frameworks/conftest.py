"""The adapters talk to a real server, on each database."""

from contextlib import closing

import pytest

from learning_ledger import Ledger
from tests.frameworks.support import framework_key
from tests.support.processes import Server


@pytest.fixture(scope="session")
def server(deployment):
    with closing(Server(deployment.variables)) as server:
        yield server.wait_until_ready()


@pytest.fixture
async def ledger(server, company):
    with Ledger(server.url, await framework_key(company), retries=0) as ledger:
        yield ledger
