import pytest

from tests.support import citus


@pytest.fixture(scope="session")
async def coordinator(anyio_backend, deployment):
    if not await citus.is_coordinator(deployment):
        pytest.skip("LEDGER_TEST_DATABASE_URL names no Citus coordinator")
    return deployment


@pytest.fixture
async def nodes(coordinator, superuser_url, tmp_path):
    """Empty databases for this test alone, which it joins into a cluster."""
    async with citus.empty_nodes(coordinator, superuser_url, tmp_path / "data") as nodes:
        yield nodes


@pytest.fixture(scope="module")
async def cluster(coordinator, superuser_url, tmp_path_factory):
    """A distributed database that this module's tests may disturb."""
    data_dir = tmp_path_factory.mktemp("cluster") / "data"
    async with citus.empty_nodes(coordinator, superuser_url, data_dir) as nodes:
        await nodes.name_coordinator()
        for worker in nodes.workers:
            await nodes.add(worker)
        await citus.distribute(nodes.deployment)
        yield nodes
