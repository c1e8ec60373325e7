"""Every view and dialog of the demo: accessible, in both themes, and whole on a phone."""

from axe_playwright_python.base import AXE_SCRIPT
from playwright.async_api import expect

from tests.console.tour import DESKTOP, PHONE, demo_administrator, tour

_VIOLATIONS = """async options => {
    const { violations } = await axe.run({ ...options, resultTypes: ["violations"] });
    return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}"""
_OVERFLOWS = """() => [document.documentElement, ...document.querySelectorAll(".dialog-body")]
    .some((box) => box.scrollWidth > box.clientWidth)"""
# The rules whose outcome can depend on the theme or the width.
_LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]


async def test_axe_finds_nothing_and_nothing_overflows_a_phone(console, server):
    page, found = console.page, {}
    await console.visit()
    await page.evaluate(AXE_SCRIPT)
    async for stop in tour(console, await demo_administrator(server, server.http)):
        found[stop] = await page.evaluate(_VIOLATIONS, {})
        await page.set_viewport_size(PHONE)
        await page.emulate_media(color_scheme="dark")
        found[f"{stop}, dark phone"] = await page.evaluate(_VIOLATIONS, {"runOnly": _LOOKS})
        found[f"{stop}, overflows"] = await page.evaluate(_OVERFLOWS)
        await page.set_viewport_size(DESKTOP)
        await page.emulate_media(color_scheme="light")
        assert await console.alert.count() == (stop == "refused filter"), stop
    assert {stop: faults for stop, faults in found.items() if faults} == {}


async def test_on_a_phone_the_menu_folds_and_a_chosen_theme_lasts(person, company):
    root = person.page.locator("html")
    await person.page.set_viewport_size(PHONE)
    await person.open(company.admin)
    await expect(root).to_have_css("background-color", "rgb(247, 248, 250)")
    await person.press("Menu")
    await person.choose("Theme", "Dark")
    await person.go("Freezes")
    await expect(person.page.get_by_role("navigation")).to_be_hidden()
    await expect(person.title).to_be_focused()

    await person.page.reload()
    await person.sign_in_with(company.admin.secret)
    await expect(person.title).to_have_text("Freezes")
    await expect(root).to_have_css("background-color", "rgb(16, 18, 22)")
