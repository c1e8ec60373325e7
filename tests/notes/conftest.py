import pytest

from tests.support.notes import Shelf


@pytest.fixture
def project(dana):
    """The project's shelf, for a key whose changes are kept at once."""
    return Shelf(dana)


@pytest.fixture
def own(project):
    return project.but(shelf="user")


@pytest.fixture
async def asking(company):
    """The project's shelf, for a key whose changes await approval."""
    return Shelf(await company.key("dana", "memory_read", "memory_write"))
