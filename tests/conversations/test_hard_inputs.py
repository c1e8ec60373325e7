import json
import random
from dataclasses import replace

from tests.support.api import SHARED, refused
from tests.support.conversations import Conversation, calls, result, seqs, summary, user


async def test_nul_is_kept_in_content_and_refused_in_names(chat):
    awkward = {"a\x00": ["\x00", 2**64 - 1, -0.0, 1e16]}
    drafts = user("a\x00b"), calls("a", input=awkward), result("a", awkward), summary(1, "\x00")
    await chat.append(*drafts)

    stored = [(row["text"], row["data"]) for row in await chat.messages()]
    assert stored == [(draft.get("text"), draft.get("data")) for draft in drafts]
    for field in ("request_id", "run", "started_by", "session_id"):
        refused(await chat.try_append(user(), **{field: "a\x00"}), 400, naming=field)
    refused(await replace(chat, thread="a\x00").post("read"), 400, naming="thread")
    refused(await chat.try_append(calls("a\x00")), 400, naming="id: must not hold U+0000")
    refused(await chat.try_append(result("a", tool="\x00")), 400, naming="tool: must not hold")


async def test_half_an_emoji_is_refused_anywhere(chat):
    half = "cut \ud83d"
    for row in (user(half), calls(half), calls("a", input={half: 1}), result("a", [half])):
        refused(await chat.try_append(row), 400, naming="half of a surrogate pair")
    assert await chat.messages() == []


async def test_line_separators_stay_in_a_message_and_do_not_split_an_export(company, chat):
    text = "a\u2028b\u2029c\x85d\r\ne"
    await chat.append(user(text), summary(1, text), started_by="alice")
    assert [row["text"] for row in await chat.messages()] == [text, text]

    export = await company.admin.post("/company/learners/export", user_id="alice", project_id=None)
    records = [json.loads(line) for line in export.iter_lines()]
    exported = [each["row"]["text"] for each in records if each.get("table") == "messages"]
    assert exported == [text, text]


async def test_the_longest_ids_are_stored_and_listed(running):
    chance = random.Random(7)

    def longest(size):
        return "".join(chr(chance.randrange(0x20000, 0x2A000)) for _ in range(size // 4))

    name, call_id, tool = longest(256), longest(512), longest(512)
    scope = SHARED | {"project_id": longest(256), "agent_id": longest(256)}
    ids = {field: longest(512) for field in ("request_id", "run", "session_id")}
    async with running.company(longest(256)) as company:
        chat = Conversation(await company.key("engine"), longest(512), scope)
        await chat.append(calls(call_id, call_id, tool=tool), started_by=name, **ids)
        await chat.append(result(call_id, tool=tool), started_by=name)

        own = chat.seen_by(await company.key(name))
        assert seqs(await own.messages()) == [1, 2]
        assert [each["thread"] for each in await own.threads()] == [chat.thread]
        assert (await chat.context())["open_calls"] == [{"id": call_id, "tool": tool}]
        refused(await replace(chat, thread=chat.thread + "x").post("read"), 400, naming="thread")


async def test_names_are_never_patterns(company, chat):
    people = ["john_doe", "john-doe", "%", "a\\b"]
    for person in people:
        await replace(chat, thread=person).append(user(person), started_by=person)

    for person in people:
        listed = await company.admin.pages("/company/conversations/query", user_id=person)
        assert [each["thread"] for each in listed] == [person]
