"""The queue of changes, and what memory holds now."""

import re

from playwright.async_api import expect

from tests.support.api import SHARED
from tests.support.learners import AGENT_TARGET, Learning
from tests.support.notes import Shelf

POUNDS = {"text": "Quote in pounds."}


async def test_changes_are_kept_rejected_reverted_and_redacted(person, company, dana):
    omar = Learning(dana, SHARED, "omar")
    await omar.kept()
    await omar.pending(after=POUNDS)
    guess = await omar.pending(subject="fridays", after={"text": "Card 4929 is theirs."})
    await person.open(company.admin)
    await person.go("Review")
    currency, fridays = person.row("currency"), person.row("fridays")
    await expect(currency.get_by_role("deletion")).to_have_text("text: Quote in euros.")
    await expect(currency.get_by_role("insertion")).to_have_text("text: Quote in pounds.")
    await expect(currency.locator("mark")).to_have_text(["euros", "pounds"])

    await person.press("Keep", currency)
    await expect(currency).to_be_focused()
    assert await omar.docs() == {"currency": (POUNDS, 2)}
    await person.press("Revert…", currency)
    await person.confirm("Revert")
    await expect(currency).to_contain_text("Reverted")
    assert await omar.docs() == {"currency": ({"text": "Quote in euros."}, 3)}

    await person.press("Reject…", fridays)
    await person.enter("Reason", "Not ours to keep.")
    await person.confirm("Reject")
    await expect(fridays).to_contain_text(re.compile("Rejected.*Not ours to keep."))
    await person.choose("Verdict", "Rejected")
    await expect(person.rows).to_have_count(1)
    await person.press("Redact…", fridays)
    await expect(person.dialog).to_contain_text("What will be erased")
    assert (await omar.read(guess))["after"] == guess["after"]
    await person.confirm("Redact for good")
    await expect(fridays).to_contain_text("Its content was redacted.")
    assert (await omar.read(guess))["after"] is None


async def test_a_verdict_that_comes_too_late_shows_the_refusal(console, company, dana):
    omar = Learning(dana, SHARED, "omar")
    change = await omar.pending()
    await console.open(company.admin, "review")
    await omar.decided(change, "rejected")
    await console.press("Keep")
    await expect(console.alert).to_contain_text("A change that is rejected cannot become kept")
    await expect(console.alert).to_contain_text("Refresh to see what is there now")
    assert await omar.docs() == {}


async def test_notes_and_lessons_are_found_by_agent_or_person(person, company, dana):
    omar = Learning(dana, SHARED, "omar")
    await omar.kept()
    await omar.about("lee", agent_id="helper").kept(subject="tone", after={"text": "Be brief."})
    shelf = Shelf(dana, "user", user_id="lee")
    await shelf.decide(await shelf.save("allergies", "No peanuts."), "kept")
    await person.open(company.admin)
    await person.go("Memory")
    await expect(person.rows).to_contain_text(["No peanuts.", "Quote in euros.", "Be brief."])

    await person.enter("Agent", "clerk")
    await expect(person.rows).to_have_text([re.compile("No peanuts."), re.compile("in euros.")])
    await person.enter("Agent", "")
    await person.enter("Project", "billing")
    await person.enter("Person", "lee")
    await expect(person.rows).to_have_text([re.compile("No peanuts."), re.compile("Be brief.")])
    await person.press("Redact…", person.row("allergies"))
    await person.confirm("Redact for good")
    await expect(person.rows).to_have_text([re.compile("Be brief.")])
    await expect(person.rows).to_be_focused()


async def shelves(company, dana):
    """The project's shelf for a key whose changes are kept at once, and for one whose wait."""
    writer = await company.key("writer", "memory_read", "memory_write")
    return Shelf(dana), Shelf(writer)


async def test_the_words_for_a_request_to_delete_say_what_happens(person, company, dana):
    keeper, asker = await shelves(company, dana)
    notice = person.page.locator("#notices")
    await keeper.save("month-end")
    await asker.forget("month-end")
    await person.open(company.admin, "review")
    await expect(person.rows).to_contain_text(["A request to delete the note."])
    await expect(person.button("Keep")).to_have_count(0)

    await person.press("Delete the note")
    await expect(notice).to_have_text("Deleted “month-end”.")
    await expect(person.rows.locator(".badge")).to_have_text("Deleted")
    assert await keeper.search("text") == []
    await person.press("Restore…")
    await person.confirm("Restore")
    await expect(notice).to_have_text("Restored “month-end”.")
    assert await keeper.search("text") == ["month-end"]


async def test_the_diff_is_what_keeping_would_store(console, company, dana):
    keeper, asker = await shelves(company, dana)
    await keeper.save("close", "Monday at nine, room A.")
    await asker.patch("close", "nine", "ten")
    await keeper.patch("close", "Monday", "Friday")
    await console.open(company.admin, "review")
    inserted = console.rows.get_by_role("insertion")
    await expect(inserted).to_have_text("content: Friday at ten, room A.")

    await keeper.patch("close", "room A", "room B")
    await console.press("Keep")
    await expect(console.dialog).to_contain_text("Nothing was changed")
    await console.confirm("Close")
    await expect(inserted).to_have_text("content: Friday at ten, room B.")
    await console.press("Keep")
    await expect(console.rows.locator(".badge")).to_have_text("Kept")
    assert (await keeper.read("close"))["content"] == "Friday at ten, room B."


async def test_a_save_that_is_superseded_or_frozen_offers_no_keep(console, company, dana):
    _, asker = await shelves(company, dana)
    await asker.save("close", "On Monday.")
    await asker.save("close", "On Friday.")
    await asker.save("open", "At dawn.")
    await console.open(company.admin, "review")
    await console.press("Keep", console.row("On Friday."))
    await expect(console.row("On Monday.")).to_contain_text("Superseded")
    await expect(console.button("Keep", console.row("On Monday."))).to_have_count(0)

    await company.admin.ok("/company/freezes", target=AGENT_TARGET, mode="frozen")
    await console.press("Refresh")
    await expect(console.row("At dawn.")).to_contain_text("until a freeze is lifted")
    await expect(console.button("Keep")).to_have_count(0)
