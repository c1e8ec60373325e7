"""Rows that an engine takes back."""

import asyncio
import random
from dataclasses import replace

import pytest

from app.conversations.tables import WITHDRAWALS
from tests.erasure.support import export, forget
from tests.support.api import SHARED, refused
from tests.support.conversations import assistant, calls, result, seqs, summary, user
from tests.support.stored import unchanged

PLACE = {"project_id": SHARED["project_id"], "agent_id": SHARED["agent_id"], "thread": "chat"}


async def marks(company):
    """For each row that an administrator sees, whether it is marked."""
    rows = (await company.admin.ok("/company/conversations/read", **PLACE, limit=200))["messages"]
    return {row["seq"]: "withdrawn_at_millis" in row for row in rows}


async def open_calls(chat):
    return [call["id"] for call in (await chat.context())["open_calls"]]


async def test_withdrawn_rows_leave_every_reader_but_the_administrator(company, chat, alices):
    rows = await chat.append(user("One"), assistant("Two"), assistant("Three"), started_by="alice")

    answer = await chat.withdraw(last=2)

    assert (answer["withdrawn"], answer["newest"]) == (2, rows[2])
    for viewer in (chat, alices):
        assert await viewer.messages() == await viewer.messages(last=1) == rows[:1]
        assert await viewer.messages(after_seq=1, wait_millis=50) == []
        assert [thread["last_seq"] for thread in await viewer.threads()] == [1]
    assert (await chat.context())["messages"] == rows[:1]
    record = (await company.admin.ok("/company/conversations/read", **PLACE))["messages"]
    when = record[1]["withdrawn_at_millis"]
    assert when >= rows[2]["recorded_at_millis"]
    assert record == [rows[0], *(row | {"withdrawn_at_millis": when} for row in rows[1:])]
    assert seqs(await chat.append(assistant())) == [4]


async def test_an_emptied_thread_is_listed_for_administrators_alone(company, chat, alices):
    await replace(chat, thread="older").append(user(), started_by="alice")
    await chat.append(user(), started_by="alice")
    await chat.withdraw(all=True)

    for viewer in (chat, alices):
        assert [each["thread"] for each in await viewer.threads(limit=1)] == ["older"]
    for members in ({}, {"user_id": "alice"}):
        assert len(await company.admin.pages("/company/conversations/query", **members)) == 2
    await chat.append(user(), started_by="bob")
    assert (len(await chat.threads()), len(await alices.threads())) == (2, 1)


@pytest.mark.parametrize("seed", range(3))
async def test_any_mix_of_owners_and_withdrawals_reads_as_a_list_would(company, chat, seed):
    rng, standing, written = random.Random(seed), {}, []
    owners = ["alice", "bob", None]

    def of(whose):
        return [seq for seq, owner in standing.items() if whose in ({}, {"started_by": owner})]

    views = [{}, *({"started_by": owner} for owner in owners)]
    for _ in range(40):
        if rng.random() < 0.6:
            owner = rng.choice(owners)
            new = seqs(await chat.append(*[user()] * rng.randint(1, 3), started_by=owner))
            standing |= dict.fromkeys(new, owner)
            written += new
        else:
            whose, last = rng.choice(views), rng.choice([None, 1, 2, 4])
            going = of(whose)[-(last or 0) :]
            answer = await chat.withdraw(last=last, all=not last, **whose)
            assert answer["withdrawn"] == len(going)
            assert seqs(filter(None, [answer["newest"]])) == going[-1:]
            standing = {seq: owner for seq, owner in standing.items() if seq not in going}
        whose = rng.choice(views)
        assert seqs(await chat.messages(**whose)) == of(whose)
        assert seqs(await chat.messages(last=3, **whose)) == of(whose)[-3:]
        assert seqs((await chat.context())["messages"]) == list(standing)
        assert [each["last_seq"] for each in await chat.threads()] == list(standing)[-1:]
    assert await marks(company) == {seq: seq not in standing for seq in written}


async def test_a_retry_withdraws_nothing_more(company, chat):
    nothing = await chat.withdraw(all=True, request_id="early")
    assert (nothing["withdrawn"], nothing["newest"]) == (0, None)
    await chat.append(user(), assistant(), started_by="alice")
    first = await chat.withdraw(last=1, request_id="undo")
    await chat.append(user(), started_by="bob")

    async with unchanged(company):
        assert await chat.withdraw(all=True, request_id="early") == nothing
        assert await chat.withdraw(last=1, request_id="undo") == first
        for other in ({"last": 2}, {"all": True}, {"last": 1, "started_by": None}):
            response = await chat.try_withdraw(request_id="undo", **other)
            refused(response, 409, "idempotency_conflict")


@pytest.mark.parametrize("extent", [{}, {"all": False}, {"last": 0}, {"last": 1, "all": True}])
async def test_a_withdrawal_must_say_how_much(chat, extent):
    response = await chat.try_withdraw(**extent)
    refused(response, 400)
    assert "last" in response.text


async def test_only_the_engine_withdraws_and_only_a_reader_is_shown_the_row(company, chat):
    await chat.append(user("A secret"), started_by="alice")
    person = await company.key("alice", "memory_read", "memory_write")
    async with unchanged(company):
        for visibility in ("private", "shared"):
            refused(await chat.seen_by(person, visibility).try_withdraw(all=True), 403)
        refused(await chat.seen_by(chat.client, "private").try_withdraw(all=True), 403)

    blind = chat.seen_by(await company.key("scribe", "memory_write", "learner_host"), "shared")
    answer = await blind.withdraw(last=1)
    assert (answer["withdrawn"], answer["newest"]) == (1, None)


