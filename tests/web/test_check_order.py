"""Each request here fails its step and every later one, and the first step answers."""

import pytest

from tests.support.api import SHARED, Client, refused
from tests.support.samples import artifact

pytestmark = pytest.mark.sqlite

QUERY = "/company/learning/query"
TOO_LARGE = b"x" * 70_000


async def test_route_and_method_come_before_the_token(running):
    refused(await running.http.post("/api/v1/nothing", content=TOO_LARGE), 404, "not_found")
    refused(await running.http.post(f"/api/v1{QUERY}/"), 404, "not_found")
    for method in ("GET", "PUT", "DELETE", "PATCH", "OPTIONS"):
        response = await running.http.request(method, f"/api/v1{QUERY}")
        refused(response, 405, "method_not_allowed", naming="POST")
        assert response.headers["allow"] == "POST"
    assert (await running.http.put("/api/v1/credentials")).headers["allow"] == "GET, POST"


async def test_the_token_comes_before_the_body(running):
    refused(await Client(running.http, "wrong").send(QUERY, TOO_LARGE), 401, "unauthorized")


async def test_a_company_wide_capability_comes_before_the_body(dana):
    refused(await dana.send(QUERY, TOO_LARGE), 403, "forbidden", naming="credential_admin")


async def test_size_shape_version_and_then_a_scoped_capability(company):
    reader = await company.key("reader", "tool_read")
    path, valid = "/tools/artifacts", {"scope": SHARED, "artifact": artifact()}
    refused(await reader.send(path, TOO_LARGE), 413, "invalid_request", naming="65536")
    misshapen = await reader.post(path, **valid, contract_version=2, extra=1)
    refused(misshapen, 400, "invalid_request", naming="extra")
    newer = await reader.post(path, **valid, contract_version=2)
    refused(newer, 400, "unsupported_contract_version")
    refused(await reader.post(path, **valid), 403, "forbidden", naming="tool_develop")


async def test_the_scope_comes_before_the_routes_own_checks(company):
    reader = await company.key("reader", "tool_read", grants=[SHARED])
    path, elsewhere = "/tools/artifacts/read", SHARED | {"agent_id": "other"}
    refused(await reader.post(path, scope=elsewhere, artifact_id="none"), 403, naming="scope")
    refused(await reader.post(path, scope=SHARED, artifact_id="none"), 404, "record_not_found")


async def test_admission_comes_after_the_version_and_before_the_record(in_memory):
    narrow = in_memory.configured(retrieval_slots=2, retrieval_wait_millis=0)
    path, missing = "/company/learning/read", {"resource": {"kind": "policy", "id": "none"}}
    async with (
        narrow.running() as running,
        running.company() as busy,
        running.company() as quiet,
        running.service.retrieval.slot(busy.id),
    ):
        refused(await busy.admin.post(path, **missing, contract_version=2), 400)
        refused(await busy.admin.post(path, **missing), 503, "retrieval_busy")
        refused(await quiet.admin.post(path, **missing), 404, "record_not_found")


@pytest.mark.parametrize("scheme", ["Bearer", "bearer", "BEARER"])
async def test_the_scheme_may_have_any_case(running, dana, scheme):
    headers = {"Authorization": f"{scheme} {dana.secret}"}
    assert (await running.http.get("/api/v1/identity", headers=headers)).status_code == 200


async def test_anything_but_one_bearer_header_is_unauthorized(running, dana):
    token = dana.secret.encode()
    for values in (
        [],
        [b""],
        [b"Bearer"],
        [token],
        [b"Basic " + token],
        [b"Bearer " + token + b" more"],
        [b"Bearer " + token + b"x" * 2048],
        [b"Bearer \xff" + token],
        [b"Bearer " + token] * 2,
    ):
        headers = [(b"Authorization", value) for value in values]
        response = await running.http.get("/api/v1/identity", headers=headers)
        refused(response, 401, "unauthorized")
        assert response.headers["www-authenticate"] == "Bearer"
        assert dana.secret not in response.text
