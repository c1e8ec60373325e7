"""What each role is shown, giving roles, one's own password, and usage."""

import pytest
from playwright.async_api import expect

from app.core.capabilities import ROLES
from tests.console.driver import PASSWORD
from tests.console.tour import demo_administrator, pages
from tests.identity import logins
from tests.support.api import Client, succeeded
from tests.support.notes import Shelf
from tests.support.operator import fill_quota

REVIEWING = {"Keep", "Reject…", "Suspend…", "Freeze…", "Lift…", "Take a snapshot…", "Roll back…"}
REVIEWING |= {"Contain…"}
ERASING = {"Redact…", "Export…", "Forget…", "Redact it everywhere…", "Add a rule…", "Place a hold…"}
AUDITING = {"Verify", "Download a checkpoint"}
ADMINISTERING = {"Issue a key…", "Create an account…", "Set up…", "Add a webhook…"}
BUTTONS = {
    "auditor": AUDITING,
    "viewer": set(),
    "reviewer": REVIEWING,
    "privacy": ERASING | AUDITING,
}
CLOSED = "Your role cannot open this page"


@pytest.mark.parametrize("role", BUTTONS)
async def test_a_role_is_shown_all_that_it_can_do_and_nothing_else(console, server, role):
    admin, page = await demo_administrator(server, server.http), console.page
    refusals, buttons, links, closed = [], set(), set(), set()

    def note(response):
        if response.status == 403:
            refusals.append(response.url)

    (forged,) = await admin.pages("/company/changes/query", agent_id="mailroom")
    page.on("response", note)
    await console.open(await admin.key(role, *ROLES[role]))
    await expect(console.title).not_to_have_text(CLOSED)
    for path, parameters in [*pages(), ("change", {"id": forged["id"]})]:
        await console.visit(path, **parameters)
        if await console.title.inner_text() == CLOSED:
            closed.add(path)
        buttons.update(await console.main.get_by_role("button").all_inner_texts())
        hashes = await page.locator("a").evaluate_all("links => links.map((a) => a.hash)")
        links.update(each.removeprefix("#/").partition("?")[0] for each in hashes)
    page.remove_listener("response", note)

    assert refusals == []
    assert {"keys", "accounts", "sso", "webhooks"} <= closed
    for path in ("memory", "find", "retention", "trace", "change"):
        assert (path in closed) == (role == "auditor"), path
    for path in ("usage", "activity", "receipts"):
        assert (path in closed) == (role in ("viewer", "reviewer")), path
    assert links & closed == set()
    assert buttons & (REVIEWING | ERASING | AUDITING | ADMINISTERING) == BUTTONS[role]
    # Whatever changes something asks first, and says so with its dots.
    assert role != "viewer" or [each for each in buttons if each.endswith("…")] == []


async def test_the_presets_are_those_of_the_command(console):
    await console.visit()

    shown = await console.page.evaluate(
        'import("/console/static/core/roles.js").then(m => m.ROLES)'
    )

    assert {role: tuple(each["capabilities"]) for role, each in shown.items()} == ROLES


async def test_a_key_is_issued_with_a_role_and_a_rate(person, company):
    await person.open(company.admin, "keys")
    await person.press("Issue a key…")
    await person.enter("Subject", "shipper")
    await person.enter("Requests per minute", "120")
    await person.choose("Role", "Auditor")
    await person.press("Issue")

    key = Client(company.admin.http, await person.take_secret())
    spec = succeeded(await key.get("/identity"))["credential"]["spec"]
    assert (spec["capabilities"], spec["grants"]) == (["company_audit"], [])
    await person.follow("shipper")
    await expect(person.fact("Role")).to_have_text("Auditor")
    await expect(person.fact("Requests per minute")).to_have_text("120")


async def test_a_new_reviewer_changes_their_password_and_stays_signed_in(person, company):
    await person.open(company.admin, "accounts")
    await expect(person.button("Change password…")).to_have_count(0)
    await person.press("Create an account…")
    await person.enter("Username", "rui")
    await person.enter("Password", PASSWORD)
    await person.choose("Acts as", "Reviewer")
    await person.confirm("Create")
    await person.press("Sign out")
    await person.log_in(company.id, "rui", PASSWORD)
    await expect(person.page.get_by_text(f"{company.id} · Reviewer")).to_be_visible()

    await person.press("Change password…")
    await person.enter("Current password", "a slip")
    await person.enter("New password", "dark-heron-desk")
    await person.press("Change password")
    await expect(person.alert).to_contain_text("Current password is wrong")
    await person.enter("Current password", PASSWORD)
    await person.confirm("Change password")

    await person.go("Freezes")
    await expect(person.alert).to_have_count(0)
    succeeded(await logins.attempt(company.admin.http, company.id, "rui", "dark-heron-desk"))


async def test_usage_is_drawn_to_scale_and_says_when_the_quota_is_reached(console, company, dana):
    await console.open(company.admin, "usage")
    await expect(console.fact("Quota")).to_have_text("100 GiB")
    await expect(console.main).to_contain_text("No agent has stored anything yet.")
    await Shelf(dana).save("hours", "Mornings only. " * 200)
    await Shelf(dana, "user").save("name", "Call her Dana.")
    await fill_quota(company)

    await console.go("Keys")
    await console.go("Usage")

    await expect(console.main).to_contain_text("The quota is reached")
    await expect(console.fact("Used")).to_have_text("100%")
    usage = succeeded(await company.admin.get("/company/usage"))
    sizes = [*(each["stored_bytes"] for each in usage["breakdown"]), usage["other_bytes"]]
    widths = await console.rows.locator("rect").evaluate_all(
        "all => all.map(r => r.getBBox().width)"
    )
    assert [each / max(widths) for each in widths] == pytest.approx(
        [each / max(sizes) for each in sizes], abs=0.01
    )
