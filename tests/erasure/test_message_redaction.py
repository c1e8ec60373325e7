from tests.erasure.support import REDACT, nonzero, own_tables_holding, redact, say, summarise
from tests.support.api import refused
from tests.support.conversations import Conversation, calls, result, seqs, user

THREAD = {"project_id": "billing", "agent_id": "clerk", "thread": "chat"}


def at(seq):
    return THREAD | {"seq": seq}


async def test_the_row_goes_with_the_summaries_that_cover_it(company, dana):
    chat = Conversation(dana, "chat")
    await say(dana, "ana", "chat", "Hello.")
    await chat.append(user("hunter2"), started_by="ana", request_id="first")
    await summarise(dana, "chat", "She said hello.", 1)
    await summarise(dana, "chat", "She said hunter2.", 2)
    await say(dana, "ana", "chat", "Bye.")
    dry_run = await company.admin.ok(REDACT, message=at(2), dry_run=True)

    receipt = await redact(company, message=at(2), plan=dry_run["plan"])

    assert nonzero(receipt["deleted"]) == nonzero(dry_run["receipt"]["deleted"]) == {"messages": 2}
    assert seqs(await chat.messages()) == [1, 3, 5]
    assert (await chat.context())["summary"]["seq"] == 3
    refused(await chat.try_append(user("hunter2"), started_by="ana", request_id="first"), 409)
    assert await own_tables_holding(company, "hunter2") == set()
    assert await redact(company, message=at(2), plan=dry_run["plan"]) == receipt


async def test_a_summary_takes_those_that_were_made_from_it(company, dana):
    await say(dana, "ana", "chat", "One", "Two", "Three")
    for up_to in (1, 2, 3):
        await summarise(dana, "chat", "So far", up_to)

    await redact(company, message=at(5))

    assert seqs(await Conversation(dana, "chat").messages()) == [1, 2, 3, 4]


async def test_calls_and_results_stay_paired(company, dana):
    chat = Conversation(dana, "chat")
    await chat.append(user(), calls("a", "b"), result("a"), started_by="ana")

    await redact(company, message=at(3))
    assert [call["id"] for call in (await chat.context())["open_calls"]] == ["a", "b"]

    await chat.append(result("a"), started_by="ana")
    await redact(company, message=at(2))
    context = await chat.context()
    assert (seqs(context["messages"]), context["open_calls"]) == ([1], [])


async def test_a_person_lists_the_thread_while_they_have_a_row_in_it(company, dana):
    await say(dana, "ana", "chat", "One", "Two")
    await say(dana, "ben", "chat", "Three")

    async def listed():
        return await company.admin.pages("/company/conversations/query", user_id="ana")

    await redact(company, message=at(2))
    assert [thread["thread"] for thread in await listed()] == ["chat"]
    await redact(company, message=at(1))
    assert await listed() == []


async def test_an_unknown_message_is_404(company, dana):
    await say(dana, "ana", "chat", "One")

    refused(await company.admin.post(REDACT, message=at(2)), 404, naming="no such seq")
    other = at(1) | {"thread": "other"}
    refused(await company.admin.post(REDACT, message=other), 404, naming="no thread")
