"""Who a person is, what they may do, and how that ends."""

import pytest

from app.identity.tables import ACCOUNTS
from tests.identity import logins
from tests.identity.logins import works
from tests.support.activity import every_event
from tests.support.api import refused, succeeded
from tests.support.operator import set_terms
from tests.support.sso import attempt, set_up, sign_on

DANA = "dana@example.com"


async def spec_of(session):
    return succeeded(await session.get("/identity"))["credential"]["spec"]


async def test_a_session_is_an_ordinary_login_with_the_mapped_roles(company, provider):
    session, account = await sign_on(company, provider, groups=["legal", "other", "leads", 7])

    assert account["username"] == DANA
    assert account["sso"] == {"issuer": provider.issuer, "roles": ["reviewer", "privacy"]}
    assert (await spec_of(session))["capabilities"] == [
        *("company_audit", "company_read", "company_review", "company_erase")
    ]
    refused(await session.get("/company/sso"), 403, naming="credential_admin")
    await session.ok("/logout")
    assert not await works(session)


async def test_a_person_is_the_issuer_and_sub_and_never_the_address(company, provider):
    by_password = await logins.create_account(company, company.admin, "erin@example.com")
    _, first = await sign_on(company, provider, "u-1")
    _, second = await sign_on(company, provider, "u-2")
    _, renamed = await sign_on(company, provider, "u-1", email="erin@example.com")

    assert first["id"] == renamed["id"]
    assert len({first["id"], second["id"], by_password["id"]}) == 3
    assert second["username"].startswith(f"{DANA} (sso:")
    assert renamed["username"].startswith("erin@example.com (sso:")

    provider.metadata = {"issuer": f"{provider.issuer}/"}
    provider.forge(iss=provider.metadata["issuer"])
    await set_up(company, provider, **provider.metadata)
    assert (await sign_on(company, provider, "u-1"))[1]["id"] != first["id"]


@pytest.mark.parametrize(
    ("claims", "username"),
    [
        ({"email_verified": False, "preferred_username": "dana"}, "dana"),
        ({"email_verified": False, "preferred_username": DANA}, "u-1"),
        ({"email": "a\x00b", "name": "Dana Ölçer"}, "Dana Ölçer"),
        ({"email": ["a list"], "name": "x" * 300}, "u-1"),
        ({"email": "sso:" + "0" * 32}, None),
    ],
)
async def test_the_username_is_the_first_claim_that_is_fit(company, provider, claims, username):
    session, account = await sign_on(company, provider, **claims)
    assert account["username"] == (username or (await spec_of(session))["subject_id"])


async def test_roles_are_decided_anew_at_each_sign_in(company, provider):
    as_admin, account = await sign_on(company, provider, groups="ledger-admins")
    again, same = await sign_on(company, provider, groups="ledger-admins")
    assert same == account
    succeeded(await as_admin.get("/company/sso"))

    as_viewer, _ = await sign_on(company, provider, groups=["staff"])
    assert (await spec_of(as_viewer))["capabilities"] == ["company_read"]
    assert [await works(each) for each in (as_admin, again)] == [False, False]

    refused(await attempt(company, provider, groups=["alumni"]), 401, naming='you have "alumni"')
    assert not await works(as_viewer)
    shown = succeeded(await company.admin.get(f"/login-accounts/{account['id']}"))["account"]
    assert (shown["status"], shown["sso"]["roles"]) == ("enabled", [])
    assert await works((await sign_on(company, provider))[0])


@pytest.mark.parametrize(
    ("claim", "claims", "naming"),
    [
        ("groups", {"groups": ["Leads"]}, 'you have "Leads"'),
        ("roles", {}, 'no text in the claim "roles"'),
        ("roles", {"_claim_names": {"roles": "src1"}}, "for its size"),
        ("email", {}, "has not verified"),
        ("email", {"email_verified": False}, "has not verified"),
    ],
)
async def test_with_no_role_nothing_is_stored(company, provider, claim, claims, naming):
    await set_up(company, provider, roles_claim=claim, roles={"leads": "viewer", DANA: "admin"})
    refused(await attempt(company, provider, **claims), 401, "sso_refused", naming=naming)
    assert await company.rows(ACCOUNTS) == []


