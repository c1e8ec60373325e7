import pytest

from app.sso.tables import PROVIDERS
from tests.identity.logins import create_account, log_in, works
from tests.support.api import refused, succeeded
from tests.support.sso import CLIENT_SECRET, ROLES, SETTINGS, attempt, set_up, sign_on


async def test_the_secret_is_neither_shown_nor_stored_as_it_is(company, provider):
    answers = [await set_up(company, provider), succeeded(await company.admin.get("/company/sso"))]
    assert answers[0] == answers[1]
    assert answers[0]["provider"].items() >= SETTINGS.items()
    assert CLIENT_SECRET not in repr([answers, await company.dump()])


async def test_the_secret_is_kept_only_for_the_same_issuer_and_client(company, provider):
    await set_up(company, provider, client_secret=None, roles={"leads": "viewer"})
    assert (await sign_on(company, provider))[1]["sso"]["roles"] == ["viewer"]

    same = SETTINGS | {"issuer": provider.issuer}
    for other in ({"issuer": f"{provider.issuer}/other"}, {"client_id": "other"}):
        refused(
            await company.admin.post("/company/sso", **same | other), 400, naming="client_secret"
        )


@pytest.mark.parametrize(
    ("change", "naming"),
    [
        ({"issuer": "login.example.com"}, "issuer: must be a URL"),
        ({"issuer": "http://login.example.com"}, "issuer: must begin with https://"),
        ({"issuer": "https://10.0.0.1"}, "LEDGER_OUTBOUND_ALLOW"),
        ({"issuer": "https://login.example.com?realm=a"}, "no query"),
        ({"issuer": "https://example.com/.well-known/openid-configuration"}, "without"),
        ({"roles": {}}, "roles: must give"),
        ({"roles": {"leads": "owner"}}, "reviewer"),
        ({"roles": {str(nth): "viewer" for nth in range(1001)}}, "at most 1000"),
        ({"scopes": ["groups offline_access"]}, "one scope"),
        ({"client_secret": "s3cret\n"}, "client_secret"),
    ],
)
async def test_bad_settings_are_refused_by_name(other_company, change, naming):
    good = SETTINGS | {"issuer": "https://login.example.com", "client_secret": "s3cret"}
    response = await other_company.admin.post("/company/sso", **good | change)
    refused(response, 400, "invalid_request", naming=naming)
    assert await other_company.rows(PROVIDERS) == []


async def test_sessions_end_when_a_role_could_be_lost_and_not_otherwise(company, provider):
    await create_account(company, company.admin, "ops")
    by_password = await log_in(company.admin.http, company, "ops")
    session, _ = await sign_on(company, provider)

    await set_up(company, provider, roles=ROLES | {"siem": "auditor"})
    assert await works(session)
    await set_up(company, provider, roles={"leads": "viewer"})
    assert [await works(each) for each in (session, by_password)] == [False, True]


async def test_sessions_end_when_a_scope_is_no_longer_asked_for(company, provider):
    session, _ = await sign_on(company, provider)

    await set_up(company, provider, scopes=["groups"])
    assert await works(session)
    await set_up(company, provider)
    assert not await works(session)


async def test_turning_it_off_ends_its_sessions_and_keeps_its_people(company, provider):
    session, account = await sign_on(company, provider)
    for _ in "ab":
        assert (await company.admin.ok("/company/sso/remove"))["provider"] is None
    assert not await works(session)
    assert [(row.encrypted_secret, row.body) for row in await company.rows(PROVIDERS)] == [
        (b"", b"null")
    ]
    for name in (company.id, "no-such-company"):
        link = await company.admin.get("/login/sso", tenant_id=name)
        refused(link, 401, "sso_refused", naming="no company of that name has single sign-on")

    await set_up(company, provider)
    assert succeeded(await attempt(company, provider))["session"]["account"] == account


async def test_the_addresses_follow_the_proxy_or_the_setting(deployment, company):
    async def addresses(http, **headers):
        response = await http.get("/api/v1/company/sso", headers=company.admin.headers | headers)
        return succeeded(response)["redirect_uri"], succeeded(response)["sign_in_url"]

    redirect, link = await addresses(company.admin.http, **{"X-Forwarded-Prefix": "/tools/ll/"})
    assert redirect.startswith("http://ledger/tools/ll/console/sso/")
    assert link == f"http://ledger/tools/ll/api/v1/login/sso?tenant_id={company.id}"

    public = deployment.configured(public_url="https://example.com/ll/", outbound_allow="127.0.0.1")
    async with public.running() as running:
        redirect, _ = await addresses(running.http, **{"X-Forwarded-Prefix": "/other"})
        started = await company.admin.through(running.http).post("/login/sso", tenant_id=company.id)
    assert redirect.startswith("https://example.com/ll/console/sso/")
    assert {"Secure", "HttpOnly"} <= set(started.headers["set-cookie"].split("; "))
