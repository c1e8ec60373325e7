import pytest

from tests.support.sso import Provider, set_up


@pytest.fixture(scope="session")
def _served_provider():
    with Provider().serving() as provider:
        yield provider


@pytest.fixture
def provider(_served_provider):
    _served_provider.reset()
    return _served_provider


@pytest.fixture(scope="session")
async def allowing(anyio_backend, deployment):
    """A service that may call the provider on loopback."""
    async with deployment.configured(outbound_allow="127.0.0.1").running() as running:
        yield running


@pytest.fixture
async def company(allowing, provider):
    async with allowing.company() as company:
        await set_up(company, provider)
        yield company
