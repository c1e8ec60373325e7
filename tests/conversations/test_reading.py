from dataclasses import replace

from app.conversations.tables import MESSAGES
from tests.support.api import SHARED, refused
from tests.support.conversations import Conversation, assistant, seqs, summary, user

PLACE = {"project_id": "billing", "agent_id": "clerk", "thread": "chat"}


def names(threads):
    return [each["thread"] for each in threads]


async def test_a_thread_is_read_in_pages_oldest_first(chat):
    await chat.append(*[user()] * 100)
    await chat.append(user())

    for members, expected, more in [
        ({}, range(1, 101), True),
        ({"after_seq": 1}, range(2, 102), False),
        ({"after_seq": 10, "limit": 2}, [11, 12], True),
        ({"after_seq": 101}, [], False),
        ({"after_seq": 2**64 - 1, "wait_millis": 1}, [], False),
    ]:
        page = await chat.read(**members)
        assert (seqs(page["messages"]), page["more"]) == (list(expected), more)
    for field, value in [("limit", 0), ("limit", 201), ("wait_millis", 30_001), ("after_seq", -1)]:
        refused(await chat.post("read", **{field: value}), 400, naming=field)


async def test_pages_and_contexts_stop_at_four_mebibytes(chat):
    for _ in range(5):
        await chat.append(user("\n" * 500_000))  # Each takes two bytes in JSON.

    for route, expected in [("read", [1, 2, 3, 4]), ("context", [2, 3, 4, 5])]:
        response = await chat.post(route)
        assert len(response.content) <= 4 * 2**20
        assert (seqs(response.json()["messages"]), response.json()["more"]) == (expected, True)
    assert (await chat.read(after_seq=4))["more"] is False


async def test_a_person_reads_only_their_own_rows(chat, alices):
    first = await chat.append(user(), assistant(), summary(1), started_by="alice")
    await chat.append(user("Bob's words"), started_by="bob")
    await chat.append(assistant("nobody's"))
    second = await chat.append(user(), started_by="alice")
    await chat.append(user("Bob's words"), started_by="bob")

    page = await alices.read(limit=3)
    assert (page["messages"], page["more"]) == ([*first[:2], *second], False)
    at = second[0]["recorded_at_millis"]
    assert await alices.threads() == [{"thread": "chat", "last_seq": 6, "updated_at_millis": at}]
    assert [each["last_seq"] for each in await chat.threads()] == [7]


async def test_someone_elses_thread_reads_like_none(chat, alices, other_company):
    missing = await alices.read()
    await chat.append(user(), started_by="bob")
    await chat.append(user(), started_by="Alice")

    assert await alices.read() == missing == {"contract_version": 1, "messages": [], "more": False}
    assert await alices.threads() == []
    foreign = Conversation(await other_company.key("bob"))
    assert (await foreign.read(), await foreign.threads()) == (missing, [])


async def test_seeing_everyones_rows_is_for_the_engine(chat, alices):
    shared = alices.seen_by(alices.client, "shared")

    refused(await shared.post("read"), 403, naming="learner_host")
    refused(await shared.post("context"), 403, naming="learner_host")
    refused(await alices.client.post("/conversations/query", scope=SHARED), 403)
    refused(await chat.seen_by(chat.client).post("context"), 403, naming="shared")
    refused(await chat.client.post("/company/conversations/read", **PLACE), 403)


async def test_threads_of_one_millisecond_are_each_listed_once(chat, alices, monkeypatch):
    monkeypatch.setattr("app.store.write.now_millis", lambda: 1_800_000_000_000)
    created = [f"thread-{number}" for number in range(11)]
    for name in created:
        await replace(chat, thread=name).append(user(), started_by="alice")
    monkeypatch.setattr("app.store.write.now_millis", lambda: 1_800_000_000_001)
    await replace(chat, thread="thread-4").append(user(), started_by="alice")

    for view in (chat, alices):
        listed = names(await view.threads(limit=3))
        assert (listed[0], sorted(listed)) == ("thread-4", sorted(created))


async def test_a_cursor_holds_for_one_person(company, chat, alices):
    for name in "ab":
        await replace(chat, thread=name).append(user(), started_by="alice")
    first = await alices.client.ok("/conversations/query", scope=alices.scope, limit=1)

    bob = await company.key("bob", "memory_read")
    cursor = first["page"]["next_cursor"]
    refused(await bob.post("/conversations/query", scope=alices.scope, cursor=cursor), 400)


async def test_an_administrator_lists_by_any_filters_and_reads_everything(company, chat):
    threads = [(p, a, u) for p in ("p1", "p2") for a in ("a1", "a2") for u in ("u1", "u2", None)]
    for project_id, agent_id, user_id in threads:
        scope = SHARED | {"project_id": project_id, "agent_id": agent_id}
        await Conversation(chat.client, str(user_id), scope).append(user(), started_by=user_id)

    for wanted in [(p, a, u) for p in ("p1", None) for a in ("a2", None) for u in ("u1", None)]:
        filters = dict(zip(("project_id", "agent_id", "user_id"), wanted, strict=True))
        items = await company.admin.pages("/company/conversations/query", **filters, limit=5)
        assert sorted((i["project_id"], i["agent_id"], i["thread"]) for i in items) == sorted(
            tuple(map(str, thread))
            for thread in threads
            if all(want in (None, part) for want, part in zip(wanted, thread, strict=True))
        )

    rows = await chat.append(user(), user(), summary(1), started_by="alice")
    page = await company.admin.ok("/company/conversations/read", **PLACE, after_seq=1)
    assert (page["messages"], page["more"]) == (rows[1:], False)


async def test_an_administrator_finds_a_thread_by_its_name_alone(company, chat):
    await chat.append(user(), started_by="alice")
    await replace(chat, thread="chatter").append(user(), started_by="alice")
    await replace(chat, scope=chat.scope | {"project_id": "legal"}).append(user())

    alices = {"project_id": "billing", "agent_id": "clerk", "user_id": "alice"}
    for filters, projects in [({}, ["billing", "legal"]), (alices, ["billing"])]:
        found = await company.admin.pages("/company/conversations/query", thread="chat", **filters)
        assert sorted(each["project_id"] for each in found) == projects


async def test_a_changed_row_is_never_served(company, chat):
    await chat.append(user())
    (row,) = await company.rows(MESSAGES)
    await company.alter(MESSAGES, row, text=b"something else")

    refused(await chat.post("read"), 500, "storage_inconsistency")
    refused(await chat.post("context"), 500, "storage_inconsistency")
    assert not (await company.verify()).ok
