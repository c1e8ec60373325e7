"""The way to the provider and back, and all that must not get through."""

import asyncio
import time

import pytest
from joserfc.jwk import ECKey, OctKey
from joserfc.util import json_b64encode

from app.identity.tables import ACCOUNTS, LOGIN_SESSIONS
from app.sso import attempts, signing_in
from learning_ledger.errors import LedgerError
from tests.identity.logins import works
from tests.support.api import refused, succeeded
from tests.support.sso import (
    CLIENT_SECRET,
    answer_for,
    attempt,
    finish,
    parameters_of,
    set_up,
    sign_on,
)


async def assert_refused(company, response, naming):
    refused(response, 401, "sso_refused", naming=naming)
    assert await company.rows(LOGIN_SESSIONS) == await company.rows(ACCOUNTS) == []


@pytest.fixture
async def answer(company, provider):
    provider.enrol("u-1", groups=["leads"])
    return await answer_for(company.admin.http, company.id, provider, "u-1")


async def test_each_start_has_its_own_state_nonce_and_challenge(company, provider):
    settings = await set_up(company, provider, scopes=["groups", "email"])
    links = [await company.admin.get("/login/sso", tenant_id=company.id) for _ in "ab"]
    first, second = (parameters_of(link.headers["location"]) for link in links)

    assert {name for name in first if first[name] != second[name]} == {
        *("state", "nonce", "code_challenge")
    }
    assert (first["response_type"], first["scope"]) == ("code", "openid profile email groups")
    assert first["redirect_uri"] == settings["redirect_uri"]


async def test_one_replica_starts_and_another_finishes(allowing, company, answer):
    async with allowing.deployment.running() as other:
        response = await finish_at(other, company, answer)
    assert succeeded(response)["session"]["account"]["sso"]["roles"] == ["reviewer"]


async def finish_at(running, company, answer):
    running.http.cookies = company.admin.http.cookies
    return await finish(running.http, answer)


async def test_the_client_can_go_the_whole_way(company, provider, answer):
    sso = company.admin.ledger.sso
    assert (await sso.start(tenant_id=company.id)).authorization_url.startswith(provider.issuer)
    assert (await sso.finish(**answer)).session.account.username == "u-1"
    with pytest.raises(LedgerError, match="the code was used before"):
        await sso.finish(**answer)
    assert (await sso.redirect(tenant_id=company.id)).status_code == 303


async def test_tabs_that_finish_at_once_make_one_account(company, provider, answer):
    http = company.admin.http
    answers = [answer, *[await answer_for(http, company.id, provider, "u-1") for _ in "abc"]]
    for response in await asyncio.gather(*(finish(http, each) for each in answers)):
        succeeded(response)
    assert (len(await company.rows(ACCOUNTS)), len(await company.rows(LOGIN_SESSIONS))) == (1, 4)


