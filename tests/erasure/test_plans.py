"""A real call that is given its dry run's plan erases nothing that the dry run did not show."""

import sqlite3
from contextlib import closing

import pytest

from app.store.database.url import SQLITE_FILE
from tests.erasure.support import FORGET, REDACT, learn, nonzero, say, stable_dump, summarise
from tests.support.api import SHARED, refused
from tests.support.learners import Learning

ERIN = {"user_id": "erin", "project_id": None}
CHAT = {"thread": {"project_id": "billing", "agent_id": "clerk", "thread": "chat"}}


async def plan_of(company, path, target):
    return (await company.admin.ok(path, **target, dry_run=True))["plan"]


async def is_refused(company, path, target, plan):
    before = await stable_dump(company)
    answer = await company.admin.post(path, **target, plan=plan)
    refused(answer, 409, "revision_conflict", naming="dry run")
    assert await stable_dump(company) == before


async def test_a_forget_is_refused_after_each_sort_of_addition(company, dana):
    await say(dana, "erin", "chat", "Hello")
    for addition in (
        lambda: say(dana, "erin", "chat", "More"),
        lambda: Learning(dana, SHARED | {"project_id": "support"}, "erin").kept(),
        lambda: summarise(dana, "chat", "On the agent's chain", 1),
        lambda: company.key("erin"),
    ):
        plan = await plan_of(company, FORGET, ERIN)
        await addition()
        await is_refused(company, FORGET, ERIN, plan)

    plan = await plan_of(company, FORGET, ERIN)
    await say(dana, "frank", "chat", "Not hers")
    done = await company.admin.ok(FORGET, **ERIN, plan=plan)
    assert (done["plan"], done["receipt"]["deleted"]["messages"]) == (None, 3)


async def test_a_redaction_is_refused_once_the_thread_has_grown(company, dana):
    await say(dana, "erin", "chat", "hunter2")
    plan = await plan_of(company, REDACT, CHAT)
    await say(dana, "frank", "chat", "Worth keeping")

    await is_refused(company, REDACT, CHAT, plan)


async def test_a_change_that_was_previewed_as_pending_does_not_take_its_document(company, dana):
    change = await learn(dana, "erin", "login", "hunter2", keep=False)
    target = {"change_id": change["id"]}
    plan = await plan_of(company, REDACT, target)
    await company.admin.ok("/company/changes/decide", **target, verdict="kept")

    await is_refused(company, REDACT, target, plan)


async def test_a_plan_is_for_one_target_and_names_nothing(company, dana):
    await say(dana, "erin", "chat", "Hello")
    plan = await plan_of(company, FORGET, ERIN)

    await is_refused(company, FORGET, ERIN | {"user_id": "stranger"}, plan)
    await is_refused(company, FORGET, ERIN | {"project_id": "billing"}, plan)
    await is_refused(company, REDACT, CHAT, plan)
    assert b"erin" not in bytes.fromhex(plan)
    for bad in ("", "yes", plan[:-1], 7):
        refused(await company.admin.post(FORGET, **ERIN, plan=bad), 400, naming="plan")


@pytest.mark.parametrize(("path", "target"), [(FORGET, ERIN), (REDACT, CHAT)])
async def test_a_repeat_with_the_same_plan_gives_the_first_receipt(company, dana, path, target):
    await company.key("erin")
    await say(dana, "erin", "chat", *["hunter2"] * 3)
    plan = await plan_of(company, path, target)

    first, again = [await company.admin.ok(path, **target, plan=plan) for _ in range(2)]

    assert again["receipt"] == first["receipt"]
    assert again["receipt"]["deleted"]["messages"] == 3


async def test_after_a_503_the_same_plan_finishes_the_forget(deployment, dialect, company, dana):
    if dialect != "sqlite":
        pytest.skip("only SQLite's file is rewritten after an erasure")
    await learn(dana, "erin", "tone", "Be brief")
    plan = await plan_of(company, FORGET, ERIN)
    with closing(sqlite3.connect(deployment.settings().data_dir / SQLITE_FILE)) as reader:
        reader.execute("BEGIN").execute("SELECT count(*) FROM ledger").fetchall()
        refused(await company.admin.post(FORGET, **ERIN, plan=plan), 503)

    done = await company.admin.ok(FORGET, **ERIN, plan=plan)

    assert done["already_forgotten"]
    assert nonzero(done["receipt"]["deleted"])["lessons"] == 1
