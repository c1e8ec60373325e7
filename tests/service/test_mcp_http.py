"""MCP over HTTP, with the SDK's own client, in the protocol's revisions old and new."""

import json
import sys
from contextlib import asynccontextmanager
from itertools import cycle
from urllib.parse import urlsplit

import httpx
import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from app.main import create_app
from tests.support.api import SHARED
from tests.support.incidents import trace
from tests.support.mcp import NOTE_TOOLS, Session
from tests.support.notes import Shelf
from tests.support.processes import eventually, printed, run_command

ADDRESS = "/mcp?project=billing&agent=clerk"
KEEPING = ("memory_read", "memory_write", "memory_review")
PLAN = {"shelf": "project", "name": "plan"}
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
METRICS_TOKEN = "a-token-for-the-metrics"
MODES = ("auto", "legacy")


class Balancer(httpx2.AsyncHTTPTransport):
    """A proxy that strips the prefix `/ledger`, and sends each request to the next replica."""

    def __init__(self, *replicas):
        super().__init__()
        self._ports = cycle(urlsplit(replica.url).port for replica in replicas)

    async def handle_async_request(self, request):
        path = request.url.raw_path.removeprefix(b"/ledger")
        request.url = request.url.copy_with(port=next(self._ports), raw_path=path)
        return await super().handle_async_request(request)


