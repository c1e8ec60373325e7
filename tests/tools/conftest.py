import pytest

from tests.support import samples
from tests.support.development import open_request


@pytest.fixture
async def executor(dana):
    return (await dana.ok("/tools/executors", profile=samples.profile()))["executor"]


@pytest.fixture
async def builder(company):
    return await company.key("builder", "tool_report", "tool_read")


@pytest.fixture
async def receipt(dana, executor):
    return await open_request(dana)
