import json
import logging
import uuid

import pytest

from app.core.logs import JsonFormatter
from app.store.erasure.redact import REDACTIONS
from app.store.ledger.rows import LEDGER
from tests.erasure.support import (
    REDACT,
    export,
    files_holding,
    forget,
    learn,
    nonzero,
    redact,
    retained,
    say,
    stable_dump,
    summarise,
    tables_holding,
)
from tests.images.support import dump, load, save_tombstones
from tests.support.api import SHARED, refused
from tests.support.conversations import Conversation, calls, user
from tests.support.learners import Learning
from tests.support.notes import Shelf
from tests.support.snapshots import roll_back, take, undo

CHAT = {"project_id": "billing", "agent_id": "clerk", "thread": "chat"}


@pytest.fixture
def secret():
    return f"secret{uuid.uuid4().hex[:12]}"


@pytest.fixture
def is_nowhere(running, company, caplog):
    caplog.set_level(logging.DEBUG, "app")
    caplog.handler.setFormatter(JsonFormatter())

    async def check(secret, receipt):
        assert files_holding(running.deployment, secret) == set()
        assert await tables_holding(running, company, secret) == set()
        shown = [receipt, await export(company, "erin")]
        shown += await company.admin.pages("/company/changes/query")
        assert secret not in json.dumps(shown) + caplog.text
        assert REDACT in caplog.text

    return check


async def lessons(host, user_id):
    docs = await host.pages("/learners/docs", scope=SHARED, user_id=user_id, table="lessons")
    return {doc["id"]: doc["body"] for doc in docs}


async def read(company, thread):
    answer = await company.admin.ok("/company/conversations/read", **CHAT | {"thread": thread})
    return answer["messages"]


async def test_a_document_goes_with_its_whole_history(company, dana, secret, is_nowhere):
    about = {"evidence": {"quote": secret}, "reason": secret}
    first = await learn(dana, "erin", "login", {"password": secret}, **about)
    await learn(dana, "erin", "login", "It was changed")  # Its `before` holds the secret.
    refusal = await learn(dana, "erin", "login", secret, keep=False)
    await company.admin.ok(
        "/company/changes/decide", change_id=refusal["id"], verdict="rejected", reason=secret
    )
    pending = await learn(dana, "erin", "login", secret, keep=False)
    await learn(dana, "erin", "tone", "Be brief")
    await learn(dana, "frank", "login", "His own")
    franks = await export(company, "frank")

    receipt = await redact(company, change_id=first["id"])

    await is_nowhere(secret, receipt)
    assert nonzero(receipt["deleted"]) == {"changes": 4, "lessons": 1}
    assert (receipt["tombstone"], receipt["dry_run"]) == (None, False)
    assert retained(receipt, "database")
    assert await lessons(dana, "erin") == {"tone": "Be brief"}
    assert await export(company, "frank") == franks
    listed = {each["id"]: each for each in await company.admin.pages("/company/changes/query")}
    assert (listed[pending["id"]]["verdict"], listed[pending["id"]]["after"]) == ("rejected", None)
    revert = await company.admin.post(
        "/company/changes/decide", change_id=first["id"], verdict="reverted"
    )
    refused(revert, 409)


@pytest.mark.parametrize("verdict", ["pending", "rejected"])
async def test_a_change_that_was_never_applied_goes_alone(
    company, dana, secret, is_nowhere, verdict
):
    snapshot = await take(company)
    await learn(dana, "erin", "login", "Ask each time")
    leak = await learn(dana, "erin", "login", secret, keep=False, reason=secret)
    if verdict == "rejected":
        await Learning(dana, SHARED, "erin").decided(leak, verdict, reason=secret)
    later = await learn(dana, "erin", "login", "Ask twice")
    waiting = await learn(dana, "erin", "login", "Never ask", keep=False)

    receipt = await redact(company, change_id=leak["id"])

    await is_nowhere(secret, receipt)
    assert nonzero(receipt["deleted"]) == {"changes": 1}
    assert retained(receipt, "document_history")["ids"] == [later["id"]]
    await undo(company, await roll_back(company, snapshot))
    assert await lessons(dana, "erin") == {"login": "Ask twice"}
    await company.admin.ok("/company/changes/decide", change_id=waiting["id"], verdict="kept")
    assert await lessons(dana, "erin") == {"login": "Never ask"}


@pytest.mark.parametrize("name", ["user", "project"])
async def test_a_note_goes_with_its_search_words_and_the_copies_that_rollbacks_made(
    company, dana, secret, is_nowhere, name
):
    shelf, snapshot = Shelf(dana, name), await take(company)
    await shelf.save("tone", "Be brief")
    first = await shelf.save("login", f"It is {secret}", meta={"description": secret})
    await shelf.but(agent_id="auditor").patch("login", secret, f"{secret} or {secret}2")
    undone = await undo(company, await roll_back(company, snapshot))
    assert await shelf.search(secret) == ["login"]

    receipt = await redact(company, change_id=first["id"])

    await is_nowhere(secret, receipt)
    assert nonzero(receipt["deleted"]) == {"changes": 4, "notes": 1}
    await undo(company, await undo(company, undone))
    assert (await shelf.search(secret), await shelf.search("brief")) == ([], ["tone"])


