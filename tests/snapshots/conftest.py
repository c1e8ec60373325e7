import pytest

from tests.support.api import SHARED
from tests.support.learners import Learning


@pytest.fixture
async def ana(company):
    """An engine that hosts many learners, acting for Ana."""
    return Learning(await company.key("engine"), SHARED, "ana")
