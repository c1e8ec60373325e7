"""One browser and one server process, which holds the demo and a company for each test."""

import asyncio
from contextlib import asynccontextmanager, closing

import pytest
from playwright.async_api import async_playwright, expect

from tests.console.driver import Console, KeyboardConsole
from tests.console.tour import DESKTOP
from tests.support.api import http_client
from tests.support.browser import find_browser, launch
from tests.support.deployment import Deployment
from tests.support.postgres import need
from tests.support.processes import Server
from tests.values.conftest import earlier  # noqa: F401

PATIENCE_MILLIS = 60_000
_START_OVER = """async () => {
    localStorage.clear();
    (await import("/console/static/ui/theme.js")).restoreTheme();
    (await import("/console/static/core/session.js")).endSession({ expired: false });
}"""


@pytest.fixture(scope="package")
async def tab():
    """Tests share it, because loading the console costs as much as a journey."""
    need(find_browser(), "Chromium")
    expect.set_options(timeout=PATIENCE_MILLIS)
    async with async_playwright() as playwright, await launch(playwright) as browser:
        window = await browser.new_context(
            viewport=DESKTOP, reduced_motion="reduce", permissions=["clipboard-write"]
        )
        window.set_default_timeout(PATIENCE_MILLIS)
        yield await window.new_page()


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """On SQLite alone: the console sees only the API, which is the same on both databases."""
    deployment = Deployment.of(tmp_path_factory.mktemp("console") / "data")
    return deployment.configured(heartbeat_seconds=3600, outbound_allow="127.0.0.1")


@pytest.fixture(scope="package")
async def server(site):
    with closing(Server(site.variables, "--demo")) as server:
        await asyncio.to_thread(server.wait_until_ready)
        async with http_client(base_url=server.url) as server.http:
            yield server


@pytest.fixture(scope="package")
async def backstage(site, server):
    """The service on the server's database, for setting the scene and checking it."""
    async with site.running() as running:
        yield running


@pytest.fixture
async def company(backstage):
    async with backstage.company() as company:
        yield company


@asynccontextmanager
async def _opened(kind, tab, server):
    with closing(kind(tab, server.url)) as console:
        yield console
    await tab.unroute_all()
    await tab.set_viewport_size(DESKTOP)
    await tab.emulate_media(color_scheme="light")
    await tab.evaluate(_START_OVER)
    assert console.faults == []


@pytest.fixture
async def console(tab, server):
    async with _opened(Console, tab, server) as console:
        yield console


@pytest.fixture(params=[Console, KeyboardConsole], ids=["mouse", "keyboard"])
async def person(request, tab, server):
    """A journey is made twice: with the mouse, and with the keyboard alone."""
    async with _opened(request.param, tab, server) as console:
        yield console
