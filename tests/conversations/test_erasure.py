import asyncio
from dataclasses import replace

import orjson
import pytest

from app.conversations.feature import MESSAGE
from app.conversations.forgetting import export_summaries
from app.conversations.tables import MESSAGES, OPEN_CALLS, THREAD_OWNERS
from app.core.errors import RecordNotFound
from app.erasure.redaction import redact_within
from app.erasure.schemas import ErasureRedactRequest, ErasureThread
from app.store import Person
from app.store.erasure.redact import redact as redact_refs
from app.store.erasure.user_rows import user_chains
from tests.support.api import SHARED, refused
from tests.support.conversations import assistant, calls, result, seqs, summary, user
from tests.support.stored import forget

MARKER = "zq7marker"


async def forget_user(company, user_id, project_id=None):
    return await forget(company.store, None, Person(user_id, project_id))


async def redact(company, thread="chat"):
    async with company.store.write_alone(None) as write:
        place = ErasureThread(project_id="billing", agent_id="clerk", thread=thread)
        return await redact_within(write, ErasureRedactRequest(contract_version=1, thread=place))


async def exported_summaries(company, user_id):
    """The text of each, or None for one that is only counted."""
    async with company.store.read() as reader:
        rows = [
            each.row
            async for each in export_summaries(
                reader, Person(user_id), await user_chains(reader, None, user_id)
            )
        ]
    return [row and orjson.loads(orjson.dumps(row))["text"] for row in rows]


async def test_a_forget_leaves_neither_the_words_nor_the_name(company, chat, alices):
    await chat.append(user("Bob's"), started_by="bob")
    await chat.append(
        user(MARKER),
        calls(MARKER, "open", tool=MARKER),
        result(MARKER, MARKER, tool=MARKER),
        summary(4, MARKER),
        started_by="alice",
        request_id=f"alice-{MARKER}",
        run=MARKER,
        session_id="alices-session",
    )
    await chat.append(summary(4, MARKER), started_by="bob")
    assert MARKER in repr(await company.dump())

    forgetting = await forget_user(company, "alice", "billing")

    stored = repr(await company.dump() | {"credentials": [], "listed_keys": []})
    assert MARKER not in stored
    assert "alice" not in stored
    assert forgetting.deleted["messages"] == 5
    (names,) = (each for each in forgetting.retained if each.what == "thread_names")
    assert (names.count, names.ids) == (1, ["chat"])
    assert (await alices.messages(), await alices.threads()) == ([], [])
    context = await chat.context()
    assert (context["summary"], seqs(context["messages"]), context["open_calls"]) == (None, [1], [])
    for rows in ([user()], [summary(1)]):
        refused(await chat.try_append(*rows, started_by="alice"), 410, "user_forgotten")


async def test_a_forget_takes_the_summaries_that_sessions_lead_to_and_no_others(company, chat):
    hosts, unrelated = replace(chat, thread="hosts"), replace(chat, thread="unrelated")
    elsewhere = replace(chat, scope=SHARED | {"project_id": "legal"})
    await hosts.append(user(), summary(1), started_by="bob", session_id="s")
    await chat.append(user())
    await chat.append(summary(1), started_by="alice", session_id="s")
    await unrelated.append(user(), summary(1), started_by="bob", session_id="another")
    await elsewhere.append(user(), summary(1), started_by="alice")

    assert (await forget_user(company, "alice", "billing")).deleted["messages"] == 2

    left = [seqs(await each.messages()) for each in (hosts, chat, unrelated, elsewhere)]
    assert left == [[1], [1], [1, 2], [1, 2]]


async def test_after_a_forget_a_summary_must_reach_a_newer_row(company, chat):
    await chat.append(user(), started_by="alice")
    await chat.append(user(), started_by="bob")
    await chat.append(summary(2), request_id="summed")
    await forget_user(company, "alice")

    refused(await chat.try_append(summary(2), request_id="summed"), 409, "idempotency_conflict")
    for up_to in (1, 2, 3):
        refused(await chat.try_append(summary(up_to)), 409, "invalid_state", naming="after seq 3")
    assert seqs(await chat.append(user(), summary(4), started_by="bob")) == [4, 5]


async def test_no_append_slips_past_a_forget(company, chat):
    await chat.append(user(MARKER), started_by="alice")

    def racers():
        yield chat.try_append(summary(1, MARKER))
        yield chat.try_append(user(MARKER), started_by="alice", session_id="s")

    await asyncio.gather(*racers(), *racers(), forget_user(company, "alice"), *racers(), *racers())
    assert await company.rows(MESSAGES) == []


