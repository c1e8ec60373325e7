"""What the review queue says that a keep would do."""

import pytest

from tests.support.api import refused, succeeded
from tests.support.learners import AGENT_TARGET
from tests.support.notes import Shelf


@pytest.fixture
async def shelf(dana):
    shelf = Shelf(dana)
    await shelf.save("close", "Monday, in euros.")
    return shelf


@pytest.fixture
async def asker(company):
    return Shelf(await company.key("asker", "memory_write"))


async def if_kept(company):
    (change,) = await company.admin.pages("/company/changes/query", verdict="pending")
    return change["if_kept"]


async def keep(company, change, **members):
    decision = {"change_id": change["id"], "verdict": "kept", **members}
    return await company.admin.post("/company/changes/decide", **decision)


async def test_a_patch_is_shown_as_it_would_apply_now(company, shelf, asker):
    change = await asker.patch("close", "Monday", "Friday")
    await shelf.save("close", "Monday, in dollars.")

    shown = await if_kept(company)

    assert shown["before"]["content"] == "Monday, in dollars."
    assert (shown["after"]["content"], shown["refusal"]) == ("Friday, in dollars.", None)
    for _ in range(2):
        kept = succeeded(await keep(company, change, plan=shown["plan"]))["change"]
        assert (kept["before"], kept["after"]) == (shown["before"], shown["after"])
    assert not any(
        "if_kept" in each for each in await company.admin.pages("/company/changes/query")
    )


async def test_a_keep_with_a_plan_stores_nothing_that_was_not_shown(company, shelf, asker):
    change = await asker.patch("close", "Monday", "Friday")
    shown = await if_kept(company)
    await shelf.save("close", "Monday, in dollars.")
    before = await company.dump()

    refused(
        await keep(company, change, plan=shown["plan"]), 409, "revision_conflict", naming="plan"
    )

    assert await company.dump() == before
    succeeded(await keep(company, change, plan=shown["plan"], verdict="rejected"))


@pytest.mark.parametrize("asked", ["save", "patch", "forget"])
@pytest.mark.parametrize("meanwhile", ["rewritten", "forgotten", "frozen"])
async def test_the_refusal_is_the_one_that_a_keep_gets(company, shelf, asker, asked, meanwhile):
    arguments = {"save": ["Friday."], "patch": ["Monday", "Friday"], "forget": []}[asked]
    change = await getattr(asker, asked)("close", *arguments)
    if meanwhile == "rewritten":
        await shelf.save("close", "Tuesday.")
    elif meanwhile == "forgotten":
        await shelf.forget("close")
    else:
        await company.admin.ok("/company/freezes", target=AGENT_TARGET, mode="frozen")

    shown = await if_kept(company)

    assert shown["refusal"] == refused(await keep(company, change), 409)


async def test_an_external_change_can_be_kept_under_a_freeze(company, agent):
    change = await agent.pending(kind="external")
    await company.admin.ok("/company/freezes", target=AGENT_TARGET, mode="off")

    shown = await if_kept(company)

    assert (shown["after"], shown["refusal"]) == (change["after"], None)
    succeeded(await keep(company, change, plan=shown["plan"]))
