import asyncio

import pytest

from app.search import by_words
from app.store import Reader
from tests.support.api import PRIVATE, SHARED, refused
from tests.support.conversations import Conversation, assistant, item, summary, user
from tests.support.learners import Learning, learner_target
from tests.support.notes import Shelf, stock
from tests.support.recall import Recall
from tests.support.values import Values


async def remember_tea(engine):
    await Shelf(engine, "user", user_id="alice").save("drink", "Tea, no sugar.")
    await Shelf(engine).save("kitchen", "The tea is on the top shelf.")
    await Learning(engine, SHARED, "alice").kept(subject="offer", after={"text": "Offer tea."})
    await Values(engine, "alice").put("drinks", {"favourite": "green tea"})
    await Conversation(engine).append(user("I like tea."), started_by="alice")


async def test_one_question_reaches_every_source_and_says_where_to_read_on(engine, recall):
    await remember_tea(engine)

    answer = await recall.answer("tea", session_id="chat")

    assert (answer["more"], answer["ranked_by"]) == (False, "words")
    assert {each["text"]: (each["source"], each["ref"]) for each in answer["items"]} == {
        "Tea, no sugar.": ("notes", {"shelf": "user", "name": "drink"}),
        "The tea is on the top shelf.": ("notes", {"shelf": "project", "name": "kitchen"}),
        "Offer tea.": ("lessons", {"id": "offer"}),
        '{"favourite":"green tea"}': ("values", {"namespace": ["facts"], "key": "drinks"}),
        "I like tea.": ("messages", {"thread": "chat", "seq": 1}),
    }
    scores = [each["score"] for each in answer["items"]]
    assert scores == sorted(scores, reverse=True)
    assert await recall.texts("tea", sources=["lessons"]) == ["Offer tea."]
    assert await recall.texts("favorite drink", sources=["values"]) == ['{"favourite":"green tea"}']


async def test_it_shows_what_the_key_could_read(company, engine, recall):
    await remember_tea(engine)
    everything = await recall.items("tea")
    in_mission = PRIVATE | {"mission_id": "audit"}

    async def sources(subject, scope):
        key = await company.key(subject, "memory_read", grants=[scope])
        return sorted(each["source"] for each in await Recall(key, None, scope).items("tea"))

    assert await sources("alice", PRIVATE) == ["lessons", "messages", "notes", "values"]
    assert await sources("alice", in_mission) == ["lessons", "messages", "values"]
    assert await sources("bob", PRIVATE) == []
    assert await recall.of(None).texts("tea") == ["The tea is on the top shelf."]
    refused(await Recall(await company.key("bob", "memory_read"), "alice").post("tea"), 403)
    place = {"project_id": "billing", "agent_id": "clerk", "user_id": "alice"}
    assert (await company.admin.ok("/company/recall", **place, query="tea"))["items"] == everything


async def test_a_note_from_another_project_is_closed_to_a_host_and_shapes_nothing(company, engine):
    host = await company.key("host", "memory_read", "learner_host", grants=[SHARED])
    shelf = Shelf(engine, "user", user_id="alice")
    await shelf.save("a", "Tea and cake.")
    await shelf.save("b", "Cake.")
    before = await Recall(host, "alice").items("tea cake")

    await shelf.but(project_id="clinic").save("c", "No more tea, teas or teacakes, ever again.")

    assert await Recall(host, "alice").items("tea cake") == before
    assert len(before) == 2


async def test_the_words_of_a_closed_note_crowd_out_none_that_begin_alike(company, engine):
    host = await company.key("host", "memory_read", "learner_host", grants=[SHARED])
    shelf = Shelf(engine, "user", user_id="alice")
    await shelf.save("a", "Teapot and cake.")
    await shelf.save("b", "Cake.")
    before = await Recall(host, "alice").items("tea cake", limit=1)

    crowd = " ".join(f"tea{number}" for number in range(300))
    await shelf.but(project_id="clinic").save("c", crowd)

    assert await Recall(host, "alice").items("tea cake", limit=1) == before
    assert before[0]["ref"]["name"] == "a"


async def test_switching_memory_off_hides_it_and_a_freeze_does_not(company, engine, recall):
    await remember_tea(engine)
    target = learner_target("alice")

    await company.admin.ok("/company/freezes", target=target, mode="frozen")
    assert len(await recall.texts("tea")) == 5
    await company.admin.ok("/company/freezes", target=target, mode="off")
    assert await recall.texts("tea") == ["The tea is on the top shelf."]


