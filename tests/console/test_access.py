"""Keys and accounts."""

import re

from playwright.async_api import expect

from tests.console.driver import PASSWORD
from tests.support.api import SHARED, Client, refused, succeeded
from tests.support.learners import Learning


async def issue(console, subject):
    await console.press("Issue a key…")
    await console.enter("Subject", subject)
    await console.tick("memory_read")
    await console.enter("Project", "billing")
    await console.enter("Agent", "clerk")
    await console.choose("Data", "Shared")
    await console.press("Issue")


async def revoke(company, key):
    await company.admin.ok(f"/credentials/{key.credential['id']}/revoke", expected_revision=1)


async def test_a_key_is_issued_rotated_and_revoked(person, company):
    async def secret_shown():
        key = Client(company.admin.http, await person.take_secret())
        # A dialog is hidden at once, and leaves the page with its `close` event.
        await expect(person.page.locator("dialog")).to_have_count(0)
        assert key.secret not in await person.page.content()
        return key

    await person.open(company.admin)
    await person.go("Keys")
    await issue(person, "runner")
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


async def test_a_secret_that_was_not_copied_goes_only_after_a_question(console, company):
    await console.open(company.admin)
    await console.go("Keys")
    await issue(console, "runner")
    secret = await console.field("Secret").input_value()

    for leave in (console.page.go_back, lambda: console.page.keyboard.press("Escape")):
        await leave()
        await expect(console.dialog).to_contain_text("Discard the secret?")
        await console.press("Show it again")
        await expect(console.field("Secret")).to_have_value(secret)
    unloading = "dispatchEvent(new Event('beforeunload', { cancelable: true }))"
    assert await console.page.evaluate(unloading) is False

    await console.press("Close")
    await console.confirm("Discard")
    await console.page.wait_for_function(f"() => {unloading}")


async def test_a_sign_out_in_another_tab_takes_a_secret_off_the_screen(console, company):
    await console.open(company.admin, "keys")
    await issue(console, "runner")
    await expect(console.field("Secret")).to_be_visible()
    async with console.new_tab() as second:
        await second.visit()
        await second.press("Sign out")
    await expect(console.title).to_have_text("Sign in")
    await expect(console.page.locator("dialog")).to_have_count(0)


async def test_keys_come_newest_first_and_by_status(person, company):
    names = [f"runner-{n}" for n in range(6)]
    keys = [await company.key(name) for name in names]
    await revoke(company, keys[2])
    await person.open(company.admin, "keys")
    await expect(person.rows.get_by_role("link")).to_have_text([*reversed(names), "admin"])
    await person.choose("Status", "Revoked")
    await expect(person.rows.get_by_role("link")).to_have_text(["runner-2"])


async def create_account(console, username):
    await console.press("Create an account…")
    await console.enter("Username", username)
    await console.enter("Password", PASSWORD)
    await console.choose("Acts as", "Administrator")
    await console.press("Create")


async def test_an_account_is_created_given_a_new_password_and_disabled(person, company):
    await person.open(company.admin)
    await person.go("Accounts")
    await create_account(person, "ada")
    await expect(person.dialog).to_have_count(0)

    await person.press("Set password…")
    await person.enter("New password", "dark-heron-desk")
    await person.confirm("Set password")
    await expect(person.row("ada")).to_be_focused()
    members = {"tenant_id": company.id, "username": "ada", "password": "dark-heron-desk"}
    login = await company.admin.http.post("/api/v1/login", json={"contract_version": 1} | members)
    session = Client(company.admin.http, succeeded(login)["session"]["token"])
    succeeded(await session.get("/credentials"))

    await person.press("Disable…")
    await person.confirm("Disable")
    await expect(person.row("ada")).to_contain_text("Disabled")
    refused(await session.get("/credentials"), 401)


async def test_a_dead_key_shows_and_a_taken_username_leaves_no_key(console, company, dana):
    key = dana.credential["id"]
    await company.admin.ok("/login-accounts", username="dk", password=PASSWORD, credential_id=key)
    await revoke(company, dana)
    await console.open(company.admin, "accounts")
    await expect(console.row("dk")).to_contain_text("Key revoked")
    await expect(console.row("dk")).not_to_contain_text("Enabled")

    await create_account(console, "dk")
    await expect(console.alert).to_contain_text("Username is taken")
    await expect(console.field("Username")).to_be_focused()
    assert len(succeeded(await company.admin.get("/credentials"))["page"]["items"]) == 2


async def test_a_refusal_speaks_of_the_field_by_its_label(console, company):
    await console.open(company.admin, "keys")
    await issue(console, "r" * 300)
    await expect(console.alert).to_contain_text("Subject must be at most 256 bytes, not 300")
    await expect(console.field("Subject")).to_have_attribute("aria-invalid", "true")

    await console.enter("Subject", "runner")
    await console.enter("Agent", " ")
    await console.press("Issue")
    await expect(console.alert.locator("strong")).to_have_text(re.compile("^Agent must"))
    await expect(console.field("Agent")).to_be_focused()

    await console.visit("review", person=" ")
    await expect(console.alert.locator("strong")).to_have_text(re.compile("^Person must"))


async def test_what_is_done_through_a_login_shows_as_that_account(console, company, dana):
    await Learning(dana, SHARED, "omar").pending()
    await console.open_as(company, "ada")
    await console.go("Review")
    await console.press("Keep")
    await expect(console.row("currency")).to_contain_text(re.compile("Kept.* by ada"))
    await console.press("Redact…")
    await console.confirm("Redact for good")
    await console.go("Receipts")
    await expect(console.link("ada")).to_be_visible()

    await console.go("Freezes")
    await console.press("Freeze…")
    await console.choose("Covers", "The whole company")
    await console.confirm("Freeze")
    await console.follow("ada")
    await expect(console.title).to_have_text("Account")

    await console.visit("key", id=dana.credential["id"])
    await console.press("Revoke…")
    await console.confirm("Revoke")
    await expect(console.section("History")).to_contain_text(re.compile("Revoked.*By ada"))
