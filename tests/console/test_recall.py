"""Asking, on the Memory screen, what an agent would recall."""

from playwright.async_api import expect

from tests.support import conversations as say
from tests.support.api import SHARED
from tests.support.learners import Learning
from tests.support.values import Values

QUESTION = "Ask what an agent would recall"
CLERK = {"project": "billing", "agent": "clerk"}


async def test_a_question_shows_what_the_agent_is_given_in_its_order(person, company, dana):
    await Learning(dana, SHARED, "omar").kept()
    await Values(dana, "omar").put("terms", {"fact": "Pays in euros, by transfer."})
    await Values(dana, "omar").put("pet", {"fact": "Has a cat."})
    await Values(dana, "lee").put("terms", {"fact": "Never pays in euros."})
    await say.Conversation(dana).append(say.user("Is it 40 euros?"), started_by="omar")
    await person.open(company.admin, "memory", person="omar")
    await person.enter(QUESTION, "Pays in euros?")
    await person.follow("billing / clerk")

    answer = person.section("What clerk would recall for omar")
    await expect(answer.get_by_role("status")).to_contain_text("3 results. Ranked by words alone")
    given = await dana.ok("/recall", scope=SHARED, user_id="omar", query="Pays in euros?")
    shown = {
        "values": "fact: Pays in euros, by transfer.",
        "lessons": "Lesson currency",
        "messages": "Message No. 1 of chat",
    }
    await expect(person.rows).to_contain_text([shown[item["source"]] for item in given["items"]])
    await person.follow("chat")
    await expect(person.title).to_have_text("chat")
    await person.page.go_back()
    await person.choose("Kind", "Values")
    await expect(person.rows).to_contain_text(["Value facts / terms"])
    await expect(person.rows).to_have_count(1)

    await person.enter(QUESTION, "zeppelin")
    await expect(answer).to_contain_text("Nothing is recalled.")
    await person.enter(QUESTION, " ")
    await expect(person.main.get_by_role("article")).to_have_count(2)


async def test_ranking_by_meaning_and_further_results_are_said(console, company, dana):
    async def with_a_model(route):
        answer = await (await route.fetch()).json()
        await route.fulfill(json=answer | {"ranked_by": "words_and_meaning"})

    for number in range(11):
        await Values(dana).put(f"rate-{number}", {"fact": "The rate is fixed."})
    await console.page.route("**/company/recall", with_a_model)
    await console.open(company.admin, "memory", question="rate", **CLERK)
    await expect(console.main.get_by_role("status")).to_have_text(
        "The best 10 of more. Ranked by words and by meaning."
    )
