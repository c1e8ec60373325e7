import asyncio
import json

import pytest

from app.core.clock import now_millis
from app.demo.login import create_login
from app.identity.credentials import bootstrap_again
from app.identity.tables import ACCOUNTS
from tests.erasure.support import forget
from tests.identity.logins import PASSWORD, attempt, create_account, log_in, works
from tests.support.api import Client, refused, succeeded
from tests.support.stored import unchanged


async def try_create(company, key, **members):
    body = {"username": "dana", "password": PASSWORD, "credential_id": key.credential["id"]}
    return await company.admin.post("/login-accounts", **body | members)


async def test_an_account_keeps_only_an_argon2id_hash(company, dana):
    response = await try_create(company, dana)

    assert response.status_code == 201
    account = response.json()["account"]
    assert account == {
        "id": account["id"],
        "username": "dana",
        "authority": {"kind": "tenant", "tenant_id": company.id},
        "credential_id": dana.credential["id"],
        "revision": 1,
        "disabled_at_millis": None,
        "status": "enabled",
        "history": [
            {
                "revision": 1,
                "action": "login_account_created",
                "actor_id": company.admin.credential["id"],
                "at_millis": pytest.approx(now_millis(), abs=600_000),
            }
        ],
    }
    (row,) = await company.rows(ACCOUNTS)
    assert row.password_hash.startswith("$argon2id$v=19$m=19456,t=2,p=1$")
    assert PASSWORD not in repr(await company.dump())


async def test_an_account_comes_with_its_new_key_or_neither_does(company, http, dana):
    spec = {"subject_id": "erin", "capabilities": ["policy_admin"], "grants": []}

    created = await try_create(company, dana, credential_id=None, spec=spec)

    assert "llk1_" not in created.text
    own = succeeded(await (await log_in(http, company)).get("/identity"))["credential"]
    assert own["id"] == succeeded(created)["account"]["credential_id"]
    assert spec.items() <= own["spec"].items()
    async with unchanged(company):
        taken = await try_create(company, dana, credential_id=None, spec=spec)
        refused(taken, 409, "revision_conflict", naming="username")
        for members in ({"spec": spec}, {"credential_id": None}):
            refused(
                await try_create(company, dana, **members), 400, naming="credential_id and spec"
            )


async def test_no_account_brings_back_a_forgotten_name(company, dana):
    await forget(company, "erin")
    spec = {"subject_id": "erin", "capabilities": ["policy_admin"], "grants": []}

    refused(await try_create(company, dana, username="erin"), 410)
    refused(await try_create(company, dana, credential_id=None, spec=spec), 410)


async def test_the_status_says_why_an_account_cannot_log_in(company, dana, monkeypatch):
    expiry = now_millis() + 3_600_000
    revoked, expiring = await company.key(), await company.key(expires_at_millis=expiry)
    keys = {"disabled": revoked, "enabled": dana, "key_expired": expiring, "key_revoked": revoked}
    made = {name: await create_account(company, key, name) for name, key in keys.items()}
    await company.admin.ok(f"/login-accounts/{made['disabled']['id']}/disable", expected_revision=1)
    await company.admin.ok(f"/credentials/{revoked.credential['id']}/revoke", expected_revision=1)
    monkeypatch.setattr("app.identity.accounts.now_millis", lambda: expiry)

    listed = succeeded(await company.admin.get("/login-accounts"))["page"]["items"]

    assert [account["status"] for account in listed] == list(keys)
    read = await company.admin.get(f"/login-accounts/{made['key_revoked']['id']}")
    assert succeeded(read)["account"] == listed[-1]


async def test_bad_input_is_refused_by_name_and_never_echoed(company, dana):
    reserved = f"{'0' * 64}:{dana.credential['id']}"
    for field, values in {
        "password": ["seven77", "é" * 512 + "x", "cut \ud83d off", None, 12345678],
        "username": ["", " ", "a\nb", "é" * 129, reserved],
        "credential_id": ["dana"],
    }.items():
        for value in values:
            response = await try_create(company, dana, **{field: value})
            refused(response, 400, "invalid_request", naming=field)
            assert "seven77" not in response.text

    assert await company.rows(ACCOUNTS) == []


