"""Freezes, snapshots and verification."""

import re

from playwright.async_api import expect

from app.memory.documents import DOCUMENTS
from tests.support.api import SHARED, refused, succeeded
from tests.support.learners import AGENT_TARGET, Learning

_NOTE_PROGRESS = """() => {
    window.progress = [];
    new MutationObserver((changes) => {
        for (const { target } of changes) progress.push([target.value, target.max]);
    }).observe(document.body, { subtree: true, attributeFilter: ["value"] });
}"""


async def test_an_agent_is_frozen_and_released(person, company, dana):
    omar = Learning(dana, SHARED, "omar")
    await omar.pending()
    await person.open(company.admin)
    await person.go("Freezes")
    await person.press("Freeze…")
    await person.enter("Agent", "clerk")
    await person.enter("Reason", "Under audit.")
    await person.confirm("Freeze")
    await expect(person.row("The agent clerk")).to_contain_text("Under audit.")
    await expect(person.button("Freeze…")).to_be_focused()
    refused(await omar.propose(), 409, "learning_frozen")

    await person.press("Lift…")
    await person.confirm("Lift")
    await expect(person.main).to_contain_text("Every agent may learn.")
    await omar.kept()


async def test_a_rollback_is_previewed_and_covers_only_what_was_named(person, company, dana):
    omar = Learning(dana, SHARED, "omar")
    lee = omar.about("lee")
    await person.open(company.admin)
    await person.go("Snapshots")
    await person.press("Take a snapshot…")
    await person.enter("Label", "Monday")
    await person.confirm("Take it")
    await omar.kept()
    await lee.kept()

    await person.press("Roll back…", person.row("Monday"))
    await person.enter("Person", "omar")
    await person.press("Preview")
    await expect(person.dialog.get_by_role("deletion")).to_have_text("text: Quote in euros.")
    await expect(person.dialog).to_contain_text("every project, every agent and the person “omar”")
    assert await omar.docs() != {}
    await person.confirm("Roll back")
    await expect(person.row("Before a rollback")).to_be_visible()
    assert (list(await omar.docs()), list(await lee.docs())) == ([], ["currency"])


async def test_the_ledger_is_verified_against_a_downloaded_checkpoint(person, company, dana):
    await Learning(dana, SHARED, "omar").kept()
    await person.open(company.admin)
    await person.go("Integrity")
    checkpoint = await person.save("Download a checkpoint")
    async with person.page.expect_file_chooser() as chooser:
        await person.use(person.field("An earlier checkpoint"), "Space")
    await (await chooser.value).set_files(checkpoint)
    await person.page.evaluate(_NOTE_PROGRESS)
    await person.press("Verify")
    await expect(person.main).to_contain_text("sound, and agrees with the checkpoint")
    done, total = await person.page.evaluate("progress.at(-1)")
    assert done == total > 1

    (lesson,) = await company.rows(DOCUMENTS)
    await company.remove(DOCUMENTS, lesson)
    await person.press("Verify")
    await expect(person.main).to_contain_text("Verification failed.")
    problem = (await company.verify()).problems[0]
    cells = [problem.item, problem.reason, problem.advice]
    await expect(person.rows.first.get_by_role("cell")).to_have_text(cells)


async def test_a_file_that_is_no_checkpoint_raises_no_alarm(console, company):
    await console.open(company.admin, "integrity")
    for content in (b"Dear auditor,\n", b"", b"\x89PNG\xff" * 400_000):
        file = {"name": "letter.txt", "mimeType": "text/plain", "buffer": content}
        await console.field("An earlier checkpoint").set_input_files(file)
        await console.press("Verify")
        await expect(console.alert).to_contain_text("That file is not a checkpoint")
        await expect(console.main).not_to_contain_text("Verification failed")


async def frozen(company):
    found = succeeded(await company.admin.get("/company/freezes"))["page"]["items"]
    return [freeze["target"]["agent_id"] for freeze in found]


async def freeze(console, agent):
    await console.press("Freeze…")
    await console.enter("Agent", agent)
    await console.press("Freeze")


async def test_a_mistyped_agent_is_frozen_only_as_it_was_meant(console, company, dana):
    await Learning(dana, SHARED, "omar").kept()
    await console.open(company.admin, "freezes")
    await freeze(console, "Clerk ")
    await expect(console.dialog).to_contain_text("Did you mean “clerk”?")
    assert await frozen(company) == []
    await console.confirm("Freeze")
    await expect(console.rows).to_have_count(1)
    assert await frozen(company) == ["clerk"]

    await freeze(console, "CLERK")
    await console.dialog.get_by_role("radio", name="As you gave it").check()
    await console.press("Freeze")
    await expect(console.dialog).to_contain_text("knows nothing of the agent “CLERK”")
    assert await frozen(company) == ["clerk"]
    await console.confirm("Freeze anyway")
    assert await frozen(company) == ["CLERK", "clerk"]


async def test_a_lift_leaves_a_freeze_that_was_set_again_and_both_reasons_show(console, company):
    members = {"target": AGENT_TARGET, "mode": "frozen"}
    await company.admin.ok("/company/freezes", **members, reason="Under audit.")
    await console.open(company.admin, "freezes")
    await company.admin.ok("/company/freezes", **members, reason="It leaks.")
    await console.press("Lift…")
    await console.press("Lift")
    await expect(console.dialog).to_contain_text("The freeze stays in force")
    await console.confirm("Close")
    await expect(console.rows).to_contain_text([re.compile("It leaks.Earlier.*Under audit.")])
    assert await frozen(company) == ["clerk"]


async def test_a_rollback_states_its_scope_and_is_held_to_its_preview(console, company, dana):
    omar = Learning(dana, SHARED, "omar")
    await company.admin.ok("/company/snapshots", label="Monday")
    await omar.kept()
    await console.open(company.admin, "snapshots")
    await console.press("Roll back…")
    await console.enter("Agent", "clark")
    await console.press("Preview")
    await expect(console.dialog).to_contain_text("knows nothing of the agent “clark”")
    await console.confirm("Close")

    await console.press("Roll back…")
    await console.press("Preview")
    await expect(console.dialog).to_contain_text("It covers the whole company")
    await omar.kept(subject="tone")
    await console.press("Roll back")
    await expect(console.alert).to_contain_text("Nothing was changed.")
    await expect(console.dialog).to_contain_text("2 removed")
    assert len(await omar.docs()) == 2
    await console.confirm("Roll back")
    assert await omar.docs() == {}
