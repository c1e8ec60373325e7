"""What needs no token. The test client checks the standard headers of every response."""

import asyncio
import re
import threading
from urllib.parse import urljoin

import pytest

from app.core.version import VERSION
from tests.support.api import refused, succeeded
from tests.support.contract import document
from tests.support.processes import eventually

pytestmark = pytest.mark.sqlite

CONSOLE = "https://console.example"
PREFLIGHT = {
    "Origin": CONSOLE,
    "Access-Control-Request-Method": "POST",
    "Access-Control-Request-Headers": "authorization, content-type",
}


async def test_health_names_the_version(running):
    health = succeeded(await running.http.get("/health"))
    assert (health["status"], health["version"]) == ("healthy", VERSION)


async def test_each_response_has_a_request_id_that_no_client_chooses(running):
    responses = [await running.http.get("/health", headers={"X-Request-Id": "x"}) for _ in "ab"]
    assert len({"x", *(response.headers["x-request-id"] for response in responses)}) == 3


async def test_the_openapi_document_is_served(running):
    assert succeeded(await running.http.get("/openapi.json")) == document()


async def test_the_docs_page_loads_only_relative_addresses_of_the_service(running):
    page = (await running.http.get("/docs")).text
    addresses = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", page)
    assert len(addresses) == 4
    for address in addresses:
        assert urljoin("http://proxy/prefix/docs", address) == f"http://proxy/prefix/{address}"
        assert (await running.http.get(f"/{address}")).status_code == 200
    assert '"validatorUrl": null' in page


@pytest.mark.parametrize("name", ["none.js", "%00", "%2E%2E/__init__.py", "x" * 5000, ""], ids=len)
async def test_a_missing_asset_is_not_found(running, name):
    refused(await running.http.get(f"/docs/assets/{name}"), 404, "not_found")


@pytest.mark.parametrize("path", ["/health", "/docs", "/openapi.json", "/docs/assets/favicon.png"])
async def test_a_wrong_method_gets_the_envelope(running, path):
    refused(await running.http.post(path), 405, "method_not_allowed", naming="GET")


async def test_no_origin_is_allowed_by_default(running):
    preflight = await running.http.options("/api/v1/credentials", headers=PREFLIGHT)
    plain = await running.http.get("/health", headers={"Origin": CONSOLE})
    assert preflight.is_error
    assert "access-control-allow-origin" not in {*preflight.headers, *plain.headers}


async def test_a_named_origin_may_call_and_read_errors_and_no_other_may(in_memory):
    async with in_memory.configured(cors_origins=CONSOLE).running() as running:
        preflight = await running.http.options("/api/v1/credentials", headers=PREFLIGHT)
        assert preflight.status_code == 200
        assert preflight.headers["access-control-allow-origin"] == CONSOLE
        assert "access-control-allow-credentials" not in preflight.headers

        error = await running.http.get("/api/v1/identity", headers={"Origin": CONSOLE})
        refused(error, 401)
        assert error.headers["access-control-allow-origin"] == CONSOLE
        assert "X-Request-Id" in error.headers["access-control-expose-headers"]

        stranger = PREFLIGHT | {"Origin": f"{CONSOLE}.example"}
        response = await running.http.options("/api/v1/credentials", headers=stranger)
        refused(response, 400, naming="LEDGER_CORS_ORIGINS")
        assert "access-control-allow-origin" not in response.headers


async def test_other_requests_go_on_while_the_document_is_built_once(in_memory, monkeypatch):
    builds, release = [], threading.Event()

    def build_slowly(routes):
        builds.append(routes)
        return {"released": release.wait(30)}

    async def is_building():
        return builds

    monkeypatch.setattr("app.web.docs.build_document", build_slowly)
    async with in_memory.running() as running:
        documents = asyncio.gather(*(running.http.get("/openapi.json") for _ in range(3)))
        await eventually(is_building)
        succeeded(await running.http.get("/health"))
        release.set()
        assert [each.json() for each in await documents] == [{"released": True}] * 3
    assert len(builds) == 1
