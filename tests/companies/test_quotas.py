"""What a company stores is counted, and past its quota only agents' writes are refused."""

import asyncio

import pytest

from app.core.errors import QuotaExceeded
from app.store.usage import ROW_OVERHEAD
from tests.fuzz.valid import ROUTES_IN_ORDER, ValidRequests, send
from tests.support.api import SHARED, refused, succeeded
from tests.support.conversations import Conversation, user
from tests.support.notes import Shelf
from tests.support.operator import fill_quota, set_terms, usage

TEXT = "x" * 20_000
NOTE = {"project_id": "billing", "agent_id": "clerk", "shelf": "project", "name": "hours"}


def say(key, person="ana", *, request_id, text=TEXT, **scope):
    return key.post(
        "/conversations/append",
        scope=SHARED | scope,
        thread=f"with-{person}",
        request_id=request_id,
        started_by=person,
        messages=[user(text)],
    )


async def test_a_new_company_stores_nothing_of_its_hundred_gibibytes(company):
    assert await usage(company) == {
        "contract_version": 1,
        "stored_bytes": 0,
        "max_stored_bytes": 100 * 2**30,
        "breakdown": [],
        "other_bytes": 0,
    }


async def test_usage_is_broken_down_by_project_and_agent(company, other_company, dana):
    succeeded(await say(dana, request_id="1"))
    succeeded(await say(dana, request_id="2", text=TEXT * 3, agent_id="auditor"))
    await Shelf(dana).save("hours", "Mornings only.")
    await Shelf(dana, "user").save("name", "Call her Dana.")

    whole, largest = await usage(company), await usage(company, limit=1)

    places = [(each["project_id"], each["agent_id"]) for each in whole["breakdown"]]
    sizes = [each["stored_bytes"] for each in whole["breakdown"]]
    assert places == [("billing", "auditor"), ("billing", "clerk"), ("billing", None)]
    assert 3 * len(TEXT) < sizes[0] < 3 * len(TEXT) + 4 * ROW_OVERHEAD
    assert 0 < whole["other_bytes"] == whole["stored_bytes"] - sum(sizes)
    assert largest["breakdown"] == whole["breakdown"][:1]
    assert largest["other_bytes"] == whole["stored_bytes"] - sizes[0]
    assert (await usage(other_company))["stored_bytes"] == 0


async def test_the_write_that_crosses_the_quota_is_the_last(company, other_company, dana):
    await set_terms(company, max_stored_bytes=30_000)
    first, _ = [succeeded(await say(dana, request_id=each)) for each in "12"]
    before = await usage(company)

    refused(await say(dana, request_id="3"), 409, "quota_exceeded", naming="30000")

    assert await usage(company) == before
    assert succeeded(await say(dana, request_id="1")) == first
    succeeded(await say(await other_company.key(), request_id="3"))
    await set_terms(company, default_quota=True)
    succeeded(await say(dana, request_id="3"))


@pytest.mark.parametrize("erasure", ["learners/forget", "redact"])
async def test_erasing_frees_quota(company, dana, erasure):
    succeeded(await say(dana, request_id="1"))
    await set_terms(company, max_stored_bytes=10_000)
    refused(await say(dana, "bo", request_id="2"), 409, "quota_exceeded")
    thread = {"project_id": "billing", "agent_id": "clerk", "thread": "with-ana"}
    target = {"thread": thread} if erasure == "redact" else {"user_id": "ana", "project_id": None}

    await (await company.role("privacy")).ok(f"/company/{erasure}", **target)

    assert (await usage(company))["stored_bytes"] < 2 * ROW_OVERHEAD
    succeeded(await say(dana, "bo", request_id="2"))


async def test_an_agent_at_the_quota_can_delete_but_not_pile_up_requests_to(company, dana):
    asking = await company.key("asking", "memory_write", "learner_host")
    values = {"scope": SHARED, "user_id": "ana"}
    put, delete = ({"namespace": ["a"], "key": "b", "value": each} for each in ({"c": 1}, None))
    await dana.ok("/values/write", **values, writes=[put])
    await Shelf(dana).save("hours", "Mornings only.")
    await Conversation(dana, "chat").append(user(), started_by="ana")
    await fill_quota(company)

    refused(await asking.post("/notes/forget", **NOTE), 409, "quota_exceeded")
    refused(await asking.post("/values/write", **values, writes=[delete]), 409, "quota_exceeded")
    mixed = [delete, put | {"key": "other"}]
    refused(await dana.post("/values/write", **values, writes=mixed), 409, "quota_exceeded")

    await dana.ok("/notes/forget", **NOTE)
    await dana.ok("/values/write", **values, writes=[delete])
    await Conversation(dana, "chat").withdraw(last=1)
    refused(await dana.post("/notes/read", **NOTE), 404)


async def test_a_full_company_is_refused_on_just_the_routes_that_say_so(running, company):
    valid, outcomes = ValidRequests(company), {}
    await valid.plant()

    for route in ROUTES_IN_ORDER:
        await set_terms(company, default_quota=True)
        request, token = await valid.make(route.name)
        await set_terms(company, max_stored_bytes=0)
        # Where an example repeats what is stored, it is answered as before.
        for member in ("session_id", "request_id"):
            if route.name in ("learner_join_session", "value_write") and member in request["body"]:
                request["body"][member] = "new"
        if route.name == "value_write":
            request["body"]["writes"] = [{"namespace": ["new"], "key": "new", "value": {}}]
        response = await send(running.http, route, request, token)
        outcomes[route.name] = response.is_success or response.json()["error"]["code"]

    declared = {each.name for each in ROUTES_IN_ORDER if QuotaExceeded in each.declared.refusals}
    # Their examples only delete or preview.
    declared -= {"note_forget", "snapshot_roll_back_as_agent"}
    assert {name: code for name, code in outcomes.items() if code is not True} == dict.fromkeys(
        declared, "quota_exceeded"
    )


async def test_writers_side_by_side_are_all_counted(company, dana):
    people = [f"person-{nth}" for nth in range(12)]

    for answer in await asyncio.gather(*(say(dana, each, request_id=each) for each in people)):
        succeeded(answer)

    assert (await usage(company))["stored_bytes"] // len(TEXT) in (12, 13)


async def test_the_setting_is_the_quota_of_a_company_that_has_none_of_its_own(deployment):
    async with (
        deployment.configured(company_quota_bytes=1).running() as running,
        running.company() as company,
    ):
        key = await company.key()
        succeeded(await say(key, request_id="1"))
        refused(await say(key, request_id="2"), 409, "quota_exceeded", naming="bytes of 1;")
        assert (await usage(company))["max_stored_bytes"] == 1
