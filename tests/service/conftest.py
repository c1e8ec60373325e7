import pytest

from tests.support.deployment import Deployment
from tests.support.postgres import Cluster, find_programs, need


@pytest.fixture(scope="session")
def cluster():
    """A server that these tests may stop and freeze, each leaving it running."""
    need(find_programs(), "PostgreSQL")
    with Cluster(fsync="off") as cluster:
        yield cluster


@pytest.fixture
def own(cluster, tmp_path):
    """A deployment on that server."""
    return Deployment.of(tmp_path / "data", cluster.url)
