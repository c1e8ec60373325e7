import pytest

from app.identity.lockouts import MAX_FAILURES
from tests.identity.logins import PASSWORD, attempt, create_account, log_in
from tests.support.api import Client, refused, succeeded

PATH = "/login/password"
NEW = "slow-heron-kettle-2"


@pytest.fixture
async def session(http, company):
    await create_account(company, await company.role("auditor"))
    return await log_in(http, company, "dana")


async def test_a_change_ends_every_session_and_gives_a_new_one(http, company, session):
    elsewhere = await log_in(http, company, "dana")

    changed = (await session.ok(PATH, current_password=PASSWORD, new_password=NEW))["session"]

    for ended in (session, elsewhere):
        refused(await ended.get("/identity"), 401)
    succeeded(await Client(http, changed["token"]).get("/company/usage"))
    refused(await attempt(http, company.id, "dana", PASSWORD), 401)
    succeeded(await attempt(http, company.id, "dana", NEW))
    event = changed["account"]["history"][-1]
    assert event["action"] == "login_password_changed"
    assert event["actor_account"] == changed["account"]["id"]


async def test_a_stolen_session_gets_few_guesses_on_all_replicas_together(
    http, replica, company, session
):
    for _ in range(MAX_FAILURES):
        guess = await session.post(PATH, current_password="a guess", new_password=NEW)
        refused(guess, 403, "forbidden", naming="current_password")

    there = session.through(await replica())
    refused(await there.post(PATH, current_password=PASSWORD, new_password=NEW), 403)

    succeeded(await session.get("/identity"))
    succeeded(await attempt(http, company.id, "dana", PASSWORD))


async def test_a_key_has_no_password_and_a_short_one_is_refused(company, session):
    by_key = await company.admin.post(PATH, current_password=PASSWORD, new_password=NEW)
    short = await session.post(PATH, current_password=PASSWORD, new_password="short")

    refused(by_key, 403, "forbidden", naming="a key has no password")
    refused(short, 400, naming="new_password")