@pytest.mark.parametrize(
    ("claims", "naming"),
    [
        ({"iss": "https://other.example"}, "another issuer"),
        ({"iss": None}, "another issuer"),
        ({"aud": "other-client"}, "another audience"),
        ({"aud": ["ledger", "other-client"], "azp": "other-client"}, "another client"),
        ({"nonce": "of-another-sign-in"}, "nonce"),
        ({"nonce": None}, "nonce"),
        ({"exp": int(time.time()) - 120}, "has expired"),
        ({"exp": None}, "(exp)"),
        ({"exp": "never"}, "(exp)"),
        ({"nbf": 2**33}, "not valid yet"),
        ({"iat": 2**33}, "time of issue"),
        ({"sub": ""}, "sub"),
        ({"sub": 7}, "sub"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
async def test_a_token_with_a_wrong_claim_is_refused(company, provider, claims, naming):
    provider.forge(**claims)
    await assert_refused(company, await attempt(company, provider), naming)


async def test_a_token_that_the_provider_did_not_sign_is_refused(company, provider):
    def unsigned(claims):
        return (json_b64encode({"alg": "none"}) + b"." + json_b64encode(claims) + b".").decode()

    published, spare = provider.published[0], provider.spare_key
    secret = OctKey.import_key(CLIENT_SECRET)
    for sign, naming in [
        (provider.signer(spare, {"kid": published.kid}), "did not make"),
        (provider.signer(spare), "no signing key"),
        (provider.signer(secret, {"alg": "HS256", "kid": published.kid}), "RSA or ECDSA"),
        (unsigned, "RSA or ECDSA"),
        (lambda _: "not a token", "well-formed"),
        (lambda _: None, "no ID token"),
    ]:
        provider.sign = sign
        await assert_refused(company, await attempt(company, provider), naming)


async def test_a_rotated_key_counts_at_once_and_the_old_one_no_longer(company, provider):
    old, new = provider.sign, ECKey.generate_key("P-256", auto_kid=True)
    await sign_on(company, provider)

    provider.published.append(new)
    for sign in (old, provider.signer(new, {"alg": "ES256"})):
        provider.sign = sign
        await sign_on(company, provider)

    provider.published, provider.sign = [new], old
    refused(await attempt(company, provider), 401, naming="no signing key")


async def test_an_answer_holds_only_in_the_browser_that_began(company, answer):
    http = company.admin.http
    for cookie, naming in [
        ("a=b", "lacks this sign-in's cookie"),
        (f"ledger_sso={'0' * 64}", "not begun"),
    ]:
        await assert_refused(
            company, await finish(http, answer, headers={"Cookie": cookie}), naming
        )
    succeeded(await finish(http, answer))


@pytest.mark.parametrize(
    ("change", "naming"),
    [
        ({"state": "A" * 200}, "altered"),
        ({"state": "?"}, "altered"),
        ({"code": "made&up=1"}, "invalid_grant"),
        ({"iss": "https://other.example"}, "another issuer"),
    ],
)
async def test_an_altered_answer_is_refused(company, answer, change, naming):
    await assert_refused(company, await finish(company.admin.http, answer | change), naming)


async def test_the_code_of_another_sign_in_is_refused(company, provider, answer):
    other = await answer_for(company.admin.http, company.id, provider, "u-1")
    response = await finish(company.admin.http, answer | {"code": other["code"]})
    await assert_refused(company, response, "invalid_grant")


async def test_a_code_for_one_company_goes_to_no_other(allowing, company, provider, answer):
    async with allowing.company() as other:
        await set_up(other, provider)
        theirs = await answer_for(allowing.http, other.id, provider, "u-1")
        response = await finish(allowing.http, answer | {"state": theirs["state"]})
        await assert_refused(other, response, "redirect URI of another company")


async def test_a_stale_sign_in_is_refused(company, provider, answer, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(attempts, "now_millis", lambda: time.time() * 1000 + 601_000)
        await assert_refused(company, await finish(company.admin.http, answer), "over 10 minutes")
    await set_up(company, provider)
    await assert_refused(company, await finish(company.admin.http, answer), "settings changed")


async def test_a_wrong_client_secret_is_named(company, provider):
    provider.secret = "rotated"
    await assert_refused(company, await attempt(company, provider), "check client_id and client_s")


async def test_the_secret_goes_in_the_body_if_the_provider_wants_that(company, provider):
    provider.metadata = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
    assert await works((await sign_on(company, provider))[0])


@pytest.mark.parametrize(
    ("metadata", "naming"),
    [
        ({"issuer": "https://other.example"}, 'calls itself "https://other.example"'),
        ({"authorization_endpoint": "javascript:alert(1)"}, "authorization_endpoint is refused"),
        ({"token_endpoint": None}, "token_endpoint is refused"),
        ({"jwks_uri": "file:///keys"}, "jwks_uri is refused"),
        ({"padding": "x" * 2**20}, "more than 1 MiB"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
async def test_a_provider_that_describes_itself_wrongly_is_refused(
    company, provider, metadata, naming
):
    provider.metadata = metadata
    response = await company.admin.post("/login/sso", tenant_id=company.id)
    await assert_refused(company, response, naming)


async def test_the_guard_stands_between_the_service_and_the_provider(running, company):
    response = await company.admin.through(running.http).get("/login/sso", tenant_id=company.id)
    refused(response, 503, "sso_unavailable", naming="LEDGER_OUTBOUND_ALLOW")


async def test_keys_and_open_sessions_work_while_the_provider_is_down(company, provider):
    session, _ = await sign_on(company, provider)
    provider.is_down = True
    link = await company.admin.get("/login/sso", tenant_id=company.id)
    refused(link, 503, "sso_unavailable", naming="HTTP 503")
    await set_up(company, provider)
    assert [await works(each) for each in (company.admin, session)] == [True, True]


async def test_an_address_that_keeps_failing_is_held_back(allowing, company, answer, monkeypatch):
    monkeypatch.setattr(signing_in, "FAILURES_PER_ADDRESS", 2)
    async with allowing.deployment.running() as running:
        tries = [await finish_at(running, company, answer | {"code": "guess"}) for _ in "abc"]
    assert [each.status_code for each in tries] == [401, 401, 429]
