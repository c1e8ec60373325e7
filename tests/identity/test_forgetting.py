import pytest

from app.core.digest import encode
from app.core.errors import InvalidState
from app.identity import accounts, credentials
from app.identity.forgetting import export_identities
from app.identity.tables import ACCOUNTS, CREDENTIALS, LOCKOUTS, LOGIN_SESSIONS
from app.store import Person
from app.store.ledger.rows import LEDGER
from tests.identity.logins import attempt, create_account, log_in, works
from tests.support.api import SHARED, refused, succeeded
from tests.support.learners import Learning
from tests.support.stored import forget

NAME = "marker-person"
USERNAME = "marker-login"


async def forget_as_admin(company, user_id, project_id=None, **options):
    admin_id = company.admin.credential["id"]
    return await forget(company.store, admin_id, Person(user_id, project_id), **options)


async def test_a_forget_of_every_project_leaves_no_name_and_no_way_in(company, http, dana, account):
    live, revoked = await company.key(NAME), await company.key(NAME)
    enabled = await create_account(company, live, USERNAME)
    disabled = await create_account(company, revoked, f"{USERNAME}-old")
    await company.admin.ok(f"/login-accounts/{disabled['id']}/disable", expected_revision=1)
    await company.admin.ok(f"/credentials/{revoked.credential['id']}/revoke", expected_revision=1)
    session, bystander = await log_in(http, company, USERNAME), await log_in(http, company)
    await attempt(http, company.id, USERNAME, "wrong")

    forgotten = await forget_as_admin(company, NAME)

    assert "marker" not in repr(await company.dump())
    clients = (live, session, dana, bystander)
    assert [await works(client) for client in clients] == [False, False, True, True]
    assert [row.account_id for row in await company.rows(LOGIN_SESSIONS)] == [account["id"]]
    assert await company.rows(LOCKOUTS) == []
    tombstone = forgotten.tombstone
    keys = succeeded(await company.admin.get("/credentials", subject_id=tombstone))["page"]["items"]
    assert [[event["action"] for event in key["history"]] for key in keys] == [
        ["issued", "revoked"]
    ] * 2
    page = succeeded(await company.admin.get("/login-accounts", subject_id=tombstone))["page"]
    assert {(each["username"], each["revision"]) for each in page["items"]} == {
        (f"{tombstone}:{each['id']}", 2) for each in (enabled, disabled)
    }
    refused(await attempt(http, company.id, f"{tombstone}:{enabled['id']}"), 401, "invalid_login")
    counts = {each.what: each.count for each in forgotten.retained}
    assert counts["credentials"] == counts["accounts"] == 2
    spec = {"subject_id": NAME, "capabilities": ["tool_read"], "grants": []}
    refused(await company.admin.post("/credentials", spec=spec), 410, "user_forgotten")


async def test_a_dry_run_and_a_forget_of_one_project_leave_keys_alone(company, http, dana, account):
    session = await log_in(http, company)

    await forget_as_admin(company, "dana", dry_run=True)
    forgotten = await forget_as_admin(company, "dana", "billing")

    assert await works(dana)
    assert await works(session)
    assert {each.what: each.ids for each in forgotten.retained}["accounts"] == [account["id"]]
    assert (
        succeeded(await company.admin.get(f"/login-accounts/{account['id']}"))["account"] == account
    )


async def test_the_last_live_administrator_cannot_be_forgotten(company):
    await company.key("admin", "credential_admin")
    former = await company.key("former", "credential_admin")
    await company.admin.ok(f"/credentials/{former.credential['id']}/revoke", expected_revision=1)
    before = await company.rows(CREDENTIALS)

    with pytest.raises(InvalidState, match="no live key with credential_admin"):
        await forget_as_admin(company, "admin")
    assert await company.rows(CREDENTIALS) == before

    successor = await company.key("successor", "credential_admin")
    await forget_as_admin(company, "admin")
    assert [await works(company.admin), await works(successor)] == [False, True]


async def test_a_restore_may_forget_the_last_administrator(company):
    await forget(company.store, None, Person("admin"))

    assert not await works(company.admin)


async def test_an_account_that_bears_the_name_goes_and_the_key_of_another_stays(
    company, http, dana
):
    namesake = await create_account(company, dana, NAME)
    session = await log_in(http, company, NAME)
    await Learning(session, SHARED, "ana").kept()

    forgotten = await forget_as_admin(company, NAME)

    assert "marker" not in repr(await company.dump())
    assert [await works(session), await works(dana)] == [False, True]
    retained = {each.what: each.ids for each in forgotten.retained}
    assert retained["namesake_accounts"] == [namesake["id"]]


async def test_the_export_shows_keys_and_accounts_without_secrets(company, dana, account):
    await create_account(company, await company.key("erin"), "erin")

    async with company.store.read() as reader:
        exported = [each async for each in export_identities(reader, Person("dana"), [])]

    del account["status"]
    assert [(each.label, each.row.model_dump(), each.erased) for each in exported] == [
        ("credentials", dana.credential, False),
        ("accounts", account, False),
    ]


async def test_a_restore_revokes_and_disables_once_and_the_ledger_says_which(
    company, dana, account
):
    key_id = dana.credential["id"]
    for _ in range(2):
        async with company.store.write_alone(None) as write:
            key = await credentials.revoke_within(write, key_id)
            disabled = await accounts.disable_within(write, account["id"])

    assert key.revision == disabled.revision == 2
    assert not await works(dana)
    assert [row.password_hash for row in await company.rows(ACCOUNTS)] == [""]
    bodies = {row.kind: row.body for row in await company.rows(LEDGER)}
    assert encode({"credential": key_id, "revision": 2}) in bodies["credential_revoked"]
    assert encode({"account": account["id"], "revision": 2}) in bodies["login_account_disabled"]