async def test_a_thread_goes_from_among_thousands_of_rows(company, dana, secret, is_nowhere):
    for _ in range(20):
        await say(dana, "erin", "chat", *[f"It is {secret}"] * 55, run=secret)
        await say(dana, "erin", "other", *["Nothing to hide"] * 55)
    await say(dana, "frank", "chat", f"I saw {secret}")
    await Conversation(dana).append(calls(secret, tool=secret, input=secret))
    await summarise(dana, "chat", f"The password is {secret}", 5)
    others = await read(company, "other")

    receipt = await redact(company, thread=CHAT)

    await is_nowhere(secret, receipt)
    assert nonzero(receipt["deleted"]) == {"messages": 1103}
    assert len(await company.rows(REDACTIONS)) == 1103
    assert await read(company, "chat") == []
    assert await read(company, "other") == others


async def test_request_ids_stay_spent_and_names_can_be_used_again(company, dana):
    change = await learn(dana, "erin", "login", "hunter2", request_id="first")
    await say(dana, "erin", "chat", "hunter2", request_id="first")
    await redact(company, change_id=change["id"])
    await redact(company, thread=CHAT)

    again = {"subject": "login", "after": "hunter2", "keep": True, "request_id": "first"}
    refused(await Learning(dana, SHARED, "erin").propose(**again), 409)
    again = {"started_by": "erin", "request_id": "first"}
    refused(await Conversation(dana).try_append(user("hunter2"), **again), 409)

    await learn(dana, "erin", "login", "Ask each time")
    assert [message["seq"] for message in await say(dana, "erin", "chat", "Hello")] == [2]


async def test_a_repeat_succeeds_and_spares_a_document_made_anew(company, dana):
    change = await learn(dana, "erin", "login", "hunter2")
    await say(dana, "erin", "chat", "hunter2")
    targets = [{"change_id": change["id"]}, {"thread": CHAT}]
    for target in targets:
        await redact(company, **target)
    await learn(dana, "erin", "login", "Ask each time")

    for target in targets:
        assert nonzero((await redact(company, **target))["deleted"]) == {}

    assert await lessons(dana, "erin") == {"login": "Ask each time"}


async def test_a_dry_run_counts_the_same_and_changes_nothing(company, dana):
    change = await learn(dana, "erin", "login", "hunter2")
    await say(dana, "erin", "chat", "hunter2", "hunter3")

    for target in ({"change_id": change["id"]}, {"thread": CHAT}):
        before = await stable_dump(company)
        dry_run = await redact(company, **target, dry_run=True)
        assert await stable_dump(company) == before
        assert dry_run["ledger_row_id"] is dry_run["forgotten_at_millis"] is None
        assert dry_run["deleted"] == (await redact(company, **target))["deleted"]
        assert nonzero(dry_run["deleted"])


async def test_a_redaction_is_recorded_by_opaque_ids_which_outlive_a_forget(company, dana):
    changes = [await learn(dana, "erin", "login", text) for text in ("hunter2", "hunter3")]

    receipt = await redact(company, change_id=changes[0]["id"])
    await forget(company, "erin")

    row_id, at = receipt["ledger_row_id"], receipt["forgotten_at_millis"]
    recorded = {row[:-1] for row in await company.rows(REDACTIONS)}
    assert recorded == {(row_id, change["id"], "change", at) for change in changes}
    (fact,) = [row for row in await company.rows(LEDGER) if row.id == row_id]
    assert (fact.chain_key, fact.kind) == ("c", "redaction")


async def test_a_freeze_does_not_stop_a_redaction(company, dana):
    change = await learn(dana, "erin", "login", "hunter2")
    await company.admin.ok("/company/freezes", target={"type": "company"}, mode="off")

    assert (await redact(company, change_id=change["id"]))["deleted"]["lessons"] == 1


async def test_a_bad_request_erases_nothing(company, other_company, dana):
    change = await learn(dana, "erin", "login", "hunter2")
    await say(dana, "erin", "chat", "hunter2")
    before = await stable_dump(company)

    for members in ({}, {"change_id": None}, {"change_id": change["id"], "thread": CHAT}):
        refused(await company.admin.post(REDACT, **members), 400, naming="exactly one of")
    for members in ({"change_id": ""}, {"change_id": "a\x00"}, {"thread": CHAT | {"thread": ""}}):
        refused(await company.admin.post(REDACT, **members), 400, "invalid_request")
    for members in ({"change_id": "%"}, {"thread": CHAT | {"thread": "%"}}):
        refused(await company.admin.post(REDACT, **members), 404, "record_not_found")
    for members in ({"change_id": change["id"]}, {"thread": CHAT}):
        refused(await other_company.admin.post(REDACT, **members), 404, "record_not_found")
        refused(await dana.post(REDACT, **members), 403, "forbidden")

    assert await stable_dump(company) == before


async def test_after_a_restore_a_pending_change_still_goes_alone(
    running, company, dana, secret, fresh, tmp_path
):
    await learn(dana, "erin", "login", "Ask each time")
    leak = await learn(dana, "erin", "login", secret, keep=False)
    image = await dump(running, company, tmp_path / "image")
    await redact(company, change_id=leak["id"])
    tombstones = await save_tombstones(company, tmp_path / "tombstones")

    restored = fresh.configured(secret_key=running.deployment.variables["LEDGER_SECRET_KEY"])
    await load(restored, image, tombstone_file=tombstones)

    async with restored.running() as copy:
        assert await lessons(dana.through(copy.http), "erin") == {"login": "Ask each time"}
        assert await tables_holding(copy, company, secret) == set()