async def test_a_message_earns_from_its_own_persons_beside_it(engine, recall):
    chat = Conversation(engine)
    await chat.append(user("Hello."), assistant("Hi."), user("Well."), started_by="alice")
    await chat.append(user("A secret."), started_by="bob")
    await chat.append(user("Where do I live?"), assistant("In Graz."), started_by="alice")
    await chat.append(user("Thanks."), assistant("Bye."), started_by="alice")

    assert await recall.texts("live") == ["Where do I live?", "In Graz.", "Thanks.", "Well."]
    assert await recall.of("bob").texts("live") == []


async def test_a_withdrawn_message_is_not_found_and_lends_nothing(engine, recall):
    chat = Conversation(engine)
    await chat.append(user("Hello."), item({}, "user", "My pin is 1234."), started_by="alice")
    await chat.withdraw(last=1, started_by="alice")

    assert await recall.texts("pin") == []
    assert await recall.texts("hello") == ["Hello."]


async def test_a_summary_is_recalled_for_nobody(engine, recall):
    await Conversation(engine).append(user("Hello."), summary(1, "Debts."), started_by="alice")

    assert await recall.texts("debts") == await recall.of(None).texts("debts") == []


async def test_an_expired_value_is_gone_at_once(engine, recall):
    await Values(engine, "alice").put("code", {"text": "door code"}, ttl_millis=1)
    await asyncio.sleep(0.005)

    assert await recall.texts("door") == []


async def test_limit_budget_and_times_narrow_the_answer(engine, recall):
    times = []
    for thread, text in enumerate(["Tea.", "Tea, tea and more tea, é.", "Tea, and so on."]):
        (row,) = await Conversation(engine, str(thread)).append(user(text), started_by="alice")
        times.append(row["recorded_at_millis"])
        await asyncio.sleep(0.002)

    async def threads(**members):
        answer = await recall.answer("tea", **members)
        return "".join(each["ref"]["thread"] for each in answer["items"]), answer["more"]

    assert await threads(limit=3) == ("102", False)
    assert await threads(limit=2) == ("10", True)
    assert await threads(budget_bytes=25) == ("02", True)
    assert await threads(budget_bytes=26) == ("1", True)
    assert await threads(since_millis=times[1]) == ("12", False)
    assert await threads(since_millis=0, until_millis=times[1]) == ("10", False)


async def test_a_long_text_comes_as_its_best_passage(engine, recall):
    filler = "The weather was unremarkable that day. " * 3000
    text = f"A spare one. {filler}The spare key is under the blue pot. {filler}"
    await Conversation(engine).append(user(text), started_by="alice")

    (passage,) = await recall.texts("Where are the spare keys?")

    assert "The spare key is under the blue pot." in passage
    assert passage in text
    assert (len(passage) <= 1000, passage[:11], passage[-1]) == (True, "The weather", ".")


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"query": ""}, "query"),
        ({"query": " \n"}, "query"),
        ({"query": "x" * 8193}, "8192"),
        ({"limit": 101}, "limit"),
        ({"sources": []}, "sources"),
        ({"sources": ["skills"]}, "sources[0]"),
        ({"since_millis": 2, "until_millis": 1}, "since_millis"),
    ],
    ids=range(7),
)
async def test_bad_input_is_refused_with_its_cause(recall, members, cause):
    refused(await recall.post(**{"query": "tea"} | members), 400, "invalid_request", naming=cause)


async def test_past_the_budget_common_words_still_count_and_little_is_read(
    monkeypatch, company, recall
):
    await stock(company.store, {"both": "zebra crossing here", "rare": "zebra"})
    await stock(company.store, {f"n{number}": "crossing guard" for number in range(300)})
    await stock(company.store, {f"m{number}": "other words" for number in range(900)})
    exact = await recall.items("zebra crossing", limit=2)
    fetched, fetch = [], Reader.fetch

    async def counting(reader, statement, **params):
        fetched.extend(rows := await fetch(reader, statement, **params))
        return rows

    monkeypatch.setattr(by_words, "POSTINGS_BUDGET", 20)
    monkeypatch.setattr(Reader, "fetch", counting)
    assert await recall.items("zebra crossing", limit=2) == exact
    assert [each["ref"]["name"] for each in exact] == ["both", "rare"]
    postings = [row[1] for row in fetched if row[0] == "crossing" and row[1]][1:]
    assert 0 < sum(each.count(",") + 1 for each in postings) < 5 * 40
