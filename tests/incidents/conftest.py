import pytest

from tests.support.notes import Shelf
from tests.values.conftest import earlier  # noqa: F401


@pytest.fixture
async def host(company):
    return await company.key("engine")


@pytest.fixture
def clerk(host):
    return Shelf(host)


@pytest.fixture
def auditor(clerk):
    """Another agent of the same project."""
    return clerk.but(agent_id="auditor")
