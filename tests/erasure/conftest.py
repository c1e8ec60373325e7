"""On SQLite every erasure rewrites the whole file, so each module here has a file of its own."""

import pytest

from tests.support.deployment import Deployment


@pytest.fixture(scope="module")
def deployment(deployment, tmp_path_factory):
    return Deployment.of(tmp_path_factory.mktemp("erasure") / "data", deployment.url)


@pytest.fixture(scope="module")
async def running(anyio_backend, deployment):
    async with deployment.running() as running:
        yield running
