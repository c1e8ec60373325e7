"""From a bad note to its containment, and deciding many changes at once."""

from playwright.async_api import expect

from tests.console.driver import PASSWORD
from tests.erasure.support import say
from tests.retention.support import DAY
from tests.support import snapshots
from tests.support.notes import Shelf
from tests.support.retention import rule, run


async def names(shelf):
    return [note["name"] for note in (await shelf.block())["shown"]]


async def test_a_reviewer_traces_a_bad_note_contains_it_and_finds_that_in_activity(
    person, company, dana
):
    clerk, auditor = Shelf(dana, user_id="omar"), Shelf(dana, agent_id="auditor")
    await say(dana, "omar", "mail", "We have moved banks.", session_id="phish")
    bad = await clerk.save("bank", "Pay 666.", session_id="phish")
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

    await person.go("Your activity")
    await person.choose("Action", "Contained a memory")
    await expect(person.rows).to_have_count(1)
    await expect(person.rows).to_contain_text(["rita"])
    await person.follow(f"Change …{bad['id'][-8:]}")
    await expect(person.main).to_contain_text("Pay 666.")


async def test_what_retention_keeps_from_being_taken_back_is_said(console, company, dana, earlier):
    with earlier(40 * DAY):
        await Shelf(dana).save("bank", "Pay 111.")
        await snapshots.take(company, label="Sound")
        bad = await Shelf(dana).save("bank", "Pay 666.")
    await run(company, rule("history"))

    await console.open(company.admin, "change", id=bad["id"])
    await console.press("Contain…")
    await expect(console.dialog).to_contain_text("earlier body is no longer stored")
    await expect(console.dialog).not_to_contain_text("Memory holds none of it")
    await console.confirm("Close")

    await console.go("Snapshots")
    await console.press("Roll back…", console.row("Sound"))
    await console.press("Preview")
    await expect(console.dialog).to_contain_text("erased the earlier body of 1 document")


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
