import pytest

from tests.support.procedures import Lab


@pytest.fixture
async def lab(company):
    return await Lab.open(company)