async def test_calls_follow_their_rows(chat):
    await chat.append(calls("a", "b"), result("a"), result("b"))
    await chat.withdraw(last=1)
    assert await open_calls(chat) == ["b"]
    await chat.append(result("b", "again"), summary(2))
    assert seqs((await chat.context())["messages"]) == [1, 2, 4]

    await chat.withdraw(last=4)
    assert await open_calls(chat) == []
    refused(await chat.try_append(result("b")), 409, "invalid_state")


async def test_a_result_leaves_the_context_with_its_call(company, chat):
    await chat.append(calls("a"), started_by="alice")
    await chat.append(result("a"), assistant(), started_by="bob")
    await chat.withdraw(all=True, started_by="alice")
    assert seqs((await chat.context())["messages"]) == [3]

    await forget(company, "bob")
    assert await open_calls(chat) == []


async def test_forgetting_a_withdrawn_answer_does_not_open_its_call_again(company, chat):
    await chat.append(calls("a"), started_by="alice")
    await chat.append(result("a"), started_by="bob")
    await chat.withdraw(last=1)
    await chat.append(result("a"), started_by="alice")
    await forget(company, "bob")
    assert await open_calls(chat) == []


async def test_a_summary_goes_with_a_row_that_it_covers(company, chat):
    await chat.append(user(), started_by="bob")
    await chat.append(user(), summary(1), summary(2), started_by="alice")
    await chat.append(user(), started_by="bob")

    answer = await chat.withdraw(last=1, started_by="alice")

    assert (answer["withdrawn"], answer["newest"]["seq"]) == (1, 2)
    assert await marks(company) == {1: False, 2: True, 3: False, 4: True, 5: False}
    context = await chat.context()
    assert (context["summary"]["seq"], seqs(context["messages"])) == (3, [5])


async def test_a_summary_composed_before_a_withdrawal_is_refused(chat):
    await chat.append(user(), started_by="bob")
    await chat.append(user(), started_by="alice")
    await chat.append(user(), started_by="bob")
    await chat.withdraw(last=1, started_by="alice")

    for up_to in (2, 3):
        refused(await chat.try_append(summary(up_to)), 409, "invalid_state")
    await chat.append(summary(1), assistant(), summary(5), started_by="bob")


async def test_a_late_reply_still_belongs_to_whoever_started_the_withdrawn_turn(chat):
    for owner in ("alice", "bob"):
        await chat.append(user(), started_by=owner)
    await chat.withdraw(last=1)
    assert (await chat.append(assistant()))[0]["owner"] == "bob"


async def test_withdrawn_rows_are_exported_and_forgotten_with_their_marks(company, chat):
    await chat.append(user("Mine"), summary(1, "Also mine"), started_by="alice")
    await chat.append(user(), started_by="bob")
    await chat.withdraw(all=True)

    lines, _ = await export(company, "alice")
    rows = {
        table: [line["row"] for line in lines if line["table"] == table]
        for table in ("messages", "withdrawals")
    }
    assert [row["text"] for row in rows["messages"]] == ["Mine", "Also mine"]
    assert seqs(rows["withdrawals"]) == [1, 2]

    deleted = (await forget(company, "alice"))["deleted"]
    assert (deleted["messages"], deleted["withdrawals"]) == (2, 2)
    assert await marks(company) == {3: True}
    assert await chat.messages() == []
    assert len(await company.rows(WITHDRAWALS)) == 1


async def test_a_redaction_takes_withdrawn_rows_and_a_retry_does_not_show_them(company, chat):
    await chat.append(user(), assistant(), started_by="alice")
    await chat.withdraw(last=1, request_id="undo")
    await company.admin.ok("/company/redact", thread=PLACE)

    assert (await marks(company), await company.rows(WITHDRAWALS)) == ({}, [])
    assert (await chat.withdraw(last=1, request_id="undo"))["newest"] is None


async def test_racing_withdrawals_take_each_row_once(company, chat):
    for owner in ["alice", "bob", None] * 3:
        await chat.append(user(), started_by=owner)
    answers = await asyncio.gather(*(chat.withdraw(last=1) for _ in range(11)))
    assert sorted(each["newest"]["seq"] for each in answers if each["newest"]) == [*range(1, 10)]


async def test_a_forget_of_one_owner_does_not_refuse_a_withdrawal(company, chat):
    await chat.append(user(), started_by="stays")
    for name in ("alice", "bob", "carol"):
        await chat.append(user(), started_by=name)
        await asyncio.gather(chat.withdraw(all=True), forget(company, name))
    assert await marks(company) == {1: True}


async def test_a_long_thread_of_many_people_is_withdrawn_whole(company, chat):
    await chat.append(calls("a"), started_by="first")
    for number in range(66):
        await chat.append(*[user()] * 8, started_by=f"person-{number}")
    await chat.append(result("a"))

    assert (await chat.withdraw(last=529))["withdrawn"] == 529
    assert (seqs(await chat.messages()), await open_calls(chat)) == ([1], ["a"])
