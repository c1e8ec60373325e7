"""Whose a row is when its request does not say."""

import asyncio
from itertools import pairwise

from app.conversations.tables import MESSAGES
from tests.support.api import refused
from tests.support.conversations import assistant, calls, result, seqs, summary, user


def owners(rows):
    return [row["owner"] for row in rows]


async def forget(company, user_id):
    await company.admin.ok("/company/learners/forget", user_id=user_id, project_id=None)


async def test_a_user_row_must_say_whose_it_is(chat):
    await chat.append(user(), started_by="dana")

    unsaid = await chat.post("append", request_id="r", messages=[assistant(), user()])
    refused(unsaid, 400, "invalid_request", naming="started_by: is required with a user row")
    assert owners(await chat.append(user(), request_id="r", started_by=None)) == [None]
    assert seqs(await chat.messages()) == [1, 2]


async def test_the_rest_of_a_turn_is_read_by_its_starter_and_forgotten_with_them(
    company, chat, alices
):
    await chat.append(user(), started_by="alice")
    await chat.append(calls("a", "open"))
    await chat.append(result("a"), summary(1))
    await chat.append(assistant())
    assert seqs(await alices.messages()) == [1, 2, 3, 5]

    await forget(company, "alice")
    assert await company.rows(MESSAGES) == []
    assert (await chat.context())["open_calls"] == []


async def test_a_turn_starts_with_a_user_row_or_a_named_starter(chat):
    assert owners(await chat.append(assistant())) == [None]
    for row, started_by, expected in [
        (user(), "dana", "dana"),
        (assistant("A notice"), None, "dana"),
        (summary(1), "omar", "dana"),
        (assistant("A reminder"), "omar", "omar"),
        (user("A scheduled prompt"), None, None),
    ]:
        await chat.append(row, started_by=started_by)
        assert owners(await chat.append(assistant())) == [expected]


async def test_a_retry_returns_its_rows_whoever_has_spoken_or_been_forgotten_since(company, chat):
    await chat.append(user(), started_by="dana")
    first = await chat.append(assistant(), request_id="r")
    await chat.append(user(), started_by="omar")
    assert await chat.append(assistant(), request_id="r") == first
    await forget(company, "omar")
    assert await chat.append(assistant(), request_id="r") == first

    for other in (None, "erin"):
        retry = await chat.try_append(assistant(), request_id="r", started_by=other)
        refused(retry, 409, "idempotency_conflict")
    await forget(company, "dana")
    refused(await chat.try_append(assistant(), request_id="r"), 409, naming="were erased")


async def test_a_late_reply_to_a_forgotten_person_passes_to_nobody_else(company, chat):
    await chat.append(user(), started_by="omar")
    await chat.append(user(), started_by="dana")
    await forget(company, "dana")

    refused(await chat.try_append(assistant()), 409, "invalid_state", naming="started_by")
    refused(await chat.try_append(assistant(), started_by="dana"), 410)
    await chat.append(user(), started_by="omar")
    assert owners(await chat.append(assistant())) == ["omar"]
    assert seqs(await chat.messages()) == [1, 3, 4]


async def test_a_turn_goes_on_when_an_earlier_speaker_is_forgotten(company, chat):
    await chat.append(user(), started_by="dana")
    await chat.append(user(), started_by="omar")
    await forget(company, "dana")

    assert owners(await chat.append(assistant())) == ["omar"]


async def test_a_row_that_races_new_turns_belongs_to_the_one_that_it_lands_in(chat):
    await chat.append(user(), started_by="first")
    turns = [(chat.append(assistant()), chat.append(user(), started_by=f"u{n}")) for n in range(8)]
    await asyncio.gather(*(append for turn in turns for append in turn))

    rows = await chat.messages()
    assert len(rows) == 17
    for before, row in pairwise(rows):
        assert row["who"] == "user" or row["owner"] == before["owner"]
