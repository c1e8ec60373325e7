import asyncio
from dataclasses import replace

import pytest

from app.conversations.tables import MESSAGES
from app.memory.sessions import SESSIONS
from app.store import Chain, Learner
from app.store.ledger.rows import LEDGER
from tests.support.api import SHARED, refused
from tests.support.conversations import (
    assistant,
    calls,
    failure,
    result,
    seqs,
    summary,
    user,
)


async def test_rows_come_back_as_they_were_given_and_numbered(chat):
    drafts = [
        {"who": "user", "text": "Two\nlines", "data": {"files": [{"name": "a.pdf"}]}},
        calls("a", "b", input={"q": 9007199254740993}) | {"text": "Looking."},
        result("a", None),
        failure("b"),
        summary(4),
    ]
    written = await chat.append(*drafts, started_by="alice", run="run-1")

    assert written == [
        {
            "seq": seq,
            "thread": "chat",
            "who": draft["who"],
            "text": draft.get("text"),
            "data": draft["data"],
            "run": "run-1",
            "owner": None if draft["who"] == "summary" else "alice",
            "recorded_at_millis": written[0]["recorded_at_millis"],
        }
        for seq, draft in enumerate(drafts, 1)
    ]
    assert await chat.messages() == written


async def test_a_batch_is_one_ledger_row_on_each_chain_that_it_writes(company, chat):
    await chat.append(user(), assistant(), summary(2), started_by="alice")
    await chat.append(assistant(), started_by=None)

    alices, agents = (Chain.of_learner(Learner("billing", "clerk", u)) for u in ("alice", None))
    chains = {row.position: row.anchor.chain for row in await company.rows(MESSAGES)}
    assert chains == {1: alices.id, 2: alices.id, 3: agents.id, 4: agents.id}
    appends = [row.chain_key for row in await company.rows(LEDGER) if row.chain_key != "c"]
    assert sorted(appends) == [agents.key, agents.key, alices.key]


async def test_a_thread_is_named_within_a_project_and_agent_whatever_the_mission(chat):
    places = [("a:b", "c"), ("a", "b:c"), ("a|b", "c"), ("a", "b|c")]
    for project_id, agent_id in places:
        there = replace(chat, scope=SHARED | {"project_id": project_id, "agent_id": agent_id})
        assert seqs(await there.append(user(), request_id="first")) == [1]
    await chat.append(user())
    assert seqs(await replace(chat, scope=SHARED | {"mission_id": "m"}).append(user())) == [2]


async def test_only_the_engine_appends(company, chat):
    writer = await company.key("alice", "memory_write", "memory_read")
    host = await company.key("host", "learner_host", "memory_read")

    refused(await chat.seen_by(writer, "shared").try_append(user()), 403, naming="learner_host")
    refused(await chat.seen_by(host, "shared").try_append(user()), 403, naming="memory_write")
    refused(await chat.seen_by(chat.client).try_append(user()), 403, naming="shared")


async def test_a_row_of_the_wrong_shape_is_told_the_right_one(chat):
    call = {"id": "a", "tool": "t"}
    cases = [
        ({"who": "system", "text": "x"}, "[1].who: must be 'user', 'assistant', 'tool' or"),
        ({"who": "user"}, "[1]: the row is empty; a user row has text, data"),
        ({"who": "user", "data": {"files": []}}, "[1]: the row is empty"),
        ({"who": "user", "text": "x", "data": {"calls": []}}, "[1].data: calls: is not a known"),
        ({"who": "user", "data": "x"}, "[1].data: must be an object; a user row"),
        ({"who": "user", "text": 1}, "[1].text: must be a string"),
        ({"who": "assistant", "data": {"calls": []}}, "[1]: the row is empty; an assistant row"),
        ({"who": "assistant", "data": {"calls": [call]}}, "calls[0].input: is required"),
        (calls(" "), "calls[0].id: must not be empty"),
        ({"who": "tool"}, "[1]: data is required; a tool row has no text"),
        (result("a") | {"text": "x"}, "[1]: text must be null"),
        ({"who": "tool", "data": call}, "[1].data: result: is required; a tool row"),
        ({"who": "tool", "data": call | {"result": 1, "error": "x"}}, '"result"} or {"id"'),
        (result("a", 2**64), "must hold only integers"),
        ({"who": "summary", "text": "x"}, "[1]: data is required; a summary row"),
        (summary(1, None), "[1]: text is required"),
        (summary("1"), "upTo: must be an integer"),
        (summary(-1), "upTo: must be between"),
        (user() | {"owner": "bob"}, "[1].owner: is not a known field"),
    ]
    for row, advice in cases:
        refused(await chat.try_append(user(), row), 400, "invalid_request", naming=advice)
    for count in (0, 101):
        refused(await chat.try_append(*[user()] * count), 400, naming="between 1 and 100")
    assert await chat.messages() == []


async def test_a_body_may_be_eight_mebibytes(chat):
    (row,) = await chat.append(user("x" * (2**23 - 400)))
    assert len(row["text"]) == 2**23 - 400
    refused(await chat.try_append(user("x" * 2**23)), 413)


