import base64
import time

import pytest
import sqlalchemy as sa
from jose import jwt

from app.core.clock import now_millis
from app.identity.tables import LOGIN_SESSIONS
from app.store import Statement, Step
from tests.identity.logins import attempt, create_account, log_in, works
from tests.support.api import Client, refused, succeeded


def segment(text):
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


async def test_a_session_acts_as_its_credential_for_15_minutes(company, http, monkeypatch):
    account = await create_account(company, company.admin)
    before = now_millis()
    session = succeeded(await attempt(http, company.id))["session"]
    client, expiry = Client(http, session["token"]), session["expires_at_millis"]

    assert (session["token_type"], session["account"]) == ("Bearer", account)
    assert before <= expiry - 15 * 60_000 <= now_millis()
    assert succeeded(await client.get("/identity"))["credential"]["id"] == account["credential_id"]
    await client.ok("/company/learning/query", query={"kind": "tool_artifact"})
    for now, expected in ((expiry - 1, True), (expiry, False)):
        monkeypatch.setattr("app.identity.authentication.now_millis", lambda now=now: now)
        assert await works(client) == expected


async def test_a_session_has_no_more_rights_or_time_than_its_credential(company, http):
    expiry = now_millis() + 10 * 60_000
    await create_account(company, await company.key(expires_at_millis=expiry))

    session = succeeded(await attempt(http, company.id))["session"]

    assert session["expires_at_millis"] == expiry
    refused(await Client(http, session["token"]).get("/credentials"), 403)


async def test_logout_ends_one_session_and_ignores_its_body(company, http, dana, account):
    first, second = await log_in(http, company), await log_in(http, company)

    assert succeeded(await first.send("/logout", b"not JSON"))["logged_out"] is True

    refused(await first.post("/logout"), 401, "unauthorized")
    refused(await dana.post("/logout"), 401, "unauthorized")
    assert [await works(each) for each in (first, second, dana)] == [False, True, True]


async def test_the_33rd_session_drops_the_oldest_and_a_login_clears_expired_ones(
    company, replica, account
):
    replicas = [await replica() for _ in range(5)]
    sessions = [await log_in(replicas[number % 5], company) for number in range(33)]

    assert [await works(session) for session in sessions] == [False] + [True] * 32

    expire = sa.update(LOGIN_SESSIONS.sql).where(LOGIN_SESSIONS.of_company).values(expires_at=0)
    async with company.store.transaction() as transaction:
        await transaction.apply(Step(Statement(expire), [{}]))
    await log_in(replicas[4], company)
    assert len(await company.rows(LOGIN_SESSIONS)) == 1


async def test_a_forged_expired_unsigned_or_odd_token_is_401(running, company, http, account):
    token = (await log_in(http, company)).secret
    key, claims = running.store.secret.login_key, jwt.get_unverified_claims(token)
    header, payload, signature = token.split(".")
    unsigned = segment('{"alg":"none"}')

    def signed(**changes):
        return jwt.encode(claims | changes, key)

    def without(claim):
        return jwt.encode({name: claims[name] for name in claims if name != claim}, key)

    bad = {
        "another key": jwt.encode(claims, "x" * 32),
        "the cursor key": jwt.encode(claims, running.store.secret.cursor_key),
        "another algorithm": jwt.encode(claims, key, "HS512"),
        "unsigned": f"{unsigned}.{payload}.",
        "unsigned, with a signature": f"{unsigned}.{payload}.{signature}",
        "another payload": f"{header}.{signed(exp=2**40).split('.')[1]}.{signature}",
        "spare bits": token[:-1] + chr(ord(token[-1]) + 1),
        "padded": token + "=",
        "five parts": f"{token}.{signature}.{signature}",
        "expired": signed(exp=int(time.time()) - 2),
        "null exp": signed(exp=None),
        "infinite exp": signed(exp=float("inf")),
        "another audience": signed(aud="other"),
        "another issuer": signed(iss="other"),
        "unknown session": signed(sub="0" * 32),
        "numeric subject": signed(sub=1),
        **{f"no {claim}": without(claim) for claim in ("exp", "aud", "iss", "sub")},
        **{
            f"header {text[:20]}": f"{segment(text)}.e30.{signature}"
            for text in ("[]", "{}", "{", '{"alg":["HS256"]}', '{"alg":"RS256"}', "[" * 1450)
        },
    }

    assert await works(Client(http, signed()))
    assert [name for name, each in bad.items() if await works(Client(http, each))] == []


@pytest.mark.parametrize("verb", ["rotate", "revoke", "scope-authority"])
async def test_any_change_to_the_credential_ends_its_sessions(company, http, dana, account, verb):
    session = await log_in(http, company)
    members = {"authority": {"grants": []}} if verb == "scope-authority" else {}

    path = f"/credentials/{dana.credential['id']}/{verb}"
    await company.admin.ok(path, expected_revision=1, **members)

    assert not await works(session)
    assert (await attempt(http, company.id)).status_code == (401 if verb == "revoke" else 200)


async def test_sessions_and_lockouts_hold_in_another_process(company, http, deployment, serve):
    endings = {
        "logout": ("/logout", {}),
        "password": ("/login-accounts/{id}/password", {"password": "slow-heron-kettle"}),
        "disable": ("/login-accounts/{id}/disable", {}),
        "rotate": ("/credentials/{credential_id}/rotate", {}),
        "revoke": ("/credentials/{credential_id}/revoke", {}),
    }
    accounts, sessions = {}, {}
    for name in endings:
        accounts[name] = await create_account(company, await company.key(name), name)
        sessions[name] = await log_in(http, company, name)
    await create_account(company, company.admin, "locked")
    for _ in range(5):
        await attempt(http, company.id, "locked", "wrong")

    # It starts after the logins, so it also stands for a restart.
    second = (await serve(deployment)).http

    refused(await attempt(second, company.id, "locked"), 401, "invalid_login")
    for name, (path, members) in endings.items():
        assert await works(sessions[name].through(second)), name
        actor = sessions[name] if name == "logout" else company.admin
        await actor.ok(path.format(**accounts[name]), expected_revision=1, **members)
        assert not await works(sessions[name].through(second)), name
