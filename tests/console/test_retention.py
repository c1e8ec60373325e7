"""Retention rules and legal holds."""

from playwright.async_api import expect

from tests.erasure.support import say
from tests.retention.support import texts
from tests.support.api import succeeded
from tests.support.retention import holds, rule, set_rules


async def rules_of(company):
    return succeeded(await company.admin.get("/company/retention"))["rules"]


async def test_a_rule_is_previewed_under_a_hold_and_then_applied(person, company, dana):
    await say(dana, "omar", "one", "held")
    await say(dana, "lee", "two", "old", "older")
    await person.open(company.admin)
    await person.go("Retention and holds")
    await person.press("Place a hold…")
    await person.enter("Person", "omar")
    await person.enter("Reason", "Claim 17")
    await person.confirm("Place the hold")
    await expect(person.row("omar")).to_contain_text("Claim 17")

    await person.press("Add a rule…")
    await person.enter("Days", "0.00000001")
    await person.enter("Project", "Billing")
    await person.press("Preview")
    await expect(person.dialog).to_contain_text("Did you mean “billing”?")
    await person.press("Preview")
    await expect(person.dialog.get_by_role("definition")).to_have_text(["2", "1"])
    assert await rules_of(company) == []
    await person.confirm("Save the rules")
    await expect(person.row("Messages")).to_contain_text("billing")

    await person.press("Run now…")
    await person.press("Erase for good")
    await expect(person.dialog).to_contain_text("What was erased")
    await person.confirm("Close")
    assert await texts(company) == ["held"]

    await person.press("Release…")
    await person.confirm("Release")
    assert await holds(company) == []


async def test_rules_that_changed_meanwhile_are_not_overwritten(console, company):
    await set_rules(company, rule("messages"))
    await console.open(company.admin, "retention")
    await set_rules(company, rule("messages"), rule("history"))

    await console.press("Remove…")
    await console.press("Save the rules")
    await expect(console.dialog).to_contain_text("Nothing was saved")
    await console.confirm("Close")
    await expect(console.row("History")).to_be_visible()
    assert len(await rules_of(company)) == 2