async def test_a_refused_batch_stores_nothing(company, chat):
    await chat.append(calls("a"))
    before = await company.dump()

    batch = user(), result("a"), calls("b"), result("c")
    refused(await chat.try_append(*batch, started_by="alice", session_id="s"), 409)
    assert await company.dump() == before


async def test_an_equal_request_replays(company, chat):
    members = {"request_id": "r", "started_by": "alice", "session_id": "s"}
    first = await chat.append(calls("a", input={"x": 1, "y": 2}), result("a"), **members)
    await chat.append(user())
    before = await company.dump()

    reordered = calls("a", input={"y": 2, "x": 1}) | {"text": None}
    assert await chat.append(reordered, result("a"), **members, run=None) == first
    assert await company.dump() == before


async def test_another_request_under_a_used_id_conflicts(chat):
    members = {"request_id": "r", "started_by": "alice", "session_id": "s", "run": "1"}
    rows = [calls("a", input={"x": 1}), summary(1)]
    await chat.append(*rows, **members)

    for other in [
        rows[:1],
        [*rows, user()],
        [calls("a", input={"x": True}), rows[1]],
        [calls("a", input={"x": 1.0}), rows[1]],
        [rows[0], summary(1, "other")],
    ]:
        refused(await chat.try_append(*other, **members), 409, "idempotency_conflict")
    for change in [{"started_by": "bob"}, {"session_id": None}, {"run": "2"}]:
        refused(await chat.try_append(*rows, **members | change), 409, "idempotency_conflict")
    assert seqs(await replace(chat, thread="other").append(user(), request_id="r")) == [1]


async def test_a_tool_row_must_answer_an_open_call_and_is_told_which(chat):
    refused(await chat.try_append(result("a")), 409, "invalid_state", naming="none is open")
    refused(await chat.try_append(result("a"), calls("a")), 409, naming="messages[0].data")
    await chat.append(calls("a", "b"))

    wrong_tool = await chat.try_append(result("a"), calls("c"), result("b", tool="fetch"))
    advice = 'oldest first: {"id":"b","tool":"search"}, {"id":"c","tool":"search"}'
    assert refused(wrong_tool, 409, naming="messages[2].data")["message"].endswith(advice)
    refused(await chat.try_append(result("a"), failure("a")), 409, naming="messages[1]")
    refused(await replace(chat, thread="other").try_append(result("a")), 409)
    await chat.append(result("a"))
    refused(await chat.try_append(result("a")), 409, naming='{"id":"b"')


async def test_a_repeated_call_id_is_answered_oldest_first(chat):
    await chat.append(calls("a", "a"), calls("a"))
    await chat.append(calls("a"), result("a"), result("a"), result("a"), result("a"))

    assert seqs((await chat.context())["messages"]) == [1, 4, 5, 2, 6, 3, 7]
    refused(await chat.try_append(result("a")), 409)


async def test_a_summary_names_an_earlier_row_and_never_goes_backwards(chat):
    refused(await chat.try_append(summary(1)), 409, "invalid_state", naming="has none yet")
    await chat.append(user(), assistant(), user())
    for up_to in (0, 4, 2**64 - 1):
        refused(await chat.try_append(summary(up_to)), 409, naming="earlier row, from 1 to 3")
    refused(await chat.try_append(summary(3), summary(2)), 409, naming="messages[1].data.upTo")

    await chat.append(summary(2))
    refused(await chat.try_append(summary(1)), 409, naming="backwards")
    assert seqs(await chat.append(summary(2), user(), summary(6))) == [5, 6, 7]


async def test_the_starter_joins_the_session_with_the_thread(company, chat):
    await chat.append(user(), session_id="nobodys")
    await chat.append(user(), started_by="alice", session_id="s")
    await replace(chat, thread="other").append(user(), started_by="alice", session_id="s")
    await chat.append(user(), started_by="bob", session_id="s")

    joined = {r.user_id: (r.kind, r.conversation_ids) for r in await company.rows(SESSIONS)}
    assert joined == {"alice": ("learner", ["chat", "other"]), "bob": ("visitor", ["chat"])}


async def test_concurrent_appends_leave_no_gap(chat):
    starters = [None, "alice", "bob", "carol"] * 5
    batches = await asyncio.gather(
        *(
            chat.append(user(), calls("a"), result("a"), started_by=name, session_id="s")
            for name in starters
        )
    )

    assert sorted(map(seqs, batches)) == [[n, n + 1, n + 2] for n in range(1, 61, 3)]
    assert seqs(await chat.messages()) == list(range(1, 61))


async def test_racing_retries_write_once_and_racing_answers_close_a_call_once(chat):
    retries = await asyncio.gather(*(chat.append(calls("a"), request_id="r") for _ in range(6)))
    assert [seqs(rows) for rows in retries] == [[1]] * 6

    answers = (chat.try_append(result("a"), started_by=f"user-{n}") for n in range(6))
    assert sorted(each.status_code for each in await asyncio.gather(*answers)) == [200] + [409] * 5


@pytest.mark.parametrize("mode", ["frozen", "off"])
async def test_messages_go_on_under_a_freeze(company, chat, alices, mode):
    await company.admin.ok("/company/freezes", target={"type": "company"}, mode=mode)

    written = await chat.append(user(), started_by="alice", session_id="s")
    assert await alices.messages() == written