@pytest.mark.parametrize("password", ["éééé", "é" * 512, " " * 8, "nul\x00inside"])
async def test_a_password_is_any_8_to_1024_bytes_and_all_of_them_count(
    company, http, dana, password
):
    await create_account(company, dana, password=password)

    assert await works(await log_in(http, company, password=password))
    refused(await attempt(http, company.id, password=password[:-1]), 401, "invalid_login")


async def test_bodies_stop_at_8192_bytes(company, http, account):
    change = f"/login-accounts/{account['id']}"
    for path in ("/login", "/login-accounts", f"{change}/password", f"{change}/disable"):
        body = json.dumps({"contract_version": 1})
        admin = company.admin.through(http)
        refused(await admin.send(path, body.ljust(8192)), 400, naming="is required")
        refused(await admin.send(path, body.ljust(8193)), 413, naming="8192")


async def test_a_username_is_case_sensitive_and_unique_in_its_company(company, other_company, dana):
    responses = await asyncio.gather(*(try_create(company, dana) for _ in range(3)))

    assert sorted(response.status_code for response in responses) == [201, 409, 409]
    refused(await try_create(company, dana), 409, "revision_conflict", naming="username")
    succeeded(await try_create(company, dana, username="Dana"))
    succeeded(await try_create(other_company, other_company.admin))


async def test_only_a_live_credential_of_the_company_can_be_bound(
    company, other_company, dana, monkeypatch
):
    expiry = now_millis() + 3_600_000
    expiring = await company.key(expires_at_millis=expiry)
    await company.admin.ok(f"/credentials/{dana.credential['id']}/revoke", expected_revision=1)
    monkeypatch.setattr("app.store.write.now_millis", lambda: expiry)

    for key in (other_company.admin, dana, expiring):
        refused(await try_create(company, key), 403, "forbidden")


async def test_changes_add_revisions_and_disabling_is_final(company, http, dana, account):
    path = f"/login-accounts/{account['id']}"
    new = {"password": "slow-heron-kettle"}
    for verb, members in (("password", new), ("disable", {})):
        stale = await company.admin.post(f"{path}/{verb}", expected_revision=2**64 - 1, **members)
        refused(stale, 409, "revision_conflict")

    await company.admin.ok(f"{path}/password", expected_revision=1, **new)
    refused(await attempt(http, company.id), 401)
    await log_in(http, company, **new)
    disabled = (await company.admin.ok(f"{path}/disable", expected_revision=2))["account"]

    assert [(event["revision"], event["action"]) for event in disabled["history"]][1:] == [
        (2, "login_password_changed"),
        (3, "login_account_disabled"),
    ]
    assert disabled["disabled_at_millis"] == disabled["history"][2]["at_millis"]
    assert succeeded(await company.admin.get(path))["account"] == disabled
    for verb, members in (("password", new), ("disable", {})):
        late = await company.admin.post(f"{path}/{verb}", expected_revision=1, **members)
        refused(late, 403, naming="disabled")
    assert await works(dana)


async def test_the_listing_pages_by_the_bytes_of_the_username(company, dana):
    for username in ("é", "b", "Z"):
        await create_account(company, dana, username)
    await create_account(company, company.admin, "a")

    async def usernames(**query):
        page = succeeded(await company.admin.get("/login-accounts", **query))["page"]
        return [item["username"] for item in page["items"]], page["next_cursor"]

    first, cursor = await usernames(limit=3)
    assert first == ["Z", "a", "b"]
    assert await usernames(cursor=cursor) == (["é"], None)
    assert await usernames(subject_id="dana") == (["Z", "b", "é"], None)


async def test_every_start_of_the_demo_has_a_login_that_works(company, http):
    async def start():
        key = await bootstrap_again(company.store, "demo-admin")
        username, password = await create_login(Client(http, key.secret).ledger)
        session = await log_in(http, company, username, password)
        succeeded(await session.get("/credentials"))
        return username, password, key.credential.id

    first, second = await start(), await start()
    await company.admin.ok(f"/credentials/{first[2]}/revoke", expected_revision=1)
    third = await start()

    assert [first[0], second[0], third[0]] == ["demo-admin", "demo-admin", "demo-admin-2"]
    assert first[1] != second[1]
