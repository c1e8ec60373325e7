import pytest

from tests.support import samples
from tests.support.experiences import register


@pytest.fixture
async def context(company):
    entry = await company.admin.ok("/learning/contexts", id="invoices", context=samples.context())
    return entry["entry"]


@pytest.fixture
async def receipt(dana, context):
    return await register(dana)
