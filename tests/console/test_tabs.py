"""One sign-in for all tabs, and titles that tell them apart."""

import pytest
from playwright.async_api import expect

from tests.console.driver import PASSWORD
from tests.support.api import SHARED
from tests.support.learners import Learning
from tests.support.procedures import Lab

_ALL_STORAGE = "JSON.stringify([{...sessionStorage}, {...localStorage}, document.cookie])"


@pytest.mark.parametrize("way", ["key", "account"])
async def test_a_new_tab_is_signed_in_and_a_sign_out_reaches_every_tab(console, company, way):
    if way == "key":
        await console.open(company.admin)
    else:
        await console.open_as(company, "ada")
    async with console.new_tab() as second:
        await second.visit("keys")
        await expect(second.title).to_have_text("Keys")
        await console.page.reload()
        await expect(console.title).to_have_text("Resources")

        await second.press("Sign out")
        await expect(console.title).to_have_text("Sign in")
        assert await console.page.evaluate("sessionStorage.length") == 0
        await console.page.reload()
        await expect(console.title).to_have_text("Sign in")

        await console.sign_in_with(company.admin.secret)
        await expect(second.title).to_have_text("Keys")


async def test_a_key_is_never_stored_and_a_login_outlasts_a_reload(console, company):
    await console.open(company.admin)
    assert company.admin.secret not in await console.page.evaluate(_ALL_STORAGE)
    await console.page.reload()
    await expect(console.title).to_have_text("Sign in")

    await console.open_as(company, "ada")
    assert PASSWORD not in await console.page.evaluate(_ALL_STORAGE)
    await console.page.reload()
    await expect(console.title).to_have_text("Resources")


async def test_rotating_the_key_in_use_keeps_every_tab_signed_in(console, company):
    await console.open(company.admin, "key", id=company.admin.credential["id"])
    async with console.new_tab() as second:
        await second.visit("freezes")
        await console.press("Rotate…")
        await console.press("Rotate")
        await console.take_secret()
        await expect(console.section("History")).to_contain_text("Rotated")
        await second.go("Keys")
        await expect(second.rows).to_have_count(1)


async def test_each_tab_is_titled_by_what_it_shows(console, company, dana):
    await (await Lab.open(company)).propose()
    await Learning(dana, SHARED, "omar").kept()
    await console.open(company.admin)
    await console.follow("Match invoice lines", console.row("Procedure"))
    await expect(console.page).to_have_title("Match invoice lines · Learning Ledger")
    await console.visit("person", id="omar")
    await expect(console.page).to_have_title("omar · Learning Ledger")
    await console.visit("key", id=dana.credential["id"])
    await expect(console.page).to_have_title("Key of dana · Learning Ledger")
