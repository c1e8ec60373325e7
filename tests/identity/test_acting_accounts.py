"""What is done through a login is recorded as its account, whoever the key belongs to."""

import json

import pytest

from app.core.capabilities import CAPABILITIES
from app.store.ledger.rows import LEDGER
from tests.identity.logins import create_account, log_in
from tests.support import samples
from tests.support.api import SHARED
from tests.support.learners import AGENT_TARGET, Learning
from tests.support.procedures import proposal


@pytest.fixture
async def ops(company):
    return await company.key("ops", *CAPABILITIES, grants=[SHARED])


@pytest.fixture
async def account_id(company, ops):
    return (await create_account(company, ops, "marker-login"))["id"]


@pytest.fixture
async def session(company, http, account_id):
    return await log_in(http, company, "marker-login")


async def test_every_ledger_row_of_a_session_names_its_account_by_id(
    company, ops, session, account_id
):
    earlier = {row.id for row in await company.rows(LEDGER)}

    await Learning(session, SHARED, "ana").kept()
    frozen = await session.ok("/company/freezes", target=AGENT_TARGET, mode="frozen")
    await session.ok("/company/snapshots")
    await session.key("erin")

    rows = await company.rows(LEDGER)
    acted = [json.loads(row.body) for row in rows if row.id not in earlier]
    assert len(acted) == 5
    assert {(body["credential_id"], body["account_id"]) for body in acted} == {
        (ops.credential["id"], account_id)
    }
    before = [row for row in rows if row.id in earlier]
    assert [row.kind for row in before if "account_id" in json.loads(row.body)] == ["login"]
    assert "marker" not in repr(rows)
    assert frozen["freeze"]["set_by_account"] == account_id


async def test_a_change_tells_the_account_from_its_key_also_once_redacted(ops, session, account_id):
    by_key, by_login = Learning(ops, SHARED, "ana"), Learning(session, SHARED, "ana")

    reviewed = await by_login.decided(await by_key.pending(), "kept")
    proposed = await by_key.decided(await by_login.pending(subject="tone"), "kept")
    await ops.ok("/company/redact", change_id=proposed["id"])

    assert "proposed_by_account" not in reviewed
    assert reviewed["history"][0]["account_id"] == account_id
    assert "account_id" not in proposed["history"][0]
    redacted = await by_key.read(proposed)
    assert (redacted["redacted"], redacted["proposed_by_account"]) == (True, account_id)


async def test_resources_keys_and_accounts_name_the_account_that_made_them(session, account_id):
    policy = await session.ok("/learning/policies", id="standard", definition=samples.policy())
    await session.ok("/learning/contexts", id="invoices", context=samples.context())
    executor = await session.ok("/tools/executors", profile=samples.profile())
    procedure = await session.ok("/learning/proposals", scope=SHARED, proposal=proposal())
    key = (await session.key("erin")).credential
    made = await session.ok(
        "/login-accounts", username="erin", password="slow-heron", credential_id=key["id"]
    )

    assert policy["entry"]["registered_by_account"] == account_id
    assert executor["executor"]["actor"]["account_id"] == account_id
    assert procedure["receipt"]["actor_account"] == account_id
    assert key["history"][0]["actor_account"] == account_id
    assert made["account"]["history"][0]["actor_account"] == account_id
