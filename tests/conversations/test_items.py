"""Rows that hold a framework's own items."""

import json

import pytest

from tests.support.api import SHARED, refused, succeeded
from tests.support.conversations import assistant, item, seqs, summary, user
from tests.support.stored import unchanged

WHO = ("user", "assistant", "tool", "summary")
ITEMS = [
    {"type": "function_call_output", "call_id": "never-made", "output": "nul \x00 😀 \u2028"},
    {"z": 1, "a": {"y": 1.0, "b": [True, None, -0.0, 1e-7, 2**64 - 1, -(2**63)]}, "": {}},
    {"upTo": 99, "error": "none", "calls": [{"id": "a", "tool": "b", "input": {}}]},
    *(None, False, 0, "", []),
]


@pytest.mark.parametrize("who", WHO)
async def test_an_item_comes_back_exactly_whoever_said_it(chat, alices, who):
    await chat.append(*(item(each, who) for each in ITEMS), started_by="alice")

    context = await chat.context()
    assert (context["summary"], context["open_calls"]) == (None, [])
    for rows in (await chat.messages(), await alices.messages(), context["messages"]):
        assert json.dumps([row["data"]["item"] for row in rows]) == json.dumps(ITEMS)
        assert {(row["who"], row["owner"], row["text"]) for row in rows} == {(who, "alice", None)}


async def test_an_item_may_have_a_text_and_continues_the_turn(chat):
    await chat.append(user(), started_by="alice")
    rows = await chat.append(*(item(1, who, text="Read me") for who in WHO[1:]))
    assert {(row["text"], row["owner"]) for row in rows} == {("Read me", "alice")}


async def test_an_item_called_a_summary_neither_hides_one_nor_goes_with_one(company, chat):
    await chat.append(user(), started_by="bob")
    await chat.append(summary(1), item("compacted", "summary"), started_by="alice")
    context = await chat.context()
    assert (context["summary"]["seq"], seqs(context["messages"])) == (2, [3])

    await company.admin.ok("/company/learners/forget", user_id="bob", project_id=None)
    assert seqs(await chat.messages()) == [3]


async def test_a_retry_may_order_an_items_keys_otherwise(chat):
    first = await chat.append(item({"b": 1, "a": 2}), request_id="turn")
    assert await chat.append(item({"a": 2, "b": 1}), request_id="turn") == first
    response = await chat.try_append(item({"a": 2, "b": 1.0}), request_id="turn")
    refused(response, 409, "idempotency_conflict")


@pytest.mark.parametrize(
    ("data", "cause"),
    [({"item": [2**64]}, "integers from"), ({"item": 1, "files": []}, "files")],
)
async def test_a_bad_item_refuses_its_batch(company, chat, data, cause):
    async with unchanged(company):
        response = await chat.try_append(assistant(), {"who": "assistant", "data": data})
    refused(response, 400)
    assert "messages[1].data" in response.text
    assert cause in response.text


async def test_a_row_larger_than_a_page_is_read_alone(chat):
    picture = "x" * (8 * 2**20 - 400)
    for each in ("before", picture, "after"):
        await chat.append(item(each))

    pages = [await chat.read(after_seq=seq) for seq in range(3)]
    assert [(seqs(page["messages"]), page["more"]) for page in pages] == [
        *(([1], True), ([2], True), ([3], False))
    ]
    assert pages[1]["messages"][0]["data"] == {"item": picture}
    refused(await chat.try_append(item(picture + "x" * 400)), 413)


@pytest.mark.sqlite
async def test_numbers_cannot_make_a_row_too_large_for_an_image(chat):
    body = {"scope": SHARED, "thread": "chat", "request_id": "a", "messages": [item("here")]}
    text = json.dumps(body | {"contract_version": 1})
    numbers = f'["{"x" * (8 * 2**20 - 6000)}"{",1e15" * 1000}]'
    response = await chat.client.send("/conversations/append", text.replace('"here"', numbers))
    refused(response, 413)
    assert "messages[0].data" in response.text


async def test_last_begins_that_far_from_the_end(chat, alices):
    for owner in ("alice", "bob", "alice"):
        await chat.append(*[user()] * 100, started_by=owner)

    async def read(viewer, **members):
        page = await viewer.read(**members)
        return page["messages"][0]["seq"], page["messages"][-1]["seq"], page["more"]

    assert await read(chat, last=1) == (300, 300, False)
    assert await read(chat, last=150) == (151, 300, False)
    assert await read(chat, last=250) == (51, 250, True)
    assert await read(chat, last=1000, limit=5) == (1, 5, True)
    assert await read(chat, last=10, after_seq=295) == (296, 300, False)
    assert await read(alices, last=101) == (100, 300, False)
    assert await read(chat, last=2, started_by="bob") == (199, 200, False)
    refused(await chat.post("read", last=0), 400)


async def test_a_host_can_read_for_one_person(chat, alices):
    for owner in ("alice", None, "bob"):
        await chat.append(user(), started_by=owner)
    await chat.append(summary(3))

    assert seqs(await chat.messages(started_by="alice")) == [1]
    assert seqs(await chat.messages(started_by=None)) == [2]
    assert await chat.messages(started_by="mallory") == []
    for other in ("bob", None):
        refused(await alices.post("read", started_by=other), 403)


async def test_memory_that_is_withheld_does_not_read_as_empty(company, chat):
    for owner in ("alice", "bob", "carol"):
        await chat.append(user(), started_by=owner)
    learner = {
        "type": "learner",
        "project_id": SHARED["project_id"],
        "agent_id": SHARED["agent_id"],
    }
    for name, mode in (("alice", "off"), ("bob", "frozen")):
        target = learner | {"user_id": name}
        await company.admin.ok("/company/freezes", target=target, mode=mode)
    await company.admin.ok("/company/learners/forget", user_id="carol", project_id=None)

    for ask in (
        lambda **more: chat.post("read", **more),
        lambda **more: chat.try_withdraw(last=1, **more),
    ):
        refused(await ask(started_by="alice"), 409, "learning_frozen")
        refused(await ask(started_by="carol"), 410, "user_forgotten")
        succeeded(await ask(started_by="bob"))
    assert seqs(await chat.messages()) == [1]
