import pytest

from tests.support.api import PRIVATE, SHARED
from tests.support.learners import Learning


@pytest.fixture
def own(dana):
    """Dana, acting for herself."""
    return Learning(dana, PRIVATE)


@pytest.fixture
async def agent(company):
    """An engine that hosts many learners, acting for the agent itself."""
    return Learning(await company.key("engine"), SHARED)


@pytest.fixture
def ana(agent):
    return agent.about("ana")


@pytest.fixture
def ben(agent):
    return agent.about("ben")