@pytest.mark.parametrize(
    ("claim", "claims"),
    [
        ("realm_access.roles", {"realm_access": {"roles": [DANA]}}),
        ("https://example.com/roles", {"https://example.com/roles": [DANA]}),
        ("email", {"email_verified": True}),
    ],
)
async def test_the_claim_may_be_nested_or_have_dots(company, provider, claim, claims):
    await set_up(company, provider, roles_claim=claim, roles={DANA: "auditor"})
    assert (await sign_on(company, provider, **claims))[1]["sso"]["roles"] == ["auditor"]


async def test_userinfo_is_asked_for_a_missing_claim_of_the_same_person(company, provider):
    provider.forge(groups=None)
    assert (await sign_on(company, provider))[1]["sso"]["roles"] == ["reviewer"]
    provider.forge(groups=None, sub="someone-else")
    refused(await attempt(company, provider), 401, naming="no text in the claim")


async def test_such_an_account_never_has_a_password(company, provider):
    _, account = await sign_on(company, provider)
    path = f"/login-accounts/{account['id']}/password"
    response = await company.admin.post(path, expected_revision=1, password=logins.PASSWORD)
    refused(response, 403, naming="single sign-on")
    refused(await logins.attempt(company.admin.http, company.id, DANA, ""), 401, "invalid_login")


async def test_a_disabled_person_stays_out_under_any_name(company, provider):
    session, account = await sign_on(company, provider)
    await company.admin.ok(f"/login-accounts/{account['id']}/disable", expected_revision=1)

    assert not await works(session)
    key = succeeded(await company.admin.get(f"/credentials/{account['credential_id']}"))
    assert key["credential"]["revoked_at_millis"]
    refused(await attempt(company, provider, email="new@example.com"), 401, naming="disabled")


@pytest.mark.parametrize("by", ["username", "subject"])
async def test_a_forget_reaches_them_and_their_entry_in_the_roles(company, provider, by):
    roles = {DANA: "admin", "erin@example.com": "viewer"}
    await set_up(company, provider, roles_claim="email", roles=roles)
    session, _ = await sign_on(company, provider, email_verified=True)
    user_id = DANA if by == "username" else (await spec_of(session))["subject_id"]
    await session.ok("/company/snapshots", label="Monday")
    export = await company.admin.post("/company/learners/export", user_id=user_id, project_id=None)
    assert '"roles":{"dana@example.com":"admin"}' in export.text, export.text

    await company.admin.ok("/company/learners/forget", user_id=user_id, project_id=None)

    assert not await works(session)
    refused(await attempt(company, provider, email_verified=True), 401, naming="forgotten")
    assert DANA not in repr(await company.dump())
    await sign_on(company, provider, "u-2", email="erin@example.com", email_verified=True)


async def test_a_forgotten_name_is_never_stored_again(company, provider):
    for sub in ("u-1", "u-2"):
        await sign_on(company, provider, sub)
    await company.admin.ok("/company/learners/forget", user_id=DANA, project_id=None)

    _, newcomer = await sign_on(company, provider, "u-3")
    assert newcomer["username"].startswith("sso:")
    assert DANA not in repr(await company.dump())


async def test_sign_on_does_not_stand_in_for_the_last_administrators_key(company, provider):
    session, _ = await sign_on(company, provider, groups=["ledger-admins"])
    response = await session.post("/company/learners/forget", user_id="admin", project_id=None)
    refused(response, 409, "invalid_state")


async def test_nobody_signs_on_to_a_suspended_company(company, provider):
    await set_terms(company, suspended=True)
    refused(await attempt(company, provider), 403, "company_suspended")
    assert await company.rows(ACCOUNTS) == []


async def test_a_first_sign_in_works_at_the_quota_and_activity_names_the_person(company, provider):
    await set_terms(company, max_stored_bytes=0)

    session, _ = await sign_on(company, provider)
    await session.ok("/company/snapshots")

    events = await every_event(company.admin, actions=["login", "snapshot.take"])
    assert [event["actor"]["username"] for event in events] == ["dana@example.com"] * 2
