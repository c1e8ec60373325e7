"""The command and the MCP server behind the proxy that their environment names."""

import asyncio
import os
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from mcp import Client, StdioServerParameters

from tests.cli.support import output
from tests.support.processes import COMMAND, failed

# No resolver knows this name, so only the proxy can have found the service.
BEHIND_THE_PROXY = "http://ledger.invalid"


@pytest.fixture(autouse=True)
def no_other_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


async def relay(reader, writer):
    with closing(writer):
        while data := await reader.read(65_536):
            writer.write(data)


@pytest.fixture
async def socks(server):
    """A SOCKS5 proxy that leads to the test's server, whatever it is asked for."""

    async def serve(reader, writer):
        await reader.readexactly(3)
        writer.write(b"\x05\x00")
        *_, name_length = await reader.readexactly(5)
        await reader.readexactly(name_length + 2)
        answers, requests = await asyncio.open_connection("127.0.0.1", urlsplit(server.url).port)
        writer.write(b"\x05\x00\x00\x01" + bytes(6))
        await asyncio.gather(relay(reader, requests), relay(answers, writer))

    async with await asyncio.start_server(serve, "127.0.0.1") as proxy:
        yield f"socks5://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"


async def test_the_command_goes_through_a_socks_proxy(run, company, socks):
    shown = output(await run("whoami", LEDGER_URL=BEHIND_THE_PROXY, ALL_PROXY=socks))
    assert f"company: {company.id}" in shown


async def test_the_mcp_server_goes_through_a_socks_proxy(dana, socks):
    variables = {"LEDGER_URL": BEHIND_THE_PROXY, "LEDGER_TOKEN": dana.secret, "ALL_PROXY": socks}
    arguments = [*COMMAND[1:], "mcp", "--project", "billing", "--agent", "clerk"]
    started = StdioServerParameters(command=COMMAND[0], args=arguments, env=variables)
    async with Client(started) as client:
        found = await client.call_tool("memory_search", {"query": "plan", "limit": 3.0})
    assert found.content[0].text.startswith("No note matches")


@pytest.fixture
async def no_proxy_at_all():
    """The address of something that answers nonsense."""

    async def serve(reader, writer):
        with closing(writer):
            await reader.read(1)
            writer.write(b"nonsense")

    async with await asyncio.start_server(serve, "127.0.0.1") as other:
        yield f"127.0.0.1:{other.sockets[0].getsockname()[1]}"


async def test_a_service_on_this_machine_is_reached_directly(run, no_proxy_at_all):
    for scheme in ("socks5", "socks", "http"):
        output(await run("whoami", ALL_PROXY=f"{scheme}://{no_proxy_at_all}"))


@pytest.mark.parametrize(("scheme", "code"), [("socks5", 3), ("socks4", 1)])
async def test_a_proxy_that_will_not_do_is_named(run, no_proxy_at_all, scheme, code):
    proxy = f"{scheme}://dana:hunter2@{no_proxy_at_all}"
    done = await run("whoami", LEDGER_URL=BEHIND_THE_PROXY, ALL_PROXY=proxy)
    failed(done, "ALL_PROXY", code=code)
    assert "hunter2" not in done.stderr