async def test_a_thread_left_empty_is_unlisted_until_it_is_written_again(company, chat):
    await chat.append(user(), summary(1), started_by="alice")
    for name, other in {"with-bob": "bob", "with-nobody": None}.items():
        await replace(chat, thread=name).append(user(), started_by="alice")
        await replace(chat, thread=name).append(user(), started_by=other)
    await forget_user(company, "alice")

    assert {each["thread"] for each in await chat.threads()} == {"with-bob", "with-nobody"}
    assert seqs(await chat.append(user())) == [3]
    assert len(await chat.threads()) == 3


async def test_calls_and_results_of_two_owners_stay_paired_after_a_forget(company, chat):
    await chat.append(calls("alices"), started_by="alice")
    await chat.append(calls("kept", "bobs"), result("alices"), result("kept"), started_by="bob")
    await chat.append(result("bobs"), started_by="alice")
    await forget_user(company, "alice")

    context = await chat.context()
    assert (seqs(context["messages"]), context["more"]) == ([2, 4], False)
    assert context["open_calls"] == [{"id": "bobs", "tool": "search"}]
    await chat.append(result("bobs"), started_by="bob")
    assert seqs((await chat.context())["messages"]) == [2, 4, 6]


async def test_a_damaged_summary_does_not_stop_a_forget(company, chat):
    await chat.append(user(), summary(1), started_by="alice")
    (row,) = (row for row in await company.rows(MESSAGES) if row.who == "summary")
    await company.alter(MESSAGES, row, text=MARKER.encode())

    await forget_user(company, "alice")
    assert await company.rows(MESSAGES) == []


async def test_an_export_shows_a_summary_only_if_it_covers_nobody_else(company, chat):
    await chat.append(user(), assistant(), started_by="alice")
    await chat.append(user(), summary(2, "only Alice"), summary(3, "both"), started_by="bob")
    hosts = replace(chat, thread="hosts")
    await hosts.append(user())
    await hosts.append(summary(1, "the host's"), started_by="carol", session_id="s")
    await replace(chat, thread="visit").append(user(), started_by="alice", session_id="s")

    assert await exported_summaries(company, "alice") == ["only Alice", None, None]
    assert await exported_summaries(company, "bob") == [None, None]
    assert await exported_summaries(company, "carol") == ["the host's"]
    assert (await forget_user(company, "alice")).deleted["messages"] == 3 + 3


async def test_a_redaction_empties_one_thread_and_bans_nobody(company, chat, alices):
    batch = {"request_id": MARKER, "started_by": "alice", "run": MARKER}
    await chat.append(user(MARKER), calls(MARKER), summary(1, MARKER), **batch)
    await chat.append(user(MARKER), started_by="bob")
    other = replace(chat, thread="other")
    kept = await other.append(calls("a"), started_by="alice")

    redacted = await redact(company)

    assert (redacted.deleted, len(set(redacted.ids))) == ({"messages": 4}, 4)
    assert MARKER not in repr(await company.dump())
    assert (await chat.messages(), await other.messages()) == ([], kept)
    for view in (chat, alices):
        assert [each["thread"] for each in await view.threads()] == ["other"]
    assert len(await company.rows(OPEN_CALLS)) == len(await company.rows(THREAD_OWNERS)) == 1

    retry = await chat.try_append(user(MARKER), calls(MARKER), summary(1, MARKER), **batch)
    refused(retry, 409, "idempotency_conflict", naming="erased")
    refused(await chat.try_append(summary(4)), 409, naming="erased")
    assert (await redact(company)).ids == []
    assert seqs(await chat.append(user(), summary(5), started_by="alice")) == [5, 6]


async def test_a_long_thread_is_redacted_whole_and_an_unknown_one_is_not_found(company, chat):
    for _ in range(6):
        await chat.append(*[user()] * 100, started_by="alice")

    assert (await redact(company)).deleted == {"messages": 600}
    assert await company.rows(MESSAGES) == await company.rows(THREAD_OWNERS) == []
    with pytest.raises(RecordNotFound):
        await redact(company, "unknown")


async def test_a_redaction_repeated_by_ids_erases_only_those(company, chat, alices):
    await chat.append(user(), calls("old"), started_by="alice")
    await chat.append(user(), started_by="bob")
    ids = [row.id for row in await company.rows(MESSAGES)]
    later = await chat.append(calls("new"), started_by="alice")

    async with company.store.write_alone(None) as write:
        redacted = await redact_refs(write, "thread", MESSAGE, [*ids, "not-in-this-copy"])

    assert sorted(redacted.ids) == sorted(ids)
    assert await chat.messages() == later
    assert [call["id"] for call in (await chat.context())["open_calls"]] == ["new"]
    assert [row.owner for row in await company.rows(THREAD_OWNERS)] == ["alice"]
    assert [each["last_seq"] for each in await alices.threads()] == [4]
