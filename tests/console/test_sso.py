"""Single sign-on in a browser: two replicas under a path prefix, and a provider on another site."""

import asyncio
import itertools
import re
import time
from contextlib import closing, suppress

import pytest
from playwright.async_api import expect

from tests.console.conftest import PATIENCE_MILLIS
from tests.console.driver import Console
from tests.console.tour import DESKTOP
from tests.support.processes import Server
from tests.support.sso import CLIENT_SECRET, Provider, set_up

PREFIX = "/tools/ledger"


class Proxy:
    """Strips the prefix. Never does the replica that began a sign-in get to finish it."""

    def __init__(self):
        self.replicas = []

    async def relay(self, reader, writer):
        with closing(writer), suppress(ConnectionError, asyncio.IncompleteReadError):
            method, path, rest = (await reader.readuntil(b"\r\n\r\n")).decode().split(" ", 2)
            if not path.startswith(f"{PREFIX}/"):
                writer.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
                return
            length = re.search(r"content-length: (\d+)", rest, re.IGNORECASE)
            body = await reader.readexactly(int(length[1]) if length else 0)
            rest = rest.replace("Connection: keep-alive", "Connection: close")
            host, port = self.replicas[path.endswith("/finish")].url[len("http://") :].split(":")
            answer, request = await asyncio.open_connection(host, port)
            with closing(request):
                request.write(f"{method} {path.removeprefix(PREFIX)} {rest}".encode() + body)
                writer.write(await answer.read())
                await writer.drain()


@pytest.fixture(scope="module")
def served_provider():
    with Provider().serving() as provider:
        yield provider


@pytest.fixture
def provider(served_provider):
    served_provider.reset()
    served_provider.enrol("u-1", email="dana@example.com", groups=["ledger-admins"])
    return served_provider


@pytest.fixture(scope="module")
async def behind_proxy(site):
    """The public address, and the same service inside this process."""
    proxy = Proxy()
    async with await asyncio.start_server(proxy.relay, "127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}{PREFIX}"
        public = site.configured(public_url=url, outbound_allow="127.0.0.1")
        with closing(Server(public.variables)) as one, closing(Server(public.variables)) as two:
            proxy.replicas += [await asyncio.to_thread(r.wait_until_ready) for r in (one, two)]
            async with public.running() as running:
                yield url, running


@pytest.fixture
async def company(behind_proxy):
    async with behind_proxy[1].company() as company:
        yield company


@pytest.fixture
async def console(tab, behind_proxy, provider):
    async with await tab.context.browser.new_context(viewport=DESKTOP) as window:
        window.set_default_timeout(PATIENCE_MILLIS)
        # The mock's page asks another host for its styles.
        await window.route(re.compile("^https:"), lambda route: route.abort())
        console = Console(await window.new_page(), behind_proxy[0])
        yield console
    assert [fault for fault in console.faults if not isinstance(fault, str)] == []


async def at_the_provider(console, button="Authorize"):
    await console.page.get_by_placeholder("sub").fill("u-1")
    await console.page.get_by_role("button", name=button).click()


async def sign_on(console, company):
    await console.enter("Company", company.id)
    await console.press("Sign in")
    await at_the_provider(console)


async def test_an_administrator_sets_it_up_and_a_person_signs_in(console, company, provider):
    await console.open(company.admin, "sso")
    await expect(console.field("Redirect URI")).to_have_value(
        re.compile(f"^{console.url}/console/")
    )
    await console.press("Set up…")
    for label, text in [
        ("Issuer", "login.example.com"),
        ("Client id", "ledger"),
        ("Client secret", CLIENT_SECRET),
        ("Roles claim", "groups"),
        ("Admin", "ledger-admins\nowners"),
    ]:
        await console.enter(label, text)
    await console.press("Save")
    await expect(console.field("Issuer")).to_be_focused()
    await console.enter("Issuer", provider.issuer)
    await console.confirm("Save")
    await expect(console.rows).to_have_count(2)
    await console.press("Test the connection")
    await expect(console.page.get_by_text("The provider answers")).to_be_visible()

    await console.go("Accounts")
    await console.press("Sign out")
    await console.press("Use single sign-on")
    await sign_on(console, company)
    await expect(console.row("dana@example.com")).to_contain_text("Single sign-on")
    assert console.page.url == f"{console.url}/console#/accounts"

    await console.go("Single sign-on")
    await console.press("Turn off…")
    await console.confirm("Turn off")
    await expect(console.main).to_contain_text("Your session has ended.")
    await console.press("Sign in")
    await expect(console.alert).to_contain_text("No company of that name has single sign-on")


async def test_the_link_lets_in_only_a_sound_token_also_under_a_new_key(console, company, provider):
    link = (await set_up(company, provider))["sign_in_url"]
    forgeries = {
        "another issuer": {"iss": "https://other.example"},
        "another audience": {"aud": "other-client"},
        "nonce": {"nonce": "of-another-sign-in"},
        "has expired": {"exp": int(time.time()) - 120},
    }
    signers = {
        fault: provider.signer(provider.spare_key, **claims) for fault, claims in forgeries.items()
    }
    withdrawn = [("no signing key", provider.sign)]
    provider.published = [provider.spare_key]
    for fault, sign in itertools.chain(signers.items(), withdrawn):
        provider.sign = sign
        await console.page.goto(link)
        await at_the_provider(console)
        await expect(console.alert).to_contain_text(fault)
        assert await console.page.evaluate("sessionStorage.length") == 0

    provider.sign = provider.signer(provider.spare_key)
    await sign_on(console, company)
    await expect(console.title).to_have_text("Resources")
    await expect(console.page.locator(".signed-in")).to_contain_text("dana@example.com")


async def test_a_provider_that_says_no_or_is_down_is_explained(console, company, provider):
    link = (await set_up(company, provider))["sign_in_url"]
    await console.page.goto(link)
    await at_the_provider(console, "Deny")
    await expect(console.alert).to_contain_text("It said access_denied.")

    provider.is_down = True
    await console.page.goto(link)
    await expect(console.alert).to_contain_text("answered HTTP 503")
    await expect(console.field("Company")).to_have_value(company.id)
    await console.sign_in_with(company.admin.secret)
    await expect(console.title).to_have_text("Resources")