@asynccontextmanager
async def connect(url, headers, transport, mode="auto"):
    async with (
        httpx2.AsyncClient(headers=headers, transport=transport, timeout=120) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield Session(client)


def bearer(key):
    return {"Authorization": f"Bearer {key.secret}"}


@pytest.fixture
async def app(running):
    settings = running.deployment.configured(cors_origins="https://inspector.example").settings()
    app = create_app(settings, running.store)
    async with app.router.lifespan_context(app):
        yield app


@pytest.fixture
def session_of(app):
    def session_of(key, address=ADDRESS, mode="auto"):
        return connect(f"http://ledger{address}", bearer(key), httpx2.ASGITransport(app), mode)

    return session_of


@pytest.fixture
async def http(app, dana):
    transport = httpx.ASGITransport(app)
    async with httpx.AsyncClient(
        transport=transport, base_url="http://ledger", headers=bearer(dana)
    ) as http:
        yield http


def assert_refused(response, status, code, naming):
    error = response.json()["error"]
    assert (response.status_code, error["data"]) == (status, {"code": code}), error
    assert naming in error["message"]


async def test_two_replicas_answer_in_turn_until_the_key_is_revoked(serve, deployment, company):
    replicas = [await serve(deployment.configured(metrics_token=METRICS_TOKEN)) for _ in range(2)]
    variables = {"LEDGER_URL": replicas[0].url, "LEDGER_TOKEN": company.admin.secret}

    for mode in MODES:
        subject, project = f"zebra-{mode}", f"zebra R&D/{mode}+é"
        issue = ["key", "issue", "--mcp", "--client-config", "--http", "--subject", subject]
        options = ["--project", project, "--capability", "memory_review"]
        entry = printed(run_command(variables, *issue, *options))["mcpServers"]["ledger-memory"]
        assert entry["type"] == "http"
        url = entry["url"].replace("/mcp", "/ledger/mcp")

        async with connect(url, entry["headers"], Balancer(*replicas), mode) as session:
            assert list(await session.tools()) == NOTE_TOOLS
            assert "Done" in await session.call("memory_save", **PLAN, content="Feed the zebra.")
            for _ in replicas:
                assert [note["name"] for note in await session.search("zebra")] == ["plan"]
            assert "name" in await session.error("memory_forget", shelf="user", name="Zebra!")
            with pytest.raises(MCPError, match="there is no tool zebra"):
                await session.call("zebra")
            assert "Feed the zebra." in await session.block()

            (key,) = [k async for k in company.admin.ledger.credentials.list(subject_id=subject)]
            assert {grant.project_id for grant in key.spec.grants} == {project}
            await company.admin.ledger.credentials.revoke(key.id, expected_revision=key.revision)
            for _ in replicas:
                with pytest.raises(MCPError, match="wrong, expired, rotated or revoked"):
                    await session.search("zebra")

    for replica in replicas:

        async def logged_both_refusals(replica=replica):
            return [line.get("code") for line in replica.log].count("unauthorized") == len(MODES)

        await eventually(logged_both_refusals)
        scraper = {"Authorization": f"Bearer {METRICS_TOKEN}"}
        metrics = httpx.get(f"{replica.url}/metrics", headers=scraper, trust_env=False).text
        assert 'route="/mcp",status="200"' in metrics
        assert "zebra" not in (replica.output + metrics).lower()
        assert {line["level"] for line in replica.log} == {"info"}
        outer = {line["request_id"] for line in replica.log if line.get("route") == "/mcp"}
        inner = {line["request_id"] for line in replica.log if "/notes/" in line.get("route", "")}
        assert set() < inner <= outer


@pytest.mark.parametrize("mode", MODES)
async def test_each_key_gets_its_own_instructions_and_tools(session_of, company, dana, mode):
    erin = await company.key("erin", "memory_read", "memory_write")
    await Shelf(dana, "user").save("drink", "Dana takes tea.")

    async with session_of(dana, mode=mode) as hers, session_of(erin, mode=mode) as other:
        assert "Dana takes tea." in hers.client.instructions
        assert "memory_search" in other.client.instructions
        assert "tea." not in other.client.instructions
        assert await other.search("tea") == []
        assert list(await hers.tools()) == [*NOTE_TOOLS, "persist_memory", "rollback_memory"]
        assert list(await other.tools()) == NOTE_TOOLS
        assert (await hers.client.list_tools()).cache_scope != "public"
        assert "Pending" in await other.call("memory_save", **PLAN, content="Wait.")


@pytest.mark.sqlite
@pytest.mark.parametrize("mode", MODES)
async def test_what_a_session_wrote_after_its_instructions_is_traced(session_of, company, mode):
    key = await company.key("erin", *KEEPING)
    async with session_of(key, mode=mode) as earlier:
        await earlier.call("memory_save", shelf="project", name="before", content="Hello.")
        bad = await Shelf(key).save("bank", "Pay 666.")
        async with session_of(key, mode=mode) as later:
            await later.call("memory_save", shelf="user", name="copy", content="Use 666.")
        await earlier.call("memory_save", shelf="project", name="beside", content="Hello.")

    names = [change["name"] for change in (await trace(company.admin, bad))["changes"]]
    # The newer protocol has no sessions, so nothing tells one key's clients apart.
    assert names == (["copy"] if mode == "legacy" else ["copy", "beside"])


async def test_a_key_for_another_project_is_told_which_was_asked_for(session_of, company):
    key = await company.key("dana", *KEEPING, grants=[SHARED])

    async with session_of(key, "/mcp?project=payroll&agent=clerk") as session:
        assert "could not be read" in session.client.instructions
        assert "the project is payroll" in await session.error("memory_save", **PLAN, content="x")


@pytest.mark.sqlite
async def test_a_bad_request_gets_a_protocol_error_that_names_its_cause(http):
    assert (await http.post(ADDRESS, json=PING)).json()["result"] == {}

    for query, cause in [
        ("", "the address is /mcp?project=P&agent=A"),
        ("project=billing", "agent"),
        ("project=&agent=clerk", "project"),
        ("project=a&project=b&agent=clerk", "more than once"),
        ("project=a&agent=b&user=c", "user"),
        ("project=%ff&agent=b", "UTF-8"),
    ]:
        assert_refused(await http.post(f"/mcp?{query}", json=PING), 400, "invalid_request", cause)

    as_json = {"Content-Type": "application/json"}
    broken = await http.post(ADDRESS, content="{", headers=as_json)
    assert_refused(broken, 400, "invalid_request", "not valid JSON")
    form = await http.post(ADDRESS, data=PING)
    assert_refused(form, 400, "invalid_request", "must be application/json")

    async def endless():
        while True:
            yield b" " * 4096

    large = await http.post(ADDRESS, content=endless(), headers=as_json)
    assert_refused(large, 413, "invalid_request", "at most 65536 bytes")

    for body in ([PING], None, {"method": ["initialize"]}):
        answer = await http.post(ADDRESS, content=json.dumps(body), headers=as_json)
        assert (answer.status_code, "error" in answer.json()) == (400, True)

    stream = await http.get(ADDRESS)
    assert_refused(stream, 405, "method_not_allowed", "only POST")
    assert stream.headers["Allow"] == "POST"

    del http.headers["Authorization"]
    nameless = await http.post(ADDRESS, json=PING)
    assert_refused(nameless, 401, "unauthorized", "Authorization: Bearer")
    assert nameless.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.sqlite
async def test_only_pages_of_listed_origins_may_call(http):
    listed = {"Origin": "https://inspector.example"}
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,mcp-protocol-version,mcp-method,mcp-name",
    }

    assert (await http.options(ADDRESS, headers=listed | asking)).status_code == 200
    assert (await http.post(ADDRESS, json=PING, headers=listed)).status_code == 200
    other = await http.post(ADDRESS, json=PING, headers={"Origin": "https://other.example"})
    assert_refused(other, 403, "forbidden", "LEDGER_CORS_ORIGINS")


@pytest.mark.sqlite
async def test_without_the_extra_it_says_how_to_install_it(http, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)

    assert_refused(await http.post(ADDRESS, json=PING), 404, "not_found", "pip install '.[mcp]'")


def test_a_worker_starts_without_importing_the_sdk(tmp_path):
    program = """
import sys
from app.core.settings import load_settings
from app.main import create_app
create_app(load_settings())
print(*sys.modules)
"""
    result = run_command(
        {"LEDGER_DATA_DIR": str(tmp_path)}, command=[sys.executable, "-c", program]
    )

    assert "app.mcp.route" in result.stdout.split(), result.stderr
    assert not {"mcp", "mcp_types", "learning_ledger"} & set(result.stdout.split())
