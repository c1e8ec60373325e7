"""Many verdicts in one request, and how many changes wait."""

import pytest

from tests.support.api import refused
from tests.support.notes import Shelf

DECIDE, QUERY = "/company/changes/decide", "/company/changes/query"


@pytest.fixture
async def shelf(company):
    return Shelf(await company.key("asker", "memory_read", "memory_write"))


def outcomes(answer):
    return [each["verdict"] or each["error"]["code"] for each in answer["results"]]


async def test_each_gets_its_own_result_and_a_repeat_the_same(company, shelf):
    first, rival, other = [await shelf.save(name, text) for name, text in ("a1", "a2", "b3")]
    ids = [first["id"], "unknown", rival["id"], other["id"]]

    answer = await company.admin.ok(DECIDE, change_ids=ids, verdict="kept")

    assert [each["change_id"] for each in answer["results"]] == ids
    assert outcomes(answer) == ["kept", "record_not_found", "revision_conflict", "kept"]
    assert [(await shelf.read(name))["content"] for name in "ab"] == ["1", "3"]
    assert await company.admin.ok(DECIDE, change_ids=ids, verdict="kept") == answer


async def test_each_keep_is_held_to_its_plan(company, shelf):
    note = await shelf.save("a", "one two")
    await company.admin.ok(DECIDE, change_id=note["id"], verdict="kept")
    await shelf.patch("a", "one", "1")
    await shelf.patch("a", "two", "2")
    listed = await company.admin.pages(QUERY, verdict="pending")
    ids, plans = [each["id"] for each in listed], [each["if_kept"]["plan"] for each in listed]

    answer = await company.admin.ok(DECIDE, change_ids=ids, plans=plans, verdict="kept")

    assert outcomes(answer) == ["kept", "revision_conflict"]
    assert (await shelf.read("a"))["content"] == "one 2"


@pytest.mark.parametrize(
    ("members", "naming"),
    [
        ({}, "exactly one"),
        ({"change_id": "a", "change_ids": ["a"]}, "exactly one"),
        ({"change_ids": []}, "change_ids"),
        ({"change_ids": ["a", "a"]}, "change_ids"),
        ({"change_ids": list(map(str, range(101)))}, "100"),
        ({"change_ids": ["a"], "plan": "p"}, "plans"),
        ({"change_ids": ["a", "b"], "plans": ["p"]}, "one item for each"),
    ],
)
async def test_a_malformed_batch_is_refused(company, members, naming):
    refused(await company.admin.post(DECIDE, verdict="kept", **members), 400, naming=naming)


async def test_the_queue_says_how_many_wait(company, shelf, monkeypatch):
    async def waiting(**filters):
        answer = await company.admin.ok(QUERY, limit=1, **{"verdict": "pending"} | filters)
        return answer["page"]["waiting"]

    changes = [await shelf.save(name) for name in "abc"]
    await shelf.but(agent_id="auditor", shelf="user").save("d")
    await company.admin.ok(DECIDE, change_id=changes[0]["id"], verdict="rejected")

    assert await waiting() == 3
    assert await waiting(agent_id="clerk") == 2
    assert await waiting(user_id="asker", kind="note") == 1
    assert await waiting(agent_id="clerk", kind="lesson") == 0
    assert await waiting(verdict="kept") is None
    monkeypatch.setattr("app.learners.admin_routes.MOST_COUNTED", 2)
    assert await waiting() == 2
