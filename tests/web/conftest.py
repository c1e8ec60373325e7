import pytest

from tests.support.deployment import Deployment


@pytest.fixture
def in_memory(tmp_path):
    """For settings that no database has a part in."""
    return Deployment.of(tmp_path / "data").configured(database_url="memory://")
