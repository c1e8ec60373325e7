import pytest

from tests.support.recall import Recall


@pytest.fixture
async def engine(company):
    return await company.key("engine")


@pytest.fixture
def recall(engine):
    return Recall(engine, "alice")
