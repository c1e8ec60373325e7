import pytest

from tests.support import samples
from tests.support.api import SHARED, succeeded
from tests.support.experiences import post_binding, register, report


@pytest.fixture
async def context(company):
    entry = await company.admin.ok("/learning/contexts", id="invoices", context=samples.context())
    return entry["entry"]


@pytest.fixture
async def receipt(dana, context):
    return await register(dana)


@pytest.fixture
async def artifact(dana):
    registered = await dana.ok("/tools/artifacts", scope=SHARED, artifact=samples.artifact())
    return registered["artifact"]


@pytest.fixture
async def event(dana, receipt):
    return await report(dana, receipt)


@pytest.fixture
async def binding(dana, event, artifact):
    return succeeded(await post_binding(dana, artifact))["binding"]
