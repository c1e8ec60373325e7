"""From a bad note to its containment, and deciding many changes at once."""

from playwright.async_api import expect

from tests.console.driver import PASSWORD
from tests.erasure.support import say
from tests.support.notes import Shelf


async def names(shelf):
    return [note["name"] for note in (await shelf.block())["shown"]]


async def test_a_reviewer_traces_a_bad_note_contains_it_and_finds_that_in_activity(
    person, company, dana
):
    clerk, auditor = Shelf(dana, user_id="omar"), Shelf(dana, agent_id="auditor")
    await say(dana, "omar", "mail", "We have moved banks.", session_id="phish")
    await clerk.save("bank", "Pay 666.", session_id="phish")
    await auditor.block(session_id="audit")
    await auditor.save("copy", "Use the new account.", session_id="audit")
    await auditor.save("lunch", "At noon.", session_id="audit")
    key = await company.role("reviewer")
    account = {"username": "rita", "password": PASSWORD, "credential_id": key.credential["id"]}
    await company.admin.ok("/login-accounts", **account)
    await person.visit()
    await person.log_in(company.id, "rita", PASSWORD)

    await person.go("Memory")
    await person.follow("Source and trace", person.row("Pay 666."))
    spread = person.section("Where it spread")
    await expect(spread).to_contain_text("It reached 1 session, which then proposed 2 changes.")
    picture = spread.get_by_role("group", name="How it spread")
    await expect(picture.get_by_role("link")).to_have_text(["copy", "lunch"])
    await expect(person.section("Where it came from")).to_contain_text("We have moved banks.")

    await person.use(spread.get_by_role("checkbox", name="lunch"), "Space")
    await person.press("Contain…")
    await expect(person.dialog).to_contain_text("0 documents restored, 2 removed")
    assert await names(clerk) == ["bank", "copy", "lunch"]
    await person.confirm("Contain")
    await expect(spread).to_contain_text("Contained:")
    assert await names(clerk) == ["lunch"]

    await person.press("Undo…")
    await person.confirm("Undo")
    await expect(spread).not_to_contain_text("Contained:")
    assert await names(clerk) == ["bank", "copy", "lunch"]
    # ACTIVITY


async def test_the_queue_is_decided_by_keys_and_all_at_once(console, company, dana):
    asker, keys = Shelf(await company.key("asker", "memory_write")), console.page.keyboard
    for name in ("stale", "one", "two", "unwanted", "wanted"):
        await asker.save(name)
    await console.open(company.admin, "review")
    await expect(console.main).to_contain_text("5 waiting")

    await keys.press("ArrowDown")
    await keys.press("k")
    await expect(console.main).to_contain_text("4 waiting")
    await expect(console.row("unwanted")).to_be_focused()
    await keys.press("r")
    await console.confirm("Reject")
    await expect(console.rows).to_have_count(3)
    assert await names(Shelf(dana)) == ["wanted"]

    await console.field("Agent").press_sequentially("k")
    await expect(console.rows).to_have_count(0)
    await console.enter("Agent", "")
    await expect(console.rows).to_have_count(3)

    await Shelf(dana).save("stale", "Written meanwhile.")
    await console.field("Select all").check()
    await console.press("Keep selected…")
    await console.press("Keep", console.dialog)
    await expect(console.dialog).to_contain_text("stale: Its document changed")
    await console.confirm("Close")
    await expect(console.main).to_contain_text("1 waiting")
    assert await names(Shelf(dana)) == ["one", "stale", "two", "wanted"]
