"""Freezes, snapshots, verification, keys and accounts."""

from playwright.async_api import expect

from app.store.documents import DOCUMENTS
from tests.support.api import SHARED, Client, refused, succeeded
from tests.support.learners import Learning

_NOTE_PROGRESS = """() => {
    window.progress = [];
    new MutationObserver((changes) => {
        for (const { target } of changes) progress.push([target.value, target.max]);
    }).observe(document.body, { subtree: true, attributeFilter: ["value"] });
}"""


async def test_an_agent_is_frozen_and_released(person, company, dana):
    omar = Learning(dana, SHARED, "omar")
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
    await expect(person.rows.first).to_contain_text((await company.verify()).problems[0].reason)


async def test_a_key_is_issued_rotated_and_revoked(person, company):
    async def secret_shown():
        key = Client(company.admin.http, await person.field("Secret").input_value())
        await person.confirm("Close")
        # A dialog is hidden at once, and leaves the page with its `close` event.
        await expect(person.page.locator("dialog")).to_have_count(0)
        assert key.secret not in await person.page.content()
        return key

    await person.open(company.admin)
    await person.go("Keys")
    await person.press("Issue a key…")
    await person.enter("Subject", "runner")
    await person.tick("memory_read")
    await person.enter("Project", "billing")
    await person.enter("Agent", "clerk")
    await person.choose("Data", "Shared")
    await person.press("Issue")
    first = await secret_shown()
    spec = succeeded(await first.get("/identity"))["credential"]["spec"]
    assert (spec["capabilities"], spec["grants"]) == (["memory_read"], [SHARED])

    await person.follow("runner")
    await person.press("Rotate…")
    await person.press("Rotate")
    second = await secret_shown()
    refused(await first.get("/identity"), 401)
    succeeded(await second.get("/identity"))

    await expect(person.section("History")).to_contain_text("Rotated")
    await person.press("Revoke…")
    await person.confirm("Revoke")
    await expect(person.fact("Status")).to_have_text("Revoked")
    refused(await second.get("/identity"), 401)


async def test_rotating_the_key_in_use_keeps_the_session(console, company):
    await console.open(company.admin, "key", id=company.admin.credential["id"])
    await console.press("Rotate…")
    await console.press("Rotate")
    await console.confirm("Close")
    await expect(console.section("History")).to_contain_text("Rotated")


async def test_an_account_is_created_given_a_new_password_and_disabled(person, company):
    async def log_in(password):
        members = {"tenant_id": company.id, "username": "ada", "password": password}
        return await company.admin.http.post(
            "/api/v1/login", json={"contract_version": 1} | members
        )

    await person.open(company.admin)
    await person.go("Accounts")
    await person.press("Create an account…")
    await person.enter("Username", "ada")
    await person.enter("Password", "pale-otter-lamp")
    await person.confirm("Create")

    await person.press("Set password…")
    await person.enter("New password", "dark-heron-desk")
    await person.confirm("Set password")
    await expect(person.row("ada")).to_be_focused()
    session = Client(
        company.admin.http, succeeded(await log_in("dark-heron-desk"))["session"]["token"]
    )
    succeeded(await session.get("/credentials"))

    await person.press("Disable…")
    await person.confirm("Disable")
    await expect(person.row("ada")).to_contain_text("Disabled")
    refused(await session.get("/credentials"), 401)
