import re

from playwright.async_api import expect

from tests.console.driver import PASSWORD
from tests.support.api import Client, refused


async def token_of(console):
    return await console.page.evaluate("JSON.parse(Object.values(sessionStorage)[0]).token")


async def test_the_demo_prints_a_login_that_opens_the_resource_list(console, server):
    login = re.search(r"company (\S+) as (\S+) with the password (\S+)", server.output).groups()
    await console.page.goto(server.url)
    await console.log_in(*login)
    await expect(console.title).to_have_text("Resources")
    await expect(console.rows).to_have_count(25)

    token = await token_of(console)
    assert not any(token in address for address in [console.page.url, *console.requests])
    assert await console.page.evaluate("[document.cookie, localStorage.length]") == ["", 0]


async def test_after_a_session_ends_signing_in_returns_to_the_same_place(person, company):
    key = company.admin.credential["id"]
    await company.admin.ok("/login-accounts", username="ada", password=PASSWORD, credential_id=key)
    await person.visit("keys", subject="admin")
    await person.log_in(company.id, "ada", "not the password")
    await expect(person.alert).to_contain_text("Check the company, username and password.")
    await person.log_in(company.id, "ada", PASSWORD)
    await expect(person.rows).to_have_count(1)

    await Client(company.admin.http, await token_of(person)).ok("/logout")
    await person.press("Refresh")
    await expect(person.main).to_contain_text("Your session has ended.")
    await expect(person.field("Password")).to_be_focused()
    await person.enter("Password", PASSWORD)
    await person.press("Sign in")
    await expect(person.field("Subject")).to_have_value("admin")
    await expect(person.rows).to_have_count(1)

    session = Client(company.admin.http, await token_of(person))
    async with person.page.expect_response("**/logout"):
        await person.press("Sign out")
    refused(await session.get("/identity"), 401)
    assert await person.page.evaluate("sessionStorage.length") == 0


async def test_only_an_administrators_key_signs_in(person, company, dana):
    await person.visit()
    await person.sign_in_with(dana.secret)
    await expect(person.alert).to_contain_text("needs the capability company_read")
    for key, expected in [("ключ", "That is not a key."), ("wrong", "that the key is whole")]:
        await person.enter("Key", key)
        await person.press("Sign in")
        await expect(person.alert).to_contain_text(expected)
    await person.enter("Key", f" {company.admin.secret} ")
    await person.press("Sign in")
    await expect(person.title).to_have_text("Resources")


async def test_back_shows_the_next_company_nothing_of_the_last(console, company, dana, backstage):
    await console.open(company.admin, "keys")
    await expect(console.row("dana")).to_be_visible()
    await console.go("Freezes")
    await console.press("Sign out")
    async with backstage.company() as other:
        await console.sign_in_with(other.admin.secret)
        await expect(console.title).to_have_text("Freezes")
        await console.page.go_back()
        await expect(console.rows).to_have_text([re.compile("^admin")])
